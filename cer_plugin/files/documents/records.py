"""Tables and JSON with a column of text. Each row is a document."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

import more_itertools

from cer_plugin.errors import InputError
from cer_plugin.files.delimited import delimited_rows
from cer_plugin.files.documents import dumps
from cer_plugin.files.documents.cleaning import LINES, PLAIN
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.source import Source
from cer_plugin.files.header import Layout
from cer_plugin.files.parquet_rows import parquet_rows
from cer_plugin.files.row import Row, excerpt, fold_name
from cer_plugin.files.text import split_lines

_TEXT_FIELDS = ("text", "content", "body", "article", "raw_content", "description", "message", "comment")


def has_header(source: Source, opening: str) -> bool:
    """Whether the first line names a column of text among others, as no line of prose would."""
    cells = re.split(r"\t|[,;|](?! )", opening.splitlines()[0])
    names = {fold_name(cell.strip('"')) for cell in cells}
    return len(cells) > 1 and not names.isdisjoint(map(fold_name, _fields(source)))


def read_json(source: Source, pieces: Iterable[str]) -> Iterator[Document]:
    return _documents(source, dumps.json_records(source.path, _with_line_feeds(pieces)))


def read_delimited(source: Source, pieces: Iterable[str]) -> Iterator[Document]:
    lines = dumps.whole_lines(source.path, split_lines(_with_line_feeds(pieces), dumps.MAX_RECORD_CHARACTERS))
    return _documents(source, delimited_rows(source.path, lines, _layouts(source)))


def read_workbook(source: Source, blocks: Iterable[bytes]) -> Iterator[Document]:
    from cer_plugin.files.excel_rows import excel_rows  # openpyxl is slow to import.

    return _documents(source, excel_rows(source.path, blocks, _layouts(source), source.options.sheet))


def read_parquet(source: Source, blocks: Iterable[bytes]) -> Iterator[Document]:
    rows = more_itertools.peekable(parquet_rows(source.path, blocks, only=[*_fields(source), "id", "title"]))
    if rows:
        _text_of(rows.peek(), _fields(source))  # A missing column is one fault of the file, not of each row.
    return _documents(source, rows)


def _fields(source: Source) -> Sequence[str]:
    return [source.options.text_field] if source.options.text_field else _TEXT_FIELDS


def _layouts(source: Source) -> list[Layout]:
    return [Layout((name,), hint="--text-field names another column") for name in _fields(source)]


def _with_line_feeds(pieces: Iterable[str]) -> Iterator[str]:
    return (piece.replace("\r\n", "\n").replace("\r", "\n") for piece in pieces)


def _documents(source: Source, rows: Iterable[Row | InputError]) -> Iterator[Document]:
    for row in rows:
        try:
            if isinstance(row, InputError):
                raise row
            text = _text_of(row, _fields(source))
        except InputError as error:
            source.fault(error)
            source.log.left_out["unreadable rows"] += 1
            continue
        if not text.strip():
            source.log.left_out["rows without text"] += 1
        key = next((row.get(key) for key in ("id", "title") if row.get(key) is not None), row.line)
        title = json.dumps(key, default=str) if isinstance(key, dict | list) else str(key).strip()
        # WikiExtractor's --json rows are laid out like its <doc> pages.
        layout = LINES if {"revid", "title"} <= row.cells.keys() else PLAIN
        yield Document(f"{source.name}#{title}", text, layout, places=[(0, row.line or 1)])


def _text_of(row: Row, fields: Sequence[str]) -> str:
    name = next((name for name in fields if fold_name(name) in row.cells), None)
    if name is None:
        raise row.error(f"has no '{fields[0]}' field; found {row.column_list}. Name it with --text-field")
    value = row.cells[fold_name(name)]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if value is not None and not isinstance(value, str):
        raise row.error(f"'{name}' must be text, not {excerpt(value)}")
    return value or ""
