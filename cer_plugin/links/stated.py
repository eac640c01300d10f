"""Every link that a passage states, with "this" and "which" resolved to what they stand for."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.mapped_text import MappedText
from cer_plugin.links.assertion import is_asserted, is_nothing
from cer_plugin.links.clause_links import find_links
from cer_plugin.links.constructions import Marker, find_markers, word_class, words_of
from cer_plugin.links.link import Kind, Link, Span
from cer_plugin.links.passage import Passage, Place
from cer_plugin.links.phrase_links import ANAPHOR, Sides, sides_of
from cer_plugin.links.rules import Rule, load_rules
from cer_plugin.links.tree import Tree
from cer_plugin.records import EFFECT

_LONGEST_SIDE = 600
_SENTENCES_BACK_TO_AN_INCIDENT = 12


@dataclass(frozen=True, slots=True)
class PlacedLink:
    """A link whose parts are places in a `Passage`."""

    cause: Place
    effect: Place
    kind: Kind
    marker: Place | None = None
    is_loose: bool = False

    def in_document(self, passage: Passage, document: Document) -> Link:
        spans = []
        for side in (self.cause, self.effect):
            start, end = passage.mapped.source_span(*side)
            spans.append(Span(document.text[start - document.start : end - document.start], start, end))
        marker = passage.text[slice(*self.marker)].lower().rstrip(",") if self.marker else None
        return Link(spans[0], spans[1], self.kind, marker)


def stated_links(passage: Passage) -> list[PlacedLink]:
    """In the order of their markers."""
    between_clauses = _between_clauses(passage)
    markers = {number: find_markers(passage.sentence(number)) for number in range(len(passage.sentences))}
    numbers = [number for number, found in markers.items() if found or number in between_clauses]
    passage.parse(numbers)
    links: dict[int, list[PlacedLink]] = {}
    for number in numbers:
        reader = _SentenceReader(passage, number, links)
        links[number] = reader.read(between_clauses.get(number, []), markers[number])
    return [link for found in links.values() for link in found]


def _between_clauses(passage: Passage) -> dict[int, list[PlacedLink]]:
    """The miner's links, by the sentence that has their marker."""
    links = defaultdict(list)
    for link, _ in find_links([(MappedText(passage.text), None)], _rules(), Counter()):
        sides, marker = (link.first.source_span(), link.second.source_span()), link.marker.source_span()
        cause, effect = sides[::-1] if link.rule.label == EFFECT else sides
        links[passage.sentence_at(marker[0])].append(PlacedLink(cause, effect, "clause", marker))
    return links


@cache
def _rules() -> list[Rule]:
    return load_rules("all")


class _SentenceReader:
    def __init__(self, passage: Passage, number: int, earlier: dict[int, list[PlacedLink]]) -> None:
        self._passage, self._number, self._earlier = passage, number, earlier
        self._tree: Tree = passage.tree(number)
        self._links: list[PlacedLink] = []

    def read(self, between_clauses: Sequence[PlacedLink], markers: Sequence[Marker]) -> list[PlacedLink]:
        offset = self._passage.sentences[self._number][0]
        entries: list[tuple[Place, PlacedLink | Marker]] = [
            (one.marker or one.effect, one) for one in between_clauses
        ]
        entries += [((offset + one.start, offset + one.end), one) for one in markers]
        taken_until = floor = 0
        for place, entry in sorted(entries, key=lambda entry: entry[0][0]):
            if place[0] < taken_until:
                continue
            marker = self._tree.run_at(*place)
            if isinstance(entry, PlacedLink):
                taken_until, link = place[1], self._clause_link(entry, marker)
            elif sides := sides_of(self._tree, entry.construction, marker, floor):
                taken_until, link = place[1], self._phrase_link(entry, marker, sides)
            else:
                continue
            if link and (link := self._resolved(link)) and self._is_new(link):
                self._links.append(link)
                floor = floor if link.is_loose else marker.stop
        return list(_chained(self._links))

    def _clause_link(self, link: PlacedLink, marker: range) -> PlacedLink | None:
        tree = self._tree
        is_reason = link.effect[1] <= tree.place(marker)[0] and link.effect[0] >= tree.place(range(1))[0]
        verb = tree.verb_before(tree.run_at(*link.effect).stop, marker.start) if is_reason else None
        if is_reason or link.effect[1] < link.cause[0]:
            return link if is_asserted(tree, marker, verb, joins_clauses=True) else None
        return link

    def _phrase_link(self, found: Marker, marker: range, sides: Sides) -> PlacedLink | None:
        tree, construction = self._tree, found.construction
        if not is_asserted(tree, marker, sides.verb, joins_clauses=construction.kind == "clause"):
            return None
        is_negated = any(
            side and is_nothing(tree, side) and not tree.has_finite_verb(side) for side in sides[:2]
        )
        if (
            is_negated
            and construction.shape not in ("preposition", "conjunction")
            and construction.complement == "any"
        ):
            return None
        first = tree.place(sides.first) if sides.first else None
        if first and sides.follows_on:
            first = self._end_of_chain(first, is_cause=construction.cause_is_first)
        second = (
            tree.place(sides.second)
            if sides.second
            else self._unnamed(is_cause=not construction.cause_is_first)
        )
        if not first or not second:
            return None
        cause, effect = (first, second) if construction.cause_is_first else (second, first)
        return PlacedLink(cause, effect, construction.kind, tree.place(marker), construction.is_loose)

    def _end_of_chain(self, clause: Place, *, is_cause: bool) -> Place:
        """In "A led to B, which led to C", C comes from B."""
        for link in reversed(self._links):
            if (
                not link.is_loose
                and link.marker
                and clause[0] <= link.marker[0]
                and max(link.cause[1], link.effect[1]) == clause[1]
            ):
                return link.effect if is_cause else max(link.cause, link.effect)
        return clause

    def _resolved(self, link: PlacedLink) -> PlacedLink | None:
        cause, effect = (
            self._antecedent(side, is_cause=side is link.cause)
            if ANAPHOR.fullmatch(self._passage.text, *side)
            else side
            for side in (link.cause, link.effect)
        )
        if not cause or not effect or _overlap(cause, effect):
            return None
        is_too_long = any(end - start > _LONGEST_SIDE for start, end in (cause, effect))
        return None if is_too_long else replace(link, cause=cause, effect=effect)

    def _antecedent(self, pronoun: Place, *, is_cause: bool) -> Place | None:
        """The clause before the pronoun, or else the sentence before."""
        tree = self._tree
        at = tree.run_at(*pronoun).start
        if tree.text(at) == "it" and any(tree.text(later) == "to" for later in range(at + 1, at + 3)):
            return None
        follows_clause = tree.tag(at - 1) in ("CC", ",", ":") or tree.text(at - 1) in ("—", "(")
        if follows_clause and (clause := tree.clause_before(at, max(at - 2, 0))):
            return self._end_of_chain(tree.place(clause), is_cause=is_cause)
        if tree.text(at) == "it" and tree.has_finite_verb(range(at)):
            return None  # It stands for something in this sentence.
        return self._statement(self._number - 1, is_cause=is_cause)

    def _statement(self, number: int, *, is_cause: bool) -> Place | None:
        if number < 0:
            return None
        if firm := [link for link in self._earlier.get(number, ()) if not link.is_loose]:
            return firm[-1].effect if is_cause else max(firm[-1].cause, firm[-1].effect)
        return self._passage.statement(number)

    def _unnamed(self, *, is_cause: bool) -> Place | None:
        """What "the result" is the result of, or "the root cause" the cause of."""
        before = range(self._number - 1, max(self._number - _SENTENCES_BACK_TO_AN_INCIDENT, -1), -1)
        is_reason = "reason" in self._passage.sentence(self._number)
        for number in () if is_cause or is_reason else before:
            if not word_class("trouble").isdisjoint(words_of(self._passage.sentence(number))):
                if statement := self._statement(number, is_cause=True):
                    return statement
        if self._passage.opens_paragraph(self._number):
            return None
        return self._statement(self._number - 1, is_cause=True)

    def _is_new(self, link: PlacedLink) -> bool:
        return not any(
            _overlap(link.cause, old.cause) and _overlap(link.effect, old.effect) for old in self._links
        )


def _overlap(first: Place, second: Place) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _chained(links: Sequence[PlacedLink]) -> Iterator[PlacedLink]:
    """In "A due to B that caused C", the first link's cause is B alone, so that the two links meet."""
    for link in links:
        cause, effect = link.cause, link.effect
        for other in links:
            if other is not link and not other.is_loose:
                inner, outer = sorted((other.cause, other.effect))
                cause, effect = (
                    inner if side[0] == inner[0] and side[1] > outer[0] else side for side in (cause, effect)
                )
        yield replace(link, cause=cause, effect=effect)
