"""A ready model on the panel and on related sentences, beside its untrained backbones and a probe.

python -m benchmarks.ready_accuracy base PANEL --data data
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from tabulate import tabulate

from benchmarks.panel import CAUSE, NONE, Rows, Score, means, measure, read_panel, true_pairs, wrong_pairs
from cer_plugin import CausalScorer
from cer_plugin.nn.connective.head import ConnectiveHead, Evidence
from cer_plugin.nn.connective.network import ConnectiveNetwork
from cer_plugin.nn.connective.witness import TextPair
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.ready.loading import NAMES, load_embedder, load_ready
from recipes.ready_models.examples import TEST_TOPICS, scenario_examples, training_examples

Read = Callable[[Sequence[TextPair]], Evidence]


def stored_reader(network: ConnectiveNetwork, folder: Path) -> Read:
    readers = network.stored_readers(folder)
    return lambda pairs: network.evidence(pairs, readers)


def scoring(head: ConnectiveHead, read: Read) -> Score:
    return lambda pairs: head(read(pairs)).softmax(1).detach().numpy()


def untrained(head: ConnectiveHead, read: Read, rows: Rows) -> dict[str, float]:
    evidence = read(true_pairs(rows))
    right = {"Untrained": head.features(evidence).so_or_because > 0}
    if wrong := wrong_pairs(rows):
        right["Untrained choice"] = entailment(evidence) > entailment(read(wrong))
    return {name: 100 * float(values.float().mean()) for name, values in right.items()}


def entailment(evidence: Evidence) -> torch.Tensor:
    """Entailment less contradiction, which are the first and last outputs of both NLI backbones."""
    return (evidence["verdict"][..., 0] - evidence["verdict"][..., -1]).sum(1)


def train_probe(data: Path) -> Callable[[Rows], float]:
    """It tells a cause from an effect by one sentence's embedding, and never sees the other."""
    embed = load_embedder().embed
    causal = [example for example in training_examples(data) if example.kind == "causal"]
    sentences = [text for example in causal for text in (example.first, example.second)]
    probe = LogisticRegression(max_iter=1000).fit(embed(sentences), [0, 1] * len(causal))
    return lambda rows: (
        100
        * probe.score(embed([row[side] for row in rows for side in ("cause", "effect")]), [0, 1] * len(rows))
    )


def related_sentences(score: Score) -> list[tuple[str, int, float]]:
    examples = [example for topic in TEST_TOPICS for example in scenario_examples(topic, whole=True)]
    labels = score([(example.first, example.second) for example in examples]).argmax(1)
    kinds = np.array([example.kind for example in examples])
    right = labels == np.where(kinds == "causal", CAUSE, NONE)
    return [(kind, (kinds == kind).sum(), 100 * right[kinds == kind].mean()) for kind in dict.fromkeys(kinds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("panel", type=Path, help="a JSON Lines file for each domain; see docs/model-card.md")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the probe's training corpora")
    parser.add_argument("--evidence", type=Path, default=Path("runs/evidence"))
    arguments = parser.parse_args()
    reuse_batch_memory()
    network, panel = load_ready(arguments.name).eval(), read_panel(arguments.panel)
    probe = train_probe(arguments.data)
    table = {name: {"Probe": probe(rows)} for name, rows in panel.items()}
    score: Score = CausalScorer(network, "cpu").score
    if isinstance(network, ConnectiveNetwork):
        read = stored_reader(network, arguments.evidence)
        score = scoring(network.head, read)
        table = {name: untrained(network.head, read, rows) | table[name] for name, rows in panel.items()}
    table = {name: measure(score, rows) | table[name] for name, rows in panel.items()}
    table["mean"] = means(list(table.values()))
    print(tabulate([{"Domain": name} | row for name, row in table.items()], "keys", "github", floatfmt=".1f"))
    related = related_sentences(score)
    print("\n" + tabulate(related, ["Kind", "Pairs", "Top label is right"], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
