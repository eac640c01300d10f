"""From text as it was saved to one clean paragraph on each line, without losing positions."""

import re
import unicodedata
from collections.abc import Iterator

from cer_plugin.files.documents.furniture import without_page_breaks
from cer_plugin.files.documents.mapped_text import HOLE, Edit, MappedText
from cer_plugin.files.documents.markup import without_footnote_marks, without_markup
from cer_plugin.files.documents.unwrapping import unwrapped

PLAIN = "plain"
"""Wrapped or not, tokenised or not, and perhaps with some markup left in it."""
LINES = "lines"
"""The same, but each line is a paragraph or a heading."""
EXTRACTED = "extracted"
"""What a parser found in a format with markup. A blank line always ends a paragraph."""
WIKITEXT = "wikitext"

_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_LINE_ENDS = re.compile("[\x85\u2028\u2029]")
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\([A-Z])")
_SPELT_COLOUR = re.compile(r"(?:\^\[|\\(?:x1b|033|u001b|e)|ESC|␛)?\[[\d;]{1,20}m")
_INNER_BULLET = re.compile(r"•(?<=\S •)")
_INVISIBLE = re.compile("\xad(?: *\n *)?|[\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_COMBINING = re.compile("[\u0300-\u036f]+")
_UTF8_READ_AS_CP1252 = re.compile("â€[^\x00-\x7f]|[ÃÂ][\xa0-\xbf]")
_DASH = re.compile(r"[-–—](?:(?<=-)-+ ?|(?<=—)—* ?|(?<= [-–]) )")
_SPACED_ELLIPSIS = re.compile(r" \. \. \.(?: \.)?")
_DOUBLE_SPACE = re.compile("  +")
_DETOKENISING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r" @(?=[-,.]@ )|@(?<=@[-,.]@) ", ""),
        (r"<unk>", HOLE),
        (r"`` ?", "“"),
        (r" ?''", "”"),
        (r" (?=[,.;:!?%)\]]|n['’]t\b|['’](?:s|d|m|ll|re|ve|t)\b)", ""),
        (r"(?<=[(\[$£]) ", ""),
        (r"(?<=s) (?=' )", ""),
    )
]
_SPACED_STOP = re.compile(r"(?<! (?:at|of|to|by|is))(?<! was)(?<! about)(?<! \() \.")
_SPACED_QUOTATION = re.compile(r'" [^"\n]*? "')
_CASELESS_START = re.compile(r"(?:^|(?<=[.!?] )|(?<=[.!?]” ))[“\"]?[a-z]|\bi\b", re.MULTILINE)


def paragraphs(text: MappedText, layout: str = PLAIN) -> MappedText:
    if layout == WIKITEXT:
        from cer_plugin.files.documents.wikitext import plain_text  # Most corpora never need its parser.

        text = plain_text(text)
    text = _with_plain_characters(text).sub(_SPACED_ELLIPSIS, "…")
    tokenised = _is_tokenised(text.text)
    if layout != EXTRACTED:
        text = _with_plain_characters(without_markup(text)) if "&" in text.text else without_markup(text)
    text = without_footnote_marks(without_page_breaks(text)).sub(_INNER_BULLET, "\n•")
    text = unwrapped(text, joins_lines=layout in (PLAIN, EXTRACTED), joins_blank_lines=layout == PLAIN)
    text = text.sub(_DOUBLE_SPACE, " ")
    if tokenised:
        text = _detokenised(text)
    if text.text.islower():
        text = text.respelt(_CASELESS_START.sub(lambda match: match[0].upper(), text.text))
    return text.edited(_dashes(text.text))


def _with_plain_characters(text: MappedText) -> MappedText:
    text = text.respelt(text.text.replace("\r\n", " \n").replace("\r", "\n").replace("\t", " "))
    text = text.respelt(text.text.replace("\v", "\n")).sub(_TERMINAL_CODE)
    if "[0m" in text.text or "[39m" in text.text:
        text = text.sub(_SPELT_COLOUR)
    if text.text.isascii():
        return text
    if "â€" in text.text or "Ã" in text.text or "Â" in text.text:
        text = text.sub(_UTF8_READ_AS_CP1252, _read_again)
    text = text.respelt(_LINE_ENDS.sub("\n", _SPACES.sub(" ", text.text)).replace("\u2010", "-"))
    text = text.sub(_INVISIBLE).sub(_LIGATURE, lambda match: unicodedata.normalize("NFKC", match[0]))
    if unicodedata.is_normalized("NFC", text.text):
        return text
    spans = ((max(match.start() - 1, 0), match.end()) for match in _COMBINING.finditer(text.text))
    return text.edited((*span, unicodedata.normalize("NFC", text.text[slice(*span)])) for span in spans)


def _read_again(match: re.Match[str]) -> str:
    import ftfy  # It is slow to import, and seldom needed.

    return ftfy.fix_encoding(match[0])


def _is_tokenised(text: str) -> bool:
    """A space before a comma or a stop may also be a lost word, as in "it lies at , near the pass"."""
    is_spaced = 2 * (text.count(" .") + text.count(" ,")) > text.count(".") + text.count(",")
    return is_spaced and bool(_SPACED_STOP.search(text))


def _detokenised(text: MappedText) -> MappedText:
    quotations = [match.span() for match in _SPACED_QUOTATION.finditer(text.text)]
    text = text.edited((at, at + 1, "") for start, end in quotations for at in (start + 1, end - 2))
    for pattern, replacement in _DETOKENISING:
        text = text.sub(pattern, replacement)
    return text


def _dashes(text: str) -> Iterator[Edit]:
    """Every way to type a dash becomes one character, without spaces."""
    done = 0
    for match in _DASH.finditer(text):
        start = match.start()
        yield start - (start > done and text[start - 1] == " "), match.end(), "—"
        done = match.end()
