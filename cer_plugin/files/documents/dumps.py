"""Streams the records of JSON Lines and MediaWiki XML."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from cer_plugin.errors import InputError
from cer_plugin.files.json_rows import json_rows
from cer_plugin.files.row import Row
from cer_plugin.files.text import split_lines
from cer_plugin.files.xml_rows import xml_elements

MAX_RECORD_CHARACTERS = 32 * 2**20
"""A record is parsed whole. At four bytes a character, a few copies of this much still fit in 1 GB."""

_TOO_LONG = f"the record is longer than {MAX_RECORD_CHARACTERS:,} characters; save its text as a plain file"


def json_records(path: Path, pieces: Iterable[str]) -> Iterator[Row | InputError]:
    """The rows of a JSON file. In JSON Lines a bad line is yielded as its error, and the rest is read."""
    lines: Iterator[tuple[int, str | None]]
    numbered = enumerate(split_lines(pieces, MAX_RECORD_CHARACTERS), 1)
    lines = ((number, line) for number, line in numbered if line is None or line.strip())
    head = list(itertools.islice(lines, 1))
    lines = itertools.chain(head, lines)
    if head and re.match(r"\s*(?:\[|\{\s*$)", head[0][1] or ""):
        yield from json_rows(path, (_whole(path, *item) for item in lines))
        return
    for number, line in lines:
        try:
            yield Row.from_object(json.loads(_whole(path, number, line)[1]), path, number)
        except InputError as error:
            yield error
        except (ValueError, RecursionError) as error:
            yield InputError(path, number, f"not valid JSON: {getattr(error, 'msg', error)}")


def whole_lines(path: Path, lines: Iterable[str | None]) -> Iterator[tuple[int, str]]:
    return itertools.starmap(partial(_whole, path), enumerate(lines, 1))


def _whole(path: Path, number: int, line: str | None) -> tuple[int, str]:
    if line is None:
        raise InputError(path, number, _TOO_LONG)
    return number, line


def mediawiki_pages(
    path: Path, pieces: Iterator[str], left_out: Counter[str]
) -> Iterator[tuple[int, str, str]]:
    """The line, title and markup of each article."""
    first = next(pieces)
    first_line = first.count("\n") - first.lstrip().count("\n") + 1
    page: dict[str, str] = {}
    texts = (
        line
        for piece in itertools.chain([first.lstrip()], pieces)
        for line in piece.splitlines(keepends=True)
    )
    for line, element in xml_elements(path, texts, MAX_RECORD_CHARACTERS, first_line, levels=2):
        if element.tag != "page":
            # A later revision replaces an earlier one.
            page[element.tag] = element.findtext("text") or element.text or ""
            continue
        if "redirect" in page or page.get("ns", "0").strip() != "0":
            left_out["redirects and pages that are not articles"] += 1
        else:
            yield line, page.get("title", ""), page.get("revision") or page.get("text", "")
        page = {}
