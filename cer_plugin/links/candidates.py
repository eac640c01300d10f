"""Finds markers and the text on either side of them, with string searches only. Most text stops here."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cer_plugin.files.documents.mapped_text import MappedText
from cer_plugin.links.rules import SHAPES, Rule
from cer_plugin.links.sentences import QUOTE, REACH, masked, sentence_starts, without_interruptions
from cer_plugin.links.sides import FILLERS, MAX_WORDS, MIN_WORDS, Rejected, check_characters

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
    r"(?:[,;:] (?:and|so)|\bbut|\bthat,|\b(?:thought|knew|felt|found|sa(?:id|ys)|wrote|fact|is|was"
    r"|(?:argu|believ|claim|not|show|conclud|report|suggest|mean|reali[sz]|explain|stat|add|decid)\w*)"
    r" that),? $"
)
_OPENING_PHRASE = re.compile(
    r"(?:However|Moreover|Furthermore|Instead|Also|Again|First|Second|Third|Finally|Meanwhile|Today|\w+ly"
    r"|(?:In|On|At|For|By|As an?|Of) (?:(?!(?:I|he|she|it|we|they|you|is|was|are|were)\b)[\w’'-]++ ?){1,4}), "
)
_QUOTED_CLAUSE = re.compile(r' ["“](?P<kept>(?:\S+ ){2}[^"“”]+)["”][.,]? *$')
_AND_BEFORE_SUBJECT = re.compile(r",? and (?=(?:\w+ ){1,3}$)")
_PAUSE = re.compile(r"(?:[,;:—(…]|\band(?: so)?),? *$", re.I)
_COMMA = re.compile(r"[,;:—(](?: ?and)? *$")
_SUBJECT = re.compile(r" (?:I|he|she|we|they|it|you|there|the|his|her|my|our|their|don['’]t|please)\b")
_SPEAKER = re.compile(r"(?:[A-Z][\w.’'-]*+ ?){1,3}: ")


@dataclass(frozen=True, slots=True)
class Candidate:
    rule: Rule
    position: str
    marker: MappedText
    first: MappedText
    """What precedes the marker: at most "he said that" for a leading one, whose `second` has both clauses."""
    second: MappedText
    paused: bool = True
    """Whether punctuation or "and" precedes the marker."""
    after_and: bool = False
    after_comma: bool = False
    near_quotation: bool = False


class _Surroundings(NamedTuple):
    previous: MappedText | None
    """The sentence before the marker's own, if the paragraph has one."""
    before: MappedText
    marker: MappedText
    after: MappedText
    sentence: MappedText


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

    def find(self, text: MappedText, rejections: Counter[str]) -> Iterator[Candidate]:
        """The candidates in `text`, which has one paragraph on each line."""
        # Only İ changes length in lower case.
        folded = text.text.replace("İ", "I").lower().replace("’", "'")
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


def _candidate(rules: list[Rule], text: MappedText, start: int, end: int) -> Candidate:
    nearby = text.text[max(start - 60, 0) : start], text.text[end : end + 80]
    objections = [rule.objection(*nearby) for rule in rules]
    if all(objections):
        raise Rejected(str(objections[0]))
    if all(rule.may_be_degree for rule in rules) and _is_mid_phrase(*nearby):
        raise Rejected("degree")

    around = _surroundings(text, start, end)
    before, after = around.before.text, around.after.text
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
        return _cut(rule, place, around)
    raise Rejected("marker out of place")


def _is_mid_phrase(before: str, after: str) -> bool:
    """Whether "so" follows a word directly and no subject follows it, as in "was so cold"."""
    follows_word = before[-2:-1].isalpha() and before.endswith(" ") and not before.lower().endswith("and ")
    return follows_word and not _SUBJECT.match(after)


def _opens_clause(lead_in: str, unambiguous: bool) -> bool:
    """Whether a leading marker starts a clause in mid-sentence: "...; but because A, B"."""
    if unambiguous and lead_in.endswith(("; ", ": ")):
        return True
    if _OPENING_PHRASE.fullmatch(lead_in):
        return True
    return bool(_CLAUSE_OPENER.search(lead_in[-20:])) and "not because" not in lead_in


def _yields_to_leading(rules: list[Rule], lead_in: str) -> bool:
    return any(rule.shape == "leading" for rule in rules) and _opens_clause(lead_in, False)


def _follows_clause(before: str, after: str) -> bool:
    """Tells "A, and therefore B" and "A; therefore, B" from "The plan, therefore, failed"."""
    if re.search(r"(?:[;:—]|\band(?: so)?,?) *$", before):
        return True
    return before.endswith(", ") and not after.startswith(",")


def _surroundings(mapped: MappedText, start: int, end: int) -> _Surroundings:
    text = mapped.text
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
    stop = ends[0] if ends else paragraph_end
    return _Surroundings(
        without_interruptions(mapped[starts[-2] : starts[-1]]) if len(starts) > 1 else None,
        without_interruptions(mapped[starts[-1] : start]),
        mapped[start:end],
        without_interruptions(mapped[end:stop]),
        without_interruptions(mapped[starts[-1] : stop]),
    )


def _cut(rule: Rule, position: str, around: _Surroundings) -> Candidate:
    before, after = around.before.text, around.after.text
    quoted = position != "inside" and _QUOTED_CLAUSE.match(after)
    second = _until_boundary(around.after[slice(*quoted.span("kept"))] if quoted else around.after)
    paused = True
    if position == "leading":
        first = around.before[-60:].strip(", ") if before.rstrip(", ").endswith(" that") else MappedText("")
        if "," not in second.text:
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
        first = _since_boundary(around.before[: len(before if rule.needs_pause else _HEDGE.sub("", before))])
    elif position == "inside":
        first, second = _around_adverb(around, second.text)
    else:
        first = _previous_sentence(around.previous, before)
    sides = [second.text] if position == "leading" else [first.text, second.text]
    for side in sides:
        check_characters(side)
    counts = [len(side.split()) for side in sides]
    if min(counts) < MIN_WORDS:
        raise Rejected("fragment")
    if max(counts) > 2 * MAX_WORDS:
        raise Rejected("too long")
    return Candidate(
        rule,
        position,
        around.marker,
        first.strip(),
        second.strip(", "),
        paused,
        after_and=position == "between" and before.rstrip(", ").endswith(" and"),
        after_comma=bool(_COMMA.search(before[-12:])),
        near_quotation=any(QUOTE.search(part.text) for part in (around.previous, around.sentence) if part),
    )


def _around_adverb(around: _Surroundings, rest: str) -> tuple[MappedText, MappedText]:
    """The two sides of "A. The plan, therefore, failed" and of "A, and the plan therefore failed"."""
    before = around.before.text
    stops = list(_STOP.finditer(masked(before)))
    joint = stops[-1] if stops else _AND_BEFORE_SUBJECT.search(before)
    if not stops and joint and before.count(" ", 0, joint.start()) < 2:
        joint = None  # "Ida and Tom therefore left"
    start, end = joint.end() if joint else 0, len(before) + len(around.marker) + len(rest)
    gap = max(len(before.rstrip(", ")), start), end - len(rest.lstrip(", ")), " "
    previous = around.before[: joint.start()] if joint else around.previous
    return _previous_sentence(previous, before[start:]), around.sentence[:end].edited([gap])[start:]


def _previous_sentence(previous: MappedText | None, before: str) -> MappedText:
    if previous is None:
        raise Rejected("no sentence before in the paragraph")
    ending = masked(previous.text).rstrip()[-2:]
    if QUOTE.search(masked(before)) or QUOTE.search(ending) or _SPEAKER.match(before):
        raise Rejected("change of speaker")
    if previous.text.rstrip().endswith(" ."):
        raise Rejected("markup or missing words")
    if ending.endswith("?"):
        raise Rejected("question")
    return _since_boundary(previous)


def _since_last_quote(before: str) -> str:
    quotes = list(QUOTE.finditer(masked(before)))
    return before[quotes[-1].end() :] if quotes else before


def _since_boundary(text: MappedText) -> MappedText:
    """The end of `text` that one voice speaks without a strong stop."""
    before = re.sub(r"(?:[ ,;:—(.!…]|\band(?: so)?\b)+$", "", text.text)
    spoken = _since_last_quote(before)
    if len(spoken) < len(before) and not spoken[:1].isalnum():
        raise Rejected("change of speaker")  # What follows a closing quote only says who spoke.
    mask = masked(spoken)
    stops = list((_STOP if mask.count("—") == 2 else _STOP_OR_DASH).finditer(mask))
    return text[len(before) - len(spoken) + (stops[-1].end() if stops else 0) : len(before)]


def _until_boundary(text: MappedText) -> MappedText:
    """The start of `text` that one voice speaks without a strong stop."""
    after = text.text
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
    return text[: mask.find(")", 0, end) if ")" in mask[:end] else end]
