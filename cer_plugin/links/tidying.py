"""Gives both sides of a pair the same form, so that case and punctuation cannot tell which was which."""

import re

from cer_plugin.links.sentences import SPEECH_VERBS

MIN_WORDS = 2
MAX_WORDS = 60

HOLE = "\ufffc"
"""Stands where markup held words that are now lost."""

FILLERS = "and|but|or|yet|oh|ah|well|yes|yeah|now|then|okay|ok"
"""Words that can come before a marker at the start of a sentence."""

# These tie a sentence to its neighbour, and most would only ever open one of the two sides.
_OPENING_LINKS = re.compile(
    r"""(?:[^\w"“‘'$£€(]+
      |(?:and|but|or|yet(?!\ another)|so(?!\ (?:many|much|far|long)\b)|then|therefore|hence|thus|consequently
         |however(?=,)|moreover|furthermore|nevertheless|nonetheless|accordingly|of\ course|in\ fact|indeed
         |as\ a\ result(?!\ of)|you\ see(?=\ (?:i|it|he|she|we|they|there)\b)
         |besides(?=,)|oh|ah|alas|um|uh|yeah)\b(?![-'’])
      |(?:well|yes|no|now|why|also|still|okay|ok|anyway|again|in\ addition|additionally|you\ see|you\ know
         |for\ example|for\ instance|in\ other\ words|i\ mean),
    )+""",
    re.IGNORECASE | re.VERBOSE,
)
_INNER_LINK = re.compile(r", (?:however|therefore|you see|you know|of course|then|moreover)(?:,|$)")
_SPEECH_TAG = re.compile(
    rf", (?:(?:{SPEECH_VERBS}) (?:[\w.]++ ?){{1,3}}|(?:[\w.]+ ){{1,2}}(?:{SPEECH_VERBS}))$"
)
_CITATION = re.compile(r" ?\[[\d ,–-]{1,20}\](?:,(?= ?\[))?| ?\[(?:citation needed|\w)\]| ?\([ ,;]*\)")
_DEBRIS = re.compile(
    rf"[{HOLE}\ufffd\ud800-\udfff|{{}}<>=*\\\x00-\x1f]|\w ,|,,|\( |\w \.(?: |$)|formula_\d|https?:"
)


class Rejected(Exception):
    """A marker that gives no pair, and the reason that `stats.json` counts it under."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


def check_characters(text: str) -> None:
    if _DEBRIS.search(text):
        raise Rejected("markup or missing words")
    if text.isupper():
        raise Rejected("heading")


def without_opening_links(text: str) -> str:
    links = _OPENING_LINKS.match(text)
    return text[links.end() :] if links else text


def as_sentence(clause: str) -> str:
    """The clause with a capital at the start and one full stop at the end."""
    text = without_opening_links(_CITATION.sub("", clause)).rstrip(" ,;:—–-.!…")
    text = _INNER_LINK.sub("", _SPEECH_TAG.sub("", text))
    text = re.sub(r"[,.;!]+([\"”’'])$", r"\1", text)
    unbalanced = text.count("(") != text.count(")") or text.count("[") != text.count("]")
    if unbalanced or sum(map(text.count, '"“”')) % 2:
        raise Rejected("unbalanced quotes or brackets")
    words = len(text.split())
    if words < MIN_WORDS:
        raise Rejected("fragment")
    if words > MAX_WORDS:
        raise Rejected("too long")
    return re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1) + "."
