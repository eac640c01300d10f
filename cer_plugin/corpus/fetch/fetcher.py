"""Puts a data set's files in place. Unfinished work stays in a hidden folder, where no reader looks."""

import errno
import filecmp
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cer_plugin.corpus.fetch.catalogue import SHA256, DataSet, Download
from cer_plugin.corpus.fetch.transfer import NotFoundError, UnavailableError, receive
from cer_plugin.corpus.fetch.unpack import BadDownloadError, unpack
from cer_plugin.errors import UserError
from cer_plugin.files.outputs import replacing
from cer_plugin.jobs.lock import claim

logger = logging.getLogger(__name__)

WORK_FOLDER = ".fetch"


@dataclass(frozen=True)
class Fetcher:
    data: Path
    mirror: str | None = None
    """An address or a folder that holds each download as NAME/FILE."""
    retries: int = 4
    force: bool = False
    contact: str | None = None
    """For the User-Agent."""

    def address(self, data_set: DataSet, download: Download) -> str:
        if self.mirror is None:
            return download.url
        return f"{self.mirror.rstrip('/')}/{data_set.name}/{download.name}"

    def fetch(self, data_set: DataSet) -> list[Path]:
        """Get what is missing, or everything with `force`; return the new files."""
        folder = self.data / data_set.folder
        with self._work_folder(data_set) as work:
            for download in data_set.downloads:
                needed = [file for file in download.files if file.required] or download.files
                if self.force or not all((folder / file.name).is_file() for file in needed):
                    self._stage(data_set, download, work)
            # Required files go last, because they are what marks a download as done.
            files = [file for download in data_set.downloads for file in download.files]
            staged = [work / "unpacked" / file.name for file in sorted(files, key=lambda file: file.required)]
            return self._place(list(filter(Path.exists, staged)), folder, data_set.name)

    @contextmanager
    def _work_folder(self, data_set: DataSet) -> Iterator[Path]:
        work = self.data / WORK_FOLDER / data_set.name
        with claim(self.data, "cer fetch", work.with_suffix(".lock")):
            shutil.rmtree(work / "unpacked", ignore_errors=True)
            work.mkdir(exist_ok=True)
            try:
                yield work
            except OSError as error:
                error.filename = error.filename or str(work)  # A full disk names no file.
                raise
            finally:
                shutil.rmtree(work / "unpacked", ignore_errors=True)
            shutil.rmtree(work)

    def _stage(self, data_set: DataSet, download: Download, work: Path) -> None:
        name, address = f"{data_set.name}/{download.name}", self.address(data_set, download)
        try:
            received = receive(download, address, SHA256.get(name), work, self.retries, self.contact)
        except UnavailableError as error:
            if isinstance(error, NotFoundError) and not download.required:
                logger.warning("%s: %s; going on without this optional file", address, error)
                return
            by_hand = f"save it as FOLDER/{name} and add --mirror FOLDER"
            raise UserError(f"{address}: {error}. To supply the file by hand, {by_hand}") from None
        try:
            unpack(download, received, work / "unpacked")
        except BadDownloadError as error:
            received.unlink()
            raise UserError(f"{address}: {error}") from None

    def _place(self, staged: list[Path], folder: Path, name: str) -> list[Path]:
        """All that differs leaves before anything arrives, so new labels never sit beside old rows."""
        new = [file for file in staged if not _is_same(file, folder / file.name)]
        if different := [folder / file.name for file in new if (folder / file.name).exists()]:
            if not self.force:
                raise UserError(
                    f"{different[0]} differs from the published file, so the missing files may not fit it; "
                    "--force sets it aside and fetches them all"
                )
            aside = tempfile.mkdtemp(prefix=f"replaced-{name}-", dir=self.data / WORK_FOLDER)
            logger.warning("%s: the earlier files that differ are moved to %s", name, aside)
            for file in different:
                shutil.move(file, aside)
        folder.mkdir(parents=True, exist_ok=True)
        for file in new:
            _move(file, folder / file.name)
        return [folder / file.name for file in new]


def _is_same(new: Path, old: Path) -> bool:
    return old.is_file() and filecmp.cmp(new, old, shallow=False)


def _move(source: Path, target: Path) -> None:
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:  # The folder may be a link to another disk.
            raise
        with replacing(target) as scratch:
            shutil.copyfile(source, scratch)
