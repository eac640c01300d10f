"""The three stages of a run: cut the files into chunks, mine the chunks, and merge the counts."""

import gzip
import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from cer_plugin.corpus.mining.extraction import mine_blocks
from cer_plugin.corpus.mining.inputs import InputFile
from cer_plugin.corpus.mining.readers import Block, ReadingLog, read_blocks
from cer_plugin.corpus.mining.stats import merged_stats
from cer_plugin.corpus.mining.workspace import Plan, Workspace, write_json
from cer_plugin.errors import InputError
from cer_plugin.files.outputs import open_atomic, replacing
from cer_plugin.files.streams import DAMAGED_STREAM
from cer_plugin.jobs.lock import claim
from cer_plugin.jobs.running import run_stages
from cer_plugin.jobs.work import Resources, Stage, Workload
from cer_plugin.links.rules import Rule
from cer_plugin.links.tagger import require_tagger

logger = logging.getLogger(__name__)

# spaCy imports torch wherever it can, which would cost each worker seconds and hundreds of megabytes.
_WORKLOAD = Workload(memory_gb=2, never_imported=["torch"])
_PAIR_FIELDS = ("sentence1", "sentence2", "label", "marker", "document", "source")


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
        _Read(workspace, number, files, plan.chunk_characters, plan.text_field, plan.encoding)
        for number, files in enumerate(plan.batches())
    ]


def _mining(workspace: Workspace, rules: Sequence[Rule]) -> list["_Mine"]:
    return [_Mine(workspace, rules, chunk) for chunk in workspace.chunks()]


@dataclass(frozen=True)
class _Read:
    """Only decompresses and cuts, which cannot be shared out within one file; all costly work comes later."""

    workspace: Workspace
    batch: int
    files: Sequence[InputFile]
    chunk_characters: int
    text_field: str | None
    encoding: str | None

    def is_done(self) -> bool:
        return self.workspace.read_record(self.batch).exists()

    def run(self) -> None:
        log = ReadingLog()
        chunks = []
        for index, members in enumerate(_chunked(self._blocks(log), self.chunk_characters)):
            chunks.append(chunk := f"{self.batch:05d}-{index:05d}")
            target = self.workspace.chunk_file(chunk)
            if not target.exists() and not self.workspace.is_mined(chunk):
                with replacing(target) as scratch:
                    scratch.write_bytes(gzip.compress(json.dumps(members).encode(), compresslevel=1))
        write_json(self.workspace.read_record(self.batch), {"chunks": chunks, **vars(log)})

    def _blocks(self, log: ReadingLog) -> Iterator[Block]:
        for file in self.files:
            earlier = len(log.warnings)
            yield from read_blocks(file, log, self.text_field, self.encoding)
            # The log goes into stats.json, which is shared with the corpus, so it holds no local path.
            for messages, start in ((log.warnings, earlier), (log.faults.get(file.name, []), 0)):
                messages[start:] = [message.replace(file.path, file.name) for message in messages[start:]]


def _chunked(blocks: Iterable[Block], characters: int) -> Iterator[list[Block]]:
    held: list[Block] = []
    size = 0
    for block in blocks:
        held.append(block)
        size += len(block.text) + len(block.document)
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
            blocks = [Block(*fields) for fields in json.loads(gzip.decompress(spooled.read_bytes()))]
        except (*DAMAGED_STREAM, ValueError):
            spooled.unlink(missing_ok=True)
            raise InputError(
                spooled, None, "was lost or damaged; run the command again to remake it"
            ) from None
        rejections: Counter[str] = Counter()
        pairs = list(mine_blocks(blocks, self.rules, rejections))
        target = self.workspace.pairs_file(self.chunk)
        if pairs:
            with open_atomic(target) as file:
                for pair in pairs:
                    row = {name: getattr(pair, name) for name in _PAIR_FIELDS}
                    file.write(json.dumps(row, ensure_ascii=False) + "\n")
        characters: Counter[str] = Counter()
        for block in blocks:
            characters[block.source] += len(block.text)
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
