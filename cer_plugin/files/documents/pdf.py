"""The text of a PDF, in paragraphs and with its pages, without running heads, page numbers and listings."""

import ctypes
import itertools
import os
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from cer_plugin.errors import InputError
from cer_plugin.files.documents.document import Document, DocumentBuilder
from cer_plugin.files.documents.furniture import ENDS_SENTENCE, furniture
from cer_plugin.files.documents.source import Source
from cer_plugin.files.streams import seekable

MAX_PDF_BYTES = 2**30
MAX_PDF_PAGES = 20_000

# PDFium joins a line that ends in a hyphen to the next, and puts one of these two marks between them.
_LINE = re.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_TYPEWRITER = re.compile(rb"mono(?!type)|courier|consol|menlo|cmtt|sftt|typewriter", re.IGNORECASE)
_SAMPLES = 6
_SAME_SIZE = 1.08
_PARAGRAPH_GAP = 1.3
"""Times the usual distance between lines."""


class _Line(NamedTuple):
    text: str
    page: int
    baseline: float
    size: float
    is_typewritten: bool


def read_pdf(source: Source, blocks: Iterable[bytes]) -> Document:
    pages = _pages(source, blocks)
    from_the_top = [sorted(lines, key=lambda line: -line.baseline) for lines in pages]
    unwanted = {
        from_the_top[page][at] for page, at in furniture([[line.text for line in p] for p in from_the_top])
    }
    lines = [line for page in pages for line in page if line not in unwanted]
    size = _commonest(lines, "size")
    if not _commonest(lines, "is_typewritten"):
        # What is left of a listing keeps the paragraphs around it apart.
        lines = [line._replace(text="") if line.is_typewritten else line for line in lines]
    steps = [
        one.baseline - two.baseline for one, two in itertools.pairwise(lines) if one.size == two.size == size
    ]
    usual_step = statistics.median_low([step for step in steps if step > size / 2] or [size])
    builder = DocumentBuilder("page")
    last = None
    for line in _with_footnotes_deferred(lines, size, usual_step):
        builder.add_gap("\n" if last and _continues(last, line, usual_step / size) else "\n\n")
        if line.text:
            builder.add_text(line.text, line.page)
        last = line
    return builder.build(source.name)


def _pages(source: Source, blocks: Iterable[bytes]) -> list[list[_Line]]:
    import pypdfium2  # Most corpora never need it.

    pages, scanned = [], []
    with seekable(source.path, _limited(source, blocks)) as file:
        if file.seek(0, os.SEEK_END) > MAX_PDF_BYTES:
            raise source.too_large("a PDF", f"{MAX_PDF_BYTES:,} bytes")
        try:
            with closing(pypdfium2.PdfDocument(file)) as pdf:
                if len(pdf) > MAX_PDF_PAGES:
                    raise source.too_large("a PDF", f"{MAX_PDF_PAGES:,} pages")
                for number, page in enumerate(pdf, 1):
                    with closing(page):
                        pages.append(list(_lines(pypdfium2.raw, page.get_textpage(), number)))
                        if not pages[-1] and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                            scanned.append(number)
        except pypdfium2.PdfiumError as error:
            is_locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
            cause = "is an encrypted PDF; save it without the password" if is_locked else None
            raise InputError(source.path, None, cause or "is a PDF that is truncated or damaged") from None
    if not any(pages):
        raise InputError(source.path, None, "is a PDF with no text, such as a scan; run OCR on it")
    if scanned:
        listed = ", ".join(map(str, scanned[:10])) + (", …" if scanned[10:] else "")
        source.warn(f"these pages are pictures with no text, and were not read: {listed}")
    return pages


def _limited(source: Source, blocks: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    for block in blocks:
        if (size := size + len(block)) > MAX_PDF_BYTES:
            raise source.too_large("a PDF", f"{MAX_PDF_BYTES:,} bytes")
        yield block


def _lines(pdfium: Any, page: Any, number: int) -> Iterator[_Line]:
    # PDFium counts UTF-16 code units, so an emoji is two.
    text = page.get_text_range(errors="replace")
    done = units = 0
    for match in _LINE.finditer(text):
        units += len(text[done : match.start()].encode("utf-16-le")) // 2
        done, words = match.start(), re.sub("[\x02\ufffe]", "-", match[0]).rstrip()
        # A few letters stand for the line, so that a bullet, a footnote mark or a file's name cannot.
        letters = [letter.start() for letter in re.finditer(r"\S", words)]
        samples = [
            max(pdfium.FPDFText_GetCharIndexFromTextIndex(page, units + letters[at]), 0)
            for at in {(len(letters) - 1) * share // _SAMPLES for share in range(_SAMPLES + 1)}
        ]
        size, baseline = sorted(_size_and_baseline(pdfium, page, index) for index in samples)[-2:][0]
        is_typewritten = all(_is_typewriter(pdfium, page, index) for index in samples)
        yield _Line(words, number, baseline, max(round(size, 1), 1), is_typewritten)


def _size_and_baseline(pdfium: Any, page: Any, index: int) -> tuple[float, float]:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX()
    pdfium.FPDFText_GetCharOrigin(page, index, x, y)
    pdfium.FPDFText_GetMatrix(page, index, matrix)
    return abs(pdfium.FPDFText_GetFontSize(page, index) * complex(matrix.c, matrix.d)), y.value


def _is_typewriter(pdfium: Any, page: Any, index: int) -> bool:
    name = ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetFontInfo(page, index, name, len(name), None)
    return bool(_TYPEWRITER.search(name.value))


def _commonest(lines: Sequence[_Line], trait: str) -> Any:
    characters: Counter[Any] = Counter()
    for line in lines:
        characters[getattr(line, trait)] += len(line.text)
    return max(characters, key=characters.__getitem__, default=1)


def _with_footnotes_deferred(lines: Sequence[_Line], size: float, usual_step: float) -> Iterator[_Line]:
    """Small print at the foot of a page or a column comes after the sentence that it interrupts."""
    held: list[_Line] = []
    is_mid_sentence = False
    for line, previous in zip(lines, [*lines[:1], *lines], strict=False):
        is_set_apart = bool(held) or not 0 < previous.baseline - line.baseline <= usual_step * _SAME_SIZE
        if is_mid_sentence and is_set_apart and line.size * _SAME_SIZE < size:
            held.append(line)
            continue
        yield line
        is_mid_sentence = line.size == size and bool(line.text) and not ENDS_SENTENCE.search(line.text[-5:])
        if not is_mid_sentence:
            yield from held
            held = []
    yield from held


def _continues(last: _Line, line: _Line, usual_spacing: float) -> bool:
    if not last.text or not line.text:
        return False
    ratio = max(last.size, line.size) / min(last.size, line.size)
    if line.text[0].islower() and not ENDS_SENTENCE.search(last.text[-5:]):
        return ratio <= _PARAGRAPH_GAP
    is_near = last.baseline - line.baseline <= _PARAGRAPH_GAP * usual_spacing * line.size
    return ratio <= _SAME_SIZE and (is_near or line.page != last.page)
