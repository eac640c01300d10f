"""Undoes wrapping, tokenising and markup, leaving one paragraph on each line."""

import re
import unicodedata

from cer_plugin.links.tidying import HOLE

PROSE = "prose"
"""Plain text: wrapped or not, tokenised or not."""
LINES = "lines"
"""Each line is a paragraph or a heading."""
WIKITEXT = "wikitext"

_LONGEST_WRAPPED_LINE = 135
_LONGEST_HEADING = 45
_SPACES = re.compile("[\t\xa0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\ufeff]")
_ENDS_SENTENCE = re.compile(r"[.!?…][\"”’')\]]*$")
_STARTS_ANEW = re.compile(r"(?:[-*•–>#]+|\d{1,3}[.)]) |(?:[A-Z][\w.’'-]*+ ?){1,3}: |[A-Z]{3}[A-Z ]*+\. ")
_LABELLED_HEADING = re.compile(r"#|=|(?:chapter|book|part|section|act|scene) (?:\d+|[ivxlc]+)\b", re.I)
_EMPHASIS = re.compile(r"_(?:(?<!\w_)|(?!\w))|\*\*(?=\w)|\*\*(?<=\w\*\*)")
_DASH = re.compile(r" ?(?:-{2,}|—+) ?| [–-] ")
_DETOKENISING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r" @([-,.])@ ", r"\1"),
        (r"<unk>", HOLE),
        (r"`` ?", "“"),
        (r" ?''", "”"),
        (r'" ([^"\n]*?) "', r'"\1"'),
        (r" (?=[,.;:!?%)\]]|n['’]t\b|['’](?:s|d|m|ll|re|ve|t)\b)", ""),
        (r"(?<=[(\[$£]) ", ""),
        (r"(?<=s) '(?= )", "'"),
    )
]
_CASELESS_START = re.compile(r"(?:^|(?<=[.!?] )|(?<=[.!?]” ))[“\"]?[a-z]|\bi\b", re.MULTILINE)


def paragraphs(text: str, layout: str = PROSE) -> str:
    if layout == WIKITEXT:
        from cer_plugin.corpus.mining.wikitext import plain_text  # Most corpora never need its parser.

        text = plain_text(text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
    lines = [line.strip() for line in _SPACES.sub(" ", text).replace("\f", "\n\n").splitlines()]
    tokenised = _is_tokenised(text)
    caseless = tokenised and text.islower()
    text = _unwrap(lines) if layout == PROSE else "\n".join(lines)
    text = re.sub("  +", " ", text)
    if tokenised:
        for pattern, replacement in _DETOKENISING:
            text = pattern.sub(replacement, text)
    if caseless or text.islower():
        text = _CASELESS_START.sub(lambda match: match[0].upper(), text)
    if "_" in text or "**" in text:
        text = _EMPHASIS.sub("", text)
    return _DASH.sub("—", text)


def _is_tokenised(text: str) -> bool:
    return 2 * (text.count(" .") + text.count(" ,")) > text.count(".") + text.count(",")


def _unwrap(lines: list[str]) -> str:
    pieces = []
    at_start = True
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if not line:
            continue
        if following[:1].islower() and line[0] not in "=#":
            separator, at_start = " ", False
        else:
            ends_sentence = bool(_ENDS_SENTENCE.search(line[-5:]))
            breaks = not following or _breaks(line, following, at_start, ends_sentence)
            separator, at_start = "\n" if breaks else " ", breaks or ends_sentence
        if separator == " " and line[-1] == "-" and line[-2:-1].isalpha():
            separator = (
                ""  # The hyphen stays: without a dictionary, "well-known" cannot be told from "har-bour".
            )
        pieces += [line, separator]
    return "".join(pieces)


def _breaks(line: str, following: str, at_start: bool, ends_sentence: bool) -> bool:
    """Whether a single line break, with no lower-case word after it, ends a paragraph or a heading."""
    if line.isupper() or (at_start and _LABELLED_HEADING.match(line)) or following[0] in "=#":
        return True
    if ends_sentence:
        several_sentences = len(line) > _LONGEST_WRAPPED_LINE and re.search(r"[.!?] [A-Z]", line)
        return bool(several_sentences or _STARTS_ANEW.match(following))
    if at_start and _STARTS_ANEW.match(line) and _STARTS_ANEW.match(following):
        return True
    is_short = len(line) <= min(_LONGEST_HEADING, 0.7 * len(following)) or line.istitle()
    continues = line[-1] in ",;-" or following.startswith("I ")
    return len(line) > _LONGEST_WRAPPED_LINE or (at_start and is_short and not continues)
