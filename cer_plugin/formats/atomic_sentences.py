"""Rewrites ATOMIC's phrases as sentences, so that their form does not give the relation away.

The paper's footnote 6: add "PersonX", drop "to", and put the verb in the third person singular.
A dictionary does the inflection, so reading ATOMIC needs no tagger.
"""

import re
from functools import lru_cache

from cer_plugin.formats.inflection import lemmas, past_tense, present_tense

_PERSON = re.compile(
    r"\bperson ?([xyz])(?:['’]?(s))?\b|(?<![\w'’-])([xy])(?:['’](s))?(?![\w-])", re.IGNORECASE
)
_NO_ANSWER = {"none", "n/a"}
_SUBJECT_PRONOUNS = {"personx", "he", "she", "they", "i", "you", "we", "person"}
_OWN = {"his", "her", "their", "my", "your"}
_OTHER_SUBJECTS = {"persony", "personz", "it", "people", "others", "everyone", "someone", "there", "nobody"}
_DETERMINERS = {"a", "an", "the", "some", "no", "more", "enough"}
_MODALS = {"can", "cannot", "could", "may", "might", "must", "should", "will", "would"}
_LINKING_VERBS = {"is", "are", "was", "were", "gets", "get", "becomes", "has", "have", "goes", "starts"}
_CONTRACTIONS = {"don't": "doesn't", "dont": "doesn't", "didn't": "doesn't", "aren't": "isn't"}
_IRREGULAR_PAST = {
    "is": "was",
    "isn't": "wasn't",
    "doesn't": "didn't",
    "can": "could",
    "can't": "couldn't",
    "wills": "would",
}
_LEADING_VERB = re.compile(r"^(Person[XY] (?:\w+ly |always |never )?)([\w']+)")


@lru_cache(maxsize=1024)
def event_sentence(event: str) -> str:
    text = _tidy(event)
    text = re.sub(r"\b(the|\w+'s) _{2,}", r"\1 thing", text)
    return _finish(re.sub(r"(\ban? )?_{2,}", "something", text))


def tail_sentence(tail: str) -> str | None:
    """The tail as a sentence, or None where the crowd worker gave no answer."""
    text = _tidy(tail)
    if text.casefold() in _NO_ANSWER or not re.search(r"\w", text):
        return None
    if text.isupper():
        text = _tidy(text.lower())
    text = re.sub(r"^(the person|for PersonX(?= to ))\b", "PersonX", text, flags=re.IGNORECASE)
    first, *rest = words = text.split()
    opening = first.casefold()
    if opening in _SUBJECT_PRONOUNS and rest:
        words = rest
    elif opening in _OWN and _has_own_verb(rest):
        return _finish(" ".join(["PersonX's", *rest]))
    elif opening in _OTHER_SUBJECTS or re.fullmatch(r"person[xyz]'s", opening) or _has_own_subject(words):
        return _finish(text)
    return _finish(" ".join(["PersonX", *_predicate(words)]))


def in_past_tense(sentence: str) -> str:
    """For the sentences that this module makes. Only the verb that follows a leading person changes."""
    return _LEADING_VERB.sub(lambda match: match[1] + _past(match[2]), sentence)


def _past(verb: str) -> str:
    if verb in _IRREGULAR_PAST:
        return _IRREGULAR_PAST[verb]
    found = lemmas(verb).get("VERB") if verb.endswith("s") else None
    return past_tense(found[0]) if found else verb


def _predicate(words: list[str]) -> list[str]:
    first, rest = words[0].casefold(), words[1:]
    if first == "to" and rest:
        first, rest = rest[0].casefold(), rest[1:]
        if first in {"not", "never"}:
            return ["does not", *rest]
        return [_third_person(first) or first, *rest] if lemmas(first) else [present_tense(first), *rest]
    first = re.sub(r"['’]s$", "s", first)  # "get's"
    if first in _MODALS or "'" in first or first in _CONTRACTIONS:
        return [_CONTRACTIONS.get(first, first), *rest]
    if rest and first == "not" and rest[0] in lemmas(rest[0]).get("VERB", ()):
        return ["does not", *rest]
    if rest and _is_adverb(first) and _third_person(rest[0].casefold()):
        return [first, *_predicate(rest)]
    if _is_state(first, rest):
        return ["is", first, *rest]
    if verb := _third_person(first):
        return [verb, *rest]
    if first.endswith("s") and not lemmas(first):
        return [first, *rest]  # A misspelt or rare verb that is inflected already.
    # A bare noun phrase is what PersonX has beforehand, or ends up with: one verb serves both.
    return ["has", first if first.islower() and not first.startswith("person") else words[0], *rest]


def _is_adverb(word: str) -> bool:
    return word in {"always", "never", "also", "then", "now", "still", "just"} or word.endswith("ly")


def _is_state(first: str, rest: list[str]) -> bool:
    """Whether the phrase wants "is": "happy", "tired", "yelled at", "not hungry"."""
    kinds = lemmas(first)
    if first in {"not", "very", "in", "at", "on"}:
        return True
    if first.endswith("ed") and first not in kinds.get("VERB", ()):
        return not rest or rest[0] in {"at", "by"} or "ADJ" in kinds
    return "ADJ" in kinds and "VERB" not in kinds and not rest


def _has_own_subject(words: list[str]) -> bool:
    """Whether a noun leads and a verb follows, as in "heart rate goes up" or "the dog barks"."""
    first = words[0].casefold()
    if first in _DETERMINERS:
        return _has_own_verb(words[1:])
    kinds = lemmas(first)
    if "NOUN" not in kinds or "AUX" in kinds:
        return False
    if "VERB" in kinds:
        return len(words) > 2 and words[1] in _LINKING_VERBS
    return _has_own_verb(words)


def _has_own_verb(phrase: list[str]) -> bool:
    """Whether a finite verb follows the first word or two of a noun phrase."""
    for word in map(str.casefold, phrase[1:3]):
        kinds = lemmas(word)
        if word in _LINKING_VERBS or word in _MODALS:
            return True
        if word in {"to", "of", "for", "that", "who", "with", "and"}:
            return False
        if "VERB" in kinds and word not in kinds["VERB"] and not word.endswith("ing"):
            return True
    return False


def _third_person(word: str) -> str | None:
    found = lemmas(word).get("VERB")
    return present_tense(found[0]) if found else None


def _tidy(text: str) -> str:
    def person(match: re.Match[str]) -> str:
        return "Person" + (match[1] or match[3]).upper() + ("'s" if match[2] or match[4] else "")

    text = re.sub(r" (?=['’]s\b|n't\b)", "", " ".join(text.split()))
    return _PERSON.sub(person, text).strip(" .,;!?")


def _finish(text: str) -> str:
    return text[:1].upper() + text[1:] + "."
