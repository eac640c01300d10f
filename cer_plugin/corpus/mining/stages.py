"""The three stages of a run: cut the files into chunks, mine the chunks, and merge the counts."""

import gzip
import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from cer_plugin.corpus.mining.extraction import mine_documents
from cer_plugin.corpus.mining.inputs import InputFile
from cer_plugin.corpus.mining.stats import merged_stats
from cer_plugin.corpus.mining.workspace import Plan, Workspace, write_json
from cer_plugin.errors import InputError
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.files.outputs import open_atomic, replacing
from cer_plugin.files.read_options import ReadOptions
from cer_plugin.files.streams import DAMAGED_STREAM
from cer_plugin.jobs.lock import claim
from cer_plugin.jobs.running import run_stages
from cer_plugin.jobs.work import Resources, Stage, Workload
from cer_plugin.links.rules import Rule
from cer_plugin.links.tagger import require_tagger

logger = logging.getLogger(__name__)

# spaCy imports torch wherever it can, which would cost each worker seconds and hundreds of megabytes.
_WORKLOAD = Workload(memory_gb=2, never_imported=["torch"])
_DAMAGED_CHUNK: tuple[type[Exception], ...] = (*DAMAGED_STREAM, ValueError)
_PAIR_FIELDS = ("sentence1", "sentence2", "label", "marker", "document", "source")

_Piece = tuple[Document, str]
"""With its source."""


def mine(workspace: Workspace, plan: Plan, resources: Resources, *, force: bool, progress: bool) -> list[str]:
    """Finish `plan` in `workspace`, or queue it on Slurm and return the jobs' ids."""
    require_tagger()
    with claim(workspace.root, "cer mine", workspace.work / "lock", workspace.work):
        workspace.adopt(plan, force=force)
        if workspace.stats_file.exists():
            logger.warning("%s is complete already.", workspace.root)
            return []
        stages = [
            Stage("read", partial(_reading, workspace, plan), len(plan.batches())),
            Stage("mine", partial(_mining, workspace, plan.rules)),
            Stage("merge", partial(list, [_Merge(workspace, plan)]), 1),
        ]
        return run_stages(stages, _WORKLOAD, resources, workspace.work, progress=progress)


def _reading(workspace: Workspace, plan: Plan) -> list["_Read"]:
    return [
        _Read(workspace, number, files, plan.chunk_characters, plan.reading)
        for number, files in enumerate(plan.batches())
    ]


def _mining(workspace: Workspace, rules: Sequence[Rule]) -> list["_Mine"]:
    return [_Mine(workspace, rules, chunk) for chunk in workspace.chunks()]


@dataclass(frozen=True)
class _Read:
    """Gets the text and cuts it, which cannot be shared out within one file. Cleaning comes later."""

    workspace: Workspace
    batch: int
    files: Sequence[InputFile]
    chunk_characters: int
    options: ReadOptions

    def is_done(self) -> bool:
        return self.workspace.read_record(self.batch).exists()

    def run(self) -> None:
        log = ReadingLog()
        chunks = []
        for index, members in enumerate(_chunked(self._pieces(log), self.chunk_characters)):
            chunks.append(chunk := f"{self.batch:05d}-{index:05d}")
            target = self.workspace.chunk_file(chunk)
            if not target.exists() and not self.workspace.is_mined(chunk):
                with replacing(target) as scratch:
                    content = json.dumps([(vars(piece), source) for piece, source in members])
                    scratch.write_bytes(gzip.compress(content.encode(), compresslevel=1))
        write_json(self.workspace.read_record(self.batch), {"chunks": chunks, **vars(log)})

    def _pieces(self, log: ReadingLog) -> Iterator[_Piece]:
        for file in self.files:
            for document in read_documents(file.path, log, self.options, file.name):
                yield from ((piece, file.source) for piece in document.pieces())


def _chunked(pieces: Iterable[_Piece], characters: int) -> Iterator[list[_Piece]]:
    held: list[_Piece] = []
    size = 0
    for piece, source in pieces:
        held.append((piece, source))
        size += len(piece.text) + len(piece.name)
        if size >= characters:
            yield held
            held, size = [], 0
    if held:
        yield held


@dataclass(frozen=True)
class _Mine:
    workspace: Workspace
    rules: Sequence[Rule]
    chunk: str

    def is_done(self) -> bool:
        return self.workspace.is_mined(self.chunk)

    def run(self) -> None:
        spooled = self.workspace.chunk_file(self.chunk)
        try:
            content = json.loads(gzip.decompress(spooled.read_bytes()))
            pieces = [(Document(**fields), source) for fields, source in content]
        except _DAMAGED_CHUNK:
            spooled.unlink(missing_ok=True)
            raise InputError(
                spooled, None, "was lost or damaged; run the command again to remake it"
            ) from None
        rejections: Counter[str] = Counter()
        pairs = list(mine_documents(pieces, self.rules, rejections))
        target = self.workspace.pairs_file(self.chunk)
        if pairs:
            with open_atomic(target) as file:
                for pair in pairs:
                    row = {name: getattr(pair, name) for name in _PAIR_FIELDS} | dict(pair.columns)
                    file.write(json.dumps(row, ensure_ascii=False) + "\n")
        characters: Counter[str] = Counter()
        for piece, source in pieces:
            characters[source] += len(piece.text)
        counts = Counter((pair.source, pair.marker, pair.label) for pair in pairs)
        record = {
            "bytes": target.stat().st_size if pairs else 0,
            "characters": characters,
            "pairs": [[*key, count] for key, count in counts.items()],
            "rejections": rejections,
        }
        write_json(self.workspace.mined_record(self.chunk), record)
        spooled.unlink(missing_ok=True)


@dataclass(frozen=True)
class _Merge:
    workspace: Workspace
    plan: Plan

    def is_done(self) -> bool:
        return self.workspace.stats_file.exists()

    def run(self) -> None:
        stats = merged_stats(self.workspace, self.plan)
        for scratch in self.workspace.work.glob("chunks/*.gz"):
            scratch.unlink()
        write_json(self.workspace.stats_file, stats)
