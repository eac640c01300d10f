"""Writes rows as JSON Lines, CSV, TSV, Excel or Parquet, as the file's name asks."""

import csv
import json
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import more_itertools

from cer_plugin.errors import UserError
from cer_plugin.files.outputs import open_atomic, replacing
from cer_plugin.files.text import PathLike

MAX_EXCEL_ROWS = 2**20
MAX_EXCEL_COLUMNS = 2**14
MAX_EXCEL_CHARACTERS = 2**15 - 1

_Columns = dict[str, set[type]]
"""Each column's name, and the types of its cells."""

# What a spreadsheet would run. "-5 degrees" is not touched: it calls nothing.
_FORMULA = re.compile(r"\s*(=|[-+@][^(|]*[(|])")
# What XML cannot hold, and what would be taken for Excel's way of spelling that.
_EXCEL_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NOT_WRITTEN = (".xls", ".xlsm", ".ods", ".gz", ".bz2", ".xz", ".zst", ".zip")


def is_flat(path: PathLike) -> bool:
    """Whether `path` names a table whose cells cannot hold objects."""
    suffix = Path(path).suffix.lower()
    if suffix in _NOT_WRITTEN:
        raise UserError(f"{path}: cannot write {suffix}; use .jsonl, {', '.join(_WRITERS)}")
    return suffix in _WRITERS


def write_table(path: PathLike, rows: Iterable[Mapping[str, Any]]) -> None:
    """Any other name than those of the tables gets JSON Lines. The file appears whole or not at all.

    A later row may bring a new column, so a table's rows wait in a temporary file until all are known.
    """
    if not is_flat(path):
        with open_atomic(path) as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
        return
    if Path(path).is_dir():
        raise UserError(f"{path}: is a folder, but the output must be a file")
    suffix = Path(path).suffix.lower()
    columns: _Columns = {}
    with replacing(path) as scratch, tempfile.TemporaryFile(dir=Path(path).resolve().parent) as spool:
        for number, row in enumerate(rows, 2):
            cells = {_cell(str(name)): _cell(value) for name, value in row.items()}
            for name, cell in cells.items():
                columns.setdefault(name, set()).update([] if cell is None else [type(cell)])
            if suffix == ".xlsx" and (limit := _passed_excel_limit(number, cells, columns)):
                raise UserError(f"{path}, row {number}: Excel holds at most {limit}; write CSV or Parquet")
            spool.write(json.dumps(cells).encode() + b"\n")
        spool.seek(0)
        _WRITERS[suffix](
            scratch, columns, ([row.get(name) for name in columns] for row in map(json.loads, spool))
        )


def _cell(value: Any) -> Any:
    """Text, a number that every format holds exactly, a truth value or None."""
    if isinstance(value, float):
        return None if math.isnan(value) else float(value) if math.isfinite(value) else str(value)
    if value is None or (isinstance(value, int) and abs(value) < 10**15):
        return value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()


def _passed_excel_limit(number: int, cells: Mapping[str, Any], columns: _Columns) -> str | None:
    if number > MAX_EXCEL_ROWS or len(columns) > MAX_EXCEL_COLUMNS:
        return f"{MAX_EXCEL_ROWS:,} rows and {MAX_EXCEL_COLUMNS:,} columns"
    if any(isinstance(cell, str) and len(_for_excel(cell)) > MAX_EXCEL_CHARACTERS for cell in cells.values()):
        return f"{MAX_EXCEL_CHARACTERS:,} characters in a cell"
    return None


def _for_excel(text: str) -> str:
    return _EXCEL_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _write_delimited(path: Path, columns: _Columns, rows: Iterator[list[Any]], delimiter: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in more_itertools.prepend(list(columns), rows)
        )


def _write_excel(path: Path, columns: _Columns, rows: Iterator[list[Any]]) -> None:
    import openpyxl.cell  # It is slow to import, as is pyarrow.

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_text(text: str) -> Any:
        cell = openpyxl.cell.WriteOnlyCell(sheet, _for_excel(text))
        cell.data_type = "s"  # Never a formula or an error code.
        return cell

    for row in more_itertools.prepend(list(columns), rows):
        sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in row])
    book.save(path)


def _write_parquet(path: Path, columns: _Columns, rows: Iterator[list[Any]]) -> None:
    import pyarrow.parquet

    known: list[tuple[set[type], str]] = [({bool}, "bool"), ({int}, "int64"), ({int, float}, "double")]
    types = [
        next((name for fit, name in known if kinds and kinds <= fit), "string") for kinds in columns.values()
    ]
    schema = pyarrow.schema(zip(columns, types, strict=True))
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch in more_itertools.constrained_batches(
            rows, 2**22, get_len=lambda row: len(str(row)), strict=False
        ):
            arrays = [
                [str(cell) if kind == "string" and cell is not None else cell for cell in cells]
                for kind, cells in zip(types, zip(*batch, strict=True), strict=True)
            ]
            writer.write_table(pyarrow.table(arrays, schema=schema))


_WRITERS: dict[str, Callable[[Path, _Columns, Iterator[list[Any]]], None]] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
}
