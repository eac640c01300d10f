"""Reads a sweep's folder, finished or not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from cer_plugin.errors import InputError
from cer_plugin.experiments.sweep.records import (
    FAILURE,
    PLAN,
    RUN_RECORD,
    EvaluationRecord,
    Obstacle,
    Plan,
    PlannedRun,
    RunRecord,
    read_predictions,
)
from cer_plugin.records import CAUSE, EFFECT

Item = dict[str, Any]


def _is_right(item: Item) -> bool:
    return bool(item["predicted"] == item["gold"])


def _has_right_direction(item: Item) -> bool:
    other = EFFECT if item["gold"] == CAUSE else CAUSE
    return bool(item["probabilities"][item["gold"]] > item["probabilities"][other])


def _is_causal(item: Item) -> bool:
    return item["gold"] in (CAUSE, EFFECT)


# The metrics that are a mean over items: which items count, and which of those are hits.
_PER_ITEM: dict[str, tuple[Callable[[Item], bool], Callable[[Item], bool]]] = {
    "accuracy": (lambda item: True, _is_right),
    "original_accuracy": (lambda item: _is_causal(item) and not item["reversed"], _is_right),
    "reversed_accuracy": (lambda item: _is_causal(item) and item["reversed"], _is_right),
    "direction_accuracy": (_is_causal, _has_right_direction),
    "choice_accuracy": (lambda item: "beats_distractor" in item, lambda item: item["beats_distractor"]),
}


@dataclass
class Scores:
    """One system on one evaluation, by seed."""

    records: dict[int | None, EvaluationRecord] = field(default_factory=dict)
    paths: dict[int | None, Path] = field(default_factory=dict)
    obstacles: list[Obstacle] = field(default_factory=list)

    def values(self, metric: str) -> dict[int | None, float]:
        found = {seed: record.metrics.get(metric) for seed, record in self.records.items()}
        return {seed: value for seed, value in found.items() if value is not None}

    def predictions(self) -> Iterator[Item]:
        """Of every seed."""
        return (item for path in self.paths.values() for item in read_predictions(path))

    def hits(self, metric: str) -> dict[tuple[Any, Any], float] | None:
        """(item, group) -> the share of seeds that got it right.

        None unless these add up to the figure that the model reported, on the same items for every seed.
        """
        if metric not in _PER_ITEM:
            return None
        counts, is_hit = _PER_ITEM[metric]
        by_seed = []
        for seed, value in self.values(metric).items():
            items = filter(counts, read_predictions(self.paths[seed]))
            by_seed.append({(item["key"], item["group"]): is_hit(item) for item in items})
            if not by_seed[-1] or abs(fmean(by_seed[-1].values()) - value) > 1e-6:
                return None
        if not by_seed or any(hits.keys() != by_seed[0].keys() for hits in by_seed):
            return None
        return {key: fmean(hits[key] for hits in by_seed) for key in by_seed[0]}


class Results:
    def __init__(self, path: Path) -> None:
        """`path` is a sweep's folder, or one of the plans in it."""
        plan = path if path.is_file() else path / PLAN
        if not plan.is_file():
            raise InputError(path, None, f"not the output of `cer sweep`: it has no {PLAN}")
        self.root, self.plan = plan.parent, Plan.read(plan)

    def runs_of(self, system: str) -> list[PlannedRun]:
        return [run for run in self.plan.runs if run.system == system]

    def record_of(self, run: PlannedRun) -> RunRecord | None:
        path = self.root / run.folder / RUN_RECORD
        return RunRecord.read(path) if path.is_file() else None

    def scores(self, system: str, evaluation: str) -> Scores:
        scores = Scores()
        for run in self.runs_of(system):
            if obstacle := self.obstacle(run, evaluation):
                scores.obstacles.append(obstacle)
            else:
                path = self.root / run.folder / run.evaluations[evaluation].file
                scores.records[run.seed], scores.paths[run.seed] = EvaluationRecord.read(path), path
        return scores

    def obstacle(self, run: PlannedRun, evaluation: str | None) -> Obstacle | None:
        """Why a run lacks this evaluation or, given None, its model."""
        folder = self.root / run.folder
        planned = None if evaluation is None else run.evaluations[evaluation]
        if known := run.obstacle or (planned and planned.obstacle):
            return known
        if (folder / (planned.file if planned else RUN_RECORD)).is_file():
            return None
        if (folder / FAILURE).is_file():
            return Obstacle.read(folder / FAILURE)
        return Obstacle(status="pending", reason="the sweep has not finished this run")
