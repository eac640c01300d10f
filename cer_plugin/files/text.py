"""Bytes to numbered lines, however the file was compressed, encoded or line-ended."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import math
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from cer_plugin.errors import InputError

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

MAX_LINE_CHARACTERS = 64 * 2**20
"""High enough for a JSON array saved on one line."""

MAX_BLANK_LINES = 1_000_000
MAX_EXPANSION = 200
"""How many times its size a compressed file may unpack to. Real text reaches about 10."""
UNCHECKED_EXPANSION_CHARACTERS = 128 * 2**20

DAMAGED_STREAM = (EOFError, OSError, zlib.error, lzma.LZMAError)
"""What reading from `open_binary` raises on a truncated or corrupt file."""

_DECOMPRESSORS: list[tuple[bytes, Any]] = [
    (rb"\x1f\x8b", gzip.open),
    (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    (rb"\xfd7zXZ\x00", lzma.open),
]
_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]
_UNDECODED = re.compile("[\udc80-\udcff]")


@contextmanager
def open_binary(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file, or standard input for "-", and undo gzip, bzip2 or xz by its content."""
    with ExitStack() as stack:
        try:
            stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        except FileNotFoundError:
            raise InputError(path, None, "no such file") from None
        except OSError as error:
            raise InputError(path, None, f"cannot be opened: {error.strerror}") from None
        head = stream.peek(16)
        for signature, decompress in _DECOMPRESSORS:
            if re.match(signature, head):
                stream = stack.enter_context(decompress(stream, "rb"))
        yield stream


def read_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """Yield (number, line) without the line end. Text is UTF-8, UTF-16, UTF-32 or Windows-1252."""
    number = last_filled = 0
    with open_binary(path) as stream:
        room = _most_characters(path)
        try:
            encoding = detect_encoding(path, stream.peek(256)[:256])  # type: ignore[attr-defined]
            mend = _Windows1252Fallback(path, allowed=encoding == "utf-8")
            errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
            text = io.TextIOWrapper(stream, encoding=encoding, errors=errors)
            try:
                while line := text.readline(MAX_LINE_CHARACTERS + 1):
                    number += 1
                    if len(line) > MAX_LINE_CHARACTERS:
                        raise InputError(path, number, f"longer than {MAX_LINE_CHARACTERS:,} characters")
                    if (room := room - len(line)) < 0:
                        raise InputError(path, number, f"unpacks to over {MAX_EXPANSION} times its size")
                    if not line.isspace():
                        last_filled = number
                    elif number - last_filled > MAX_BLANK_LINES:
                        raise InputError(path, number, f"over {MAX_BLANK_LINES:,} blank lines in a row")
                    if "\0" in line:
                        raise InputError(path, number, "holds NUL bytes, so it is not text")
                    line = line.rstrip("\n")
                    yield number, line if line.isascii() else mend(number, line)
            finally:
                text.detach()
        except UnicodeError as error:
            raise InputError(path, number + 1, f"the text is damaged from about here: {error}") from None
        except DAMAGED_STREAM as error:
            raise InputError(path, number + 1, f"the file is truncated or damaged: {error}") from None


def _most_characters(path: PathLike) -> float:
    if path == "-" or not Path(path).is_file():
        return math.inf  # A pipe has no size to compare with.
    return max(UNCHECKED_EXPANSION_CHARACTERS, MAX_EXPANSION * Path(path).stat().st_size)


def detect_encoding(path: PathLike, head: bytes) -> str:
    if head.startswith(b"PK\x03\x04"):
        raise InputError(path, None, "is a zip file or a spreadsheet; unpack it, or save it as CSV")
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    # Unmarked UTF-16: mostly Latin text leaves every other byte zero.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 16:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


class _Windows1252Fallback:
    """The first line with a non-ASCII byte settles the encoding; a file that mixes two is refused."""

    def __init__(self, path: PathLike, *, allowed: bool) -> None:
        self._path = path
        self._is_utf8: bool | None = None if allowed else True

    def __call__(self, number: int, line: str) -> str:
        valid = not _UNDECODED.search(line)
        if self._is_utf8 is None:
            self._is_utf8 = valid or not _UNDECODED.sub("", line).isascii()
            if not self._is_utf8:
                logger.warning("%s is not UTF-8 (line %d); reading it as Windows-1252", self._path, number)
        if valid != self._is_utf8:
            raise InputError(self._path, number, "mixes UTF-8 with other bytes; save the file as UTF-8")
        if valid:
            return line.lstrip("\ufeff")  # Joined files keep each part's byte order mark.
        try:
            return line.encode("utf-8", "surrogateescape").decode("cp1252")
        except UnicodeDecodeError:
            raise InputError(self._path, number, "is neither UTF-8 nor Windows-1252 text") from None
