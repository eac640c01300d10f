"""Puts a data set's files in place. Unfinished work stays in a hidden folder, where no reader looks."""

import errno
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock

from cer_plugin.corpus.fetch.catalogue import DataSet, Download
from cer_plugin.corpus.fetch.transfer import NotFoundError, transfer
from cer_plugin.corpus.fetch.unpack import BadDownloadError, unpack
from cer_plugin.errors import UserError
from cer_plugin.files.outputs import replacing

logger = logging.getLogger(__name__)

WORK_FOLDER = ".fetch"


@dataclass(frozen=True)
class Fetcher:
    data: Path
    mirror: str | None = None
    """An address or a folder that holds each download as NAME/FILE."""
    retries: int = 4
    force: bool = False

    def address(self, data_set: DataSet, download: Download) -> str:
        if self.mirror is None:
            return download.url
        return f"{self.mirror.rstrip('/')}/{data_set.name}/{download.name}"

    def fetch(self, data_set: DataSet) -> list[Path]:
        """Get what is missing, or everything with `force`; return the new files."""
        folder = self.data / data_set.folder
        placed: list[Path] = []
        with self._work_folder(data_set) as work:
            for download in data_set.downloads:
                needed = [file for file in download.files if file.required] or download.files
                if not self.force and all((folder / file.name).is_file() for file in needed):
                    continue
                try:
                    placed += self._install(download, self.address(data_set, download), work, folder)
                except NotFoundError as error:
                    if download.required:
                        raise NotFoundError(f"{error}; if it has moved, see --mirror") from None
                    logger.warning("%s; going on without this optional file", error)
        return placed

    @contextmanager
    def _work_folder(self, data_set: DataSet) -> Iterator[Path]:
        work = self.data / WORK_FOLDER / data_set.name
        work.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.FileLock(f"{work}.lock", blocking=False):
                yield work
                shutil.rmtree(work)
        except filelock.Timeout:
            raise UserError(f"another `cer fetch` is writing it into {self.data}") from None
        except OSError as error:
            error.filename = error.filename or str(work)  # A full disk names no file.
            raise

    def _install(self, download: Download, address: str, work: Path, folder: Path) -> list[Path]:
        received = self._receive(download, address, work)
        unpacked = work / "unpacked"
        shutil.rmtree(unpacked, ignore_errors=True)
        try:
            unpack(download, received, unpacked)
            placed = self._place(download, unpacked, folder)
        except BadDownloadError as error:
            (work / download.name).unlink(missing_ok=True)
            raise UserError(f"{address}: {error}") from None
        finally:
            shutil.rmtree(unpacked, ignore_errors=True)
        (work / download.name).unlink(missing_ok=True)
        return placed

    def _receive(self, download: Download, address: str, work: Path) -> Path:
        if not address.lower().startswith(("http://", "https://")):
            if not Path(address).is_file():
                raise NotFoundError(f"{address}: no such file")
            return Path(address)
        received = work / download.name
        if not received.exists():
            transfer(
                address,
                received,
                max_bytes=download.max_bytes,
                retries=self.retries,
                needs_length=not download.is_archive,
            )
        return received

    def _place(self, download: Download, unpacked: Path, folder: Path) -> list[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        placed = []
        # Required files go last, because they are what marks a download as done.
        for file in sorted(download.files, key=lambda file: file.required):
            new, target = unpacked / file.name, folder / file.name
            if not new.exists():
                logger.warning("%s does not hold the optional file %s", download.name, file.name)
            elif target.is_file() and not self.force:
                logger.warning("%s is kept as it is; --force replaces it", target)
            else:
                _move(new, target)
                placed.append(target)
        return placed


def _move(source: Path, target: Path) -> None:
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:  # The folder may be a link to another disk.
            raise
        with replacing(target) as scratch:
            shutil.copyfile(source, scratch)
