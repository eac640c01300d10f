"""Rows from a Parquet file, a few at a time."""

import math
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from cer_plugin.errors import InputError
from cer_plugin.files.row import Row, fold_name
from cer_plugin.files.streams import seekable
from cer_plugin.files.text import PathLike


def parquet_rows(path: PathLike, blocks: Iterable[bytes], only: Collection[str] = ()) -> Iterator[Row]:
    """A row's number stands for its line. With `only`, other columns are not read, and hold None."""
    import pyarrow.parquet  # It is large, and most files never need it.

    number = 0
    try:
        with seekable(path, blocks) as file:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            names = table.schema_arrow.names
            if len(set(names)) < len(names):
                raise InputError(path, None, f"two columns are named '{max(names, key=names.count)}'")
            columns = [name for name in names if not only or fold_name(name) in map(fold_name, only)]
            for batch in table.iter_batches(batch_size=32, columns=columns or names[:1], use_threads=False):
                for cells in batch.to_pylist():
                    number += 1
                    if any(cell is not None for cell in cells.values()) or only:
                        yield Row.from_object(dict.fromkeys(names) | _as_json(cells), path, number)
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split())
        raise InputError(path, None, f"not readable as Parquet after row {number}: {cause}") from None


def _as_json(value: Any) -> Any:
    """Dates, decimals and the like become text, so that every output can hold them."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
