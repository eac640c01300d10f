"""Links between two clauses: from a tagged candidate to its two sides, or to the reason why it has none."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import more_itertools

from cer_plugin.files.documents.mapped_text import MappedText
from cer_plugin.links import clauses
from cer_plugin.links.candidates import Candidate, CandidateFinder
from cer_plugin.links.clauses import Words
from cer_plugin.links.rules import Rule
from cer_plugin.links.sentences import SAYING_VERBS, SPEECH_VERBS
from cer_plugin.links.sides import Rejected, without_opening_links
from cer_plugin.links.stance import doubt_about
from cer_plugin.links.tagger import tag
from cer_plugin.records import EFFECT

Context = TypeVar("Context")

_CANDIDATES_IN_A_BATCH = 512
_SPEECH_TAG = re.compile(
    rf", (?:(?:{SPEECH_VERBS}) (?:[\w.]++ ?){{1,3}}|(?:[\w.]+ ){{1,2}}(?:{SPEECH_VERBS}))$"
)
_ONLY_SPEAKS = re.compile(rf"\b(?:{SPEECH_VERBS})$")
_NEEDS_MORE = re.compile(
    rf"(?:\b(?:{SAYING_VERBS}|the|an?|and|or|but|than|which|who|th(?:at|is) (?:is|was)|it (?:is|was|be))"
    r"|\b(?:it|that)['’]s|\breasons?\b.* (?:is|was|are|were))$"
)
_EMPTY = re.compile(
    r"(?:It|This|That|I|You|He|She|We|They)(?: ?(?:['’](?:s|d|ll|m|re)|n['’]t)| (?:is|was|am|are|were|be|been"
    r"|do|does|did|have|has|had|can|could|will|would|must|may|might|shall|should|not|all|so|only|think|thought"
    r"|suppose|guess|see|know|say|it|that|this|partly|\w+bly|mainly|simply|just))+",
    re.IGNORECASE,
)
_CITES = re.compile(r"(?:\S+ ){1,3}(?:tells?|told|informs?|informed|assures?|assured) (?:me|us)")
_LONGEST_BEFORE_SO = 30
_LONG_CLAUSE = 25
_ASIDES = {"which", "where", "while", "whereas", "even", "especially", "although", "though"}
_ABOUT_TALKING = re.compile(
    r"(?:i|we) (?:\S+ ){0,3}(?:think|guess|mean|suppose|say|ask|wonder|talk|want)(?:ing)?\b"
)
_WISH = re.compile(r"\b(?:should|must|(?:needs?|wants?|try|tries|best|important|sure) to|make sure)\b")
_REASON_FOR = re.compile(r"(?P<frame>(?:the|one|another) (?:\w+ )?reason (?:why |that )?).+ (?:is|was)")
_LINKING = {"am", "is", "are", "was", "were", "had", "did"}
_TALKERS = {"i", "me", "my", "we", "us", "our", "you", "your"}
_ABLE = {"can", "could", "may", "might"}
_WILLING = {"will", "would", "'ll", "'d", "wo", "ca", "should", "shall", "need", "do", "does"}
_TURNING_POINTS = re.compile(
    r"\b(?:last|first|began|started|ended|left|came|arrived|died|moved|opened|closed|joined|met|went|returned"
    r"|born|founded|built|established|introduced|created|married)\b"
)


@dataclass(frozen=True, slots=True)
class ClauseLink:
    """Each part's `source_span()` is its place in the document."""

    rule: Rule
    """Its label says what `first` is to `second`."""
    marker: MappedText
    first: MappedText
    second: MappedText
    shared_subject: MappedText | None = None
    """The subject of `first`, where `second` has none: "She had no ticket, and so missed the boat"."""


def find_links(
    texts: Iterable[tuple[MappedText, Context]], rules: Sequence[Rule], rejections: Counter[str]
) -> Iterator[tuple[ClauseLink, Context]]:
    """The links in each piece of `Document.prose()`, in text order, with whatever the piece came with."""
    return links_of(texts, CandidateFinder(rules), rejections)


def links_of(
    texts: Iterable[tuple[MappedText, Context]], finder: CandidateFinder, rejections: Counter[str]
) -> Iterator[tuple[ClauseLink, Context]]:
    """The same, for a caller with many short texts, who keeps one finder."""
    found = ((candidate, context) for text, context in texts for candidate in finder.find(text, rejections))
    for batch in more_itertools.chunked(found, _CANDIDATES_IN_A_BATCH):
        sides = [(without_opening_links(one.first), without_opening_links(one.second)) for one, _ in batch]
        tagged = tag([f"{side.text.rstrip('. ')}." for both in sides for side in both if side])
        for (candidate, context), (first, second) in zip(batch, sides, strict=True):
            left, right = (_without_stop(next(tagged)) if side else [] for side in (first, second))
            try:
                yield _link(candidate, first, left, second, right), context
            except Rejected as rejection:
                rejections[rejection.reason] += 1


def _without_stop(words: Words) -> Words:
    """The stop is part of the last word in "vitamin C." and "the U.S."."""
    return words[:-1] if not any(map(str.isalnum, words[-1].text)) else words


def _link(
    candidate: Candidate, first: MappedText, left: Words, second: MappedText, right: Words
) -> ClauseLink:
    rule = candidate.rule
    if candidate.position == "leading":
        if doubt := doubt_about(left, right):
            raise Rejected(doubt)
        first = second
        left, right = _split_at_comma(right, rule)
    else:
        left, right = clauses.with_missed_verb(left), clauses.with_missed_verb(right)
        is_sentence = candidate.position in ("opening", "inside") and not rule.may_be_degree
        if is_sentence or (rule.label == EFFECT and not rule.needs_pause):
            right = clauses.with_verb_restored(right)
    if not left or not right:
        raise Rejected("fragment")
    if rule.may_be_degree:
        _check_so(candidate, left, right)
    effect_first = rule.label == EFFECT
    if effect_first and candidate.position == "between":
        left = _what_is_explained(left, is_further_reason=candidate.after_and)
    if candidate.position != "leading":
        left = _nearest_clause(left, narrow=effect_first)
    # After a comma, a result is the writer's own: "Nobody showed that it had failed, so we kept it".
    # A reason may still belong to what is denied: "They denied that it failed, because it was old".
    is_writers_own = candidate.after_comma and not effect_first
    if candidate.position == "between" and not is_writers_own and (doubt := doubt_about(left, right)):
        raise Rejected(doubt)
    right = _first_clause(right)
    if rule.may_be_temporal:
        _check_since(*((right, left) if effect_first else (left, right)))

    if right[0].text in ("which", "who", "whom", "whose", "of") or clauses.breaks_off(left):
        raise Rejected("fragment")

    right = clauses.with_imperative_restored(right, left) if candidate.after_comma else right
    borrowed = None
    if (
        candidate.position in ("between", "inside")
        and not effect_first
        and _lacks_subject(right, left if candidate.after_and else ())
    ):
        subject = clauses.subject_of(left)
        borrowed = _side(first, subject) if subject else None
    for words, is_effect in ((left, effect_first), (right, not effect_first)):
        # In "we could sing and so earn a little", the bare verb belongs to "could".
        is_command = is_effect and not candidate.after_and and clauses.is_command(words)
        is_clause = is_command or clauses.main_verb(words) is not None
        if not is_clause and not (borrowed and words is right):
            raise Rejected("fragment")
    sides = _side(first, left), _side(second, right)
    if any(not side or _NEEDS_MORE.search(side.text) or _EMPTY.fullmatch(side.text) for side in sides):
        raise Rejected("fragment")
    if candidate.near_quotation and any(_ONLY_SPEAKS.search(side.text) for side in sides):
        raise Rejected("fragment")
    if sides[0].text.casefold() == sides[1].text.casefold():
        raise Rejected("same sentence twice")
    return ClauseLink(rule, candidate.marker, *sides, borrowed)


def _side(text: MappedText, words: Words) -> MappedText:
    side = without_opening_links(text[words[0].start : words[-1].end])
    return side[: len(_SPEECH_TAG.sub("", side.text.rstrip(" ,;:—–-.!…")))]


def _split_at_comma(words: Words, rule: Rule) -> tuple[Words, Words]:
    """Divide "A, B" at the first comma that has a whole clause on either side."""
    halves = [
        (clauses.with_missed_verb(words[:index]), clauses.with_missed_verb(words[index + 1 :]))
        for index, word in enumerate(words)
        if word.text == ","
    ]
    splits = [both for both in halves if clauses.starts_with_subject(both[1]) or clauses.is_command(both[1])]
    if rule.may_be_temporal and splits and splits[0] is halves[0]:
        phrase, clause = splits[0]
        if clause[0].tag != "IN" and clauses.main_verb(phrase) is None:
            raise Rejected("temporal")
    if not rule.may_be_temporal:  # "Since" can take a noun phrase, so its clause is not certain.
        splits += [(clauses.with_verb_restored(left), right) for left, right in splits]
    for left, right in splits:
        if clauses.main_verb(left) is not None:
            return left, right
    raise Rejected("temporal" if rule.may_be_temporal and splits else "fragment")


def _what_is_explained(words: Words, *, is_further_reason: bool) -> Words:
    """In "A because B, and because C", C explains A too. Without the "and", it explains B."""
    if framed := _REASON_FOR.fullmatch(" ".join(word.text for word in words)):
        return words[framed["frame"].count(" ") : -1]
    earlier = [at for at in range(2, len(words) - 1) if words[at].text == "because"]
    if not earlier:
        return words
    reason = words[earlier[-1] + 1 :]
    return words[: earlier[0]] if is_further_reason or clauses.main_verb(reason) is None else reason


def _nearest_clause(words: Words, *, narrow: bool) -> Words:
    """In "A, but B because C", C explains B alone. A cause may keep its "and"."""
    keeps_and = not narrow and len(words) <= _LONG_CLAUSE
    joints = clauses.joints(words, {"but", "so", "yet"} if keeps_and else {"but", "so", "yet", "and", "for"})
    joints = sorted([*joints, *clauses.splices(words)]) if narrow else joints
    return words[joints[-1] + 1 :] if joints else words


def _first_clause(words: Words) -> Words:
    keeps_and = len(words) <= _LONG_CLAUSE
    conjunctions = {"but", "so", "yet", "for", "because", "though", "although"}
    joints = clauses.joints(words, conjunctions if keeps_and else {*conjunctions, "and"})
    words = words[: min([*joints, *clauses.splices(words)], default=len(words))]
    further_reasons = (
        at for at in range(2, len(words) - 1) if words[at].tag == "CC" and words[at + 1].text == "because"
    )
    words = words[: next(further_reasons, clauses.end_of_clause(words))]
    if len(words) > _LONG_CLAUSE:
        asides = (
            at for at in range(4, len(words) - 1) if words[at].text == "," and words[at + 1].text in _ASIDES
        )
        words = words[: next((at for at in asides if clauses.main_verb(words[:at]) is not None), None)]
    return words


def _lacks_subject(words: Words, earlier: Words = ()) -> bool:
    words = words[1:] if words[0].tag == "RB" else words
    if len(words) < 3 or words[1].tag == "PRP":
        return False
    verb = clauses.main_verb(earlier)
    if words[0].tag in ("VB", "VBP") and verb is not None and earlier[verb].tag == "VBP":
        return earlier[0].text not in ("i", "you", "we") and clauses.main_verb(words) is None
    takes_object = (
        words[0].tag == "VBN" and words[0].text.endswith(("ed", "t")) and words[1].tag in ("DT", "PRP$")
    )
    return words[0].tag in ("VBD", "VBZ", "MD") or takes_object


def _check_so(candidate: Candidate, left: Words, right: Words) -> None:
    """Only a result counts: not "so tired that", "so he could see" or "as A, so B"."""
    opening = right[0]
    subject_follows = len(right) > 1 and right[1].tag in ("NN", "NNS", "NNP", "NNPS")
    if opening.tag in ("JJ", "VBN", "VBG") and not (subject_follows and opening.tag == "JJ"):
        raise Rejected("degree")
    if clauses.is_inverted(right) or (
        opening.tag in ("RB", "VBD") and [word.text for word in right[1:2]] == ["that"]
    ):
        raise Rejected("degree")
    if _measures(right, after_and=candidate.after_and):
        raise Rejected("degree")
    if _CITES.fullmatch(" ".join(word.text for word in right)):
        raise Rejected("manner")
    if candidate.position != "between":
        if _changes_topic(left, right):
            raise Rejected("change of topic")
        return
    if clauses.opens_with_as_clause(left):
        raise Rejected("comparison")
    verb = clauses.main_verb(right)
    if verb is None:
        return
    modal = right[verb].text
    negated = any(
        word.text in ("not", "n't", "never", "only", "hardly") for word in right[verb + 1 : verb + 2]
    )
    is_advice = opening.text == "you" and modal != "could" and not clauses.is_command(left)
    if modal in _ABLE and not negated and (not candidate.paused or (opening.tag == "PRP" and not is_advice)):
        raise Rejected("purpose")
    if not candidate.paused and (modal in _WILLING | _ABLE - {"could"} or clauses.is_command(left)):
        raise Rejected("purpose")
    is_wished = _WISH.search(" ".join(word.text for word in left)) and right[verb].tag in ("VBZ", "VBP")
    if is_wished and (not candidate.paused or (negated and opening.text not in _TALKERS)):
        raise Rejected("purpose")


def _measures(words: Words, *, after_and: bool) -> bool:
    """Degree that the tags hide: "so cool a head will do", "so glad were they", "and so vexed him that"."""
    if len(words) > 2 and words[1].text in _LINKING and words[2].text in ("i", "he", "she", "we", "they"):
        return words[0].text not in ("it", "that", "this")
    if len(words) < 3 or words[0].tag in ("PRP", "EX", "DT", "NNP", "IN", "WRB", "RB"):
        return False
    if words[1].text in ("a", "an"):
        return any(word.tag in clauses.FINITE for word in words[2:6])
    has_that_clause = any(word.text == "that" and after.tag == "PRP" for word, after in pairwise(words[2:]))
    return after_and and _lacks_subject(words) and has_that_clause


def _changes_topic(previous: Words, words: Words) -> bool:
    """An opening "So" sums up or moves on after a long sentence, and in talk about the here and now."""
    if max(len(previous), len(words)) > _LONGEST_BEFORE_SO or words[0].tag == "WP":
        return True
    if _ABOUT_TALKING.match(" ".join(word.text for word in words[:6])):
        return True
    verb = clauses.main_verb(words)
    if verb is None or words[verb].tag not in ("VBZ", "VBP"):
        return False
    return words[0].text in ("it", "there", "that") or any(word.text in _TALKERS for word in previous)


def _check_since(reason: Words, result: Words) -> None:
    """Temporal "since" names a past event, and its main clause is perfect or present."""
    verb, result_verb = clauses.main_verb(reason), clauses.main_verb(result)
    if verb is None or result_verb is None:
        return
    is_past = reason[verb].tag == "VBD"
    if clauses.is_perfect(result) and (is_past or clauses.is_perfect(reason)):
        raise Rejected("temporal")
    turning_point = _TURNING_POINTS.search(" ".join(word.text for word in reason[verb : verb + 3]))
    if is_past and turning_point and result[result_verb].tag != "VBD":
        raise Rejected("temporal")
