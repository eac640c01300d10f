"""The three datatrove steps of a run: cut the files into chunks, mine the chunks, and merge the counts."""

import gzip
import itertools
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from datatrove.pipeline.base import PipelineStep

from cer_plugin.corpus.mining.extraction import mine_blocks
from cer_plugin.corpus.mining.inputs import InputFile
from cer_plugin.corpus.mining.readers import Block, ReadingLog, read_blocks
from cer_plugin.corpus.mining.stats import merged_stats
from cer_plugin.corpus.mining.workspace import Plan, Workspace, write_json
from cer_plugin.errors import InputError
from cer_plugin.files.outputs import open_atomic, replacing
from cer_plugin.files.text import DAMAGED_STREAM
from cer_plugin.links.rules import Rule

_PAIR_FIELDS = ("sentence1", "sentence2", "label", "marker", "document", "source")


class Stage(PipelineStep):
    """Any number of tasks can share a stage: each takes every `world_size`-th item that is not done."""

    type = "cer mine"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace

    @property
    def bookkeeping(self) -> dict[str, Any]:
        """Executor settings. datatrove marks what is done by task number, which changes between runs."""
        return {"logging_dir": str(self.workspace.work / "logs" / self.name), "skip_completed": False}


class ReadStage(Stage):
    """Only decompresses and cuts, which cannot be shared out within one file; all costly work comes later."""

    name = "read"

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        super().__init__(workspace)
        self.pending = [
            (number, files)
            for number, files in enumerate(plan.batches())
            if not workspace.read_record(number).exists()
        ]
        self.chunk_characters, self.text_field = plan.chunk_characters, plan.text_field

    def run(self, data: Any = None, rank: int = 0, world_size: int = 1) -> None:
        for number, files in self.pending[rank::world_size]:
            if not self.workspace.read_record(number).exists():
                self._read(number, files)

    def _read(self, number: int, files: Sequence[InputFile]) -> None:
        log = ReadingLog()
        blocks = (block for file in files for block in read_blocks(file, log, self.text_field))
        chunks = []
        for index, members in enumerate(_chunked(blocks, self.chunk_characters)):
            chunks.append(chunk := f"{number:05d}-{index:05d}")
            target = self.workspace.chunk_file(chunk)
            if not target.exists() and not self.workspace.is_mined(chunk):
                with replacing(target) as scratch:
                    scratch.write_bytes(gzip.compress(json.dumps(members).encode(), compresslevel=1))
        write_json(self.workspace.read_record(number), {"chunks": chunks, **vars(log)})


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


class MineStage(Stage):
    name = "mine"

    def __init__(self, workspace: Workspace, rules: Sequence[Rule], chunks: Sequence[str] | None) -> None:
        """`chunks` is None where the stage is queued before the files have been read."""
        super().__init__(workspace)
        self.rules, self.chunks = rules, chunks

    def run(self, data: Any = None, rank: int = 0, world_size: int = 1) -> None:
        # Workers are the parallelism; a maths library's own threads would only compete with them.
        for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ.setdefault(variable, "1")
        chunks = self.workspace.chunks() if self.chunks is None else self.chunks
        for chunk in itertools.islice(chunks, rank, None, world_size):
            if not self.workspace.is_mined(chunk):
                self._mine(chunk)

    def _mine(self, chunk: str) -> None:
        spooled = self.workspace.chunk_file(chunk)
        try:
            blocks = [Block(*fields) for fields in json.loads(gzip.decompress(spooled.read_bytes()))]
        except (*DAMAGED_STREAM, ValueError):
            spooled.unlink(missing_ok=True)
            raise InputError(
                spooled, None, "was lost or damaged; run the command again to remake it"
            ) from None
        rejections: Counter[str] = Counter()
        pairs = list(mine_blocks(blocks, self.rules, rejections))
        target = self.workspace.pairs_file(chunk)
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
        write_json(self.workspace.mined_record(chunk), record)
        spooled.unlink(missing_ok=True)


class MergeStage(Stage):
    name = "merge"

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        super().__init__(workspace)
        self.plan = plan

    def run(self, data: Any = None, rank: int = 0, world_size: int = 1) -> None:
        stats = merged_stats(self.workspace, self.plan)
        for scratch in self.workspace.work.glob("chunks/*.gz"):
            scratch.unlink()
        write_json(self.workspace.stats_file, stats)
