"""Word documents. They store no lines or pages, so a paragraph's number stands for its line."""

import re
import zipfile
from dataclasses import replace
from typing import IO

from cer_plugin.errors import InputError
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.source import Source
from cer_plugin.files.documents.web_pages import html_document

MAX_WORD_XML_BYTES = 32 * 2**20

_NOT_PROSE_STYLES = ("toc", "Source Code", "Code", "HTML Preformatted", "macro")
_STYLE_MAP = "\n".join(f"p[style-name^='{style}'] => pre" for style in _NOT_PROSE_STYLES)


def read_word(source: Source, file: IO[bytes]) -> Document:
    """With tracked changes accepted, and without headers, footers and comments."""
    import mammoth  # Most corpora never need it.

    parts = [part for part in zipfile.ZipFile(file).infolist() if part.filename.endswith((".xml", ".rels"))]
    if sum(part.file_size for part in parts) > MAX_WORD_XML_BYTES:
        raise source.too_large("a Word document", f"{MAX_WORD_XML_BYTES // 2**20} MiB of XML")
    try:
        result = mammoth.convert_to_html(
            file, style_map=_STYLE_MAP, include_embedded_style_map=False, convert_image=lambda _: []
        )
    except Exception as error:  # mammoth passes on whatever its XML and zip parsers raise.
        raise InputError(source.path, None, f"not readable as a Word document: {error}") from None
    document = html_document(source.name, result.value)
    if not document.text and any("/media/" in name for name in zipfile.ZipFile(file).namelist()):
        raise InputError(source.path, None, "holds pictures but no text; run OCR on them")
    starts = [0, *(gap.end() for gap in re.finditer("\n\n", document.text))]
    return replace(document, places=[(start, number) for number, start in enumerate(starts, 1)])
