"""Rows from JSON Lines, a JSON array, or indented objects one after another, read as a stream."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ijson import JSONError, ObjectBuilder
from ijson.backends import python as ijson  # The C backend refuses long ids, and alters broken text.

from cer_plugin.errors import InputError
from cer_plugin.files.row import MAX_NESTING, Row, excerpt
from cer_plugin.files.text import MAX_LINE_CHARACTERS, PathLike

_BETWEEN_ROWS = re.compile(r"[\s,\[\]]*")
_UP_TO_A_BRACE = re.compile(r'(?:[^"}]++|"(?:[^"\\]++|\\.?)*+"?)++\}?|\}')
# JSON has no NaN, but Python and pandas write it for an empty cell.
_STRING_OR_NAN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class _Object:
    """One row's object, fed in parts so that the line on which it starts is known."""

    def __init__(self, path: PathLike, line: int) -> None:
        self.path, self.line = path, line
        self.builder = ObjectBuilder()
        self.depth = self._size = 0
        self._parser = ijson.basic_parse_basecoro(self, use_float=True)

    def feed(self, number: int, text: str) -> None:
        self._size += len(text) + 64  # 64 is what holding a short part costs.
        if self._size > MAX_LINE_CHARACTERS:
            raise InputError(self.path, self.line, "a JSON object is too large; is a bracket not closed?")
        text = _STRING_OR_NAN.sub(lambda match: match[1] or "null", text)
        try:
            self._parser.send(f"{text}\n".encode())
        except InputError:
            raise
        except (JSONError, ValueError) as error:
            cause = re.sub(r" at \d+$|:.*", "", str(error))[:80]
            raise InputError(self.path, self.line, f"not valid JSON: {cause} (line {number})") from None

    def send(self, event: tuple[str, Any]) -> None:
        self.depth += event[0].startswith("start") - event[0].startswith("end")
        if self.depth > MAX_NESTING:
            raise InputError(self.path, self.line, f"the JSON is nested more than {MAX_NESTING} levels deep")
        self.builder.event(*event)

    def close(self) -> None:
        with suppress(JSONError):
            self._parser.close()


def json_rows(path: PathLike, lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    item: _Object | None = None
    open_arrays = number = 0
    try:
        for number, line in lines:
            if item is None and (value := _whole_object(line)) is not None:
                yield Row.from_object(value, path, number)
                continue
            for part in (match[0] for match in _UP_TO_A_BRACE.finditer(line)):
                if item is None:
                    gap = _BETWEEN_ROWS.match(part)[0]  # type: ignore[index]
                    open_arrays += gap.count("[") - gap.count("]")
                    if not (part := part[len(gap) :]):
                        continue
                    if not part.startswith("{"):
                        raise InputError(path, number, f"expected a JSON object, found {excerpt(part)}")
                    item = _Object(path, number)
                item.feed(number, part)
                if not item.depth:
                    item.close()
                    yield Row.from_object(item.builder.value, path, item.line)
                    item = None
        if item:
            raise InputError(path, item.line, "not valid JSON: the object never ends; is the file truncated?")
    finally:
        if item:
            item.close()
    if open_arrays:
        raise InputError(path, number, "the JSON array is never closed; is the file truncated?")


def _whole_object(line: str) -> dict[str, Any] | None:
    """A row of JSON Lines, which `json` reads many times faster."""
    if line.startswith("{") and line.count("[") + line.count("{") <= MAX_NESTING:
        with suppress(ValueError):
            return _DECODER.decode(line)
    return None
