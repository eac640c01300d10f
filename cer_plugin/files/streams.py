"""A file's bytes in blocks, however it was compressed or zipped."""

import gzip
import io
import lzma
import math
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import isal_zlib, xopen, zlib_ng, zstd

from cer_plugin.errors import InputError

BLOCK_BYTES = 2**16
MAX_EXPANSION = 200
"""How many times its size a compressed file may unpack to. Real text reaches about 10."""
UNCHECKED_EXPANSION_BYTES = 128 * 2**20

PARQUET, ZIP = b"PAR1", b"PK\x03\x04"
"""The first bytes of these files."""
WORKBOOK, WORD_DOCUMENT = "xl/workbook.xml", "word/document.xml"
"""The parts by which a zip file is known to be one of these."""

DAMAGED_STREAM: tuple[type[Exception], ...] = (
    *(EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zstd.ZstdError),
    *(library.error for library in (zlib, isal_zlib, zlib_ng) if library),
)
"""What reading a truncated or corrupt file raises."""

_NOT_DATA = re.compile(r"(.*/)?(\.[^/]*|(readme|licen[cs]e)[^/]*|)|__MACOSX/.*", re.IGNORECASE)


def read_blocks(
    path: str | os.PathLike[str], *, limited: bool = True, office_parts: Collection[str] = (WORKBOOK,)
) -> Iterator[bytes]:
    """Read a file, or standard input for "-". Every block but the last has `BLOCK_BYTES`.

    A file that is cut short gives all that it has before the error. A zip file is unpacked, unless it has
    one of the `office_parts`.
    """
    room = most_unpacked_bytes(path) if limited else math.inf
    held = b""
    with ExitStack() as stack:
        stream = _open(path, stack)
        try:
            unpacked = _unpacked(path, stream, stack, office_parts)
            while data := unpacked.read1(BLOCK_BYTES):
                if (room := room - len(data)) < 0:
                    raise InputError(path, None, f"unpacks to over {MAX_EXPANSION} times its size")
                held += data
                while len(held) >= BLOCK_BYTES:
                    yield held[:BLOCK_BYTES]
                    held = held[BLOCK_BYTES:]
        except DAMAGED_STREAM as error:
            if held:
                yield held
            raise InputError(path, None, f"the file is truncated or damaged: {error}") from None
    if held:
        yield held


def most_unpacked_bytes(path: str | os.PathLike[str]) -> float:
    if not _is_file(path):
        return math.inf  # A pipe has no size to compare with.
    return max(UNCHECKED_EXPANSION_BYTES, MAX_EXPANSION * Path(path).stat().st_size)


@contextmanager
def seekable(path: str | os.PathLike[str], blocks: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """The file whose `blocks` these are, or a temporary copy if they were packed or piped."""
    blocks = iter(blocks)
    first = next(blocks, b"")
    if _is_file(path):
        with Path(path).open("rb") as file:
            if file.read(len(first)) == first:
                yield file
                return
    with tempfile.TemporaryFile() as copy:
        copy.write(first)
        copy.writelines(blocks)
        yield copy


def _is_file(path: str | os.PathLike[str]) -> bool:
    return path != "-" and Path(path).is_file()


def _open(path: str | os.PathLike[str], stack: ExitStack) -> Any:
    try:
        file: Any = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    except FileNotFoundError:
        raise InputError(path, None, "no such file") from None
    except OSError as error:
        raise InputError(path, None, f"cannot be opened: {error.strerror}") from None
    if path != "-":
        file.raw.name = ""  # xopen would trust the name, and a browser unpacks a .gz without renaming it.
    return file


def _unpacked(
    path: str | os.PathLike[str], stream: Any, stack: ExitStack, office_parts: Collection[str]
) -> Any:
    if stream.peek(4).startswith(ZIP):
        if not stream.seekable():
            stream = stack.enter_context(io.BytesIO(stream.read()))
        archive = stack.enter_context(zipfile.ZipFile(stream))
        if any(part in archive.namelist() for part in office_parts):
            stream.seek(0)
            return stream
        stream = stack.enter_context(_only_member(path, archive))
    if stream.peek(2).startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stream)  # xopen's own reader drops the last rows before a cut.
    return xopen(stream, "rb", threads=0)


def _only_member(path: str | os.PathLike[str], archive: zipfile.ZipFile) -> IO[bytes]:
    names = [name for name in archive.namelist() if not _NOT_DATA.fullmatch(name)]
    if {"[Content_Types].xml", "mimetype"} & {*names}:
        raise InputError(path, None, "is an office document or an e-book of a kind that is not read here")
    if len(names) != 1:
        listed = ", ".join(map(repr, names[:10])) or "none"
        raise InputError(path, None, f"is a zip file with {len(names)} data files ({listed}); unpack it")
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # It is encrypted, or packed by an unknown method.
        raise InputError(path, None, f"cannot be unpacked: {error}") from None
