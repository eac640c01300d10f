"""When two wordings name one event.

Each wording is reduced to a key, and only equal keys merge. A key loses tense, articles, case and plurals,
and keeps every other word. So no measure of similarity is there to confuse "rose" with "fell".
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from cer_plugin.formats.inflection import lemmas


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ARTICLES = _set("a an the")
_DEMONSTRATIVES = _set("this that these those such")
_POSSESSIVES = _set("its their his her my your")
_PRONOUNS = _set(
    "it they them he she him i me you which what who something anything everything someone here"
    " itself themselves former latter"
)
_BE = _set("am is are was were be been being")
_HAVE = _set("has have had having")
_DO = _set("do does did")
_BECOME = _set("become get go")
_FILLERS = _set("then also eventually suddenly subsequently finally again now soon therefore thus")
_NEGATIONS = _set("not no never none neither nor without nothing nobody")
_PREPOSITIONS = _set("about after and at before between by for from in into of on or over to under with")
_NUMBER_WORDS = _set(
    "zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty"
    " hundred thousand million billion half twice"
)
# These say that something happened, and not what.
_VAGUE_NOUNS = _set(
    "accident action approach behavior behaviour bug case cause change circumstance condition consequence"
    " damage decision defect difficulty disruption effect error event fact factor fail fault fix impact"
    " incident issue matter mistake move one other outage outcome problem process reason result situation"
    " state step symptom thing trouble way"
)
_VAGUE_MODIFIERS = _set(
    "above additional all another any bad big both current different each earlier entire few first following"
    " further initial large last latest main major many minor more most much new next original other our"
    " previous real recent root same second serious several severe similar small some underlying various"
    " we whole"
)
_EMPTY_WORDS = _set("appear arise do happen have kind lot make not number occur so sort there type")
_MOVEMENTS = _set("decline decrease drop fall increase jump rise spike surge")
_PARTICLES = _set("down off out up")
_VERB_OF_NOUN = {
    "corruption": "corrupt",
    "degradation": "degrade",
    "deletion": "delete",
    "deployment": "deploy",
    "exhaustion": "exhaust",
    "expiration": "expire",
    "expiry": "expire",
    "failure": "fail",
    "growth": "grow",
    "loss": "lose",
    "misconfiguration": "misconfigure",
    "misconfigured": "misconfigure",
    "removal": "remove",
    "saturation": "saturate",
}
_CONTRACTIONS = [
    (re.compile(pattern, re.IGNORECASE), full)
    for pattern, full in (
        (r"\bcan(?:not|'t)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"\b(it|he|she|that|there)'s\b", r"\1 is"),
        (r"\b(we|they|you|i)'(?:re|m|ve|d)\b", r"\1 was"),
    )
]
_OPENERS, _CLOSERS = "\"'“‘([`*_", "\"'”’)]`*_.,;:!?…"


class Reach(Enum):
    """Where else the same words mean the same event."""

    ANYWHERE = auto()
    ANTECEDENT = auto()
    """As "the failover" or "this long pause": whichever one its document has named."""
    DOCUMENT = auto()
    """As "the outage"."""
    NOWHERE = auto()
    """As "this" or "it broke"."""


@dataclass(frozen=True, slots=True)
class Wording:
    key: str
    reach: Reach
    particulars: tuple[str, ...]
    """Its numbers and negations."""


@lru_cache(maxsize=2**14)
def wording_of(text: str) -> Wording:
    words = _words(text)
    content = _content(words)
    particulars = tuple(word for word in words if word in _NEGATIONS or _is_number(word))
    return Wording(" ".join(_as_statement(content, words)), _reach(words, content), particulars)


def _words(text: str) -> list[str]:
    """In lower case, but for those whose case tells them apart: US and us, 5 MB and 5 Mb."""
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    for pattern, full in _CONTRACTIONS:
        text = pattern.sub(full, text)
    written = [word for part in text.split() if (word := part.lstrip(_OPENERS).rstrip(_CLOSERS))]
    is_shouted = text.isupper()
    words = []
    for at, word in enumerate(written):
        folded = word.casefold()
        is_unit = word[0].isdigit() or (at > 0 and written[at - 1][-1].isdigit() and not lemmas(word))
        is_capitalised = not is_shouted and word[0].isupper() and word != "I"
        is_name = is_capitalised and (at > 0 or (len(word) > 1 and word.isupper()))
        is_mistakable = folded in ("a", "it", "us", "who", "am") or _lemma(folded) != folded
        words.append(word if is_unit or (is_name and is_mistakable) else folded)
    return words


def _content(words: Sequence[str]) -> list[str]:
    """The words that say what happened, still inflected."""
    content: list[str] = []
    for at, word in enumerate(words):
        following = words[at + 1] if at + 1 < len(words) else ""
        if word in _BE and _is_past(following) and not _ARTICLES.isdisjoint(words[at + 2 : at + 3]):
            content.append("be")  # "It was sent a reset" is not "it sent a reset".
        elif not (
            word in _BE
            or word in _FILLERS
            or (word in _ARTICLES and following not in ("few", "little"))
            or (word in _DEMONSTRATIVES and at == 0)
            or (word in _DO and following == "not")
            or (word in _HAVE and (following in ("not", "been") or _is_past(following)))
            or (_lemma(word) in _BECOME and at == len(words) - 2 and _is_state(following))
            or (word == "to" and _is_infinitive(following) and not any(map(_is_finite, words[1:at])))
        ):
            content.append(word)
    return content


def _as_statement(content: Sequence[str], words: Sequence[str]) -> list[str]:
    """Both "an expired key" and "the expiry of the key" become "key expire", as "the key expired" does."""
    key = [_lemma(word, is_verb=_is_participle(word, words)) for word in content]
    if len(key) < 2:
        return key
    first = content[0]
    if any(map(_is_finite, _after(first, words)[_is_past(first) :])):  # In "failed writes", writes is a noun.
        return key
    has_subject = "VERB" in lemmas(key[0]) if key[1] == "of" else key[1] == "in" and key[0] in _MOVEMENTS
    if has_subject and _PREPOSITIONS.isdisjoint(key[2:]):
        return [*key[2:], key[0]]
    is_modifier = (
        "ADJ" in lemmas(first) or _is_past(first) or (first.endswith("ing") and "VERB" in lemmas(first))
    )
    return [*key[1:], _lemma(first, is_verb=True)] if is_modifier and _PREPOSITIONS.isdisjoint(key) else key


def _reach(words: Sequence[str], content: Sequence[str]) -> Reach:
    telling = [word for word in content if word not in _VAGUE_MODIFIERS and word not in _PREPOSITIONS]
    if not any(character.isalpha() for word in telling for character in word):
        return Reach.NOWHERE
    points_back = words[0] in _DEMONSTRATIVES
    if (
        not _PRONOUNS.isdisjoint(words)
        or words[-1] in _DEMONSTRATIVES
        or (points_back and (_is_finite(words[1]) or words[1] == "to"))
    ):
        return Reach.DOCUMENT if len(telling) > 3 else Reach.NOWHERE
    if all(_lemma(word, is_verb=True) in _EMPTY_WORDS for word in telling):
        return Reach.NOWHERE
    if _is_vague(telling, words) or words[0] in _POSSESSIVES or {"this", "these", "those"} & {*words[1:]}:
        return Reach.DOCUMENT
    is_definite = points_back or (words[0] == "the" and len(telling) == 1)
    return Reach.ANTECEDENT if is_definite else Reach.ANYWHERE


def _is_vague(telling: Sequence[str], words: Sequence[str]) -> bool:
    """Such as "the error persisted" and "we found the error", but not "the error rate rose"."""
    if all(_lemma(word) in _VAGUE_NOUNS or _lemma(word) in _EMPTY_WORDS for word in telling):
        return True
    if len(telling) <= 2 and words[-2:-1] == ["the"] and _lemma(words[-1]) in _VAGUE_NOUNS:
        return True
    is_vague_subject = _lemma(telling[0]) in _VAGUE_NOUNS and not _is_past(telling[0])
    return is_vague_subject and any(
        _is_finite(word) or word == "to" for word in _after(telling[0], words)[:1]
    )


def _after(word: str, words: Sequence[str]) -> Sequence[str]:
    return words[words.index(word) + 1 :] if word in words else ()


@lru_cache(maxsize=2**16)
def _lemma(word: str, *, is_verb: bool = False) -> str:
    """A word in -ing that can be a noun stays one unless `is_verb`: a building is not a build."""
    forms = lemmas(word) if word.islower() else {}
    kinds = ("NOUN", "VERB") if word.endswith(("ing", "s")) and not is_verb else ("VERB", "NOUN")
    lemma = next((forms[kind][0] for kind in kinds if kind in forms), word)
    return _VERB_OF_NOUN.get(lemma, lemma)


def _is_participle(word: str, words: Sequence[str]) -> bool:
    """As in "was running" and "running out"."""
    if not word.endswith("ing") or word not in words[1:]:
        return False
    following = _after(word, words)[:1]
    return words[words.index(word, 1) - 1] in _BE or not (_PARTICLES | _ARTICLES).isdisjoint(following)


@lru_cache(maxsize=2**16)
def _is_past(word: str) -> bool:
    return not word.endswith(("s", "ing")) and lemmas(word).get("VERB", (word,))[0] != word.lower()


@lru_cache(maxsize=2**16)
def _is_finite(word: str) -> bool:
    """Whether it is the verb of a clause, as far as the word alone can tell."""
    is_present = word.endswith("s") and lemmas(word).keys() == {"VERB"}
    return word in _BE or word in _HAVE or word in _DO or is_present or _is_past(word)


def _is_infinitive(word: str) -> bool:
    return word in _BE or word in lemmas(word).get("VERB", ())


def _is_state(word: str) -> bool:
    return word in ("down", "offline", "online") or "ADJ" in lemmas(word) or _is_past(word)


def _is_number(word: str) -> bool:
    return word in _NUMBER_WORDS or any(map(str.isdigit, word))
