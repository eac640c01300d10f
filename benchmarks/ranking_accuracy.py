"""Finds each cause's effect among all the effects of a panel file, with a model's `rank` and with cosine.

python -m benchmarks.ranking_accuracy PANEL/copa.jsonl fast base
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tabulate import tabulate
from tqdm import tqdm

from benchmarks.panel import Rows, read_rows
from cer_plugin import CausalScorer
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.ready.loading import load_embedder

QUERIES = 150
TOP = 10

Best = Callable[[str], list[str]]


def effects_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(row["effect"] for row in rows))


def by_cosine(effects: list[str]) -> Best:
    embed = load_embedder().embed
    vectors = embed(effects)
    return lambda cause: [effects[at] for at in (vectors @ embed([cause])[0]).topk(TOP).indices]


def by_model(scorer: CausalScorer, effects: list[str], shortlist: int | None = None) -> Best:
    return lambda cause: [item.text for item in scorer.rank(cause, effects, top_k=TOP, shortlist=shortlist)]


def reciprocal_ranks(best: Best, rows: Rows) -> np.ndarray:
    """An effect outside the top ten counts as 0."""
    found = ((best(row["cause"]), row["effect"]) for row in tqdm(rows[:QUERIES], leave=False, disable=None))
    return np.array([1 / (texts.index(effect) + 1) if effect in texts else 0 for texts, effect in found])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--shortlist", type=int)
    arguments = parser.parse_args()
    reuse_batch_memory()
    rows = read_rows(arguments.file)
    effects = effects_of(rows)
    cosine = reciprocal_ranks(by_cosine(effects), rows)
    table = [["MiniLM cosine", cosine.mean(), np.mean(cosine == 1)]]
    for name in arguments.models:
        scorer = CausalScorer.load(name, progress=False)
        ranks = reciprocal_ranks(by_model(scorer, effects, arguments.shortlist), rows)
        gain = ranks - cosine
        margin = 1.96 * gain.std(ddof=1) / len(gain) ** 0.5
        table.append([name, ranks.mean(), np.mean(ranks == 1), f"{gain.mean():+.3f} ± {margin:.3f}"])
    header = [f"Among {len(effects)}", "Mean reciprocal rank", "Ranked first", "Gain on cosine, 95%"]
    print(tabulate(table, header, "github", floatfmt=".3f"))


if __name__ == "__main__":
    main()
