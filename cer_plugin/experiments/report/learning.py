"""Tells a run that has not learnt, whose score would only drag its system's mean towards chance."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from cer_plugin.experiments.report.items import Item, is_right
from cer_plugin.experiments.report.statistics import share_interval

FEWEST_ITEMS = 100
"""With fewer, a run that has learnt may well look like chance."""

# The best of many epochs on a validation set of unknown size needs a wide margin.
_VALIDATION_MARGIN = 0.1


def why_not_learnt(evaluations: Mapping[str, Iterable[Item]], training: Mapping[str, Any]) -> str | None:
    """None if any evaluation or the validation is clearly above chance, or if there is too little to tell.

    Chance is what the run's own answers would score in a random order. So a constant answer is at chance
    however unequal the classes are.
    """
    findings = []
    for name, stored in evaluations.items():
        items = list(stored)
        gold, given = (Counter(item[key] for item in items) for key in ("gold", "predicted"))
        chance = sum(count * given[label] for label, count in gold.items()) / len(items) ** 2
        accuracy, groups = sum(map(is_right, items)) / len(items), len({item["group"] for item in items})
        if share_interval(accuracy, groups)[0] > chance or _validated(training, chance):
            return None
        if groups >= FEWEST_ITEMS:
            findings.append(f"{accuracy:.1%} on {name}, where chance is {chance:.1%}")
    return f"it has not learnt: {'; '.join(findings)}" if findings else None


def _validated(training: Mapping[str, Any], chance: float) -> bool:
    accuracy = training.get("best_validation_accuracy", training.get("best_validation_acc", 0))
    return bool(accuracy >= training.get("best_validation_majority_accuracy", chance) + _VALIDATION_MARGIN)
