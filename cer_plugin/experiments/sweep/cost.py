"""What a sweep will cost, from a few timed training steps of each system on the machine that is to run it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cer_plugin.experiments.sweep.records import PlannedRun


@dataclass(frozen=True)
class Cost:
    """Of one run."""

    steps: int
    step_seconds: float
    scoring_seconds: float
    """For validation and the evaluations."""

    @property
    def seconds(self) -> float:
        return self.steps * self.step_seconds + self.scoring_seconds


@dataclass(frozen=True)
class CostTask:
    runs: list[PlannedRun]
    """One of each system."""
    by_folder: Mapping[str, PlannedRun]
    """Among these are the runs that they start from."""
    working_directory: Path
    use_gpu: bool

    def is_done(self) -> bool:
        return False

    def run(self) -> dict[str, Cost | str]:
        from cer_plugin.experiments.sweep.timing import (
            time_systems,
        )  # AllenNLP's models are for workers alone.

        return time_systems(self)


def cost_lines(
    runs: Sequence[PlannedRun], costs: Mapping[str, Cost | str], unit: str, workers: int
) -> Iterator[str]:
    """`costs` has, for each system, its cost or why it has none. `unit` is what one run occupies."""
    width, total, longest = max(map(len, ["System", *costs])), 0.0, 0.0
    yield f"{'System':{width}}  Runs  Steps a run  Seconds a step    Hours"
    for system, cost in costs.items():
        count = sum(run.system == system for run in runs)
        if isinstance(cost, str):
            yield f"{system:{width}}  {count:4}  not estimated: {cost}"
            continue
        total, longest = total + count * cost.seconds, max(longest, cost.seconds)
        hours = count * cost.seconds / 3600
        yield f"{system:{width}}  {count:4}  {cost.steps:11,}  {cost.step_seconds:14.3f}  {hours:7.2f}"
    left_out = sum(isinstance(costs[run.system], str) for run in runs)
    yield (
        f"Expected cost: {_duration(total)} on {unit}"
        + (
            f", or {_duration(max(longest, total / workers))} with {workers} runs at once"
            if workers > 1
            else ""
        )
        + (f", without the {left_out} runs that were not estimated" if left_out else "")
        + ". Loading and saving come on top."
    )


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} hours" if seconds >= 3600 else f"{math.ceil(seconds / 60)} min"
