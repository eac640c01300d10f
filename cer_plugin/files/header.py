"""A table's header: knowing it when it comes, and naming the cells below it. For text and sheets alike."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.row import Row, excerpt, fold_name
from cer_plugin.files.text import PathLike
from cer_plugin.records import LABELS

logger = logging.getLogger(__name__)

MAX_TITLE_LINES = 29

_LONGEST_NAME = 200
_LABELS = set(map(fold_name, LABELS))
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True)
class Layout:
    """The columns by which a kind of file is known."""

    columns: tuple[str, ...]
    is_first_row: Callable[[list[str]], bool] | None = None
    """For files published without a header: recognises a data row that holds `columns` in order."""
    hint: str = ""
    """What to tell the user whose file lacks these columns."""

    @cached_property
    def folded(self) -> frozenset[str]:
        return frozenset(map(fold_name, self.columns))


class Header:
    def __init__(self, path: PathLike, line: int, cells: Sequence[Any], layout: Layout) -> None:
        self.path, self.line, self.layout = path, line, layout
        self.is_implied = False
        """Whether the file has no header, so that `line` is its first row."""
        typed = [str(cell).strip() for cell in cells]
        self.width = max(index for index, name in enumerate(typed, 1) if name)
        """Up to the last column that has a name."""
        self.names: list[str] = []
        seen: Counter[str] = Counter()
        for index, name in enumerate(typed, 1):
            name = name or f"column{index}"
            seen[folded := fold_name(name)] += 1
            if seen[folded] > 1 and (folded in layout.folded or re.match(r"(correct)?label", folded)):
                raise InputError(path, line, f"two columns are named '{name}'")
            self.names.append(name if seen[folded] == 1 else f"{name} ({seen[folded]})")

    def row(self, line: int, cells: Sequence[Any]) -> Row:
        return Row.from_object(dict(zip(self.names, cells, strict=False)), self.path, line)

    def could_be_row(self, cells: Sequence[Any]) -> bool:
        """Whether these cells, found above the header, are data rather than a title."""
        filled = [text for cell in cells if (text := str(cell).strip())]
        words = [text for text in filled if _LETTER.search(text)]
        sentences = [text for text in words if text.count(" ") > 1 or text[-1] in ".!?"]
        needed = min(len(self.layout.columns), 3)
        if len(words) < needed:
            return False
        needed = max(needed, min(self.width, 2))  # One long cell above a wide table is its title.
        return len(filled) >= self.width or len(sentences) >= needed or any(map(is_label, words))

    def pass_over_title(self, lines: Iterable[tuple[int, bool]]) -> None:
        """`lines` are those above the header, each with whether it could be a row."""
        number = None
        for number, could_be_row in lines:
            if could_be_row:
                what = "the first row that can be read" if self.is_implied else "the header"
                cause = f"looks like a row of data, but lies above {what}, on line {self.line}"
                raise InputError(self.path, number, f"{cause}; move the header to the top, or delete this")
        if number is not None:
            logger.warning("%s: the text above line %d is taken for a title", self.path, self.line)


def header_in(path: PathLike, line: int, cells: Sequence[Any], layouts: Sequence[Layout]) -> Header | None:
    """The header that `cells` are, if they name all the columns of a layout."""
    names = {fold_name(cell) for cell in cells if isinstance(cell, str) and len(cell) <= _LONGEST_NAME}
    for layout in layouts:
        if layout.folded <= names:
            return Header(path, line, cells, layout)
    return None


def first_header(path: PathLike, line: int, cells: Sequence[Any], layouts: Sequence[Layout]) -> Header | None:
    """Like `header_in`, but also the header that the first row of a file without one implies."""
    if header := header_in(path, line, cells, layouts):
        return header
    texts = list(map(str, cells))
    for layout in layouts:
        try:
            if not (layout.is_first_row and layout.is_first_row(texts)):
                continue
        except UserError as error:
            raise InputError(path, line, str(error)) from None
        extra = [f"column{n + 1}" for n in range(len(layout.columns), len(texts)) if any(texts[n:])]
        header = Header(path, line, [*layout.columns, *extra], layout)
        header.is_implied = True
        return header
    return None


def missing_columns(found: str, names: Iterable[str], layouts: Sequence[Layout]) -> str:
    """Why the line `found`, which holds `names`, is not a header."""
    folded = set(map(fold_name, names))
    closest = max(layouts, key=lambda layout: len(layout.folded & folded))
    missing = ", ".join(f"'{column}'" for column in closest.columns if fold_name(column) not in folded)
    hint = closest.hint and f"; {closest.hint}"
    return f"expected a header, but {excerpt(found)} has no column {missing or 'list'}{hint}"


def is_label(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and fold_name(text) in _LABELS
