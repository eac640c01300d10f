"""Finds markers and the text on either side of them, with string searches only. Most text stops here."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cer_plugin.links.rules import SHAPES, Rule
from cer_plugin.links.sentences import QUOTE, REACH, masked, sentence_starts, without_interruptions
from cer_plugin.links.tidying import FILLERS, MAX_WORDS, MIN_WORDS, Rejected, check_characters

_STOP = re.compile(r";|:(?!\d|//)|\.\.\.|…|[!?]")
_STOP_OR_DASH = re.compile(rf"{_STOP.pattern}|—")
_HEDGES = (
    "probably|possibly|perhaps|maybe|partly|partially|mainly|mostly|largely|chiefly|primarily|principally"
    "|simply|merely|just|only|solely|purely|precisely|apparently|presumably|likely|especially|particularly"
    "|not least|at least|in (?:large )?part|no doubt|doubtless"
    "|(?:most|very) (?:likely|probably)|(?<=, )(?:all|first|firstly)|also|i suppose|i think"
)
_HEDGE = re.compile(rf"(?:[ ,(—]+(?:{_HEDGES}))+[ ,]*$", re.I)
_ONLY_FILLERS = re.compile(rf"[\W_]*(?:(?:{FILLERS}|{_HEDGES}|so|ever|long)\b[\W_]*)*", re.I)
_NEGATION = re.compile(
    rf"(?:\bnot|n['’]t|\bnever|\bnor|\bneither|\bless)(?: (?:{_HEDGES}|so much|be|\w+ly))* *$", re.I
)
_NEGATED = re.compile(r"\bnot\b|n['’]t\b|\bnever\b", re.I)
_CORRECTION = re.compile(
    r"\bbut,? (?:(?:rather|\w+ly|only|just) )?(?:because|to|for|from|in order|out of|rather)\b"
)
_DENIED_REASON = re.compile(r"(?<=\w)[,— ]+not because .* but (?:\w+ly |rather )?$")
_CLAUSE_OPENER = re.compile(
    r"(?:[,;:] (?:and|so)|\bbut|\bthat,|\b(?:thought|knew|felt|found|argued|believed|claimed|noted) that),? $"
)
_PAUSE = re.compile(r"(?:[,;:—(]|\band(?: so)?),? *$", re.I)
_SUBJECT = re.compile(r" (?:I|he|she|we|they|it|you|there|the|his|her|my|our|their|don['’]t|please)\b")
_SPEAKER = re.compile(r"(?:[A-Z][\w.’'-]*+ ?){1,3}: ")


@dataclass(frozen=True, slots=True)
class Candidate:
    rule: Rule
    position: str
    first: str
    """The text before the marker; empty for a leading marker, where `second` holds both clauses."""
    second: str
    paused: bool = True
    """Whether punctuation or "and" precedes the marker."""
    after_and: bool = False


class CandidateFinder:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules: dict[str, list[Rule]] = {}
        for rule in rules:
            for phrase in rule.phrases:
                self._rules.setdefault(phrase, []).append(rule)
        # A pattern that starts with a literal is searched several times as fast as one that starts with \b.
        self._patterns = {
            phrase: re.compile(rf"{re.escape(phrase)}(?<![\w-]{re.escape(phrase)})(?!\w)")
            for phrase in self._rules
        }

    def find(self, text: str, rejections: Counter[str]) -> Iterator[Candidate]:
        """The candidates in `text`, which has one paragraph on each line."""
        folded = text.replace("İ", "I").lower().replace("’", "'")  # Only İ changes length in lower case.
        hits = sorted(
            (match.start(), -match.end(), phrase)
            for phrase, pattern in self._patterns.items()
            for match in pattern.finditer(folded)
        )
        taken_until = 0
        for start, negative_end, phrase in hits:
            if start < taken_until:
                continue
            try:
                candidate = _candidate(self._rules[phrase], text, start, -negative_end)
            except Rejected as rejection:
                rejections[rejection.reason] += 1
            else:
                taken_until = -negative_end
                yield candidate


def _candidate(rules: list[Rule], text: str, start: int, end: int) -> Candidate:
    nearby = text[max(start - 60, 0) : start], text[end : end + 80]
    objections = [rule.objection(*nearby) for rule in rules]
    if all(objections):
        raise Rejected(str(objections[0]))
    if all(rule.may_be_degree for rule in rules) and _is_mid_phrase(*nearby):
        raise Rejected("degree")

    previous, before, after = _surroundings(text, start, end)
    lead_in = _since_last_quote(before)
    position = "start" if _ONLY_FILLERS.fullmatch(lead_in) else "middle"
    for rule, objection in zip(rules, objections, strict=True):
        allowed = SHAPES[rule.shape]
        if "leading" in allowed and "," not in after and rule is not rules[-1]:
            continue
        if "leading" in allowed and (position == "start" or _opens_clause(lead_in, len(rules) == 1)):
            place = "leading"
        elif position == "start":
            place = "opening"
        else:
            place = "inside" if "inside" in allowed and not _follows_clause(before, after) else "between"
        if place not in allowed or (place == "between" and _yields_to_leading(rules, lead_in)):
            continue
        if objection:
            raise Rejected(objection)
        return _cut(rule, place, previous, before, after)
    raise Rejected("marker out of place")


def _is_mid_phrase(before: str, after: str) -> bool:
    """Whether "so" follows a word directly and no subject follows it, as in "was so cold"."""
    follows_word = before[-2:-1].isalpha() and before.endswith(" ") and not before.lower().endswith("and ")
    return follows_word and not _SUBJECT.match(after)


def _opens_clause(lead_in: str, unambiguous: bool) -> bool:
    """Whether a leading marker starts a clause in mid-sentence: "...; but because A, B"."""
    if unambiguous and lead_in.endswith(("; ", ": ")):
        return True
    return bool(_CLAUSE_OPENER.search(lead_in[-20:])) and "not because" not in lead_in


def _yields_to_leading(rules: list[Rule], lead_in: str) -> bool:
    return any(rule.shape == "leading" for rule in rules) and _opens_clause(lead_in, False)


def _follows_clause(before: str, after: str) -> bool:
    """Tells "A, and therefore B" and "A; therefore, B" from "The plan, therefore, failed"."""
    if re.search(r"(?:[;:—]|\band(?: so)?,?) *$", before):
        return True
    return before.endswith(", ") and not after.startswith(",")


def _surroundings(text: str, start: int, end: int) -> tuple[str | None, str, str]:
    """The sentence before the marker's own, if the paragraph has one, and the two parts of its own."""
    floor = max(start - REACH, 0)
    paragraph_start = text.rfind("\n", floor, start) + 1
    starts = [paragraph_start] if paragraph_start or not floor else []
    # The search runs past `start` because a boundary is known by the capital that follows it.
    starts += [at for at in sentence_starts(text, paragraph_start or floor, start + 1) if at <= start]
    paragraph_end = text.find("\n", end, end + REACH)
    if paragraph_end < 0 and len(text) <= end + REACH:
        paragraph_end = len(text)
    ends = sentence_starts(text, end, end + REACH if paragraph_end < 0 else paragraph_end)
    if not starts or (not ends and paragraph_end < 0):
        raise Rejected("too long")
    previous = without_interruptions(text[starts[-2] : starts[-1]]) if len(starts) > 1 else None
    after = text[end : ends[0] if ends else paragraph_end]
    return previous, without_interruptions(text[starts[-1] : start]), without_interruptions(after)


def _cut(rule: Rule, position: str, previous: str | None, before: str, after: str) -> Candidate:
    second = _until_boundary(after)
    paused = True
    if position == "leading":
        first = ""
        if "," not in second:
            raise Rejected("fragment")
    elif position == "between":
        if corrected := _DENIED_REASON.search(before):
            before = before[: corrected.start()]
        elif _NEGATION.search(before[-60:]) or (_NEGATED.search(before) and _CORRECTION.search(after)):
            raise Rejected("negated cause")
        if before.endswith(" , "):
            raise Rejected("markup or missing words")
        paused = bool(_PAUSE.search(before[-12:]))
        if rule.needs_pause and not paused and not (rule.may_be_degree and _SUBJECT.match(after)):
            raise Rejected("marker out of place")
        first = _since_boundary(before if rule.needs_pause else _HEDGE.sub("", before))
    else:
        if position == "inside":
            stops = list(_STOP.finditer(masked(before)))
            joint = stops[-1] if stops else re.search(r",? and (?=(?:\w+ ){1,3}$)", before)
            if joint:
                previous, before = before[: joint.start()], before[joint.end() :]
            second = f"{before.rstrip(', ')} {second.lstrip(', ')}"
        first = _previous_sentence(previous, before)
    for side in filter(None, (first, second)):
        check_characters(side)
    words = len(second.split())
    if words < MIN_WORDS or (position != "leading" and len(first.split()) < MIN_WORDS):
        raise Rejected("fragment")
    if max(words, len(first.split())) > 2 * MAX_WORDS:
        raise Rejected("too long")
    after_and = position == "between" and before.rstrip(", ").endswith(" and")
    return Candidate(rule, position, first.strip(), second.strip(", "), paused, after_and)


def _previous_sentence(previous: str | None, before: str) -> str:
    if previous is None:
        raise Rejected("no sentence before in the paragraph")
    if QUOTE.search(masked(before)) or QUOTE.search(masked(previous).rstrip()[-2:]) or _SPEAKER.match(before):
        raise Rejected("change of speaker")
    if previous.rstrip().endswith("?"):
        raise Rejected("question")
    return _since_boundary(previous)


def _since_last_quote(before: str) -> str:
    quotes = list(QUOTE.finditer(masked(before)))
    return before[quotes[-1].end() :] if quotes else before


def _since_boundary(before: str) -> str:
    """The end of `before` that one voice speaks without a strong stop."""
    before = re.sub(r"(?:[ ,;:—(.!…]|\band(?: so)?\b)+$", "", before)
    spoken = _since_last_quote(before)
    if len(spoken) < len(before) and not spoken[:1].isalnum():
        raise Rejected("change of speaker")  # What follows a closing quote only says who spoke.
    mask = masked(spoken)
    stops = list((_STOP if mask.count("—") == 2 else _STOP_OR_DASH).finditer(mask))
    return spoken[stops[-1].end() :] if stops else spoken


def _until_boundary(after: str) -> str:
    """The start of `after` that one voice speaks without a strong stop."""
    mask = masked(after)
    end = len(after)
    if quote := QUOTE.search(mask):
        end = quote.start()
    if "?" in mask[:end]:
        raise Rejected("question")
    stop = (_STOP if mask.count("—", 0, end) == 2 else _STOP_OR_DASH).search(mask, 0, end)
    if stop and (stop[0] != ":" or mask[stop.end() : end].strip()):
        if stop[0] == "—" and not mask[stop.end() : end].strip():
            raise Rejected("fragment")  # The speaker broke off.
        end = stop.start()
    elif stop or (quote and after[end - 1 : end] == " " and after[end + 1 : end + 2].isalnum()):
        raise Rejected("runs into a quotation or list")
    return after[: mask.find(")", 0, end) if ")" in mask[:end] else end]
