"""The one way to read documents. The content says what a file is, and its name only settles a doubt."""

import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import more_itertools

from cer_plugin.errors import InputError
from cer_plugin.files import streams
from cer_plugin.files.documents import dumps, mail, plain, records, subtitles, web_pages
from cer_plugin.files.documents.cleaning import WIKITEXT
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.markdown import read_markdown
from cer_plugin.files.documents.pdf import read_pdf
from cer_plugin.files.documents.pieces import in_pieces
from cer_plugin.files.documents.source import ReadingLog, Source
from cer_plugin.files.documents.word import read_word
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.text import PathLike

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}|....ftyp(?:hei|avi|mif)",
    re.DOTALL,
)
_PACKED = re.compile(r"\.(?:gz|bz2|xz|zst|zip)$")
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdown", ".rmd", ".qmd")


def read_documents(
    path: PathLike, log: ReadingLog, options: ReadOptions = NO_OPTIONS, name: str | None = None
) -> Iterator[Document]:
    """Stream a file's documents, which are called after `name`, or else after the file.

    A fault is not raised, but goes into `log`. It ends the file, unless it is confined to one row or message.
    """
    source = Source(Path(path), name or Path(path).name, options, log)
    is_empty = True
    try:
        for document in _documents(source):
            if document.text and not document.text.isspace():
                is_empty = False
                yield replace(document, name=_valid(document.name), text=_valid(document.text))
    except (InputError, OSError) as error:
        source.fault(error)
    if is_empty and source.name not in log.faults:
        source.warn("holds no text")


def _valid(text: str) -> str:
    """JSON and UTF-7 can spell half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _documents(source: Source) -> Iterable[Document]:
    path = source.path
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(path, None, "is a pipe or a device, not a file")
    office_parts = (streams.WORKBOOK, streams.WORD_DOCUMENT)
    blocks = more_itertools.peekable(streams.read_blocks(path, limited=False, office_parts=office_parts))
    head = blocks.peek(b"")
    if head.startswith(streams.PARQUET):
        return records.read_parquet(source, blocks)
    if head.startswith(streams.ZIP):
        return _office_documents(source, blocks)
    if re.match(rb"[\s\xef\xbb\xbf]{0,1000}%PDF-", head):
        return [read_pdf(source, blocks)]
    if _PICTURE.match(head):
        raise InputError(path, None, "is a picture; run OCR on it to get its text")
    if b"\n" not in head and mail.is_mail(head.replace(b"\r", b"\n")):
        return mail.read_mail(source, (block.replace(b"\r", b"\n") for block in blocks))
    if mail.is_mail(head):
        return mail.read_mail(source, blocks)
    return _text_documents(source, in_pieces(source.decoded(blocks, web_pages.declared_encoding(head))))


def _office_documents(source: Source, blocks: Iterable[bytes]) -> Iterator[Document]:
    with streams.seekable(source.path, blocks) as file:
        try:
            is_word = streams.WORD_DOCUMENT in zipfile.ZipFile(file).namelist()
        except zipfile.BadZipFile as error:
            raise InputError(source.path, None, f"the file is truncated or damaged: {error}") from None
        file.seek(0)
        if is_word:
            yield read_word(source, file)
        else:
            yield from records.read_workbook(source, iter(lambda: file.read(streams.BLOCK_BYTES), b""))


def _text_documents(source: Source, pieces: Iterator[str]) -> Iterable[Document]:
    first = next(pieces, "")
    pieces = itertools.chain([first], pieces)
    opening = first.lstrip()[:4000]
    suffix = Path(_PACKED.sub("", source.path.name.lower())).suffix
    if not opening:
        return plain.read_plain(source, pieces)
    if suffix in _MARKDOWN_SUFFIXES:
        return [read_markdown(source, pieces)]
    if re.match(r'(?:\[\s*)?\{\s*"', opening) or suffix in (".jsonl", ".ndjson"):
        return records.read_json(source, pieces)
    if opening.startswith("<doc "):
        return plain.read_pages(source, pieces, plain.WIKIEXTRACTOR_PAGE)
    if re.match(r"(?:<\?xml[^>]*>\s*)?(?:<!DOCTYPE mediawiki|<mediawiki\b)", opening):
        pages = dumps.mediawiki_pages(source.path, pieces, source.log.left_out)
        return (
            Document(f"{source.name}#{title}", text, WIKITEXT, places=[(0, at)]) for at, title, text in pages
        )
    if web_pages.is_html(opening) or suffix in (".html", ".htm", ".xhtml"):
        return [web_pages.read_html(source, pieces)]
    if re.match(r"<\?xml|<!doctype|<svg\b|\{\\rtf", opening, re.IGNORECASE):
        kind = "is RTF" if opening[0] == "{" else "is XML, but not a web page or a MediaWiki dump"
        raise InputError(source.path, None, f"{kind}; save it as text, HTML or .docx")
    if subtitles.is_subtitles(opening):
        return [subtitles.read_subtitles(source, pieces)]
    if suffix in (".csv", ".tsv") or records.has_header(source, opening):
        return records.read_delimited(source, pieces)
    if plain.WIKITEXT_PAGE.match(f" {opening}"):
        return plain.read_pages(source, pieces, plain.WIKITEXT_PAGE)
    return plain.read_plain(source, pieces)
