"""Checks a download and takes the wanted files out of it.

Members are matched by their base name and written under the catalogue's names, so no path, link or
permission in an archive reaches the disk. pooch's own unpackers trust those paths, and set no limit on size.
"""

import logging
import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from tqdm import tqdm
from xopen import xopen

from cer_plugin.corpus.fetch.catalogue import Download, File
from cer_plugin.errors import UserError
from cer_plugin.files.outputs import replacing
from cer_plugin.files.streams import DAMAGED_STREAM

logger = logging.getLogger(__name__)

_CHUNK_BYTES = 2**20
_DAMAGED: tuple[type[Exception], ...] = (*DAMAGED_STREAM, tarfile.TarError, zipfile.BadZipFile, RuntimeError)
_WEB_PAGE = re.compile(r"\W*<(!doctype html|html)", re.IGNORECASE)


class BadDownloadError(UserError):
    """The bytes are not what the catalogue describes, so keeping them is no use."""


def unpack(download: Download, received: Path, folder: Path) -> None:
    """Write those of `download.files` that `received` holds into `folder`."""
    wanted = {file.name: file for file in download.files}
    found = set()
    # A failed read is raised inside the generators, so it is never confused with a failed write here.
    for name, size, stream in _members(download, received):
        if name not in wanted:
            continue
        if name in found:
            raise BadDownloadError(f"holds two files named {name}")
        found.add(name)
        progress = tqdm(desc=name, total=size, unit="B", unit_scale=True, disable=None, delay=1)
        with progress, replacing(folder / name) as scratch, scratch.open("wb") as output:
            for chunk in _checked_chunks(stream, wanted[name], download.max_bytes):
                progress.update(output.write(chunk))
    if missing := [file.name for file in download.files if file.required and file.name not in found]:
        raise BadDownloadError(f"does not hold {', '.join(missing)}")
    for name in wanted.keys() - found:
        logger.warning("%s does not hold the optional file %s", download.name, name)


def _members(download: Download, received: Path) -> Iterator[tuple[str, int | None, IO[bytes]]]:
    """The base name, size and content of each regular file."""
    try:
        with xopen(received, "rb", threads=0) as stream:
            if not download.is_archive:
                yield download.files[0].name, None, stream
            elif download.name.endswith(".zip"):
                yield from _zip_members(stream, download.max_bytes)
            else:
                yield from _tar_members(stream, download.max_bytes)
    except _DAMAGED as error:
        raise _damaged(error) from None


def _zip_members(stream: IO[bytes], max_bytes: int) -> Iterator[tuple[str, int, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), max_bytes)
        for member in archive.infolist():
            is_link = (member.external_attr >> 28) == 0o12
            if not member.is_dir() and not is_link:
                with archive.open(member) as content:
                    yield PurePosixPath(member.filename).name, member.file_size, content


def _tar_members(stream: IO[bytes], max_bytes: int) -> Iterator[tuple[str, int, IO[bytes]]]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            _check_size(member.offset_data + member.size, max_bytes)
            if member.isfile() and (content := archive.extractfile(member)):
                yield PurePosixPath(member.name).name, member.size, content
    # gzip's checksum comes after the end of the tar file.
    while stream.read(_CHUNK_BYTES):
        _check_size(stream.tell(), max_bytes)


def _checked_chunks(stream: IO[bytes], file: File, max_bytes: int) -> Iterator[bytes]:
    size = 0
    try:
        while chunk := stream.read(_CHUNK_BYTES):
            if not size:
                _check_first_line(file, chunk.partition(b"\n")[0].decode("utf-8-sig", "replace"))
            size += len(chunk)
            _check_size(size, max_bytes)
            yield chunk
    except _DAMAGED as error:
        raise _damaged(error) from None
    if not size:
        raise BadDownloadError(f"{file.name} is empty")


def _check_first_line(file: File, line: str) -> None:
    if _WEB_PAGE.match(line) or not re.search(file.first_line, line):
        raise BadDownloadError(f"{file.name} is not the expected data: it starts with {line[:60]!r}")


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise BadDownloadError(f"unpacks to more than the limit of {max_bytes:,} bytes")


def _damaged(error: BaseException) -> BadDownloadError:
    return BadDownloadError(f"is truncated, damaged or not an archive: {error}")
