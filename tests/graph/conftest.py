import re

import pytest

from cer_plugin.files.documents.document import Document
from cer_plugin.links.link import Link, Span


@pytest.fixture(scope="session")
def linked():
    """A document with a link for each "{cause} words {effect}" in its text. The braces stay in the text."""

    def make(name, text, kind="clause", score=None):
        spans = [Span(match[1], *match.span(1)) for match in re.finditer(r"\{(.*?)\}", text, re.DOTALL)]
        pairs = zip(spans[::2], spans[1::2], strict=True)
        marker = None if kind == "implied" else "so"
        return Document(name, text), [Link(cause, effect, kind, marker, score) for cause, effect in pairs]

    return make


@pytest.fixture(scope="session")
def graph_of(linked):
    """The graph of one document that states these pairs."""
    from cer_plugin.graph.merging import merge

    return lambda pairs: merge([linked("a", "".join(f"{{{a}}}, so {{{b}}}.\n" for a, b in pairs))])
