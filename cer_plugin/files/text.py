"""Bytes to text and numbered lines, in any usual encoding and with any line ending."""

import codecs
import io
import itertools
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

import charset_normalizer

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.streams import BLOCK_BYTES, PARQUET, ZIP, read_blocks

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

MAX_LINE_CHARACTERS = 64 * 2**20
"""High enough for a JSON array saved on one line."""
MAX_BLANK_LINES = 1_000_000

UNDECODED = re.compile("[\udc80-\udcff]")
"""A byte that the encoding has no letter for."""

# The encodings that need no option, and how much more like noise each is taken to be than it looks.
# Almost any bytes are valid in the later ones, so a short text would often look best in one of them.
USUAL = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "utf_16_le": 2.5, "utf_16_be": 2.5}
OLD_BOOKS = {**USUAL, "mac_roman": 1.02, "cp850": 1.02}
"""It takes pages of prose to tell these two from cp1252."""

_ONE_BYTE = ("cp1252", "mac_roman", "cp850")
_UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
_NOT_TEXT = {
    b"%PDF": "is a PDF, not a table or plain text",
    ZIP: "is a spreadsheet, not text",
    PARQUET: "is a Parquet table, not text",
    b"\xd0\xcf\x11\xe0": "is an old or encrypted Office file; save it as .xlsx, .docx, .eml or text",
}


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Yield (number, line) without the line end."""
    return lines_of(path, read_blocks(path), encoding)


def lines_of(path: PathLike, blocks: Iterable[bytes], encoding: str | None) -> Iterator[tuple[int, str]]:
    last_filled = 0
    for number, line in enumerate(split_lines(decode(path, blocks, encoding), MAX_LINE_CHARACTERS), 1):
        if line is None:
            raise InputError(path, number, f"longer than {MAX_LINE_CHARACTERS:,} characters")
        if not line.isascii() and UNDECODED.search(line):
            cause = f"is not valid {encoding}" if encoding else "mixes encodings, or is in an unusual one"
            raise InputError(path, number, f"{cause}; save the file as UTF-8, or name its --encoding")
        if line and not line.isspace():
            last_filled = number
        elif number - last_filled > MAX_BLANK_LINES:
            raise InputError(path, number, f"over {MAX_BLANK_LINES:,} blank lines in a row")
        yield number, line


def count_line_ends(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def split_lines(texts: Iterable[str], limit: int) -> Iterator[str | None]:
    """Each line, or None as soon as one passes `limit`. Joined files lose each part's byte order mark."""
    held: list[str] = []
    size = 0
    for text in texts:
        for index, part in enumerate(text.split("\n")):
            if index:
                if size <= limit:
                    yield "".join(held).lstrip("\ufeff")
                held, size = [], 0
            size += len(part)
            if size <= limit:
                held.append(part)
            elif size - len(part) <= limit:
                yield None
    if 0 < size <= limit:
        yield "".join(held).lstrip("\ufeff")


def decode(
    path: PathLike,
    blocks: Iterable[bytes],
    encoding: str | None = None,
    warn: Callable[[str], None] = logger.warning,
    candidates: Mapping[str, float] = USUAL,
    *,
    keep_line_ends: bool = False,
) -> Iterator[str]:
    """The text in pieces, with "\\n" for each line end that is not kept, and `UNDECODED` for a stray byte.

    The first block that is not plain ASCII decides among the `candidates`, or between `encoding` and UTF-8:
    one option serves all the files of a command, and some of them may be UTF-8.
    """
    decoder = _decoder(encoding or "utf_8")
    is_settled = encoding is not None and codecs.lookup(encoding).name.startswith("utf")
    line_ends = io.IncrementalNewlineDecoder(None, translate=not keep_line_ends)
    blocks = iter(blocks)
    guess = None
    line = 1
    try:
        for index, block in enumerate(itertools.chain(blocks, [b""])):
            if index == 0 and block[:4] in _NOT_TEXT:
                raise InputError(path, None, _NOT_TEXT[block[:4]])
            if not is_settled and (b"\0" in block or not block.isascii()):
                is_settled = True
                if len(block) == BLOCK_BYTES and block[:-3].isascii():
                    block += next(blocks, b"")  # Its only letter to go by may be cut.
                if guess := _likeliest_encoding(block, {"utf_8": 0} if encoding else candidates):
                    decoder = _decoder(guess)
                if guess in _ONE_BYTE:
                    warn(f"{path} is not UTF-8, and is read as {guess}; --encoding names another")
            elif guess in _ONE_BYTE and (letter := _UTF8_LETTER.search(block)):
                line += block.count(b"\n", 0, letter.start())
                raise InputError(path, line, f"mixes UTF-8 with {guess}; save the file as UTF-8")
            text, nul, _ = line_ends.decode(decoder.decode(block, not block), not block).partition("\0")
            yield text if index else text.removeprefix("\ufeff")
            line += count_line_ends(text)
            if nul:
                raise InputError(path, line, "holds NUL bytes, so it is not text")
    except UnicodeError as error:
        raise InputError(path, line, f"the text is damaged from about here: {error}") from None
    except InputError as error:
        is_midway = error.line is None and line > 1
        raise InputError(path, line, error.cause) if is_midway else error from None


def _likeliest_encoding(block: bytes, candidates: Mapping[str, float]) -> str | None:
    names = [name for name in candidates if b"\0" in block or not name.endswith(("_le", "_be"))]
    may_be_cut = len(block) % BLOCK_BYTES == 0 or b"\0" in block
    noise = [
        (match.chaos + candidates[name], name)
        for cut in range(4 if may_be_cut else 1)  # One of these ends with a whole letter.
        for match in charset_normalizer.from_bytes(
            block[: len(block) - cut], cp_isolation=names, threshold=100, preemptive_behaviour=False
        )
        for name in match.could_be_from_charset
    ]
    name = min(noise)[1] if noise else None
    return "utf_8" if name in _ONE_BYTE and _UTF8_LETTER.search(block) else name


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)  # Also refuses codecs that are not for text, such as zlib.
    except (LookupError, UnicodeError):
        raise UserError(f"unknown encoding '{encoding}'; expected one such as utf-8 or cp1251") from None


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    check_encoding(encoding)
    return codecs.getincrementaldecoder(encoding)("surrogateescape")
