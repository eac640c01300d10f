"""Every sentence of a document, with its place."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from cer_plugin.files.documents.document import Document
from cer_plugin.links.sentences import sentence_starts

_LETTER = re.compile(r"[^\W\d_]")


class Sentence(NamedTuple):
    clean: str
    """Without the markup and the line breaks that `document.text[start:end]` may have."""
    document: Document
    start: int
    end: int


def sentences_of(document: Document) -> Iterator[Sentence]:
    for prose in document.prose():
        for paragraph in re.finditer(".+", prose.text):
            edges = [paragraph.start(), *sentence_starts(prose.text, *paragraph.span()), paragraph.end()]
            for start, end in itertools.pairwise(edges):
                if _LETTER.search(prose.text, start, end):
                    sentence = prose[start:end].strip()
                    yield Sentence(sentence.text, document, *sentence.source_span())
