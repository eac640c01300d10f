"""Rewrites who a pair is about, so that a name before a pronoun no longer marks the cause."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cer_plugin.formats.atomic_sentences import in_past_tense
from cer_plugin.records import Pair


class _Person(NamedTuple):
    subject: str
    possessive: str
    object: str
    nouns: tuple[str, ...]


_HE = _Person("he", "his", "him", ("the man", "the man", "the boy", "the student", "the worker"))
_SHE = _Person("she", "her", "her", ("the woman", "the woman", "the girl", "the student", "the teacher"))
_I = _Person("I", "my", "me", ("I",))
_COMPANIONS = ("friend", "neighbor", "brother", "sister", "mother", "boss", "child")
_WORD = re.compile(r"[^\W\d_]+")
# These are rarely in lower case, and often come before "he" or "she".
_NOT_NAMES = {"I", "He", "She", "His", "Her", "Mr", "Mrs", "Ms", "Dr", "However", "Afterwards"}
_ADVERB = re.compile(r"\w{5,}ly")
_MOST_LOWER_CASE = 0.15
_LEAST_WITH_PRONOUN = 0.3

_Rewrite = Callable[[str, bool], str]
"""From a sentence, and whether it should name its subject, to the new sentence."""


def recast(pairs: Sequence[Pair], generator: random.Random) -> Iterator[Pair]:
    """A coin decides which sentence says "the woman" and which says "she". Pairs about nobody are kept."""
    people = _people_named_in(pairs)
    for pair in pairs:
        rewrite: _Rewrite
        if pair.source == "atomic":
            person = generator.choices([_HE, _SHE, _I], [3, 3, 2])[0]
            rewrite = partial(_fill, person, generator.choice(person.nouns), generator.choice(_COMPANIONS))
        else:
            rewrite = _renaming(people, generator, pair.sentence1, pair.sentence2)
        names_first = generator.random() < 0.5
        if distractor := pair.distractor:
            distractor = rewrite(distractor, not names_first)
            # It may be about someone else, and a name that is left would give it away.
            distractor = _renaming(people, generator, distractor)(distractor, not names_first)
        yield replace(
            pair,
            sentence1=rewrite(pair.sentence1, names_first),
            sentence2=rewrite(pair.sentence2, not names_first),
            distractor=distractor,
        )


def _renaming(people: dict[str, _Person], generator: random.Random, *sentences: str) -> _Rewrite:
    """For the first person whose name opens one of the sentences."""
    for word in _openings(*sentences):
        if person := people.get(word):
            return partial(_rename, word, person, generator.choice(person.nouns))
    return lambda sentence, _: sentence


def _openings(*sentences: str) -> list[str]:
    return [match[0] for text in sentences if (match := _WORD.match(text))]


def _people_named_in(pairs: Sequence[Pair]) -> dict[str, _Person]:
    """A name opens sentences, is seldom in lower case, and keeps company with "he" or "she"."""
    spellings: Counter[str] = Counter()
    opened: Counter[str] = Counter()
    company: dict[str, Counter[_Person]] = defaultdict(Counter)
    for pair in pairs:
        words = _WORD.findall(f"{pair.sentence1} {pair.sentence2}")
        spellings.update(words)
        present = set(map(str.lower, words))
        people = [one for one in (_HE, _SHE) if present & {one.subject, one.possessive, one.object}]
        for word in _openings(pair.sentence1, pair.sentence2):
            opened[word] += 1
            company[word].update(people)
    return {
        word: counts.most_common(1)[0][0]
        for word, counts in company.items()
        if max(counts.values(), default=0) >= _LEAST_WITH_PRONOUN * opened[word]
        and spellings[word.lower()] <= _MOST_LOWER_CASE * spellings[word]
        and word not in _NOT_NAMES
        and not _ADVERB.fullmatch(word)
    }


def _rename(name: str, person: _Person, noun: str, sentence: str, named: bool) -> str:
    # "He's" is "he is", so only a name's 's is a possessive.
    owner = rf"^(?:{name}['’]s|{person.possessive.title()})\b"
    sentence = re.sub(owner, f"{noun}'s" if named else person.possessive, sentence)
    sentence = re.sub(rf"^(?:{name}|{person.subject.title()})\b", noun if named else person.subject, sentence)
    return _capitalised(re.sub(rf"\b{name}\b", noun, sentence))


def _fill(person: _Person, noun: str, companion: str, sentence: str, named: bool) -> str:
    """ATOMIC's placeholders, and its present tense, which stories seldom use."""
    sentence = in_past_tense(sentence).replace("PersonX's", person.possessive)
    sentence = re.sub("^PersonX", noun if named else person.subject, sentence)
    sentence = sentence.replace("PersonX", person.object).replace("PersonZ", "someone")
    return _capitalised(sentence.replace("PersonY", f"{person.possessive} {companion}"))


def _capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]
