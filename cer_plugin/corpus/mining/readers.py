"""Any supported file as blocks of raw text. The content, not the name, says what a file is."""

import html
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import more_itertools

from cer_plugin.corpus.mining import dumps
from cer_plugin.corpus.mining.inputs import InputFile
from cer_plugin.corpus.mining.layout import LINES, PROSE, WIKITEXT
from cer_plugin.corpus.mining.pieces import in_pieces
from cer_plugin.errors import InputError, describe
from cer_plugin.files import streams
from cer_plugin.files.parquet_rows import parquet_rows
from cer_plugin.files.row import Row, excerpt, fold_name
from cer_plugin.files.text import OLD_BOOKS, UNDECODED, decode

_TEXT_FIELDS = ("text", "content", "body", "article", "raw_content")
_PIECES_IN_A_PART = 32
_LONGEST_WIKI_PAGE = 2**21
_MOST_FAULTS_LISTED = 10

_GUTENBERG_START = re.compile(
    r"^ *\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG(?:[^*]{0,400}\*{3}|.*)"
    r"|^ *\*END\*? ?THE SMALL PRINT.*",
    re.IGNORECASE | re.MULTILINE,
)
_GUTENBERG_END = re.compile(r"\n[ *]*END OF (?:THE |THIS )?PROJECT GUTENBERG", re.IGNORECASE)
_EXTRACTED_PAGE = re.compile(r'^<doc\b[^\n]*?title="([^\n]*)">[ \t]*$|^</doc>[ \t]*$', re.MULTILINE)
_WIKITEXT_PAGE = re.compile(r"^ = ([^=\n]+) = *$", re.MULTILINE)


class Block(NamedTuple):
    document: str
    source: str
    layout: str
    text: str


@dataclass
class ReadingLog:
    """All that reading left out or had to guess."""

    faults: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    def fault(self, file: InputFile, error: Exception) -> None:
        listed = self.faults.setdefault(file.name, [])
        if len(listed) < _MOST_FAULTS_LISTED:
            message = describe(error)
            listed.append(message if file.path in message else f"{file.path}: {message}")


def read_blocks(
    file: InputFile, log: ReadingLog, text_field: str | None = None, encoding: str | None = None
) -> Iterator[Block]:
    """A fault goes into `log`. It ends the file, unless it is confined to one row."""
    empty = True
    try:
        for title, layout, text in _texts(file, log, text_field, encoding):
            if text and not text.isspace():
                empty = False
                yield Block(f"{file.name}#{title}" if title else file.name, file.source, layout, text)
    except (InputError, OSError) as error:
        log.fault(file, error)
    if empty and file.name not in log.faults:
        log.warnings.append(f"{file.path}: holds no text")


def _texts(
    file: InputFile, log: ReadingLog, text_field: str | None, encoding: str | None
) -> Iterator[tuple[str, str, str]]:
    path = Path(file.path)
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(path, None, "is a pipe or a device, not a file")
    data = more_itertools.peekable(streams.read_blocks(path, limited=False))
    if data.peek(b"").startswith(streams.PARQUET):
        yield from _row_texts(_parquet_records(path, data, text_field), file, log, text_field)
        return
    texts = decode(path, data, encoding, log.warnings.append, OLD_BOOKS)
    pieces = in_pieces(_without_stray_bytes(texts, path, log))
    first = next(pieces, "")
    pieces = itertools.chain([first], pieces)
    opening = first.lstrip()[:2000]
    if re.match(r'(?:\[\s*)?\{\s*"', opening) or re.search(r"\.(?:jsonl|ndjson)(?:\.\w+)?$", path.name):
        yield from _row_texts(dumps.json_records(path, pieces), file, log, text_field)
    elif opening.startswith("<doc "):
        yield from ((title, LINES, html.unescape(text)) for title, text in _pages(pieces, _EXTRACTED_PAGE))
    elif re.match(r"(?:<\?xml[^>]*>\s*)?(?:<!DOCTYPE mediawiki|<mediawiki\b)", opening):
        for title, markup in dumps.mediawiki_pages(path, pieces, log.left_out):
            # A cut can fall inside a template, so only what MediaWiki itself would refuse is cut.
            parts = [markup] if len(markup) <= _LONGEST_WIKI_PAGE else in_pieces([markup])
            yield from ((title, WIKITEXT, part) for part in parts)
    elif re.match(r"<\?xml|<!doctype|<html", opening, re.IGNORECASE):
        raise InputError(path, None, "is HTML, or XML other than a MediaWiki dump; extract its text first")
    elif _WIKITEXT_PAGE.match(f" {opening}"):
        yield from ((title, LINES, text) for title, text in _pages(pieces, _WIKITEXT_PAGE))
    else:
        # A corpus in one file has no marked documents, but a split by document needs some.
        for index, text in enumerate(_without_licence(pieces, first, log.left_out)):
            part = index // _PIECES_IN_A_PART
            yield f"part {part + 1}" if part else "", PROSE, text


def _without_stray_bytes(texts: Iterable[str], path: Path, log: ReadingLog) -> Iterator[str]:
    """A corpus is often joined from many sources, and one odd byte should not cost the rest of it."""
    warning = f"{path}: bytes that its encoding lacks were read as cp1252"
    for text in texts:
        if not text.isascii() and UNDECODED.search(text):
            text = UNDECODED.sub(lambda byte: bytes([ord(byte[0]) & 0xFF]).decode("cp1252", "replace"), text)
            if log.warnings[-1:] != [warning]:
                log.warnings.append(warning)
        yield text


def _pages(pieces: Iterable[str], header: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    title = ""
    for piece in pieces:
        start = 0
        for match in header.finditer(piece):
            yield title, piece[start : match.start()]
            title, start = html.unescape(match[1] or ""), match.end()
        yield title, piece[start:]


def _without_licence(pieces: Iterable[str], first: str, left_out: Counter[str]) -> Iterator[str]:
    """Drop what precedes Project Gutenberg's START line and follows its END line, in joined books too."""
    in_licence = bool(_GUTENBERG_START.search(first))
    for piece in pieces:
        while piece:
            may_match = in_licence or "utenberg" in piece or "UTENBERG" in piece
            edge = may_match and (_GUTENBERG_START if in_licence else _GUTENBERG_END).search(piece)
            if in_licence:
                left_out["characters of Project Gutenberg licence"] += edge.end() if edge else len(piece)
            else:
                yield piece[: edge.start()] if edge else piece
            piece = piece[edge.end() :] if edge else ""
            in_licence ^= bool(edge)


def _parquet_records(path: Path, data: Iterable[bytes], text_field: str | None) -> Iterator[Row]:
    fields = [text_field] if text_field else _TEXT_FIELDS
    rows = more_itertools.peekable(parquet_rows(path, data, only=[*fields, "id", "title"]))
    if rows:
        _text_of(rows.peek(), fields)  # A missing column is one fault of the file, not one in each row.
    return rows


def _row_texts(
    rows: Iterable[Row | InputError], file: InputFile, log: ReadingLog, text_field: str | None
) -> Iterator[tuple[str, str, str]]:
    fields = [text_field] if text_field else _TEXT_FIELDS
    for row in rows:
        try:
            if isinstance(row, InputError):
                raise row
            text = _text_of(row, fields)
        except InputError as error:
            log.fault(file, error)
            log.left_out["unreadable rows"] += 1
            continue
        if not text.strip():
            log.left_out["rows without text"] += 1
        name = next((row.get(key) for key in ("id", "title") if row.get(key) is not None), row.line)
        # WikiExtractor's --json rows are laid out like its <doc> pages.
        layout = LINES if {"revid", "title"} <= row.cells.keys() else PROSE
        title = json.dumps(name, default=str) if isinstance(name, dict | list) else str(name)
        yield from ((_valid(title), layout, _valid(piece)) for piece in in_pieces([text]))


def _text_of(row: Row, fields: Iterable[str]) -> str:
    name = next((name for name in fields if fold_name(name) in row.cells), None)
    if name is None:
        raise row.error(
            f"has no '{next(iter(fields))}' field; found {row.column_list}. Name it with --text-field"
        )
    value = row.cells[fold_name(name)]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if value is not None and not isinstance(value, str):
        raise row.error(f"'{name}' must be text, not {excerpt(value)}")
    return value or ""


def _valid(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)
