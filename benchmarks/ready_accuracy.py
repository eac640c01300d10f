"""A ready model on the panel and on related sentences, beside its untrained backbones and a probe.

python -m benchmarks.ready_accuracy base PANEL --data data
"""

import argparse
import itertools
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from tabulate import tabulate

from cer_plugin.metrics.calibration_error import calibration_error, gaps_by_bin
from cer_plugin.nn.connective.head import ConnectiveHead, Evidence
from cer_plugin.nn.connective.network import ConnectiveNetwork
from cer_plugin.nn.connective.witness import TextPair
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.ready.loading import NAMES, load_ready
from recipes.ready_models.examples import TEST_TOPICS, scenario_examples, training_examples

CAUSE, EFFECT, NONE = range(3)
UNRELATED_PAIRS = 200

Read = Callable[[Sequence[TextPair]], Evidence]
Rows = list[dict[str, str]]


def read_panel(folder: Path) -> dict[str, Rows]:
    files = sorted(folder.glob("*.jsonl"))
    return {file.stem: list(map(json.loads, file.read_bytes().splitlines())) for file in files}


def stored_reader(network: ConnectiveNetwork, folder: Path) -> Read:
    readers = network.stored_readers(folder)
    return lambda pairs: network.evidence(pairs, readers)


@torch.no_grad()
def probabilities(head: ConnectiveHead, evidence: Evidence) -> np.ndarray:
    return head(evidence).softmax(1).numpy()


def measure(head: ConnectiveHead, read: Read, rows: Rows) -> dict[str, float]:
    """In percent. An unrelated pair is a cause with the next row's effect."""
    evidence = read([(row["cause"], row["effect"]) for row in rows])
    mismatched = itertools.pairwise(rows[: UNRELATED_PAIRS + 1])
    true = probabilities(head, evidence)
    unrelated = probabilities(head, read([(row["cause"], other["effect"]) for row, other in mismatched]))
    # The mix of a usual test file: a third each of causes, effects and unrelated pairs.
    parts = (true, CAUSE), (true[:, [EFFECT, CAUSE, NONE]], EFFECT), (unrelated, NONE)
    gaps = sum(gaps_by_bin(part, np.full(len(part), label)) / len(part) for part, label in parts)
    figures = {
        "Direction": np.mean(true[:, CAUSE] > true[:, EFFECT]),
        "Untrained": (head.features(evidence).so_or_because > 0).float().mean(),
        "Found": np.mean(true.argmax(1) == CAUSE),
        "False": np.mean(unrelated.argmax(1) != NONE),
        "Calibration error": calibration_error(gaps, len(parts)),
    }
    if "wrong_cause" in rows[0]:
        wrong = read([(row["wrong_cause"], row["wrong_effect"]) for row in rows])
        figures["Choice"] = np.mean(true[:, CAUSE] > probabilities(head, wrong)[:, CAUSE])
        figures["Untrained choice"] = (entailment(evidence) > entailment(wrong)).float().mean()
    return {name: 100 * float(value) for name, value in figures.items()}


def entailment(evidence: Evidence) -> torch.Tensor:
    """Entailment less contradiction, which are the first and last outputs of both NLI backbones."""
    return (evidence["verdict"][..., 0] - evidence["verdict"][..., -1]).sum(1)


def train_probe(network: ConnectiveNetwork, data: Path) -> Callable[[Rows], float]:
    """It tells a cause from an effect by one sentence's embedding, and never sees the other."""
    embed = network.witnesses["similarity_model"].embed
    causal = [example for example in training_examples(data) if example.kind == "causal"]
    sentences = [text for example in causal for text in (example.first, example.second)]
    probe = LogisticRegression(max_iter=1000).fit(embed(sentences), [0, 1] * len(causal))
    return lambda rows: (
        100
        * probe.score(embed([row[side] for row in rows for side in ("cause", "effect")]), [0, 1] * len(rows))
    )


def related_sentences(head: ConnectiveHead, read: Read) -> list[tuple[str, int, float]]:
    examples = [example for topic in TEST_TOPICS for example in scenario_examples(topic, whole=True)]
    labels = probabilities(head, read([(example.first, example.second) for example in examples])).argmax(1)
    kinds = np.array([example.kind for example in examples])
    right = labels == np.where(kinds == "causal", CAUSE, NONE)
    return [(kind, (kinds == kind).sum(), 100 * right[kinds == kind].mean()) for kind in dict.fromkeys(kinds)]


def means(table: Sequence[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for row in table for name in row)
    return {name: float(np.mean([row[name] for row in table if name in row])) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("panel", type=Path, help="a JSON Lines file for each domain; see docs/model-card.md")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the probe's training corpora")
    parser.add_argument("--evidence", type=Path, default=Path("runs/evidence"))
    arguments = parser.parse_args()
    reuse_batch_memory()
    network = load_ready(arguments.name).eval()
    read, probe = stored_reader(network, arguments.evidence), train_probe(network, arguments.data)
    panel = read_panel(arguments.panel)
    table = {name: measure(network.head, read, rows) | {"Probe": probe(rows)} for name, rows in panel.items()}
    table["mean"] = means(list(table.values()))
    print(tabulate([{"Domain": name} | row for name, row in table.items()], "keys", "github", floatfmt=".1f"))
    related = related_sentences(network.head, read)
    print("\n" + tabulate(related, ["Kind", "Pairs", "Top label is right"], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
