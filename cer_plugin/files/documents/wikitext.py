"""The prose of a MediaWiki page, with a mark wherever a template held words."""

import re
from collections.abc import Iterator

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from cer_plugin.files.documents.mapped_text import HOLE, Edit, MappedText

_NOT_PROSE = {"ref", "references", "table", "gallery", "timeline", "imagemap", "pre", "syntaxhighlight"}
_FORMULAS = {"math", "chem", "code", "score", "hiero"}
_NOT_A_WORD = re.compile(r"\s*(?:file|image|category|[a-z]{2,3}(?<!wp)):", re.IGNORECASE)
# References are most of a page's markup, and they are dropped anyway.
_REFERENCE = re.compile(r"<ref\b[^<>]*/>|<ref\b[^<>]*>[^<]*</ref>", re.IGNORECASE)
_EMPHASIS = re.compile("'{2,}")
# After a stop or on a line of its own, a template is a footnote or a box.
_HARMLESS_HOLE = re.compile(rf"(?:(?<=[.,;!?\"])|^){HOLE}+(?=\s|$)", re.MULTILINE)


def plain_text(markup: MappedText) -> MappedText:
    markup = markup.sub(_REFERENCE)
    code = mwparserfromhell.parse(markup.text, skip_style_tags=True)
    return markup.edited(_edits(code, 0)).sub(_EMPHASIS).sub(_HARMLESS_HOLE)


def _edits(code: Wikicode, start: int) -> Iterator[Edit]:
    for node in code.nodes:
        source = str(node)
        words, end = _words(node), start + len(source)
        if isinstance(words, Wikicode):
            # The words come last in a link or a tag, before its closing mark.
            closing = source.rfind("</") if source.endswith(">") else len(source)
            inner = start + max(source.rfind(str(words), 0, closing), 0)
            yield start, inner, ""
            yield from _edits(words, inner)
            yield inner + len(str(words)), end, ""
        elif words is not None:
            yield start, end, words
        start = end


def _words(node: nodes.Node) -> Wikicode | str | None:
    """The part of `node` that is read, or what takes its place. None if it stays as it is."""
    if isinstance(node, nodes.Text):
        return None
    if isinstance(node, nodes.Wikilink):
        return "" if _NOT_A_WORD.match(str(node.title)) else node.text or node.title
    if isinstance(node, nodes.ExternalLink):
        return node.title or HOLE
    if isinstance(node, nodes.HTMLEntity):
        return node.normalize()
    if isinstance(node, nodes.Tag):
        name = str(node.tag).lower()
        if name in _FORMULAS:
            return HOLE
        return "\n" if name == "br" else "" if name in _NOT_PROSE else node.contents or ""
    return HOLE if isinstance(node, nodes.Template | nodes.Argument) else ""
