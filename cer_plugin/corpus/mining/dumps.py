"""Streams the records of JSON Lines, Parquet and MediaWiki XML."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from cer_plugin.errors import InputError
from cer_plugin.files.json_rows import json_rows
from cer_plugin.files.row import Row, fold_name
from cer_plugin.files.text import DAMAGED_STREAM, open_binary

MAX_RECORD_CHARACTERS = 32 * 2**20
"""A record is parsed whole. At four bytes a character, a few copies of this much still fit in 1 GB."""

_TOO_LONG = f"the record is longer than {MAX_RECORD_CHARACTERS:,} characters; save its text as a plain file"


def json_records(path: Path, pieces: Iterable[str]) -> Iterator[Row | InputError]:
    """The rows of a JSON file. In JSON Lines a bad line is yielded as its error, and the rest is read."""
    lines: Iterator[tuple[int, str | None]]
    lines = ((number, line) for number, line in enumerate(_lines(pieces), 1) if line is None or line.strip())
    head = list(itertools.islice(lines, 1))
    lines = itertools.chain(head, lines)
    if head and re.match(r"\s*(?:\[|\{\s*$)", head[0][1] or ""):
        yield from json_rows(path, (_whole(path, *item) for item in lines))
        return
    for number, line in lines:
        try:
            yield Row.from_object(json.loads(_whole(path, number, line)[1].lstrip("\ufeff")), path, number)
        except InputError as error:
            yield error
        except (ValueError, RecursionError) as error:
            yield InputError(path, number, f"not valid JSON: {getattr(error, 'msg', error)}")


def _whole(path: Path, number: int, line: str | None) -> tuple[int, str]:
    if line is None:
        raise InputError(path, number, _TOO_LONG)
    return number, line


def _lines(pieces: Iterable[str]) -> Iterator[str | None]:
    """Each line, or None for one that is too long to hold."""
    held: list[str] = []
    size = 0
    for piece in itertools.chain(pieces, ["\n"]):
        for index, part in enumerate(piece.split("\n")):
            if index:
                line = "".join(held) if size <= MAX_RECORD_CHARACTERS else None
                held, size = [], 0
                yield line
            size += len(part)
            if size <= MAX_RECORD_CHARACTERS:
                held.append(part)


def parquet_rows(path: Path, wanted: Collection[str]) -> Iterator[Row]:
    import pyarrow.parquet  # It is large, and most corpora never need it.

    number = 0
    try:
        with open_binary(path) as stream:
            table = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            names = table.schema_arrow.names
            columns = [name for name in names if fold_name(name) in wanted]
            if not {fold_name(name) for name in columns} - {"id", "title"} and "title" not in map(
                fold_name, columns
            ):
                cause = f"has no text column; found {', '.join(names[:20])}. Name it with --text-field"
                raise InputError(path, None, cause)
            for batch in table.iter_batches(batch_size=32, columns=columns, use_threads=False):
                for cells in batch.to_pylist():
                    number += 1
                    yield Row.from_object(cells, path, number)
    except (pyarrow.ArrowException, *DAMAGED_STREAM, UnicodeError) as error:
        raise InputError(path, None, f"not readable as Parquet after row {number}: {error}") from None


class _PageCollector(ContentHandler):
    _KEPT = ("title", "ns", "text")

    def __init__(self) -> None:
        super().__init__()
        self.finished: list[dict[str, str]] = []
        self._page: dict[str, str] = {}
        self._text: list[str] | None = None
        self._size = 0

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        if name == "page":
            self._page = {}
        elif name == "redirect":
            self._page["redirect"] = "yes"
        elif name in self._KEPT:
            self._text, self._size = [], 0

    def characters(self, content: str) -> None:
        self._size += len(content)
        if self._text is not None and self._size <= MAX_RECORD_CHARACTERS:
            self._text.append(content)

    def endElement(self, name: str) -> None:
        if name in self._KEPT and self._text is not None:
            if self._size > MAX_RECORD_CHARACTERS:
                raise OverflowError
            self._page[name] = "".join(self._text)  # A later revision replaces an earlier one.
            self._text = None
        elif name == "page":
            self.finished.append(self._page)


def mediawiki_pages(path: Path, pieces: Iterable[str], left_out: Counter[str]) -> Iterator[tuple[str, str]]:
    """The title and markup of each article."""
    collector = _PageCollector()
    parser = create_parser()
    parser.setContentHandler(collector)
    fault = None
    for index, piece in enumerate(itertools.chain(pieces, [None])):
        try:
            if piece is None:
                parser.close()
            else:
                parser.feed(piece if index else piece.lstrip())
        except SAXParseException as error:
            fault = InputError(path, error.getLineNumber(), f"not valid XML: {error.getMessage()}")
        except DefusedXmlException:
            fault = InputError(path, None, "declares XML entities, which are not expanded")
        except OverflowError:
            fault = InputError(path, parser.getLineNumber(), _TOO_LONG)
        for page in collector.finished:
            if "redirect" in page or page.get("ns", "0").strip() != "0":
                left_out["redirects and pages that are not articles"] += 1
            else:
                yield page.get("title", ""), page.get("text", "")
        collector.finished.clear()
        if fault:
            raise fault
