"""Plain text of any size: one long text, or the pages of a corpus."""

import html
import re
from collections.abc import Iterable, Iterator

from cer_plugin.errors import InputError
from cer_plugin.files.documents.cleaning import LINES
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.gutenberg import licence_spans
from cer_plugin.files.documents.source import Source
from cer_plugin.files.text import count_line_ends

PART_CHARACTERS = 2**22
"""A corpus in one file has no marked documents, but a split by document needs some, and so does memory."""

WIKIEXTRACTOR_PAGE = re.compile(r'^<doc\b[^\n]*?title="([^\n]*)">[ \t\r]*$|^</doc>[ \t\r]*$', re.MULTILINE)
WIKITEXT_PAGE = re.compile(r"^ = ([^=\n]+) = *\r?$", re.MULTILINE)


def read_plain(source: Source, pieces: Iterable[str]) -> Iterator[Document]:
    line = 1
    for number, text in enumerate(_parts(pieces), 1):
        licence = licence_spans(text, is_first=number == 1)
        if licence:
            size = sum(end - start for start, end in licence)
            source.log.left_out["characters of Project Gutenberg licence"] += size
        name = source.name if number == 1 else f"{source.name}#part {number}"
        yield Document(name, text, first_line=line, not_prose=licence)
        line += count_line_ends(text)


def read_pages(source: Source, pieces: Iterable[str], header: re.Pattern[str]) -> Iterator[Document]:
    name, line = source.name, 1
    for text in _parts(pieces, header):
        start = 0
        for match in header.finditer(text):
            yield Document(name, text[start : match.start()], LINES, first_line=line)
            line += count_line_ends(text[start : match.end()])
            name, start = f"{source.name}#{html.unescape(match[1])}" if match[1] else source.name, match.end()
        yield Document(name, text[start:], LINES, first_line=line)
        line += count_line_ends(text[start:])


def _parts(pieces: Iterable[str], header: re.Pattern[str] | None = None) -> Iterator[str]:
    """A part ends before a `header` and outside a licence, if it can. What precedes a fault is kept."""
    held: list[str] = []
    size = 0
    try:
        for piece in pieces:
            if size >= PART_CHARACTERS:
                found = header.search(piece) if header else None
                can_end = found if header else "gutenberg" not in (held[-1] + piece).lower()
                if can_end or size >= 2 * PART_CHARACTERS:
                    cut = found.start() if found else 0
                    yield "".join([*held, piece[:cut]])
                    held, size, piece = [], 0, piece[cut:]
            held.append(piece)
            size += len(piece)
    except InputError:
        yield "".join(held)
        raise
    yield "".join(held)
