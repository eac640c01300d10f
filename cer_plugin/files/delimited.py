"""Rows from comma-, semicolon-, tab- or bar-separated text, with or without CSV quoting."""

import importlib.util
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import more_itertools

from cer_plugin.errors import InputError
from cer_plugin.files.header import (
    MAX_TITLE_LINES,
    Header,
    Layout,
    first_header,
    header_in,
    is_label,
    missing_columns,
)
from cer_plugin.files.row import MAX_TEXT_CHARACTERS, Row, excerpt
from cer_plugin.files.text import MAX_LINE_CHARACTERS, PathLike

_DELIMITERS = "\t,;|"
_MAX_LINES_IN_ROW = 1000


def _own_csv_module() -> Any:
    """The limit on a cell's length belongs to the module, so a private copy has its own."""
    spec: Any = importlib.util.find_spec("_csv")
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE_CHARACTERS)
    return module


_csv = _own_csv_module()


def delimited_rows(
    path: PathLike, source: Iterable[tuple[int, str]], layouts: Sequence[Layout]
) -> Iterator[Row]:
    lines = more_itertools.peekable(source)
    table, titles = _read_header(path, lines, layouts)
    for number, line in lines:
        if not line.strip() or line in titles:
            continue
        cells = table.split(number, line, lines)
        # Exports that were joined each bring their header, perhaps with the columns in another order.
        if header := header_in(path, number, cells, layouts):
            table = _Table(header, table.delimiter, line)
        elif any(map(str.strip, cells)):
            yield table.row(number, line, cells)


def _read_header(
    path: PathLike, lines: "more_itertools.peekable[tuple[int, str]]", layouts: Sequence[Layout]
) -> tuple["_Table", set[str]]:
    """Consume the lines through the header. Also return those of the title."""
    above: list[tuple[int, str]] = []
    for number, line in itertools.islice((item for item in lines if item[1].strip()), MAX_TITLE_LINES + 1):
        if len(line) > MAX_TEXT_CHARACTERS:
            raise InputError(path, number, f"expected a header, not over {MAX_TEXT_CHARACTERS:,} characters")
        for delimiter in _DELIMITERS:
            if header := first_header(path, number, _parse([line], delimiter), layouts):
                table = _Table(header, delimiter, line)
                header.pass_over_title((place, table.could_be_row(text)) for place, text in above)
                if header.is_implied:
                    lines.prepend((number, line))
                return table, {text for _, text in above}
        if above and line.lstrip().startswith('{"'):
            raise InputError(path, above[0][0], f"JSON cannot have text above it: {excerpt(above[0][1])}")
        above.append((number, line))
    number, line = above[0]
    raise InputError(path, number, missing_columns(line, re.split(f"[{_DELIMITERS}]", line), layouts))


def _parse(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> list[str]:
    return next(_csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True))


class _Table:
    """How the lines under one header are split."""

    def __init__(self, header: Header, delimiter: str, header_line: str) -> None:
        self._header, self.delimiter = header, delimiter
        self._is_quoted = header_line.startswith('"') and not header.is_implied
        self._is_spaced = f"{delimiter} " in header_line and not header.is_implied

    def row(self, number: int, line: str, cells: list[str]) -> Row:
        columns = len(self._header.names)
        extra = cells[columns:]
        # A blank cell too many is padding, unless a comma in a sentence may have pushed it there.
        is_shifted = extra and not self._is_spaced and any(re.match(r" \S", cell) for cell in cells[1:])
        if len(cells) < self._header.width or any(map(str.strip, extra)) or is_shifted:
            hint = f"a cell that holds {self.delimiter!r} needs quotes" if extra else excerpt(line)
            raise self._error(number, f"has {len(cells)} cells, but the file has {columns} columns: {hint}")
        return self._header.row(number, cells)

    def split(
        self, number: int, line: str, following: "more_itertools.peekable[tuple[int, str]]"
    ) -> list[str]:
        """Split one row, taking the further lines that a quoted cell spans."""
        unquoted = line.split(self.delimiter)
        if '"' not in line:
            return unquoted
        taken: list[tuple[int, str]] = []
        further = more_itertools.side_effect(taken.append, itertools.islice(following, _MAX_LINES_IN_ROW))
        cells = self._strictly(itertools.chain([line], (text for _, text in further)))
        if cells is None and not taken:
            cells = self._strictly([re.sub(rf'" +(?=[{self.delimiter}]|$)', '"', line)])
        joins_rows = bool(cells and taken) and not self._is_quoted and self._joins_rows(cells or [])
        fits = self._header.width <= len(unquoted) <= len(self._header.names)
        if self.delimiter == "\t":
            # TSV is often written without quoting, and its quotation marks are then text.
            if fits and (cells is None or joins_rows or len(cells) < self._header.width):
                following.prepend(*taken)
                return unquoted
        elif cells is None and fits and not taken and self._has_only_quotations(line):
            return unquoted
        if joins_rows:
            cause = f"a quotation mark joins lines {number} to {taken[-1][0]}, which look like separate rows"
            raise self._error(number, f"{cause}; remove it, or save the file with every cell quoted")
        if cells is None:
            raise self._error(number, "a quoted cell is not closed where it should be")
        return cells

    def could_be_row(self, line: str) -> bool:
        """For a line above the header. It may come from another export, with another delimiter."""
        is_like_header = self._is_spaced and self._is_quoted == line.startswith('"')
        return not line.startswith("#") and any(
            self._header.could_be_row(_parse([line], delimiter))
            and _separators(line, delimiter, is_like_header or _has_label(line, delimiter))
            for delimiter in _DELIMITERS
        )

    def _strictly(self, lines: Iterable[str]) -> list[str] | None:
        with suppress(_csv.Error):
            return _parse((f"{line}\n" for line in lines), self.delimiter, strict=True)
        return None

    def _has_only_quotations(self, line: str) -> bool:
        """As in `"Stop" he said,We left.`: each one ends in the cell where it began."""
        opened = [cell for cell in line.split(self.delimiter) if cell.lstrip().startswith('"')]
        return '\\"' not in line and all(cell.count('"') % 2 == 0 for cell in opened)

    def _joins_rows(self, cells: list[str]) -> bool:
        """Whether a cell begins with all that its first line lacks to be a row, and ends likewise."""
        for index, cell in enumerate(cells):
            if "\n" in cell and self._header.width > 1:
                count_all = self._is_spaced or _has_label(cell, self.delimiter)
                first, last = cell.partition("\n")[0], cell.rpartition("\n")[2]
                if _separators(cell, self.delimiter, count_all):
                    first, last = first + "?", last + "?"  # A delimiter at the end now parts an empty cell.
                if (
                    _separators(first, self.delimiter, count_all) >= self._header.width - 1 - index
                    and _separators(last, self.delimiter, count_all) >= index
                ):
                    return True
        return False

    def _error(self, number: int, cause: str) -> InputError:
        return InputError(self._header.path, number, cause)


def _has_label(text: str, delimiter: str) -> bool:
    return any(map(is_label, re.split(f"[{delimiter}\n]", text)))


def _separators(text: str, delimiter: str, count_all: bool) -> int:
    """How many delimiters part cells. Those of prose, as in "Well, 1,000 left," do not."""
    if count_all or delimiter == "\t":
        return text.count(delimiter)
    mark = re.escape(delimiter)
    parting = rf"(?<=[.!?]){mark}|{mark}(?! |$)(?!(?<=\d{mark})\d{{3}}\b)"
    return len(re.findall(parting, text, re.MULTILINE))
