"""One record of a table or JSON file, with checked access to its cells."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from cer_plugin.errors import InputError
from cer_plugin.files.text import PathLike

T = TypeVar("T")

MAX_TEXT_CHARACTERS = 1_000_000
MAX_NESTING = 100

ID_COLUMNS = ("id", "idx", "index", "pairid", "uid")
# What the Hugging Face Hub calls the columns of aNLI and Story Cloze.
_SYNONYMS = {
    **{"observation1": "obs1", "observation2": "obs2", "hypothesis1": "hyp1", "hypothesis2": "hyp2"},
    **{"sentencequiz1": "randomfifthsentencequiz1", "sentencequiz2": "randomfifthsentencequiz2"},
    "inputstoryid": "storyid",
}
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """A column name or label without what people vary: "Sentence 1" and "sentence_1" are "sentence1"."""
    folded = re.sub(r"[\s_#\"'\u200b\ufeff-]", "", name).casefold()
    return _SYNONYMS.get(folded, folded)


def _fold_value(value: object) -> str:
    return _fold_text(str(value).strip()[:200])


@lru_cache(maxsize=256)
def _fold_text(text: str) -> str:
    try:
        # Spreadsheets turn 1 into 1.0, 1,00 or 1E+00; a minus sign must survive.
        return repr(float(text.replace(",", ".")))
    except ValueError:
        return fold_name(text)


def excerpt(value: object) -> str:
    """A value short enough to quote in an error."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


@dataclass(slots=True)
class Row:
    path: PathLike
    line: int | None
    cells: dict[str, Any]
    """Keyed by folded column name."""
    _typed: Mapping[str, Any] | None = None

    @classmethod
    def from_object(cls, value: object, path: PathLike = "input", line: int | None = None) -> "Row":
        if not isinstance(value, Mapping):
            raise InputError(path, line, f"expected a JSON object, found {excerpt(value)}")
        cells = {fold_name(str(key)): cell for key, cell in value.items()}
        if len(cells) < len(value):
            # Of "label" and "Label", the plain spelling is the one that is meant.
            cells.update((key, cell) for key, cell in value.items() if key in cells)
        return cls(path, line, cells, value)

    def as_typed(self, without: Collection[str] = ()) -> dict[str, Any]:
        """The cells in order, under the column names as the user typed them. `without` holds folded names."""
        cells = self.cells if self._typed is None else self._typed
        return {name: cell for name, cell in cells.items() if fold_name(str(name)) not in without}

    @property
    def column_list(self) -> str:
        """For an error message."""
        return ", ".join(" ".join(str(name)[:60].split()) for name in list(self.as_typed())[:20]) or "nothing"

    def error(self, cause: str) -> InputError:
        return InputError(self.path, self.line, cause)

    def get(self, column: str) -> Any:
        """The cell, or None where it is absent or blank."""
        value = self.cells.get(fold_name(column))
        return None if isinstance(value, str) and not value.strip() else value

    def count_of(self, columns: Iterable[str]) -> int:
        """How many of these the row has, blank or not."""
        return sum(fold_name(column) in self.cells for column in columns)

    def require(self, column: str) -> Any:
        value = self.get(column)
        if value is not None:
            return value
        if fold_name(column) in self.cells:
            raise self.error(f"'{column}' is empty")
        raise self.error(f"'{column}' is missing; found {self.column_list}")

    def has_label(self, column: str) -> bool:
        """Whether the cell is neither blank nor -1, the Hugging Face Hub's mark of a hidden label."""
        value = self.get(column)
        return value is not None and _fold_value(value) != "-1.0"

    def text(self, column: str) -> str:
        value = self.require(column)
        if fault := text_fault(value):
            raise self.error(f"'{column}' {fault}")
        return value.strip()

    def optional_text(self, column: str) -> str | None:
        value = self.get(column)
        return None if value is None else str(value).strip()

    def choice(self, column: str, meanings: Mapping[str, T], hint: str = "") -> T:
        """The meaning of a cell that must be one of the keys of `meanings`, in any case."""
        value = self.require(column)
        if isinstance(value, str) and value in meanings:
            return meanings[value]
        for spelling, meaning in meanings.items():
            if _fold_value(spelling) == _fold_value(value):
                return meaning
        raise self.error(f"unknown {column} {excerpt(value)}; expected one of {', '.join(meanings)}{hint}")

    @property
    def id(self) -> Any:
        for column in ID_COLUMNS:
            if self.cells.get(column) not in (None, ""):
                return self.cells[column]
        return None


def text_fault(value: object) -> str | None:
    """Why `value` cannot be a sentence, or None if it can."""
    if not isinstance(value, str):
        return f"must be text, not {excerpt(value)}"
    if not value.strip():
        return "is empty"
    if len(value) > MAX_TEXT_CHARACTERS:
        return f"is longer than {MAX_TEXT_CHARACTERS:,} characters"
    if not value.isascii() and _LONE_SURROGATE.search(value):
        return "holds half of a surrogate pair, which is not valid Unicode"
    return None
