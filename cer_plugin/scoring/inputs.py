"""Checks the texts that a caller gives the scorer, and numbers the distinct ones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from cer_plugin.errors import UserError
from cer_plugin.files.row import excerpt, text_fault
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.tokenizer import too_long

Numbered = tuple[list[str], Indices, Indices]
"""The distinct sentences, and each pair's first and second place among them."""


class TextTooLongError(UserError):
    """A pair is past the model's window. `index` is its place in the input, and `fault` gives the limit."""

    def __init__(self, item: str, index: int, fault: str) -> None:
        super().__init__(item, index, fault)
        self.item, self.index, self.fault = item, index, fault

    def __str__(self) -> str:
        return too_long(self.item, self.fault, "truncate=True")


def refuse_other_than_texts(texts: Iterable[Any], name: str) -> None:
    if isinstance(texts, str):
        raise UserError(f"{name} must be a list of sentences, not one string")
    _refuse_keyed(texts, name, "a list of sentences")


def as_list(texts: Iterable[str], name: str) -> list[str]:
    refuse_other_than_texts(texts, name)
    is_vector = getattr(texts, "ndim", None) == 1  # An array or a Series is slow to iterate over.
    return texts.tolist() if is_vector else list(texts)  # type: ignore[attr-defined]


def checked_texts(texts: Iterable[str], name: str, start: int = 0) -> list[str]:
    listed = as_list(texts, name)
    for index, text in enumerate(listed, start):
        if fault := text_fault(text):
            raise UserError(f"{name}[{index}] {fault}")
    return listed


def _refuse_keyed(items: Any, name: str, wanted: str) -> None:
    """Iterating over either would score the keys or the column names."""
    if isinstance(items, Mapping):
        raise UserError(f"{name} must be {wanted}, not a dict; pass its .values() or its .keys()")
    if hasattr(items, "columns"):
        raise UserError(f"{name} must be {wanted}, not a table; pass a column, or use score_table")


def number_texts(texts: Iterable[str]) -> tuple[list[str], Indices]:
    """The distinct texts, and each text's place among them."""
    places: dict[str, int] = {}
    numbers = np.fromiter((places.setdefault(text, len(places)) for text in texts), dtype=np.int64)
    return list(places), numbers


def number_pairs(pairs: Iterable[Sequence[str]]) -> Numbered:
    _refuse_keyed(pairs, "pairs", "a list of pairs")

    def sentences() -> Iterator[str]:
        for index, pair in enumerate(pairs):
            if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
                raise UserError(f"pairs[{index}] must be two sentences, not {excerpt(repr(pair))}")
            for side, text in enumerate(pair):
                if fault := text_fault(text):
                    raise UserError(f"pairs[{index}][{side}] {fault}")
                yield text

    distinct, numbers = number_texts(sentences())
    return distinct, numbers[0::2], numbers[1::2]


def number_table(frame: Any, first: str, second: str) -> Numbered:
    if not hasattr(frame, "assign"):
        raise UserError(f"score_table takes a pandas DataFrame, not a {type(frame).__name__}")
    for column in (first, second):
        if (count := list(frame.columns).count(column)) != 1:
            found = ", ".join(map(str, frame.columns))
            raise UserError(f"the table has {count or 'no'} columns named {column!r}; it has {found}")
        for row, text in frame[column].items():
            if fault := text_fault(text):
                raise UserError(f"row {row!r}: {column!r} {fault}")
    return number_pairs(zip(frame[first], frame[second], strict=True))


def make_room(columns: Iterable[Any], taken: Iterable[str]) -> dict[Any, Any]:
    """New names for the user's columns that the answer's would replace: `label` becomes `input_label`."""
    own, renamed = set(columns), {}
    for name in own.intersection(taken):
        renamed[name] = f"input_{name}"
        while renamed[name] in own:
            renamed[name] = f"input_{renamed[name]}"
    return renamed
