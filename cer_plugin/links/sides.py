"""What either side of a link must be like, and the error that says why a marker gives no link."""

import re

from cer_plugin.files.documents.mapped_text import HOLE, MappedText

MIN_WORDS = 2
MAX_WORDS = 60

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
_DEBRIS = re.compile(
    rf"[{HOLE}\ufffd\ud800-\udfff|{{}}<>=*\\\x00-\x1f]"
    r"|\w ,|, ?,|\( |\w \.(?: |$)|\"\"|\b(?:of) (?:was|were|and has)\b|"
    r"(?:, about|approximately) from\b|\b(?:at|of) above sea level|formula_\d|https?:"
)


class Rejected(Exception):
    """A marker that gives no link, and the reason that it is counted under."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


def check_characters(text: str) -> None:
    if _DEBRIS.search(text):
        raise Rejected("markup or missing words")
    if text.isupper():
        raise Rejected("heading")


def without_opening_links(text: MappedText) -> MappedText:
    links = _OPENING_LINKS.match(text.text)
    return text[links.end() :] if links else text
