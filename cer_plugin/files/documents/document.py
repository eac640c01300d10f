"""A document's own text, with the line or the page of every offset in it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Literal

from cer_plugin.files.documents.cleaning import EXTRACTED, PLAIN, WIKITEXT, paragraphs
from cer_plugin.files.documents.mapped_text import MappedText
from cer_plugin.files.documents.pieces import in_pieces
from cer_plugin.files.text import count_line_ends

# A cut can fall inside a template, so only a page that MediaWiki itself would refuse is cut.
_LONGEST_WIKI_PAGE = 2**21


@dataclass(frozen=True)
class Document:
    name: str
    """The file's name, and after a # the row, page or message. Two rows with one id have one name."""
    text: str
    """Plain text exactly as it was saved, or the readable text of a format with markup."""
    layout: str = PLAIN
    """One of those in `cleaning`."""
    unit: Literal["line", "page"] = "line"
    places: Sequence[tuple[int, int]] = ()
    """Each offset at which another line or page begins, with its number. If empty, lines are counted."""
    first_line: int = 1
    not_prose: Sequence[tuple[int, int]] = ()
    """Spans to pass over, such as a licence."""
    start: int = 0
    """Where a piece begins in the whole document. `prose` and `place` use the whole document's offsets."""

    def prose(self) -> Iterator[MappedText]:
        """The clean text, with one paragraph on each line, in pieces of bounded size."""
        for piece in self.pieces():
            yield paragraphs(MappedText.at(piece.start, piece.text), self.layout)

    def place(self, offset: int) -> dict[str, int]:
        """Such as {"line": 12} or {"page": 3}."""
        if not self.places:
            return {"line": self.first_line + bisect_right(self._line_starts, offset - self.start)}
        return {self.unit: self.places[self._index_of_place(offset)][1]}

    def pieces(self) -> Iterator["Document"]:
        """The parts that hold prose. Each is small, and can be worked on by itself."""
        edges = [0, *(edge for span in self.not_prose for edge in span), len(self.text)]
        line, counted = self.first_line, 0
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            is_whole = self.layout == WIKITEXT and end - start <= _LONGEST_WIKI_PAGE
            for text in [self.text[start:end]] if is_whole else in_pieces([self.text[start:end]]):
                line += count_line_ends(self.text[counted:start])
                at, counted, start = self.start + start, start, start + len(text)
                places = self.places[self._index_of_place(at) : self._index_of_place(at + len(text)) + 1]
                if text.strip():
                    yield replace(self, text=text, places=places, first_line=line, not_prose=(), start=at)

    def _index_of_place(self, offset: int) -> int:
        return max(bisect_right(self.places, offset, key=itemgetter(0)) - 1, 0)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [match.end() for match in re.finditer(r"\r\n?|\n", self.text)]


class DocumentBuilder:
    """Collects the readable text of a format with markup."""

    def __init__(self, unit: Literal["line", "page"] = "line") -> None:
        self._unit = unit
        self._parts: list[str] = []
        self._places: list[tuple[int, int]] = []
        self._length = 0
        self._gap = ""

    def add_gap(self, gap: str) -> None:
        """A space, a line break or a blank line. The longest one is written if more text follows."""
        self._gap = max(self._gap, gap, key=("", " ", "\n", "\n\n").index)

    def add_line_break(self) -> None:
        """Two in a row end a paragraph."""
        self.add_gap("\n\n" if self._gap == "\n" else "\n")

    def add_text(self, text: str, number: int) -> None:
        """`number` is its line or page."""
        gap, self._gap = self._gap if self._parts else "", ""
        if not self._places or self._places[-1][1] != number:
            self._places.append((self._length + len(gap), number))
        self._parts.append(gap + text)
        self._length += len(gap) + len(text)

    def build(self, name: str) -> Document:
        return Document(name, "".join(self._parts), EXTRACTED, self._unit, self._places)
