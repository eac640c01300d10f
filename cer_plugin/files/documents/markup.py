"""Removes what pasted and scraped text brings along: tags, entities, Markdown and footnote marks."""

import html
import re
from collections.abc import Iterator

from cer_plugin.files.documents.mapped_text import Edit, MappedText

BLOCK_TAGS = frozenset(
    re.findall(
        r"\w+",
        """address article aside blockquote body caption center dd details div dl dt fieldset figcaption
        figure footer form h1 h2 h3 h4 h5 h6 header hr html legend li main nav ol p pre section summary table
        tbody td tfoot th thead tr ul""",
    )
)
_INLINE_TAGS = (
    "a|abbr|b|big|cite|code|em|font|i|img|ins|kbd|mark|nobr|o:p|q|small|span|strong|sub|sup|tt|u|wbr"
)
_FENCE = re.compile(r"^[ >]*+(```+|~~~+)([^`~\n]*)$", re.MULTILINE)
_CODE_ELEMENT = re.compile(r"<(pre|script|style)\b[^<>]*>(?:[^<]++|<(?!/?\1))*+</\1>", re.IGNORECASE)
_UNREAD_ELEMENT = re.compile(r"<!--(?s:.){0,2000}?-->|<(sup|ref)\b[^<>]*>.{0,200}?</\1>", re.IGNORECASE)
_TAG = re.compile(
    rf"</?({_INLINE_TAGS}|br|{'|'.join(sorted(BLOCK_TAGS))})(?:\s+[\w:-]+=[^<>]*|\s*/?)>", re.IGNORECASE
)
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,10};)")
_ADDRESS = r"\((?:[^()\s]|\([^()\s]*\)){0,2000}+(?: \"[^\"\n]*\")?\)"
_PICTURE = re.compile(rf"!\[[^][]{{0,300}}\]{_ADDRESS}")
_LINK = re.compile(rf"\[(?P<kept>[^][]{{1,300}})\]{_ADDRESS}")
_LINK_BY_NAME = re.compile(r"\[(?<![\w.,\]]\[)(?!\d+\])(?P<kept>[^][]{1,300})\]\[[\w -]{0,40}\]")
_TABLE_ROW = re.compile(r"^ *\|.*\| *$", re.MULTILINE)
_CODE_SPAN = re.compile(r"`(?<!``)(?P<kept>[^`\n]{1,200})`(?![`\w])")
_STRUCK_OUT = re.compile(r"~~\w[^~\n]{0,300}~~")
_STARRED = re.compile(r"\*(?<![\w*]\*)\*{0,2}+(?P<kept>[^\s*][^*]{0,300}+)(?<!\s)\*{1,3}(?!\w)")
_EMPHASIS = re.compile(r"_(?:(?<!\w_)_*|_*+(?!\w))")
_BOLD = re.compile(r"\*\*(?:(?=\w)|(?<=\w\*\*))")

_BRACKETED_MARK = re.compile(
    r"\[(?:\d[\d ,–-]{0,20}|\^[\w-]{1,30}|[a-z]|(?:[Nn]ote|nb|Pg|Page) \w{1,5}|[a-z ]{3,20} needed|edit|sic"
    r"|[a-z ]{3,20}\?)\](?:,(?= ?\[\d))?(?![^\W\d])"
)
# Not "x²" or "10³", but "spring.²" and "the harbour²".
_RAISED_MARK = re.compile(
    r"[⁰¹²³⁴-⁹†‡](?:(?<=[.,;:!?”\"’].)|(?<=[a-z]{4}.)|(?<=\b\d{4}.))(?:[,⁻–]?[⁰¹²³⁴-⁹†‡])*"
)
# What becomes of a raised number when text is copied: "in the spring.4 The workers".
_GLUED_MARK = re.compile(
    r"[.,;!?][”\"]?(?=\d)(?:(?<=[a-z]{2}.)(?<!Fig.)(?<!Vol.)|(?<=[)”\"].)|(?<=[”\"])(?<=[a-z]..)"
    r"|(?<= (?:1[5-9]|20)\d\d\.))(?P<mark>\d{1,3}(?:[,–-]\d{1,3})*)"
    r"(?=\s+[“\"]?[A-Z]|\s*\n\s*\n|\s*\Z|\s+(?:so|because|and|but|which)\b)"
)
_MARK_AFTER_STOP = re.compile(r"\((?<=[a-z]{2}[.,]\()\d{1,3}\)")
_STAR_MARK = re.compile(r"\*(?<=[a-z.,]\*)\**(?=[\s.,;]|\Z)")


def without_markup(text: MappedText) -> MappedText:
    """Most text has none, so a quick search comes before each slow one."""
    if "```" in text.text or "~~~" in text.text:
        text = text.edited(_fenced_code(text.text))
    if "<" in text.text:
        text = text.sub(_CODE_ELEMENT, "\n\n").sub(_UNREAD_ELEMENT).sub(_TAG, _gap_for)
    text = text.sub(_ENTITY, lambda match: html.unescape(f"&{match[1]}"))
    if "](" in text.text or "][" in text.text:
        text = text.sub(_PICTURE).keep(_LINK).keep(_LINK_BY_NAME)
    if "|" in text.text:
        text = text.respelt(_TABLE_ROW.sub(lambda row: row[0].replace("|", "•"), text.text))
    return text.keep(_CODE_SPAN).sub(_STRUCK_OUT).keep(_STARRED).sub(_BOLD).sub(_EMPHASIS)


def without_footnote_marks(text: MappedText) -> MappedText:
    marks = [match.span() for match in _BRACKETED_MARK.finditer(text.text)]
    text = text.edited((start - (text.text[start - 1 : start] == " "), end, "") for start, end in marks)
    if not text.text.isascii():
        text = text.sub(_RAISED_MARK)
    text = text.edited((*match.span("mark"), "") for match in _GLUED_MARK.finditer(text.text))
    return text.sub(_MARK_AFTER_STOP).sub(_STAR_MARK)


def _fenced_code(text: str) -> Iterator[Edit]:
    """Longer rows of tildes are rules between sections, and the text between two of them is prose."""
    opening = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence if len(fence[1]) <= 4 else None
        elif fence[1] == opening[1] and not fence[2].strip():
            yield opening.start(), fence.end(), "\n"
            opening = None


def _gap_for(tag: re.Match[str]) -> str:
    name = tag[1].lower()
    return "\n\n" if name in BLOCK_TAGS else "\n" if name == "br" else ""
