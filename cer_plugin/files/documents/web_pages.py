"""The readable text of HTML, with its lines. Markdown, Word and mail come through here too."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable
from html.parser import HTMLParser

from cer_plugin.files.documents.document import Document, DocumentBuilder
from cer_plugin.files.documents.mapped_text import HOLE
from cer_plugin.files.documents.markup import BLOCK_TAGS
from cer_plugin.files.documents.source import Source

MAX_HTML_CHARACTERS = 64 * 2**20

_OPENING = re.compile(
    r"(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype html|html|head|body|meta)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_CHARSET = re.compile(rb"<meta\b[^<>]{0,200}?charset=[\"']?([\w-]+)", re.IGNORECASE)
_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
_CLOSED_BY_THE_NEXT = {"p", "li", "dd", "dt", "td", "th", "tr", "option"}
_NEVER_PROSE = re.compile(
    "script|style|title|pre|nav|menu|noscript|template|svg|math|button|select|textarea|iframe|dialog|del|s|strike|rt"
)
_CONTENT = {"main", "article", "section"}
_PROSE_ONLY_IN_CONTENT = {"header", "footer", "aside"}
_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "dialog", "doc-noteref", "doc-backlink"}
_FURNITURE_NAME = re.compile(
    r"(?:(?:site|main|top|page)[-_]?)?(?:nav|navbar|navigation|menu|sidebar|footer)|navbox|breadcrumbs?|toc"
    r"|cookie[-_]?(?:banner|notice|consent|bar)?|pagenum|headerlink|mw-editsection|sr-only|visually-hidden"
)
_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


def is_html(opening: str) -> bool:
    return bool(_OPENING.match(opening))


def declared_encoding(head: bytes) -> str | None:
    found = _CHARSET.search(head[:4000]) if head.lstrip().startswith(b"<") else None
    return usable_encoding(found[1].decode()) if found else None


def usable_encoding(name: str | None) -> str | None:
    """None for a name that says less than the bytes do, as Latin-1 and Unicode are often declared wrongly."""
    try:
        "a".encode(name or "ascii")
    except (LookupError, ValueError):
        return None
    return None if re.match("utf|ascii|iso8859-1$", codecs.lookup(name or "ascii").name) else name


def read_html(source: Source, pieces: Iterable[str]) -> Document:
    return html_document(source.name, source.whole(pieces, "a web page", MAX_HTML_CHARACTERS))


def html_document(name: str, markup: str) -> Document:
    builder = DocumentBuilder()
    # The last tag brings out any text before it. `close` would take quadratic time on broken markup.
    _Parser(builder).feed(f"{markup}<p>")
    return builder.build(name)


class _Parser(HTMLParser):
    def __init__(self, builder: DocumentBuilder) -> None:
        super().__init__()
        self._builder = builder
        self._open: list[tuple[str, bool]] = []
        """Each unclosed element, with whether its text is passed over."""
        self._counts: Counter[str] = Counter()

    @property
    def _is_skipping(self) -> bool:
        return bool(self._open) and self._open[-1][1]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._open and (last := self._open[-1][0]) in _CLOSED_BY_THE_NEXT:  # noqa: SIM102
            if last == tag or (last == "p" and tag in BLOCK_TAGS):
                self.handle_endtag(last)
        if not self._is_skipping:
            if tag in BLOCK_TAGS:
                self._builder.add_gap("\n\n")
            elif tag == "br":
                self._builder.add_line_break()
            elif tag == "math":
                self._builder.add_text(HOLE, self.getpos()[0])
        if not _VOID.fullmatch(tag):
            self._open.append((tag, self._is_skipping or not self._is_prose(tag, dict(attrs))))
            self._counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        closed = None
        while self._counts[tag] and closed != tag:
            closed, _ = self._open.pop()
            self._counts[closed] -= 1
        if tag in BLOCK_TAGS and not self._is_skipping:
            self._builder.add_gap("\n\n")

    def handle_data(self, data: str) -> None:
        if self._is_skipping:
            return
        if self._counts["sup"] and re.fullmatch(r"[-−\d, ]+", data):
            data = data.translate(_RAISED)
        for number, line in enumerate(data.split("\n"), self.getpos()[0]):
            if number > self.getpos()[0] or line[:1].isspace():
                self._builder.add_gap(" ")
            if words := line.split():
                self._builder.add_text(" ".join(words), number)
                if line[-1].isspace():
                    self._builder.add_gap(" ")

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Browsers take `<![...>` for a comment. Python before 3.13 raises an error on most of them."""
        return self.parse_bogus_comment(i, report)

    def _is_prose(self, tag: str, attributes: dict[str, str | None]) -> bool:
        if tag in ("html", "body", "main", "article"):
            return True
        if _NEVER_PROSE.fullmatch(tag) or (tag == "a" and self._counts["sup"]):
            return False
        if tag in _PROSE_ONLY_IN_CONTENT and not any(self._counts[name] for name in _CONTENT):
            return False
        is_hidden = "hidden" in attributes or re.search(r"display: ?none", attributes.get("style") or "")
        names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower().split()
        is_furniture = (
            not tag.startswith("h") and tag != "section" and any(map(_FURNITURE_NAME.fullmatch, names))
        )
        return not (is_hidden or is_furniture or attributes.get("role") in _ROLES)
