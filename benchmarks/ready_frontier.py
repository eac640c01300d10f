"""The ready models, a cross-encoder and cosine on all ordered pairs of 100 sentences, and their picture.

python -m benchmarks.ready_frontier data/ecare/dev.jsonl PANEL --peer-python peer/bin/python
"""

import argparse
import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter
from tabulate import tabulate

from benchmarks.panel import Rows, read_panel, true_pairs, wrong_pairs
from benchmarks.ranking_peer import Peer
from benchmarks.workload import machine
from cer_plugin import CausalScorer
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.ready.loading import load_embedder

SENTENCES = 100
ROUNDS = 3
# A connective model reuses nothing between pairs, so a part of the job gives its rate.
TIMED_PAIRS = {"base": 96, "large": 32}
PEER, COSINE = "MiniLM cross-encoder, int8", "MiniLM cosine"

Pairs = Sequence[tuple[str, str]]
Strength = Callable[[Pairs], np.ndarray]
"""The higher, the likelier it is that the first sentence causes the second."""


@dataclass(frozen=True)
class System:
    name: str
    rate: float
    direction: float
    choice: float


def accuracy(strength: Strength, panel: dict[str, Rows]) -> tuple[float, float]:
    """Direction and choice, as means over the domains. A tie counts as half right."""

    def wins(ours: np.ndarray, others: np.ndarray) -> float:
        return 50 + 50 * float(np.sign(ours - others).mean())

    directions, choices = [], []
    for rows in panel.values():
        true = strength(true_pairs(rows))
        directions.append(wins(true, strength([pair[::-1] for pair in true_pairs(rows)])))
        if wrong := wrong_pairs(rows):
            choices.append(wins(true, strength(wrong)))
    return float(np.mean(directions)), float(np.mean(choices))


def best_rate(job: Callable[[], object], pairs: int, rounds: int = ROUNDS) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return pairs / min(seconds() for _ in range(rounds))


def ready(name: str, precision: str, sentences: list[str]) -> tuple[float, Strength]:
    scorer = CausalScorer.load(name, "cpu", precision, progress=False)

    def every_pair() -> None:
        scorer.cache.clear()
        scorer.score_all(sentences)

    if name in TIMED_PAIRS:
        pairs = list(itertools.combinations(sentences, 2))
        some = [order for pair in pairs[:: len(pairs) // TIMED_PAIRS[name]] for order in (pair, pair[::-1])]
        rate = best_rate(lambda: scorer.score(some), len(some), rounds=2)
    else:
        rate = best_rate(every_pair, len(sentences) * (len(sentences) - 1))
    return rate, lambda pairs: scorer.score(pairs)[:, 0]


def cosine(sentences: list[str]) -> tuple[float, Strength]:
    embedder = load_embedder()

    def every_pair() -> None:
        vectors = embedder.embed(sentences)
        vectors @ vectors.T

    def strength(pairs: Pairs) -> np.ndarray:
        return embedder([(min(pair), max(pair)) for pair in pairs])[:, 0].numpy()

    return best_rate(every_pair, len(sentences) * (len(sentences) - 1)), strength


def draw(systems: Sequence[System], file: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    titles = {"direction": "Which of the two is the cause?", "choice": "Which alternative is the true one?"}
    for axes, (measure, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
        for system in systems:
            colour = "dimgrey" if system.name in (PEER, COSINE) else "tab:blue"
            point = system.rate, getattr(system, measure)
            axes.plot(*point, "o", color=colour, markersize=8)
            label = system.name.replace(" ", "\n", 1)
            is_below = point[1] > 55 and system.name != COSINE
            offset = {"xytext": (0, -8), "va": "top"} if is_below else {"xytext": (0, 8)}
            axes.annotate(label, point, textcoords="offset points", ha="center", color=colour, **offset)
        axes.axhline(50, color="lightgrey", linestyle="--", zorder=0)
        axes.set(title=title, xscale="log", xlabel="Ordered pairs a second", ylim=(45, 95))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Right on the panel, %")
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("pairs", help="a pair file, whose first sentences are timed")
    add("panel", type=Path)
    add("--peer-python", required=True)
    add("--peer-models", type=Path, default=Path("runs/peer"), help="keeps the peer's converted models")
    add(
        "--known",
        nargs=3,
        action="append",
        default=[],
        metavar=("MODEL", "DIRECTION", "CHOICE"),
        help="figures from benchmarks.ready_accuracy, which takes an hour for base and large together",
    )
    add("--picture", type=Path, default=Path("docs/frontier.png"))
    arguments = parser.parse_args()
    reuse_batch_memory()
    texts = (text for pair in read_pairs(arguments.pairs) for text in (pair.sentence1, pair.sentence2))
    sentences, panel = list(dict.fromkeys(texts))[:SENTENCES], read_panel(arguments.panel)
    known = {name: (float(direction), float(choice)) for name, direction, choice in arguments.known}
    print(f"{machine()}\n")

    def system(name: str, rate: float, strength: Strength) -> System:
        return System(name, rate, *(known.get(name) or accuracy(strength, panel)))

    systems = [system(name, *ready(name, "fp32", sentences)) for name in ("large", "base", "fast")]
    quantised = system("fast, int8", *ready("fast", "int8", sentences))
    systems.append(system(COSINE, *cosine(sentences)))
    with Peer(arguments.peer_python, folder=arguments.peer_models) as peer:
        job = list(itertools.permutations(sentences, 2))
        setting = peer.best_setting(job)
        rate = max(peer.rate(*setting, job) for _ in range(ROUNDS))
        systems.append(system(PEER, rate, lambda pairs: np.array(peer.scores(*setting, pairs))))
    print(f"The cross-encoder's best back end is {setting[0]}, with batches of {setting[1]}.\n")
    rows = [
        (one.name, one.rate, one.rate / systems[1].rate, one.rate / rate, one.direction, one.choice)
        for one in (*systems[:3], quantised, *systems[3:])
    ]
    header = ["", "Pairs a second", "Times base", "Times the cross-encoder", "Direction", "Choice"]
    print(tabulate(rows, header, "github", floatfmt=",.2f"))
    draw(systems, arguments.picture)


if __name__ == "__main__":
    main()
