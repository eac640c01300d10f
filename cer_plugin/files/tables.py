"""The one way to read a file of records: its content, not its name, says what kind of table it is."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import more_itertools

from cer_plugin.errors import InputError
from cer_plugin.files.delimited import delimited_rows
from cer_plugin.files.header import Layout
from cer_plugin.files.json_rows import json_rows
from cer_plugin.files.parquet_rows import parquet_rows
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.row import Row
from cer_plugin.files.streams import PARQUET, ZIP, read_blocks
from cer_plugin.files.text import PathLike, lines_of
from cer_plugin.files.xml_rows import xml_rows

TABLE_NAME = re.compile(
    r".*\.(csv|tsv|json|jsonl|ndjson|xml|parquet|xlsx)(\.(gz|bz2|xz|zst|zip))?", re.IGNORECASE
)
"""The files of a folder that are taken for tables. A bare .zip is often the download that they came from."""

LineReader = Callable[[PathLike, Iterator[tuple[int, str]], Sequence[Layout]], Iterator[Row]]


def text_rows(path: PathLike, lines: Iterable[tuple[int, str]], layouts: Sequence[Layout]) -> Iterator[Row]:
    """The rows of JSON, XML or delimited text. The first of `lines` is not blank."""
    lines = more_itertools.peekable(lines)
    number, first = lines.peek()
    if re.match(r'\s*(\{|\[\s*([{\[\]"\d]|$))', first):
        return json_rows(path, lines)
    if re.match(r"\s*<[?!\w]", first):
        return xml_rows(path, lines, number)
    return delimited_rows(path, lines, layouts)


def read_rows(
    path: PathLike,
    layouts: Sequence[Layout],
    options: ReadOptions = NO_OPTIONS,
    read_text: LineReader = text_rows,
) -> Iterator[Row]:
    """Stream the rows of a file. `layouts` are the headers that a table may have.

    `read_text` is for a format that has a plain form of its own.
    """
    blocks = more_itertools.peekable(read_blocks(path))
    if blocks.peek(b"").startswith(PARQUET):
        rows = parquet_rows(path, blocks)
    elif blocks.peek(b"").startswith(ZIP):
        from cer_plugin.files.excel_rows import excel_rows  # openpyxl is slow to import.

        rows = excel_rows(path, blocks, layouts, options.sheet)
    else:
        numbered = lines_of(path, blocks, options.encoding)
        lines = more_itertools.peekable(itertools.dropwhile(lambda item: not item[1].strip(), numbered))
        if not lines:
            raise InputError(path, None, "the file is empty")
        rows = read_text(path, lines, layouts)
    row = None
    for row in rows:
        yield row
    if row is None:
        raise InputError(path, None, "the file holds no rows")
