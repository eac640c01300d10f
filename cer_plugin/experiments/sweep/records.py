"""What a sweep stores. A record appears only once the work that it describes is whole."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from cer_plugin.errors import InputError
from cer_plugin.experiments.sweep.grid import Grid
from cer_plugin.files.outputs import open_atomic, replacing
from cer_plugin.files.text import read_lines
from cer_plugin.files.validation import first_fault
from cer_plugin.files.versions import refuse_newer

FORMAT_VERSION = 1
PLAN = "sweep.json"
ARCHIVE = "model.tar.gz"
RUN_RECORD = "run.json"
FAILURE = "failure.json"
LOG = "run.log"


def check_version(path: Path, stored: Any, kind: str) -> None:
    if not isinstance(stored, dict) or not isinstance(version := stored.get("format_version"), int):
        raise InputError(path, None, f"not a {kind}: expected an object with a format_version")
    refuse_newer(path, kind, version, FORMAT_VERSION)


class Record(BaseModel):
    format_version: int = FORMAT_VERSION

    def write(self, path: Path) -> None:
        with open_atomic(path) as file:
            file.write(self.model_dump_json(indent=1) + "\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
        except ValueError as error:
            raise InputError(path, None, f"is damaged ({error}); delete it and run the sweep again") from None
        check_version(path, stored, "sweep result")
        try:
            return cls.model_validate(stored)
        except ValidationError as error:
            raise InputError(path, None, f"is damaged: {first_fault(error)}") from None


class Obstacle(Record):
    """Why something has no result."""

    status: Literal["absent", "failed", "pending"]
    reason: str


class PlannedEvaluation(BaseModel):
    file: str
    """Of its record, within the run's folder."""
    data: Any
    overrides: dict[str, Any]
    checksums: dict[str, str]
    obstacle: Obstacle | None = None


class PlannedRun(BaseModel):
    system: str
    seed: int | None
    folder: str
    """Within the sweep's folder. The name holds a hash of all that decides the result."""
    config: dict[str, Any] | None = None
    archive: str | None = None
    members: list[str] = []
    """The folders of an ensemble's runs."""
    init: str | None = None
    """The folder of the earlier stage's run."""
    env: dict[str, str] = {}
    checksums: dict[str, str] = {}
    evaluations: dict[str, PlannedEvaluation] = {}
    obstacle: Obstacle | None = None

    @property
    def needs(self) -> list[str]:
        return self.members or ([self.init] if self.init else [])

    @property
    def label(self) -> str:
        return self.system if self.seed is None else f"{self.system}, seed {self.seed}"

    def all_checksums(self) -> dict[str, str]:
        scored = (pair for evaluation in self.evaluations.values() for pair in evaluation.checksums.items())
        return self.checksums | dict(scored)

    def has_model(self, root: Path) -> bool:
        return all((root / self.folder / name).is_file() for name in (RUN_RECORD, ARCHIVE))

    def evaluations_to_do(self, root: Path) -> dict[str, PlannedEvaluation]:
        return {
            name: evaluation
            for name, evaluation in self.evaluations.items()
            if not evaluation.obstacle and not (root / self.folder / evaluation.file).is_file()
        }


class Plan(Record):
    """The latest sweep in a folder. Runs that it does not list stay on disk, and are not reported."""

    grid_file: str
    profile: str
    grid: Grid
    runs: list[PlannedRun]


class RunRecord(Record):
    system: str
    seed: int | None
    config: dict[str, Any] | None
    env: dict[str, str]
    made_from: list[str]
    checksums: dict[str, str]
    versions: dict[str, str]
    hardware: str
    training_metrics: dict[str, Any]
    cpu_seconds: float
    """Of the attempt that finished it."""


class EvaluationRecord(Record):
    name: str
    data: Any
    overrides: dict[str, Any]
    checksums: dict[str, str]
    versions: dict[str, str]
    metrics: dict[str, float | None]
    items: int


def predictions_path(record: Path) -> Path:
    return record.with_suffix(".predictions.jsonl.gz")


def write_predictions(record: Path, items: Iterable[dict[str, Any]]) -> int:
    count = 0
    with replacing(predictions_path(record)) as scratch, gzip.open(scratch, "wt", 3, "utf-8") as file:
        for item in items:
            file.write(json.dumps(item) + "\n")
            count += 1
    return count


def read_predictions(record: Path) -> Iterator[dict[str, Any]]:
    path = predictions_path(record)
    for number, line in read_lines(path):
        try:
            yield json.loads(line)
        except ValueError:
            raise InputError(path, number, "is damaged") from None
