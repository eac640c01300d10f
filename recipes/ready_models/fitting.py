"""Fits a head on stored evidence, and calibrates it on domains that each fit has not seen."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from cer_plugin.nn.connective.head import KINDS, ConnectiveHead, Evidence, Features
from recipes.ready_models.corpora import CORPORA
from recipes.ready_models.examples import Example

SHARES = {
    "causal": 0.5,
    "unrelated": 0.3,
    "unlikely": 0.07,
    "same_topic": 0.06,
    "same_cause": 0.04,
    "paraphrase": 0.03,
}
"""The mix of pairs that the probabilities are calibrated for."""


@dataclass(frozen=True)
class Penalties:
    direction: float
    link: float
    extra_trust: float = 0.0
    """Added to the fitted weight of the language model's own answer, which knows no corpus's habits."""


def domain_of(example: Example) -> str:
    return example.domain if example.domain in CORPORA else "scenarios"


def folds_of(examples: Sequence[Example]) -> list[str]:
    """What is left out together: a corpus, or half of the scenarios, which alone have some kinds."""
    topics = sorted({example.domain for example in examples} - CORPORA.keys())
    halves = {topic: f"scenarios {index % 2}" for index, topic in enumerate(topics)}
    return [halves.get(example.domain, example.domain) for example in examples]


def weights_of(examples: Sequence[Example]) -> Tensor:
    """Each kind gets its share, and divides it equally between the domains that have that kind."""
    cells = Counter((example.kind, domain_of(example)) for example in examples)
    domains = Counter(kind for kind, _ in cells)
    weights = [
        SHARES[item.kind] / domains[item.kind] / cells[item.kind, domain_of(item)] for item in examples
    ]
    return functional.normalize(torch.tensor(weights), p=1, dim=0)


def fit(
    blank: ConnectiveHead, evidence: Evidence, examples: Sequence[Example], penalties: Penalties
) -> ConnectiveHead:
    head = deepcopy(blank)
    head.set_scales(evidence)
    features, weights = head.features(evidence), weights_of(examples)
    kinds = torch.tensor([KINDS.index(example.kind) for example in examples])
    causal = kinds == 0
    positives, positive_weights = (
        Features(*(part[causal] for part in features)),
        weights[causal] / weights[causal].sum(),
    )

    def direction_loss() -> Tensor:
        misses = functional.softplus(-head.scores(positives)[0])
        return misses @ positive_weights + penalties.direction * head.direction.square().sum()

    def link_loss() -> Tensor:
        misses = functional.cross_entropy(head.scores(features)[1], kinds, reduction="none")
        return misses @ weights + penalties.link * head.kinds.square().sum()

    _minimise(direction_loss, [head.direction, head.trust])
    head.trust.data += penalties.extra_trust
    _minimise(link_loss, [head.kinds, head.kind_bias, head.kind_by_direction])
    return head


def scores_left_out(
    blank: ConnectiveHead, evidence: Evidence, examples: Sequence[Example], penalties: Penalties
) -> tuple[Tensor, Tensor]:
    """Each example's `scores` from a head that was fitted without its domain."""
    direction, kinds = torch.zeros(len(examples)), torch.zeros(len(examples), len(KINDS))
    folds = folds_of(examples)
    for left_out in dict.fromkeys(folds):
        out = torch.tensor([fold == left_out for fold in folds])
        rest = [example for example, fold in zip(examples, folds, strict=True) if fold != left_out]
        head = fit(blank, rows_of(evidence, ~out), rest, penalties)
        with torch.no_grad():
            direction[out], kinds[out] = head.scores(head.features(rows_of(evidence, out)))
    return direction, kinds


def calibrate(head: ConnectiveHead, scores: tuple[Tensor, Tensor], examples: Sequence[Example]) -> None:
    labels, weights = labels_of(examples), weights_of(examples)
    _minimise(
        lambda: functional.cross_entropy(head.logits(*scores), labels, reduction="none") @ weights,
        [head.gains],
    )


def labels_of(examples: Sequence[Example]) -> Tensor:
    return torch.tensor([0 if example.kind == "causal" else 2 for example in examples])


def rows_of(evidence: Evidence, chosen: Tensor) -> Evidence:
    return {name: block[chosen] for name, block in evidence.items()}


def _minimise(loss: Callable[[], Tensor], weights: Sequence[Tensor]) -> None:
    optimiser = torch.optim.LBFGS(weights, max_iter=100, line_search_fn="strong_wolfe", tolerance_change=1e-6)

    def step() -> Tensor:
        optimiser.zero_grad()
        value = loss()
        value.backward(inputs=weights)
        return value

    optimiser.step(step)
