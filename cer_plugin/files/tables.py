"""The one way to read a file of records: its content, not its name, says whether it is JSON or a table."""

import itertools
import re
from collections.abc import Iterator, Sequence

from cer_plugin.errors import InputError
from cer_plugin.files.delimited import Layout, delimited_rows
from cer_plugin.files.json_rows import json_rows
from cer_plugin.files.row import Row
from cer_plugin.files.text import PathLike, read_lines
from cer_plugin.files.xml_rows import xml_rows


def read_rows(path: PathLike, layouts: Sequence[Layout]) -> Iterator[Row]:
    """Stream the rows of JSON, XML or delimited text. `layouts` are the headers that a table may have."""
    lines = read_lines(path)
    first = next((item for item in lines if item[1].strip()), None)
    if first is None:
        raise InputError(path, None, "the file is empty")
    lines = itertools.chain([first], lines)
    if re.match(r'\s*(\{|\[\s*([{\[\]"\d]|$))', first[1]):
        rows = json_rows(path, lines)
    elif re.match(r"\s*<[?!\w]", first[1]):
        rows = xml_rows(path, lines)
    else:
        rows = delimited_rows(path, lines, layouts)
    row = None
    for row in rows:
        yield row
    if row is None:
        raise InputError(path, None, "the file holds no rows")
