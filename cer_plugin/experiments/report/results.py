"""Reads a sweep's folder, finished or not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from cer_plugin.errors import InputError
from cer_plugin.experiments.report.items import PER_ITEM, Item
from cer_plugin.experiments.report.learning import why_not_learnt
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


@dataclass
class Scores:
    """One system on one evaluation, by seed."""

    records: dict[int | None, EvaluationRecord] = field(default_factory=dict)
    items: dict[int | None, Callable[[], Iterator[Item]]] = field(default_factory=dict)
    obstacles: list[Obstacle] = field(default_factory=list)

    def values(self, metric: str) -> dict[int | None, float]:
        found = {seed: record.metrics.get(metric) for seed, record in self.records.items()}
        return {seed: value for seed, value in found.items() if value is not None}

    def predictions(self) -> Iterator[Item]:
        """Of every seed."""
        return (item for read in self.items.values() for item in read())

    def hits(self, metric: str) -> dict[tuple[Any, Any], float] | None:
        """(item, group) -> the share of seeds that got it right.

        None unless these add up to the figure that the model reported, on the same items for every seed.
        """
        if metric not in PER_ITEM:
            return None
        counts, is_hit = PER_ITEM[metric]
        by_seed = []
        for seed, value in self.values(metric).items():
            items = filter(counts, self.items[seed]())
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
        self.outside: dict[tuple[str, str], Scores] = {}
        """By system and evaluation."""
        self._not_learnt: dict[str, str | None] = {}

    def runs_of(self, system: str) -> list[PlannedRun]:
        return [run for run in self.plan.runs if run.system == system]

    def record_of(self, run: PlannedRun) -> RunRecord | None:
        path = self.root / run.folder / RUN_RECORD
        return RunRecord.read(path) if path.is_file() else None

    def scores(self, system: str, evaluation: str) -> Scores:
        if (system, evaluation) in self.outside:
            return self.outside[system, evaluation]
        scores = Scores()
        for run in self.runs_of(system):
            if obstacle := self.obstacle(run, evaluation):
                scores.obstacles.append(obstacle)
            else:
                path = self.root / run.folder / run.evaluations[evaluation].file
                scores.records[run.seed] = EvaluationRecord.read(path)
                scores.items[run.seed] = partial(read_predictions, path)
        return scores

    def obstacle(self, run: PlannedRun, evaluation: str | None) -> Obstacle | None:
        """Why a run lacks this evaluation or, given None, its model."""
        folder = self.root / run.folder
        planned = None if evaluation is None else run.evaluations[evaluation]
        if known := run.obstacle or (planned and planned.obstacle):
            return known
        if (folder / (planned.file if planned else RUN_RECORD)).is_file():
            if run.folder not in self._not_learnt:
                self._not_learnt[run.folder] = self._why_not_learnt(run)
            reason = self._not_learnt[run.folder]
            return Obstacle(status="failed", reason=reason) if reason else None
        if (folder / FAILURE).is_file():
            return Obstacle.read(folder / FAILURE)
        return Obstacle(status="pending", reason="the sweep has not finished this run")

    def _why_not_learnt(self, run: PlannedRun) -> str | None:
        """Only a run that took training steps is judged, and only once it has every evaluation."""
        record = self.record_of(run)
        if not (record and record.training_metrics) or self.plan.grid.system(run.system).control:
            return None
        if run.evaluations_to_do(self.root):
            return None
        folder = self.root / run.folder
        scored = {name: folder / one.file for name, one in run.evaluations.items() if not one.obstacle}
        items = {name: read_predictions(path) for name, path in scored.items()}
        return why_not_learnt(items, record.training_metrics)
