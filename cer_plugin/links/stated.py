"""Every link that a document states, with offsets into its text."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.mapped_text import MappedText
from cer_plugin.links.clause_links import find_links
from cer_plugin.links.link import Link, Span
from cer_plugin.links.rules import Rule, load_rules
from cer_plugin.records import EFFECT


def stated_links(document: Document, prose: MappedText) -> Iterator[Link]:
    """The links in one piece of `document.prose()`."""
    for link, _ in find_links([(prose, None)], _rules(), Counter()):
        sides = span_of(link.first, document), span_of(link.second, document)
        cause, effect = sides[::-1] if link.rule.label == EFFECT else sides
        yield Link(cause, effect, "clause", link.marker.text.lower())


def span_of(part: MappedText, document: Document) -> Span:
    start, end = part.source_span()
    return Span(document.text[start - document.start : end - document.start], start, end)


@cache
def _rules() -> list[Rule]:
    return load_rules("all")
