"""The prose of a MediaWiki page, with a mark wherever a template held words."""

import re

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from cer_plugin.links.tidying import HOLE

_NOT_PROSE = {"ref", "references", "table", "gallery", "timeline", "imagemap", "pre", "syntaxhighlight"}
_FORMULAS = {"math", "chem", "code", "score", "hiero"}
_NOT_A_WORD = re.compile(r"\s*(?:file|image|category|[a-z]{2,3}(?<!wp)):", re.IGNORECASE)
# References are most of a page's markup, and they are dropped anyway.
_REFERENCE = re.compile(r"<ref\b[^<>]*/>|<ref\b[^<>]*>[^<]*</ref>", re.IGNORECASE)
# After a stop or on a line of its own, a template is a footnote or a box.
_HARMLESS_HOLE = re.compile(rf"(?:(?<=[.,;!?\"])|^){HOLE}+(?=\s|$)", re.MULTILINE)


def plain_text(markup: str) -> str:
    text = _flatten(mwparserfromhell.parse(_REFERENCE.sub("", markup), skip_style_tags=True))
    return _HARMLESS_HOLE.sub("", re.sub(r"'{2,}", "", text))


def _flatten(code: Wikicode) -> str:
    return "".join(map(_words, code.nodes))


def _words(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.value
    if isinstance(node, nodes.Wikilink):
        return "" if _NOT_A_WORD.match(str(node.title)) else _flatten(node.text or node.title)
    if isinstance(node, nodes.ExternalLink):
        return _flatten(node.title) if node.title else HOLE
    if isinstance(node, nodes.HTMLEntity):
        return node.normalize()
    if isinstance(node, nodes.Tag):
        name = str(node.tag).lower()
        if name in _FORMULAS:
            return HOLE
        return "\n" if name == "br" else "" if name in _NOT_PROSE else _flatten(node.contents)
    return HOLE if isinstance(node, nodes.Template | nodes.Argument) else ""
