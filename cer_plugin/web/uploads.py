"""Reads a client's file in a process of its own.

There it can be stopped at any moment, and a parser that crashes or fills memory takes only itself down.
"""

import asyncio
import logging
import re
import resource
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from cer_plugin.errors import InputError, UserError
from cer_plugin.files import streams
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.files.read_options import ReadOptions
from cer_plugin.jobs.local_pool import LocalPool
from cer_plugin.jobs.work import Resources, WorkerDiedError, Workload
from cer_plugin.web.limits import Limits, RefusedError, check_size

_READERS_AT_ONCE = 2
# All that the readers take from a name, to tell Markdown or a table from plain text.
_SUFFIXES = re.compile(r"(?:\.[a-z0-9]{1,8}){1,2}\Z")
_FLAGS = re.compile(r"--(encoding|sheet|text-field)\b")


@dataclass(frozen=True)
class Upload:
    documents: list[Document]
    faults: list[str]
    warnings: list[str]

    @property
    def size(self) -> int:
        """An upper bound on its bytes in memory."""
        return sum(
            1000 + 4 * (len(document.name) + len(document.text)) + 150 * len(document.places)
            for document in self.documents
        ) + 4 * sum(map(len, self.faults + self.warnings))


class UploadReader:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._places = limits, asyncio.Semaphore(_READERS_AT_ONCE)

    async def read(self, name: str, content: bytes, options: Mapping[str, str | None]) -> Upload:
        """`options` are fields of `ReadOptions`."""
        suffixes, seconds = _SUFFIXES.search(name.lower()), self._limits.reading_seconds
        async with self._places:
            with (
                tempfile.TemporaryDirectory(prefix="cer-serve-") as folder,
                closing(LocalPool(Workload(memory_gb=2), Resources(), workers=1)) as pool,
            ):
                path = Path(folder, f"upload{suffixes[0] if suffixes else ''}")
                path.write_bytes(content)
                reading = pool.submit(_Reading(path, name, options, self._limits))
                try:
                    return await asyncio.wait_for(asyncio.wrap_future(reading), seconds)
                except TimeoutError:
                    raise RefusedError(
                        413, f"{name}: was not read in {seconds:g} seconds; split it"
                    ) from None
                except (WorkerDiedError, MemoryError):
                    raise UserError(f"{name}: is damaged, or needs too much memory to read") from None


@dataclass(frozen=True)
class _Reading:
    path: Path
    name: str
    options: Mapping[str, str | None]
    limits: Limits

    def is_done(self) -> bool:
        return False

    def run(self) -> Upload:
        from cer_plugin.files.documents.reading import read_documents  # The server itself never needs it.

        self._prepare_process()
        self._check_unpacked_size()
        log, documents, characters = ReadingLog(), [], 0
        for document in read_documents(self.path, log, ReadOptions(**self.options), self.name):  # type: ignore[arg-type]
            documents.append(document)
            characters += len(document.text)
            check_size(characters, self.limits.characters, self.name, "characters")
            check_size(len(documents), self.limits.documents, self.name, "documents")
        faults = [self._for_client(fault) for listed in log.faults.values() for fault in listed]
        doubts = list(map(self._for_client, log.warnings))
        if not documents:
            raise UserError("; ".join(faults or doubts))
        left_out = [f"{self.name}: left out {count:,} {what}" for what, count in log.left_out.items()]
        return Upload(documents, faults, doubts + left_out)

    def _prepare_process(self) -> None:
        # A parser's complaint may quote the file.
        logging.disable()
        warnings.simplefilter("ignore")
        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_DATA, (self.limits.reading_memory_bytes,) * 2)
        tempfile.tempdir = str(self.path.parent)

    def _check_unpacked_size(self) -> None:
        """The readers stream a corpus of any size, and would fill the disk with a packed PDF's copy."""
        size, office_parts = 0, (streams.WORKBOOK, streams.WORD_DOCUMENT)
        with suppress(InputError):  # The readers will meet it too, and keep what came before it.
            for block in streams.read_blocks(self.path, limited=False, office_parts=office_parts):
                size += len(block)
                check_size(size, self.limits.unpacked_bytes, self.name, "bytes when unpacked")

    def _for_client(self, message: str) -> str:
        # It may quote half of a surrogate pair from a JSON file.
        message = message.encode(errors="backslashreplace").decode().replace(str(self.path), self.name)
        return _FLAGS.sub(lambda flag: f"the option {flag[1].replace('-', '_')}", message)
