"""A list of sentences: one on each line, JSON strings, or a column of any table."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import more_itertools

from cer_plugin.errors import InputError
from cer_plugin.files.header import Layout, header_in
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.row import Row, excerpt, fold_name
from cer_plugin.files.tables import read_rows, text_rows
from cer_plugin.files.text import PathLike

_COLUMNS = ("text", "sentence", "candidate", "sentences", "candidates")
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STRINGS = re.compile(rf"(?:[\s,\[\]]++|{_STRING})*+")


class Listed(NamedTuple):
    line: int
    text: str
    columns: dict[str, Any]
    """The row's other cells."""


def read_sentences(
    path: PathLike, column: str | None = None, options: ReadOptions = NO_OPTIONS
) -> Iterator[Listed]:
    """`column` is needed where a table does not call it `text` or the like."""
    names = [column] if column else _COLUMNS
    read_text = text_rows if column else _list_or_table
    for row in read_rows(path, [Layout((name,)) for name in names], options, read_text):
        found = [name for name in names if row.count_of([name])]
        if not found and not column and len(row.cells) == 1:
            found = list(row.cells)
        if len(found) != 1:
            raise row.error(f"has the columns {row.column_list}; name that of the sentences with --column")
        yield Listed(row.line or 0, row.text(found[0]), row.as_typed(without=[fold_name(found[0])]))


def _list_or_table(
    path: PathLike, source: Iterator[tuple[int, str]], layouts: Sequence[Layout]
) -> Iterator[Row]:
    """A line of prose can look like anything, so here the file's name also counts."""
    head, lines = more_itertools.spy((item for item in source if item[1].strip()), 2)
    number, first = head[0]
    opening = "".join(line for _, line in head).lstrip()
    kind = re.search(r"\.(csv|tsv|json|jsonl|ndjson)(\.\w+)?$|$", str(path).lower())[1]  # type: ignore[index]
    if re.match(r'(\[\s*)?\{\s*"', opening) or header_in(path, number, re.split("[\t,;|]", first), layouts):
        return text_rows(path, lines, layouts)
    if "json" in (kind or "") or (re.match(r'\[\s*"', opening) and _STRINGS.fullmatch(first)):
        return _json_strings(path, lines)
    if kind and re.search(r"\t|[,;|][^\s\d]", re.sub(r'^"([^"]|"")*"', "", first)):
        cause = f"{excerpt(first)} has several columns; name the one that holds the sentences with --column"
        raise InputError(path, number, cause)
    return (Row(path, number, {"sentence": _unquoted(line) if kind else line}) for number, line in lines)


def _json_strings(path: PathLike, lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
    open_arrays = number = 0
    for number, line in lines:
        try:
            if not _STRINGS.fullmatch(line):
                raise ValueError
            texts = [json.loads(text) for text in re.findall(_STRING, line)]
        except ValueError:
            raise InputError(
                path, number, f"expected JSON strings or objects, found {excerpt(line)}"
            ) from None
        marks = re.sub(_STRING, "", line)
        open_arrays += marks.count("[") - marks.count("]")
        yield from (Row(path, number, {"sentence": text}) for text in texts)
    if open_arrays:
        raise InputError(path, number, "the JSON array is never closed; is the file truncated?")


def _unquoted(line: str) -> str:
    return line[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*+"', line) else line
