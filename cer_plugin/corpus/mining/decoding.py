"""A file as pieces of text of bounded size, however long its lines are."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import charset_normalizer

from cer_plugin.errors import InputError
from cer_plugin.files.text import DAMAGED_STREAM, detect_encoding, open_binary

PIECE_CHARACTERS = 2**17

_UNDECODED = re.compile("[\udc80-\udcff]+")
_LEGACY_ENCODINGS = ["cp1252", "mac_roman", "cp850"]
# From best to worst. A sentence that opens with a pronoun or article is not tied to the last by a marker.
_CUTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r".*\n[ \t]*\n",
        r".*[.!?] ?\n(?= ?(?i:the|he|she|it|they|we|i)\b)",
        r".*[.!?]\s(?=(?:The|He|She|It|They|We|I) )",
        r".*[.!?]\s",
        r".*\s",
    )
]


def read_text(path: Path, warn: Callable[[str], None]) -> Iterator[str]:
    """Yield the text in pieces that end with a paragraph where they can. Line ends become "\\n"."""
    return in_pieces(_decode(path, warn))


def in_pieces(texts: Iterable[str]) -> Iterator[str]:
    held = ""
    try:
        for text in texts:
            held += text
            start = 0
            while len(held) - start > PIECE_CHARACTERS:
                limit = start + PIECE_CHARACTERS
                cuts = (cut.match(held, limit - PIECE_CHARACTERS // 4, limit) for cut in _CUTS)
                end = next((cut.end() for cut in cuts if cut), limit)
                yield held[start:end]
                start = end
            held = held[start:]
    except InputError:
        if "\n" in held:
            yield held.rpartition("\n")[0]
        raise
    if held:
        yield held


def _decode(path: Path, warn: Callable[[str], None]) -> Iterator[str]:
    line = 1
    legacy = None
    with open_binary(path) as stream:
        try:
            data = stream.read(4096)
            if data.startswith(b"%PDF"):
                raise InputError(path, None, "is a PDF; extract its text first")
            encoding = detect_encoding(path, data[:256]) if data else "utf-8"
            errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
            decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), True)
            while text := _read(decoder, data):
                if "\0" in text:
                    line += text.count("\n", 0, text.index("\0"))
                    raise InputError(path, line, "holds NUL bytes, so it is not text")
                if not text.isascii() and (stray := _UNDECODED.search(text)):
                    if legacy is None:
                        legacy = _legacy_encoding(data)
                        first = line + text.count("\n", 0, stray.start())
                        warn(f"line {first} is not UTF-8; such bytes were read as {legacy}")
                    text = _mend(text, legacy)
                yield text
                line += text.count("\n")
                data = stream.read(PIECE_CHARACTERS // 2)
        except UnicodeError as error:
            raise InputError(path, line, f"the text is damaged from about here: {error}") from None
        except DAMAGED_STREAM as error:
            raise InputError(path, line, f"the file is truncated or damaged: {error}") from None


def _read(decoder: io.IncrementalNewlineDecoder, data: bytes) -> str:
    # A last read that holds only part of a character decodes to nothing until it is flushed.
    return decoder.decode(data, final=not data) or decoder.decode(b"", final=True)


def _legacy_encoding(sample: bytes) -> str:
    """Windows-1252, unless the text reads clearly better in another Western encoding."""
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_LEGACY_ENCODINGS)
    best = matches.best()
    windows = next((match for match in matches if "cp1252" in match.could_be_from_charset), None)
    return best.encoding if best and (windows is None or windows.chaos > best.chaos + 0.02) else "cp1252"


def _mend(text: str, encoding: str) -> str:
    return _UNDECODED.sub(
        lambda run: run[0].encode("utf-8", "surrogateescape").decode(encoding, "replace"), text
    )
