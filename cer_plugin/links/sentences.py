"""Sentence and quotation boundaries near a marker, found without tokenising the text."""

import re

import sentencex

from cer_plugin.files.dictionary import is_word
from cer_plugin.files.documents.mapped_text import MappedText
from cer_plugin.files.documents.unwrapping import OPENERS

REACH = 700
"""How far from a marker a sentence may start or end, in characters."""

_STOP = re.compile(
    r"""[.!?…。](?<![.!?…].)[.!?…]*+(?:["”“’')\]]| ?»)*+(?: ++|(?<=。))"""
    r"""(?=["“‘’'(\[«]* ?(?P<next>[\w$£€@#]))"""
)
_LAST_WORD = re.compile(r"(?<![\w.’'°])[\w.’'°]*$")
# After an abbreviation, only a word that cannot be a name shows that a sentence has ended.
_SURE_OPENER = re.compile(rf"(?:{OPENERS})\b(?!\.)")
_LETTERED_THING = re.compile(
    r"\b(?:vitamin|hepatitis|plan|type|group|class|grade|phase|stage|appendix|annex|exhibit|figure|table"
    r"|section|part|option|building|block|gate|room|zone|site|point|unit|model|series|team|node|drive"
    r"|degrees|\d+ ?°) ?(?-i:[A-Z])$",
    re.IGNORECASE,
)
_NEVER_LAST = {"e.g", "i.e", "cf", "vs", "v", "viz", "Lieut"}
_SHORT_WORD = 4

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
SAYING_VERBS = (
    "said|says|added|explained|remarked|observed|whispered|exclaimed|declared|asked|muttered|murmured"
)
SPEECH_VERBS = f"{SAYING_VERBS}|replied|answered|cried|continued|returned|shouted|responded|went on"
"""The last of these also stand alone: "the rain continued"."""
_INTERRUPTION = re.compile(rf""",["”’'] (?:[\w.]+ ){{0,3}}(?:{SPEECH_VERBS})\b[\w. ]{{0,30}}, ["“‘']""")


def sentence_starts(text: str, start: int, end: int) -> list[int]:
    """The offsets within `start:end` at which a new sentence begins."""
    stops = _STOP.finditer(text, start, end + 3)
    return [stop.end() for stop in stops if stop.end() < end and _ends_sentence(text, stop)]


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    following = stop["next"]
    if stop[0] != ". ":
        return not following.islower()
    before = text[max(stop.start() - 20, 0) : stop.start()]
    word = _LAST_WORD.search(before)[0]  # type: ignore[index]
    if word in _NEVER_LAST:
        return False
    is_plain_word = word.islower() and len(word) > 1 and word != "al" and is_word(word)
    if following.islower():  # As in "npm failed", and in text that was typed without capitals.
        return is_plain_word and len(word) > 2 and not before.removesuffix(f" {word}")[-1:].isdigit()
    if following.isdigit() and word.isalpha():  # "Eq. 4" and "approx. 5", but not "We left. 4 stayed."
        is_long = len(word) + word.islower() > _SHORT_WORD
        return is_word(word) if is_long else is_plain_word and not _is_abbreviation(word)
    if _SURE_OPENER.match(text, stop.end()):
        return True
    if len(word) == 1 and word.isupper():
        return word == "I" or bool(_LETTERED_THING.search(before))
    return is_plain_word or not _is_abbreviation(word)


def _is_abbreviation(word: str) -> bool:
    """The segmenter is shown only this word, as it would never split a longer quotation."""
    return len(sentencex.segment("en", f"See {word}. Ann")) == 1


def without_interruptions(text: MappedText) -> MappedText:
    """Join up a speech that "said Ann" interrupts."""
    return text.sub(_INTERRUPTION, ", ")


def masked(text: str) -> str:
    """The text with brackets and embedded quotations blanked, so that their punctuation is no boundary."""
    return _EMBEDDED.sub(lambda match: "_" * len(match[0]), text)
