"""Sentence and quotation boundaries near a marker, found without tokenising the text."""

import re

from cer_plugin.files.documents.mapped_text import MappedText

REACH = 700
"""How far from a marker a sentence may start or end, in characters."""

_SENTENCE_END = re.compile(
    r"""[.!?…]+["”’')\]]*(?:\ ?\[[\w ,–-]{1,20}\])*\ +(?=["“‘'(\[]*[A-ZÀ-Þ\d])""", re.VERBOSE
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Messrs|Mme|Mlle|Drs?|Prof|Rev|Hon|St|Mt|Ft|Gen|Col|Capt|Lt|Lieut|Sgt|Maj|Gov|Sen|Rep|Jr"
    r"|Sr|[Ff]igs?|[Vv]ols?|vs?|cf|ca?|pp?|viz|approx|al|Inc|Co|Ltd|Corp|Bros|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)"
    r"|(?<![\w’'°])[A-HJ-Z]|\b[A-Za-z]\.[A-Za-z])$"
)
# After an abbreviation, only a word that cannot be a name shows that a sentence has ended.
_SURE_OPENER = re.compile(
    r"(?:The|He|She|It|They|We|This|So|Therefore|Hence|Thus|Consequently|As a|Because|Since|But|In)\b"
)

_DOUBLE_QUOTE = r"[\"“”«»]"
_OPENING_SINGLE = r"(?<![\w,.!?;])['‘](?!(?:em|tis|twas|twould|cause|bout|n|til)\b)(?=[^\W\d])"
_CLOSING_SINGLE = r"(?<=[,.!?;—])['’](?!\w)"
QUOTE = re.compile(f"{_DOUBLE_QUOTE}|{_OPENING_SINGLE}|{_CLOSING_SINGLE}")

# A name or phrase that is quoted as part of the sentence, as in: they call it "the well".
_EMBEDDED = re.compile(
    r"""(?:(?<=[\w)]\ )|^)(?:["“][^"“”]{0,80}[^"“” ,.!?;—]["”]|['‘]\w[^'‘’"“”]{0,40}(?<=\w)['’](?!\w))
      | (?<=\w\ )["“][^"“”.!?]{1,40}[,.]["”]
      | \([^()]*\)""",
    re.VERBOSE,
)
SPEECH_VERBS = (
    "said|says|replied|answered|cried|added|continued|explained|remarked|observed|whispered|exclaimed"
    "|declared|returned|asked|muttered|murmured|shouted|responded|went on"
)
_INTERRUPTION = re.compile(rf""",["”’'] (?:[\w.]+ ){{0,3}}(?:{SPEECH_VERBS})\b[\w. ]{{0,30}}, ["“‘']""")


def sentence_starts(text: str, start: int, end: int) -> list[int]:
    """The offsets within `start:end` at which a new sentence begins."""
    starts = []
    for match in _SENTENCE_END.finditer(text, start, end):
        stop = match.start()
        if text.startswith(". ", stop):
            if text.endswith("No", 0, stop) and text[match.end()].isdigit():
                continue
            if _ABBREVIATION.search(text, max(stop - 8, 0), stop) and not _SURE_OPENER.match(
                text, match.end()
            ):
                continue
        starts.append(match.end())
    return starts


def without_interruptions(text: MappedText) -> MappedText:
    """Join up a speech that "said Ann" interrupts."""
    return text.sub(_INTERRUPTION, ", ")


def masked(text: str) -> str:
    """The text with brackets and embedded quotations blanked, so that their punctuation is no boundary."""
    return _EMBEDDED.sub(lambda match: "_" * len(match[0]), text)
