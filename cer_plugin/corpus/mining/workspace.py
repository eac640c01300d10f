"""The output folder: the plan of a run, its unfinished work, and what is done.

    pairs/BATCH-CHUNK.jsonl         the result
    stats.json                      written last, so its presence means that the run is complete
    .work/plan.json                 the inputs and rules that all of this belongs to
    .work/read/BATCH.json           a batch of files has been cut into chunks
    .work/chunks/BATCH-CHUNK.gz     text that waits to be mined
    .work/mined/BATCH-CHUNK.json    a chunk's counts; written after its pairs

Batches and chunks depend on the plan alone, never on the workers, so every run gives the same files.
"""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cer_plugin import __version__
from cer_plugin.corpus.mining.inputs import InputFile, in_batches
from cer_plugin.errors import InputError, UserError
from cer_plugin.files.outputs import open_atomic
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.versions import MINED_CORPUS, check_version
from cer_plugin.links.rules import Rule

FORMAT_VERSION = MINED_CORPUS
_CHUNKS_IN_A_BATCH = 2
_WORK_FOLDERS = ("read", "chunks", "mined", "logs")
_PAIRS_FILE = "[0-9][0-9][0-9][0-9][0-9]*-[0-9][0-9][0-9][0-9][0-9]*.jsonl"
_WAYS_OUT = "Use another folder, or --force to replace it"


@dataclass(frozen=True)
class Plan:
    inputs: Sequence[InputFile]
    rules: Sequence[Rule]
    chunk_characters: int
    reading: ReadOptions = NO_OPTIONS
    version: str = __version__

    def batches(self) -> list[list[InputFile]]:
        return in_batches(self.inputs, _CHUNKS_IN_A_BATCH * self.chunk_characters)


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def work(self) -> Path:
        return self.root / ".work"

    @property
    def plan_file(self) -> Path:
        return self.work / "plan.json"

    @property
    def stats_file(self) -> Path:
        return self.root / "stats.json"

    def read_record(self, batch: int) -> Path:
        return self.work / "read" / f"{batch:05d}.json"

    def chunk_file(self, chunk: str) -> Path:
        return self.work / "chunks" / f"{chunk}.gz"

    def mined_record(self, chunk: str) -> Path:
        return self.work / "mined" / f"{chunk}.json"

    def pairs_file(self, chunk: str) -> Path:
        return self.root / "pairs" / f"{chunk}.jsonl"

    def is_mined(self, chunk: str) -> bool:
        return self.mined_record(chunk).exists()

    def chunks(self) -> Iterator[str]:
        """The chunks of every batch that has been read."""
        for record in sorted(self.work.glob("read/*.json")):
            yield from read_json(record)["chunks"]

    def adopt(self, plan: Plan, *, force: bool) -> None:
        """Start on `plan`, or go on with it. Output of any other plan is refused, or removed with `force`."""
        wanted = json.loads(json.dumps(asdict(plan)))
        for file in wanted["inputs"]:
            del file["path"]  # The folder may be shared, and the inputs may move.
        if self.plan_file.exists() and not force:
            if self.stats_file.exists():
                check_version(self.stats_file, read_json(self.stats_file), "mined corpus", FORMAT_VERSION)
            if change := _difference(read_json(self.plan_file), wanted):
                raise UserError(f"{self.root} holds a different run: {change}. {_WAYS_OUT}")
            self._tidy()
        else:
            written = self._written_earlier()
            if force:
                self._clear(written)
            elif written:
                raise UserError(f"{self.root} holds an earlier corpus. {_WAYS_OUT}")
            write_json(self.plan_file, wanted)
        (self.root / "pairs").mkdir(exist_ok=True)

    def _written_earlier(self) -> list[Path]:
        """The results of an earlier run. Stops if anybody else's file is in the way."""
        pairs = set(self.root.glob(f"pairs/{_PAIRS_FILE}"))
        if self.plan_file.exists():
            records = [*self.work.glob("mined/*.json"), *self.work.glob("chunks/*.gz")]
            foreign = pairs - {self.pairs_file(record.stem) for record in records}
        else:
            foreign = {path for name in _WORK_FOLDERS for path in self.work.glob(f"{name}/*")}
            if not _is_our_stats(self.stats_file):  # A corpus may have been copied without its .work.
                foreign |= {*self.root.glob("stats.json"), *self.root.glob("pairs/*")}
        if foreign:
            raise UserError(f"{min(foreign)} was not written by `cer mine`; move it, or use another folder")
        return [*self.root.glob("stats.json"), *pairs]

    def _clear(self, results: Sequence[Path]) -> None:
        write_json(self.plan_file, {})  # After a kill from here on, no later run trusts what is left.
        for file in [*results, *self.root.glob("pairs/.*.partial")]:
            file.unlink()
        for name in _WORK_FOLDERS:
            if (self.work / name).exists():
                shutil.rmtree(self.work / name)

    def _tidy(self) -> None:
        """Remove what a kill left half-written, and take up again any chunk whose files have been lost."""
        for pattern in (".stats.json.*.partial", "pairs/.*.partial", ".work/*/.*.partial"):
            for scratch in self.root.glob(pattern):
                scratch.unlink()
        for record in self.work.glob("read/*.json"):
            for chunk in read_json(record)["chunks"]:
                if self.is_mined(chunk) and self._has_lost_its_pairs(chunk):
                    self.stats_file.unlink(missing_ok=True)
                    self.mined_record(chunk).unlink()
                if not self.is_mined(chunk) and not self.chunk_file(chunk).exists():
                    record.unlink(missing_ok=True)

    def _has_lost_its_pairs(self, chunk: str) -> bool:
        file, size = self.pairs_file(chunk), read_json(self.mined_record(chunk))["bytes"]
        if file.exists() and file.stat().st_size != size:
            raise InputError(
                file, None, "has changed since it was mined; move it away to have it mined again"
            )
        return size > 0 and not file.exists()


def _is_our_stats(path: Path) -> bool:
    try:
        return {"format_version", "markers", "rejections"} <= json.loads(path.read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        return False


def _difference(old: dict[str, Any], new: dict[str, Any]) -> str | None:
    before, after = (
        {file["name"]: (file["source"], file["size"], file["modified"]) for file in plan.get("inputs", [])}
        for plan in (old, new)
    )
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name):
            change = "is new" if name not in before else "has changed" if name in after else "is gone"
            return f"the input {name} {change}"
    changes = {
        "rules": "the rules have changed",
        "chunk_characters": "--chunk-mb has changed",
        "reading": "--text-field, --sheet or --encoding has changed",
        "version": f"it was mined by cer-plugin {old.get('version')}",
    }
    return next((change for key, change in changes.items() if old.get(key) != new[key]), None)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        raise InputError(path, None, "is damaged; start again with --force") from None


def write_json(path: Path, content: Any) -> None:
    with open_atomic(path) as file:
        json.dump(content, file, indent=2)
        file.write("\n")
