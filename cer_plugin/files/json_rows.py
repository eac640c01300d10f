"""Rows from JSON Lines, a JSON array, or indented objects one after another, read as a stream."""

import json
import re
from collections.abc import Iterator
from typing import Any

from cer_plugin.errors import InputError
from cer_plugin.files.row import MAX_NESTING, Row
from cer_plugin.files.text import MAX_LINE_CHARACTERS, PathLike

_DECODER = json.JSONDecoder()
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} levels deep"
_GAP = re.compile(r"[\s,]*")


def json_rows(path: PathLike, lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
    in_array = False
    number = 0
    for number, text in lines:
        position = 0
        while (position := _GAP.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            if text[position] == ("]" if in_array else "["):
                in_array = not in_array
                position += 1
                continue
            start = number
            value, text, position, number = _decode(path, lines, text, position, number)
            yield Row.from_object(value, path, start)
    if in_array:
        raise InputError(path, number, "the JSON array is never closed; is the file truncated?")


def _decode(
    path: PathLike, lines: Iterator[tuple[int, str]], text: str, position: int, number: int
) -> tuple[object, str, int, int]:
    """Decode the value at `position`, over as many lines as it takes; also return where it ended."""
    start = number
    while True:
        try:
            value, end = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            unfinished = not text[error.pos :].strip()
            more = _lines_to_next_brace(path, start, lines, len(text) - position) if unfinished else []
            if not more:
                where = f"column {error.colno}" if number == start else f"line {start + error.lineno - 1}"
                raise InputError(path, start, f"not valid JSON: {error.msg} ({where})") from None
            number = more[-1][0]
            text = "\n".join([text[position:], *(line for _, line in more)])
            position = 0
        except RecursionError:
            raise InputError(path, start, _TOO_DEEP) from None
        except ValueError as error:
            raise InputError(path, start, f"not valid JSON: {error}") from None
        else:
            brackets = text.count("[", position, end) + text.count("{", position, end)
            if brackets > MAX_NESTING and _is_too_deep(value):
                raise InputError(path, start, _TOO_DEEP)
            return value, text, end, number


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        children = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for group in children for child in group if isinstance(child, dict | list)]
    return bool(level)


def _lines_to_next_brace(
    path: PathLike, start: int, lines: Iterator[tuple[int, str]], held: int
) -> list[tuple[int, str]]:
    """Lines up to one that could end an object. A large object grows by halves, to be parsed few times."""
    more = []
    size = 0
    for number, line in lines:
        more.append((number, line))
        size += len(line) + 64  # Counts what holding a short line costs.
        if held + size > MAX_LINE_CHARACTERS:
            raise InputError(path, start, "a JSON object is too large; is a bracket not closed?")
        if "}" in line and (held < 2**16 or size > held // 2):
            break
    return more
