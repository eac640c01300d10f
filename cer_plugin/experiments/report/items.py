"""The items of an evaluation, and the metrics that are a mean over them."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from cer_plugin.records import CAUSE, EFFECT

Item = dict[str, Any]


def is_right(item: Item) -> bool:
    return bool(item["predicted"] == item["gold"])


def _has_right_direction(item: Item) -> bool:
    other = EFFECT if item["gold"] == CAUSE else CAUSE
    return bool(item["probabilities"][item["gold"]] > item["probabilities"][other])


def _is_causal(item: Item) -> bool:
    return item["gold"] in (CAUSE, EFFECT)


PER_ITEM: dict[str, tuple[Callable[[Item], bool], Callable[[Item], bool]]] = {
    "accuracy": (lambda item: True, is_right),
    "original_accuracy": (lambda item: _is_causal(item) and not item["reversed"], is_right),
    "reversed_accuracy": (lambda item: _is_causal(item) and item["reversed"], is_right),
    "direction_accuracy": (lambda item: _is_causal(item) and "probabilities" in item, _has_right_direction),
    "choice_accuracy": (lambda item: "beats_distractor" in item, lambda item: item["beats_distractor"]),
}
"""For each metric, which items count, and which of those are hits."""


def metrics_of(items: Sequence[Item]) -> dict[str, float]:
    hits = {name: list(map(is_hit, filter(counts, items))) for name, (counts, is_hit) in PER_ITEM.items()}
    return {name: fmean(some) for name, some in hits.items() if some}
