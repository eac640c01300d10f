"""Text that can be edited and cut, and still tell where each of its characters came from."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass

HOLE = "\ufffc"
"""Stands where markup held words that are now lost."""

Edit = tuple[int, int, str]
"""A start, an end, and the text that takes the place of what lay between them."""


@dataclass(frozen=True, slots=True)
class _Step:
    """One round of edits: where each begins in the new text, and its new end, old start and old end."""

    starts: list[int]
    edits: list[tuple[int, int, int]]

    def undo(self, offset: int) -> tuple[int, int]:
        """The span that the character at `offset` had before."""
        index = bisect_right(self.starts, offset) - 1
        new_end, old_start, old_end = self.edits[index] if index >= 0 else (0, 0, 0)
        if offset < new_end:
            return old_start, old_end
        return old_end + offset - new_end, old_end + offset - new_end + 1


@dataclass(frozen=True, slots=True)
class MappedText:
    text: str
    _steps: tuple[_Step, ...] = ()

    @classmethod
    def at(cls, offset: int, text: str) -> "MappedText":
        """For a `text` that begins at `offset` in its source."""
        return cls(text, (_Step([0], [(0, 0, offset)]),))

    def source_span(self, start: int = 0, end: int | None = None) -> tuple[int, int]:
        """The start and the end, in the source, of `text[start:end]`, which must not be empty."""
        last = (len(self.text) if end is None else end) - 1
        for step in reversed(self._steps):
            start, last = step.undo(start)[0], step.undo(last)[1] - 1
        return start, last + 1

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, part: slice) -> "MappedText":
        start = part.indices(len(self.text))[0]
        steps = (*self._steps, _Step([0], [(0, 0, start)])) if start else self._steps
        return MappedText(self.text[part], steps)

    def strip(self, characters: str | None = None) -> "MappedText":
        return self[len(self.text) - len(self.text.lstrip(characters)) : len(self.text.rstrip(characters))]

    def respelt(self, text: str) -> "MappedText":
        """For a `text` of the same length, in which no character has moved."""
        return MappedText(text, self._steps)

    def edited(self, edits: Iterable[Edit]) -> "MappedText":
        """The `edits` are in order, and do not overlap."""
        parts: list[str] = []
        step = _Step([], [])
        done = length = 0
        for start, end, replacement in edits:
            parts += self.text[done:start], replacement
            length += start - done
            step.starts.append(length)
            length += len(replacement)
            step.edits.append((length, start, end))
            done = end
        return MappedText("".join(parts) + self.text[done:], (*self._steps, step)) if parts else self

    def sub(
        self, pattern: re.Pattern[str], replacement: str | Callable[[re.Match[str]], str] = ""
    ) -> "MappedText":
        """Like `re.sub`, but a string is taken literally."""
        return self.edited(
            (*match.span(), replacement if isinstance(replacement, str) else replacement(match))
            for match in pattern.finditer(self.text)
        )

    def keep(self, pattern: re.Pattern[str]) -> "MappedText":
        """Cut each match down to its group named `kept`."""
        return self.edited(
            edit
            for match in pattern.finditer(self.text)
            for edit in ((match.start(), match.start("kept"), ""), (match.end("kept"), match.end(), ""))
        )
