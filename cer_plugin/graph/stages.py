"""The three stages of `cer graph`: cut the files into chunks, find each chunk's links, and write the results.

Until the run ends, its work lies in a hidden folder that is named after its plan:

    BATCH.documents         the documents of a batch of files
    BATCH-CHUNK.pieces      text to find links in
    BATCH.json              the batch has been read; it lists the chunks and the faults
    BATCH-CHUNK.links       the chunk is done

Batches and chunks depend on the plan alone, never on the workers, so every run gives the same files.
"""

import logging
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import more_itertools

from cer_plugin.corpus.mining.inputs import InputFile
from cer_plugin.errors import UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.files.outputs import open_atomic
from cer_plugin.files.read_options import ReadOptions
from cer_plugin.graph import folder
from cer_plugin.graph.folder import as_document, json_line, read_rows, write_rows
from cer_plugin.graph.graphml import write_graphml
from cer_plugin.graph.merging import merge_links
from cer_plugin.graph.names import DistinctNames
from cer_plugin.graph.page import render_page
from cer_plugin.graph.placed_link import PlacedLink
from cer_plugin.graph.plan import Method, Plan, extractor_for
from cer_plugin.jobs.lock import claim
from cer_plugin.jobs.running import run_stages
from cer_plugin.jobs.work import Resources, Stage, Workload
from cer_plugin.links.tagger import require_tagger

logger = logging.getLogger(__name__)

WORK = ".cer-graph"
# spaCy imports torch wherever it can, which would cost each worker seconds and hundreds of megabytes.
_WITHOUT_MODEL = Workload(memory_gb=4, never_imported=["torch"])
_WITH_MODEL = Workload(memory_gb=8)


def make_graph(plan: Plan, output: Path, resources: Resources, *, force: bool, progress: bool) -> list[str]:
    """Write the results of `plan` to `output`, or queue that on Slurm and return the jobs' ids."""
    require_tagger()
    folder.refuse_other_files(output, force=force)
    work = output / WORK
    with claim(output, "cer graph", work / "lock", work):
        fingerprint = plan.fingerprint()
        earlier = folder.read_manifest(output) or {}
        is_done = not force and earlier.get("fingerprint") == fingerprint and folder.is_complete(output)
        tasks = work / f"tasks-{fingerprint[:16]}"
        for old in list(work.glob("tasks-*")):
            if force or is_done or old != tasks:
                _discard(old)
        if is_done:
            logger.warning("%s is up to date.", output)
            return []
        write = _Write(tasks, output, len(plan.batches()), plan.method, fingerprint, force)
        stages = [
            Stage("read", partial(_reading, tasks, plan), write.batches),
            Stage("link", partial(_linking, tasks, write.batches, plan.method, progress)),
            Stage("write", partial(list, [write]), 1),
        ]
        workload = _WITH_MODEL if plan.method.model else _WITHOUT_MODEL
        return run_stages(stages, workload, resources, work, progress=progress)


def _discard(tasks: Path) -> None:
    """It is renamed first, so that no run resumes from what a kill leaves of it."""
    if tasks.exists():
        shutil.rmtree(tasks.rename(tasks.with_name(f"{tasks.name}.old")))


def _reading(tasks: Path, plan: Plan) -> list["_Read"]:
    return [
        _Read(_batch(tasks, number), files, plan.method.chunk_characters, plan.reading)
        for number, files in enumerate(plan.batches())
    ]


def _linking(tasks: Path, batches: int, method: Method, progress: bool) -> list["_Link"]:
    chunks = (chunk for number in range(batches) for chunk in _record(_batch(tasks, number))["chunks"])
    return [_Link(tasks / chunk, method, progress) for chunk in chunks]


def _batch(tasks: Path, number: int) -> Path:
    return tasks / f"{number:05d}"


def _record(batch: Path) -> dict[str, Any]:
    return next(read_rows(batch.with_suffix(".json"), dict))


@dataclass(frozen=True)
class _Read:
    batch: Path
    files: Sequence[InputFile]
    chunk_characters: int
    options: ReadOptions

    def is_done(self) -> bool:
        return self.batch.with_suffix(".json").exists()

    def run(self) -> None:
        log = ReadingLog()
        chunks = []
        groups = more_itertools.constrained_batches(
            self._pieces(log), self.chunk_characters, get_len=lambda piece: len(piece.text), strict=False
        )
        for number, pieces in enumerate(groups):
            chunks.append(chunk := f"{self.batch.name}-{number:05d}")
            write_rows(self.batch.with_name(f"{chunk}.pieces"), map(vars, pieces))
        write_rows(self.batch.with_suffix(".json"), [{"chunks": chunks, **vars(log)}])

    def _pieces(self, log: ReadingLog) -> Iterator[Document]:
        """A piece is named by its document's number, as only the last stage sees which names are taken."""
        documents = (
            each for file in self.files for each in read_documents(file.path, log, self.options, file.name)
        )
        with open_atomic(self.batch.with_suffix(".documents")) as stored:
            for number, document in enumerate(documents):
                stored.write(json_line({"document": document.name, "text": document.text}))
                yield from replace(document, name=str(number)).pieces()


@dataclass(frozen=True)
class _Link:
    chunk: Path
    method: Method
    progress: bool

    def is_done(self) -> bool:
        return self.chunk.with_suffix(".links").exists()

    def run(self) -> None:
        extractor = extractor_for(self.method, self.progress)
        pieces = read_rows(self.chunk.with_suffix(".pieces"), lambda fields: Document(**fields))
        found = [
            PlacedLink.within(piece, link) for piece in pieces for link in extractor.extract_document(piece)
        ]
        write_rows(self.chunk.with_suffix(".links"), map(PlacedLink.to_json, found))


@dataclass(frozen=True)
class _Write:
    tasks: Path
    output: Path
    batches: int
    method: Method
    fingerprint: str
    force: bool

    def is_done(self) -> bool:
        return False

    def run(self) -> None:
        stage = self.tasks / "results"
        links, log, documents = self._gather(stage / folder.DOCUMENTS)
        faults = [fault for listed in log.faults.values() for fault in listed]
        if faults and not documents:
            _discard(self.tasks)
            raise UserError("\nerror: ".join([*faults, "no document could be read, so nothing was written"]))
        write_rows(stage / folder.LINKS, map(PlacedLink.to_json, links))
        graph = merge_links(links)
        write_graphml(graph, stage / folder.GRAPHML)
        with open_atomic(stage / folder.PAGE) as page:
            page.write(render_page(graph, read_rows(stage / folder.DOCUMENTS, as_document), faults))
        summary = {
            "model": self.method.model and Path(self.method.model).name,
            "implied": self.method.implied,
            "documents": documents,
            "links": dict(sorted(Counter(placed.link.kind for placed in links).items())),
            "events": len(graph.events),
            "recurring_events": len(graph.recurring()),
            "unreadable": log.faults,
            "warnings": log.warnings,
            "left_out": log.left_out,
            "fingerprint": self.fingerprint,
        }
        folder.refuse_other_files(self.output, force=self.force)  # The run may have taken hours.
        folder.publish(stage, self.output, summary)
        _discard(self.tasks)

    def _gather(self, documents_file: Path) -> tuple[list[PlacedLink], ReadingLog, int]:
        """Write the documents under distinct names. Returns their links, the whole log, and their count."""
        links: list[PlacedLink] = []
        log, distinct, count = ReadingLog(), DistinctNames(), 0
        with open_atomic(documents_file) as file:
            for batch in (_batch(self.tasks, number) for number in range(self.batches)):
                names = []
                for document in read_rows(batch.with_suffix(".documents"), as_document):
                    names.append(distinct(document.name))
                    file.write(json_line({"document": names[-1], "text": document.text}))
                count += len(names)
                record = _record(batch)
                log.faults |= record["faults"]
                log.warnings += record["warnings"]
                log.left_out.update(record["left_out"])
                for chunk in record["chunks"]:
                    found = read_rows(self.tasks / f"{chunk}.links", PlacedLink.from_json)
                    links += (replace(placed, document=names[int(placed.document)]) for placed in found)
        return links, log, count
