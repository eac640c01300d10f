"""Rows from comma-, semicolon-, tab- or bar-separated text, with or without CSV quoting."""

import csv
import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import more_itertools

from cer_plugin.errors import InputError
from cer_plugin.files.row import MAX_TEXT_CHARACTERS, Row, excerpt, fold_name
from cer_plugin.files.text import MAX_LINE_CHARACTERS, PathLike

logger = logging.getLogger(__name__)

_DELIMITERS = "\t,;|"
_MAX_TITLE_LINES = 30
_MAX_LINES_IN_ROW = 1000

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


@dataclass(frozen=True)
class Layout:
    """The columns by which a kind of file is known."""

    columns: tuple[str, ...]
    is_first_row: Callable[[list[str]], bool] | None = None
    """For files published without a header: recognises a data row that holds `columns` in order."""

    def matches(self, names: Sequence[str] | dict[str, object]) -> bool:
        return all(fold_name(column) in names for column in self.columns)


def delimited_rows(
    path: PathLike, source: Iterator[tuple[int, str]], layouts: Sequence[Layout]
) -> Iterator[Row]:
    lines = more_itertools.peekable(source)
    names, delimiter = _read_header(path, lines, layouts)
    width = max(index for index, name in enumerate(names) if name) + 1
    typed = [name or f"column{index}" for index, name in enumerate(names, 1)]
    for number, line in lines:
        if not line.strip():
            continue
        cells = _split_row(path, number, line, lines, delimiter, len(names))
        if not any(cell.strip() for cell in cells):
            continue
        if len(cells) < width or any(cell.strip() for cell in cells[len(names) :]):
            cause = f"has {len(cells)} cells, but the file has {len(names)} columns"
            hint = f"a cell that holds {delimiter!r} needs quotes" if len(cells) > width else excerpt(line)
            raise InputError(path, number, f"{cause}: {hint}")
        yield Row.from_object(dict(zip(typed, cells, strict=False)), path, number)


def _read_header(
    path: PathLike, lines: "more_itertools.peekable[tuple[int, str]]", layouts: Sequence[Layout]
) -> tuple[list[str], str]:
    """Consume the lines through the header; return its names and the delimiter."""
    above: list[tuple[int, str]] = []
    for number, line in itertools.islice((item for item in lines if item[1].strip()), _MAX_TITLE_LINES):
        if len(line) > MAX_TEXT_CHARACTERS:
            raise InputError(path, number, f"expected a header, not over {MAX_TEXT_CHARACTERS:,} characters")
        for delimiter, layout in itertools.product(_DELIMITERS, layouts):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [fold_name(cell) for cell in cells]
            if layout.matches(names):
                for name in {*map(fold_name, layout.columns), "label"}:
                    if names.count(name) > 1:
                        raise InputError(path, number, f"two columns are named '{name}'")
                names = [cell.strip() for cell in cells]
            elif layout.is_first_row and layout.is_first_row(cells):
                names = list(layout.columns)
                if extra := [f"column{n + 1}" for n in range(len(names), len(cells)) if any(cells[n:])]:
                    logger.warning("%s has no header; only its first %d columns are read", path, len(names))
                    names += extra
                lines.prepend((number, line))
            else:
                continue
            if above:
                logger.warning("%s: the text above line %d is taken for a title", path, number)
            return names, delimiter
        if above and line.lstrip().startswith('{"'):
            raise InputError(path, above[0][0], f"JSON cannot have text above it: {excerpt(above[0][1])}")
        above.append((number, line))
    raise InputError(path, above[0][0], _missing_columns(above[0][1], layouts))


def _missing_columns(header: str, layouts: Sequence[Layout]) -> str:
    names = {fold_name(cell) for delimiter in _DELIMITERS for cell in header.split(delimiter)}
    closest = max(layouts, key=lambda layout: sum(fold_name(column) in names for column in layout.columns))
    missing = ", ".join(f"'{column}'" for column in closest.columns if fold_name(column) not in names)
    return f"expected JSON objects or a header, but {excerpt(header)} has no column {missing or 'list'}"


def _split_row(
    path: PathLike,
    number: int,
    line: str,
    following: "more_itertools.peekable[tuple[int, str]]",
    delimiter: str,
    width: int,
) -> list[str]:
    """Split one row, taking the further lines that a quoted cell spans."""
    plain = line.split(delimiter)
    if '"' not in line:
        return plain
    taken: list[tuple[int, str]] = []

    def row_lines() -> Iterator[str]:
        yield line + "\n"
        for item in itertools.islice(following, _MAX_LINES_IN_ROW):
            taken.append(item)
            yield item[1] + "\n"

    try:
        quoted = next(csv.reader(row_lines(), delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        quoted = None
    # Unquoted TSV holds quotation marks as text; a stray one must not swallow the next rows.
    swallowed_a_row = bool(taken) and len(taken[-1][1].split(delimiter)) == len(plain) == width
    if swallowed_a_row and quoted is not None and len(quoted) == width and delimiter != "\t":
        logger.warning("%s: lines %d to %d are one row, joined by a quoted cell", path, number, taken[-1][0])
        return quoted
    if quoted is not None and not swallowed_a_row and (len(quoted) == width or len(plain) != width):
        return quoted
    if len(plain) != width or (taken and delimiter != "\t"):
        raise InputError(path, number, "a quoted cell is not closed where it should be")
    following.prepend(*taken)
    return plain
