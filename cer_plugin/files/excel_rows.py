"""Rows from the one sheet of an Excel workbook that has the columns asked for."""

import datetime
import itertools
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import openpyxl
from openpyxl.cell.cell import ERROR_CODES
from openpyxl.utils.escape import unescape

from cer_plugin.errors import InputError
from cer_plugin.files.header import MAX_TITLE_LINES, Header, Layout, first_header, header_in, missing_columns
from cer_plugin.files.row import Row, fold_name
from cer_plugin.files.streams import MAX_EXPANSION, most_unpacked_bytes, seekable
from cer_plugin.files.text import PathLike

MAX_SHEET_ROWS = 2**20
"""Excel's own limit."""


def excel_rows(
    path: PathLike, blocks: Iterable[bytes], layouts: Sequence[Layout], sheet: str | None
) -> Iterator[Row]:
    """A row's number in the sheet stands for its line. A formula gives the value that was saved with it."""
    with seekable(path, blocks) as file, _naming_damage(path):
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > most_unpacked_bytes(path):
            raise InputError(path, None, f"unpacks to over {MAX_EXPANSION} times its size")
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            chosen, header = _choose_sheet(path, book.worksheets, layouts, sheet)
            lines = _filled_rows(path, chosen)
            above = [*itertools.takewhile(lambda item: item[0] < header.line, _filled_rows(path, chosen))]
            header.pass_over_title((number, header.could_be_row(cells)) for number, cells in above)
            titles = [cells for _, cells in above]
            for number, cells in lines:
                if found := header_in(path, number, cells, layouts):
                    header = found
                elif cells not in titles:
                    yield _row(header, number, cells)


@contextmanager
def _naming_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its XML and zip parsers raise.
        cause = " ".join(str(error.__cause__ or error).split())
        raise InputError(path, None, f"not readable as an Excel workbook: {cause}") from None


def _choose_sheet(
    path: PathLike, sheets: list[Any], layouts: Sequence[Layout], name: str | None
) -> tuple[Any, Header]:
    if name is None:
        allowed = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    elif not (allowed := [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]):
        raise InputError(path, None, f"has no sheet '{name}'; it has {_titles(sheets)}")
    found = {sheet: header for sheet in allowed if (header := _header(path, sheet, layouts))}
    if len(found) > 1:
        raise InputError(
            path, None, f"the sheets {_titles(found)} could each be meant; name one with --sheet"
        )
    if found:
        return found.popitem()
    for sheet in allowed:
        for number, cells in _filled_rows(path, sheet):
            names = list(map(str, cells))
            cause = missing_columns(", ".join(names), names, layouts)
            raise InputError(path, number, f"in the sheet '{sheet.title}', {cause}")
    raise InputError(path, None, "the file is empty")


def _header(path: PathLike, sheet: Any, layouts: Sequence[Layout]) -> Header | None:
    top = itertools.islice(_filled_rows(path, sheet), MAX_TITLE_LINES + 1)
    return next(filter(None, (first_header(path, number, cells, layouts) for number, cells in top)), None)


def _titles(sheets: Iterable[Any]) -> str:
    return ", ".join(f"'{sheet.title}'" for sheet in sheets)


def _filled_rows(path: PathLike, sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # Some programs state too few rows, and openpyxl would stop there.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > MAX_SHEET_ROWS:
            raise InputError(path, number, f"a sheet cannot have over {MAX_SHEET_ROWS:,} rows")
        cells = [_cell(value) for value in values]
        while cells and not str(cells[-1]).strip():
            cells.pop()
        if cells:
            yield number, cells


def _cell(value: Any) -> Any:
    """Numbers stay numbers. The rest is what a CSV file would hold."""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else value if isinstance(value, int | float) else str(value)


def _row(header: Header, number: int, cells: list[Any]) -> Row:
    header.names += [f"column{index + 1}" for index in range(len(header.names), len(cells))]
    cells = cells + [""] * (len(header.names) - len(cells))
    for index, name in enumerate(header.names):
        if fold_name(name) in header.layout.folded:
            if cells[index] in ERROR_CODES:
                raise InputError(header.path, number, f"'{name}' holds the error {cells[index]}, not text")
            cells[index] = str(cells[index])
    return header.row(number, cells)
