"""Rebuilds a ready model's head: python -m recipes.ready_models base --data data"""

import argparse
import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import save_file
from tabulate import tabulate
from torch.nn import functional

from cer_plugin.files.outputs import replacing
from cer_plugin.nn.connective.head import KINDS, ConnectiveHead, Evidence
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.ready.loading import FOLDER, load_backbones
from recipes.ready_models import fitting
from recipes.ready_models.examples import Example, training_examples

# The large backbones take 3.5 times as long, and the head gains little from more examples.
SHARE_OF_EXAMPLES = {"base": 1.0, "large": 0.45}
DIRECTION_PENALTIES = (0.0001, 0.0003, 0.001)
LINK_PENALTIES = (0.0001, 0.0003, 0.001)
EXTRA_TRUSTS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8)


def choose_penalties(
    blank: ConnectiveHead, evidence: Evidence, examples: Sequence[Example]
) -> fitting.Penalties:
    """Each is the strongest penalty whose log loss on left-out domains is within 1% of the least."""
    causal, weights = fitting.labels_of(examples) == 0, fitting.weights_of(examples)
    rows = []
    for penalties in itertools.starmap(
        fitting.Penalties, zip(DIRECTION_PENALTIES, LINK_PENALTIES, strict=True)
    ):
        scores = fitting.scores_left_out(blank, evidence, examples, penalties)
        fitting.calibrate(blank, scores, examples)
        logits = blank.logits(*scores).detach()
        link = logits[:, :2].logsumexp(1)
        direction_loss = functional.softplus(logits[:, 1] - logits[:, 0]) @ (weights * causal)
        link_loss = functional.softplus(torch.where(causal, -link, link)) @ weights
        rows.append((penalties.direction, float(direction_loss), penalties.link, float(link_loss)))
    print(tabulate(rows, ["Direction penalty", "Log loss", "Link penalty", "Log loss"]), end="\n\n")
    return fitting.Penalties(_strongest([row[:2] for row in rows]), _strongest([row[2:] for row in rows]))


def _strongest(trials: Sequence[tuple[float, float]]) -> float:
    least = min(loss for _, loss in trials)
    return max(penalty for penalty, loss in trials if loss <= 1.01 * least)


def with_extra_trust(
    blank: ConnectiveHead, evidence: Evidence, examples: Sequence[Example], penalties: fitting.Penalties
) -> fitting.Penalties:
    """The most trust in the untrained answer that costs left-out domains at most a point of direction.

    The corpora share habits, such as naming a person in the cause, which leaving one out does not expose.
    """
    direction = fitting.scores_left_out(blank, evidence, examples, penalties)[0]
    weights = functional.normalize(
        fitting.weights_of(examples) * (fitting.labels_of(examples) == 0), p=1, dim=0
    )
    untrained = blank.features(evidence).so_or_because
    rows = [
        (extra, 100 * float((direction + extra * untrained > 0).float() @ weights)) for extra in EXTRA_TRUSTS
    ]
    print(tabulate(rows, ["Extra trust", "Direction"], floatfmt=".1f"), end="\n\n")
    best = max(accuracy for _, accuracy in rows)
    return replace(penalties, extra_trust=max(extra for extra, accuracy in rows if accuracy >= best - 1))


def print_left_out(logits: torch.Tensor, examples: Sequence[Example]) -> None:
    rows = []
    for domain, kind in itertools.product(dict.fromkeys(map(fitting.domain_of, examples)), KINDS):
        own = logits[[(fitting.domain_of(example), example.kind) == (domain, kind) for example in examples]]
        if len(own):
            right = (own.argmax(1) == (0 if kind == "causal" else 2)).float().mean()
            direction = 100 * (own[:, 0] > own[:, 1]).float().mean() if kind == "causal" else None
            rows.append((domain, kind, len(own), 100 * right, direction))
    print(tabulate(rows, ["Left out", "Kind", "Pairs", "Top label", "Direction"], floatfmt=".1f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SHARE_OF_EXAMPLES)
    parser.add_argument("--data", type=Path, default=Path("data"), help="where `cer fetch` put the corpora")
    parser.add_argument(
        "--evidence", type=Path, default=Path("runs/evidence"), help="kept, so that a rerun is quick"
    )
    arguments = parser.parse_args()
    reuse_batch_memory()
    examples = [
        item for item in training_examples(arguments.data) if item.place < SHARE_OF_EXAMPLES[arguments.name]
    ]
    network = load_backbones(arguments.name)
    print(
        f"Reading {len(examples):,} pairs in both orders. A stopped run goes on from {arguments.evidence}.\n"
    )
    pairs = [(example.first, example.second) for example in examples]
    evidence = network.evidence(pairs, network.stored_readers(arguments.evidence))

    penalties = choose_penalties(network.head, evidence, examples)
    penalties = with_extra_trust(network.head, evidence, examples, penalties)
    head = fitting.fit(network.head, evidence, examples, penalties)
    left_out = fitting.scores_left_out(network.head, evidence, examples, penalties)
    fitting.calibrate(head, left_out, examples)
    print_left_out(head.logits(*left_out).detach(), examples)
    with replacing(FOLDER / f"{arguments.name}.safetensors") as scratch:
        save_file(head.state_dict(), scratch)
        scratch.chmod(0o644)


if __name__ == "__main__":
    main()
