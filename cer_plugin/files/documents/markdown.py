"""Markdown, rendered as HTML that keeps each block on its own line number."""

import re
from collections.abc import Iterable, Iterator

from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.source import Source
from cer_plugin.files.documents.web_pages import html_document

MAX_MARKDOWN_CHARACTERS = 16 * 2**20

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+) *\n[\w-]+ ?[:=].*?\n\1 *$", re.DOTALL | re.MULTILINE)
# In a sentence, "<name>" is a placeholder and "<script>" is a word. Only what may sit in a line is a tag.
_INLINE_TAG = re.compile(
    r"<!--|</?(?:a|b|i|u|s|em|strong|code|kbd|span|su[bp]|del|ins|mark|small|br|img)\b", re.I
)


def read_markdown(source: Source, pieces: Iterable[str]) -> Document:
    text = source.whole(pieces, "Markdown", MAX_MARKDOWN_CHARACTERS)
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    return html_document(source.name, "".join(_html(text)))


def _html(text: str) -> Iterator[str]:
    from markdown_it import MarkdownIt  # Most corpora never need it.

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    line = 0
    for token in parser.parse(text):
        if token.map and token.map[0] > line:
            yield "\n" * (token.map[0] - line)
            line = token.map[0]
        if token.children:
            for child in token.children:
                if child.type == "html_inline" and not _INLINE_TAG.match(child.content):
                    child.type = "text"
            markup = parser.renderer.render([token], parser.options, {})
        else:
            markup = token.content if token.type == "html_block" else "<hr>"
        line += markup.count("\n")
        yield markup
