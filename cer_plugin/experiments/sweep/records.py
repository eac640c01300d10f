"""What a sweep stores. A record appears only once the work that it describes is whole."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from cer_plugin.errors import InputError
from cer_plugin.experiments.sweep.grid import Grid
from cer_plugin.files.outputs import open_atomic, replacing
from cer_plugin.files.text import read_lines
from cer_plugin.files.validation import first_fault
from cer_plugin.files.versions import check_version
from cer_plugin.records import sentence_key

FORMAT_VERSION = 1
PLAN = "sweep.json"
ARCHIVE = "model.tar.gz"
RUN_RECORD = "run.json"
FAILURE = "failure.json"
LOG = "run.log"

_KEYS_WITH_PATHS = {
    "grid_file",
    "config",
    "archive",
    "env",
    "checksums",
    "data",
    "overrides",
    "requires",
    "reason",
}
_FOLDERS_IN_TEXT = re.compile(r"""(?<![^\s'"`(=])(?:file://)?/(?:[^/\n;:'"`]*[^/\s;:'"`]/)+""")


def without_local_paths(value: Any, inside: bool = False) -> Any:
    """Results get shared, so `/data/mine/train.csv` becomes `<local>/train.csv`, as in an archive."""
    if isinstance(value, list):
        return [without_local_paths(item, inside) for item in value]
    if isinstance(value, dict):
        cleaned: dict[str, Any] = {}
        for key, item in value.items():
            name = without_local_paths(key, inside)
            while name in cleaned:  # The checksums of two files of one name.
                name += "'"
            cleaned[name] = without_local_paths(item, inside or key in _KEYS_WITH_PATHS)
        return cleaned
    return _FOLDERS_IN_TEXT.sub("<local>/", value) if inside and isinstance(value, str) else value


class Record(BaseModel):
    format_version: int = FORMAT_VERSION

    def write(self, path: Path) -> None:
        with open_atomic(path) as file:
            stored = without_local_paths(json.loads(self.model_dump_json()))
            file.write(json.dumps(stored, indent=1, ensure_ascii=False) + "\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
        except ValueError as error:
            raise InputError(path, None, f"is damaged ({error}); delete it and run the sweep again") from None
        check_version(path, stored, "sweep result", FORMAT_VERSION)
        try:
            return cls.model_validate(without_local_paths(stored))  # Older results hold such paths.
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
    """Within the sweep's folder. The name has a hash of the settings and data, and one of the software."""
    config: dict[str, Any] | None = None
    archive: str | None = None
    members: list[str] = []
    """The folders of an ensemble's runs."""
    init: str | None = None
    """The folder of the earlier stage's run."""
    env: dict[str, str] = {}
    checksums: dict[str, str] = {}
    hub_models: dict[str, str] = {}
    """The commit of each."""
    evaluations: dict[str, PlannedEvaluation] = {}
    obstacle: Obstacle | None = None

    @property
    def needs(self) -> list[str]:
        return self.members or ([self.init] if self.init else [])

    @property
    def label(self) -> str:
        return self.system if self.seed is None else f"{self.system}, seed {self.seed}"

    def all_checksums(self) -> set[tuple[str, str]]:
        scored = (evaluation.checksums for evaluation in self.evaluations.values())
        return {pair for checksums in (self.checksums, *scored) for pair in checksums.items()}

    def was_made(self, root: Path) -> bool:
        return (root / self.folder / RUN_RECORD).is_file()

    def has_model(self, root: Path) -> bool:
        return self.was_made(root) and (root / self.folder / ARCHIVE).is_file()

    def earlier_versions(self, root: Path) -> list[str]:
        """Folders of finished runs with these settings and data, whatever their software. Newest first."""
        records = root.glob(f"{self.folder.rpartition('.')[0] or self.folder}*/{RUN_RECORD}")
        newest_first = sorted(records, key=lambda record: -record.stat().st_mtime)
        return [record.parent.relative_to(root).as_posix() for record in newest_first]

    def evaluations_to_do(self, root: Path) -> dict[str, PlannedEvaluation]:
        return {
            name: evaluation
            for name, evaluation in self.evaluations.items()
            if not evaluation.obstacle and not (root / self.folder / evaluation.file).is_file()
        }


class Plan(Record):
    """A sweep's runs. Those that the latest plan does not list stay on disk, with the plan that did."""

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
    hub_models: dict[str, str] = {}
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

    @property
    def identity(self) -> tuple[int, list[str]]:
        """Equal for results on the same data."""
        return self.items, sorted(self.checksums.values())


def text_checksum(text: str) -> str:
    """Stands for a question's text in its prediction, so that another system's row can be checked."""
    return f"{zlib.crc32(sentence_key(text).encode(errors='replace')):08x}"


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
