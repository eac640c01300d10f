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
    """As "this failover": it is the document's own failover."""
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
            or (word == "to" and _is_infinitive(following) and not any(map(_is_verb, words[1:at])))
        ):
            content.append(word)
    return content


def _as_statement(content: Sequence[str], words: Sequence[str]) -> list[str]:
    """ "An expired key" and "the expiry of the key" both become "key expire"."""
    key = [_lemma(word, is_verb=_follows_be(word, words)) for word in content]
    if len(key) < 2 or any(
        map(_is_verb, words[words.index(content[0]) + 1 :] if content[0] in words else ())
    ):
        return key
    if key[1] == "of" and "VERB" in lemmas(key[0]) and _PREPOSITIONS.isdisjoint(key[2:]):
        return [*key[2:], key[0]]
    as_verb = _lemma(content[0], is_verb=True)
    is_modifier = "ADJ" in lemmas(content[0]) or _is_past(content[0]) or as_verb != key[0]
    return [*key[1:], as_verb] if is_modifier and _PREPOSITIONS.isdisjoint(key) else key


def _reach(words: Sequence[str], content: Sequence[str]) -> Reach:
    telling = [word for word in content if word not in _VAGUE_MODIFIERS and word not in _PREPOSITIONS]
    if not any(character.isalpha() for word in telling for character in word):
        return Reach.NOWHERE
    points_back = words[0] in _DEMONSTRATIVES
    if (
        not _PRONOUNS.isdisjoint(words)
        or words[-1] in _DEMONSTRATIVES
        or (points_back and _is_verb(words[1]))
        or (telling[0] in _DEMONSTRATIVES and not _is_vague(telling[1:]))
    ):
        return Reach.DOCUMENT if len(telling) > 3 else Reach.NOWHERE
    if _is_vague(telling, words) or words[0] in _POSSESSIVES or {"this", "these", "those"} & {*words[1:]}:
        return Reach.DOCUMENT
    return Reach.ANTECEDENT if points_back else Reach.ANYWHERE


def _is_vague(telling: Sequence[str], words: Sequence[str] = ()) -> bool:
    """ "The error" and "the error persisted" are, and "the error rate rose" is not."""
    if not telling or _lemma(telling[0]) not in _VAGUE_NOUNS or _is_past(telling[0]):
        return False
    after = words[words.index(telling[0]) + 1 :] if telling[0] in words else telling[1:]
    return not after or _is_verb(after[0]) or after[0] == "to" or _lemma(after[0]) in _VAGUE_NOUNS


def _lemma(word: str, *, is_verb: bool = False) -> str:
    """A word in -ing that can be a noun stays one unless `is_verb`: a building is not a build."""
    forms = lemmas(word) if word.islower() else {}
    kinds = ("NOUN", "VERB") if word.endswith(("ing", "s")) and not is_verb else ("VERB", "NOUN")
    lemma = next((forms[kind][0] for kind in kinds if kind in forms), word)
    return _VERB_OF_NOUN.get(lemma, lemma)


def _follows_be(word: str, words: Sequence[str]) -> bool:
    return word.endswith("ing") and word in words[1:] and words[words.index(word, 1) - 1] in _BE


def _is_past(word: str) -> bool:
    return not word.endswith(("s", "ing")) and lemmas(word).get("VERB", (word,))[0] != word.lower()


def _is_verb(word: str) -> bool:
    """Whether it can only be the verb of a clause, as far as the word alone can tell."""
    return word in _BE or word in _HAVE or word in _DO or _is_past(word) or _only(word, "VERB")


def _is_infinitive(word: str) -> bool:
    return word in _BE or word in lemmas(word).get("VERB", ())


def _is_state(word: str) -> bool:
    return word in ("down", "offline", "online") or _only(word, "ADJ") or _is_past(word)


def _only(word: str, kind: str) -> bool:
    return kind in lemmas(word) and "NOUN" not in lemmas(word)


def _is_number(word: str) -> bool:
    return word in _NUMBER_WORDS or any(map(str.isdigit, word))
