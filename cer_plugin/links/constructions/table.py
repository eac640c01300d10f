"""The constructions that state a link, read from TOML, and the search for their markers."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from cer_plugin.formats.inflection import verb_forms

BUILT_IN = Path(__file__).with_name("constructions.toml")

_WORD = re.compile(r"\w+(?:-\w+)*")
_INSERTED = re.compile(r"(?:not )?\w+ly|not|in (?:large )?part|in turn")
# A parse would reject these too, but most of the time goes to parsing.
_RULES_OUT_A_VERB = re.compile(
    r"\b(?:the|an?|of|its|their|his|our|your|i|we|you|he|she|they|who|will|would|may|might|should|must) \S+$"
    r"|\b(?:is|are|was|were|be|been) (?:\w+ly )?\S+(?<!ing)$"
    r"|(?<!\bon)(?<!\bout)(?<!ed)(?<!found)(?<!own)(?<!proven)(?<!began)"
    r"(?<!tend)(?<!tends)(?<!continue)(?<!continues) to \S+$"
)
_NEARBY_CHARACTERS = 120


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Construction:
    """docs/links.md describes each field."""

    shape: Literal[
        "verb", "passive", "ascription", "noun", "predicate", "preposition", "conjunction", "adverb"
    ]
    phrases: tuple[str, ...]
    first: Literal["cause", "effect"] | None = None
    subject: Literal["any", "thing", "event", "statement"] = "any"
    complement: Literal["any", "infinitive", "state"] = "any"
    joint: str = ""
    before: str = ""
    after: str = ""
    not_before: str = ""
    not_after: str = ""
    cause_has: str = ""
    effect_has: str = ""
    not_with: str = ""
    within: int = 60
    keeps_marker: bool = False
    needs_clause: bool = False
    needs_past: bool = False
    is_loose: bool = False

    @property
    def cause_is_first(self) -> bool:
        if self.first:
            return self.first == "cause"
        return self.shape not in ("preposition", "conjunction", "adverb")

    def spellings(self) -> Iterator[tuple[str, ...]]:
        for phrase in self.phrases:
            head, *rest = phrase.split()
            for form in sorted(verb_forms(head)) if self.shape in ("verb", "ascription") else [head]:
                yield form, *rest

    def fits(self, before: str, after: str) -> bool:
        """Whether the text on either side of the marker allows it."""
        return all(
            bool(pattern.match(after) if looks_ahead else pattern.search(before)) == is_wanted
            for pattern, looks_ahead, is_wanted in self._conditions
        )

    @cached_property
    def _conditions(self) -> list[tuple[re.Pattern[str], bool, bool]]:
        ahead = [
            (rf" *(?:{self.before})", self.before, True),
            (rf" *(?:{self.not_before})", self.not_before, False),
        ]
        behind = [
            (rf"(?:{self.after}) *$", self.after, True),
            (rf"(?:{self.not_after}) *$", self.not_after, False),
        ]
        return [
            (re.compile(pattern, re.IGNORECASE), conditions is ahead, is_wanted)
            for conditions in (ahead, behind)
            for pattern, given, is_wanted in conditions
            if given
        ]


class Marker(NamedTuple):
    construction: Construction
    start: int
    end: int


def find_markers(sentence: str) -> list[Marker]:
    """Every reading of every marker, from left to right and the longest first. It needs no parse."""
    matches = list(_WORD.finditer(sentence))
    words = [match[0].lower() for match in matches]
    markers, table = [], _by_first_word()
    for index, word in enumerate(words):
        for spelling, construction in table.get(word, ()):
            stop = _end_of(spelling, words, index)
            if stop is None or not _has_its_words(construction, words, index, stop):
                continue
            start, end = matches[index].start(), matches[stop - 1].end()
            nearby = (
                sentence[max(start - _NEARBY_CHARACTERS // 2, 0) : start],
                sentence[end : end + _NEARBY_CHARACTERS],
            )
            if sentence[start:end].lower() == " ".join(words[index:stop]) and construction.fits(*nearby):
                markers.append(Marker(construction, start, end))
    return markers


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@cache
def word_class(names: str) -> frozenset[str]:
    """All the forms of the words in these lists."""
    lemmas = (lemma for name in names.split() for lemma in _content()["words"][name].split())
    return frozenset(form for lemma in lemmas for form in verb_forms(lemma))


def _end_of(spelling: tuple[str, ...], words: list[str], start: int) -> int | None:
    """An adverb may come before the last word, as in "due mainly to"."""
    last = start + len(spelling) - 1
    if tuple(words[start:last]) != spelling[:-1]:
        return None
    for stop in range(last + 1, min(last + 4, len(words)) + 1):
        if words[stop - 1] == spelling[-1]:
            return stop if stop == last + 1 or _INSERTED.fullmatch(" ".join(words[last : stop - 1])) else None
    return None


def _has_its_words(construction: Construction, words: Sequence[str], start: int, stop: int) -> bool:
    if construction.shape == "verb" and _RULES_OUT_A_VERB.search(
        " ".join(words[max(start - 2, 0) : start + 1])
    ):
        return False
    reach = construction.within
    if construction.cause_has and word_class(construction.cause_has).isdisjoint(
        words[stop : stop + 2 * reach]
    ):
        return False
    may_follow = start < 2 or construction.shape in ("noun", "ascription") or construction.cause_is_first
    effect = words[max(start - reach, 0) : None if may_follow else start]
    return not construction.effect_has or not word_class(construction.effect_has).isdisjoint(effect)


@cache
def _content() -> dict:
    return tomllib.loads(BUILT_IN.read_text(encoding="utf-8"))


@cache
def _by_first_word() -> dict[str, list[tuple[tuple[str, ...], Construction]]]:
    constructions = [Construction(**table) for table in _content()["construction"]]
    spelt = [(spelling, one) for one in constructions for spelling in one.spellings()]
    index: dict[str, list[tuple[tuple[str, ...], Construction]]] = {}
    for entry in sorted(spelt, key=lambda entry: -len(entry[0])):
        index.setdefault(entry[0][0], []).append(entry)
    return index
