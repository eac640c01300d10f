"""Every link that a passage states: the miner's links between clauses, and those of the constructions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from cer_plugin.files.documents.mapped_text import MappedText
from cer_plugin.links.antecedents import Antecedents
from cer_plugin.links.assertion import (
    correction,
    is_asserted,
    is_guessed,
    is_instruction,
    is_nothing,
    is_supposed,
)
from cer_plugin.links.candidates import CandidateFinder
from cer_plugin.links.clause_links import links_of
from cer_plugin.links.constructions.shapes import sides_of
from cer_plugin.links.constructions.site import Sides, Site
from cer_plugin.links.constructions.table import Marker, find_markers
from cer_plugin.links.link import Kind
from cer_plugin.links.passage import Passage, PassageLink, Place, overlap
from cer_plugin.links.phrase_starts import verb_before
from cer_plugin.links.rules import load_rules
from cer_plugin.records import EFFECT

_LONGEST_SIDE = 600
_GIVE_A_REASON = {"because", "since", "as"}


def stated_links(passage: Passage) -> list[PassageLink]:
    """In the order of their markers."""
    between_clauses = _between_clauses(passage)
    markers = [find_markers(passage.sentence(number)) for number in range(len(passage.sentences))]
    numbers = [number for number, found in enumerate(markers) if found or number in between_clauses]
    passage.parse(numbers)
    links: dict[int, list[PassageLink]] = {}
    for number in numbers:
        _SentenceReader(passage, number, links).read(between_clauses.get(number, []), markers[number])
    return [link for found in links.values() for link in found]


def _between_clauses(passage: Passage) -> dict[int, list[tuple[Place, PassageLink]]]:
    """The miner's links with their markers, by the sentence that has the marker."""
    links = defaultdict(list)
    for link, _ in links_of([(MappedText(passage.text), None)], _finder(), Counter()):
        sides, marker = (link.first.source_span(), link.second.source_span()), link.marker.source_span()
        cause, effect = sides[::-1] if link.rule.label == EFFECT else sides
        links[passage.sentence_at(marker[0])].append((marker, PassageLink(cause, effect, "clause", marker)))
    return links


@cache
def _finder() -> CandidateFinder:
    return CandidateFinder(load_rules("all"))


class _SentenceReader:
    """Adds one sentence's links to `links`, from left to right."""

    def __init__(self, passage: Passage, number: int, links: dict[int, list[PassageLink]]) -> None:
        self._tree, self._start = passage.tree(number), passage.sentences[number][0]
        self._passage = passage
        self._links = links.setdefault(number, [])
        self._antecedents = Antecedents(passage, number, links)

    def read(self, between_clauses: Sequence[tuple[Place, PassageLink]], markers: Sequence[Marker]) -> None:
        placed = [((self._start + one.start, self._start + one.end), one) for one in markers]
        entries: list[tuple[Place, PassageLink | Marker]] = [*between_clauses, *placed]
        taken_until = floor = 0
        for place, entry in sorted(entries, key=lambda entry: entry[0][0]):
            if place[0] < taken_until:
                continue
            marker = self._tree.run_at(*place)
            if isinstance(entry, PassageLink):
                link = entry if self._is_asserted(entry, marker) else None
            elif sides := sides_of(site := Site(self._tree, entry.construction, marker, floor)):
                link = self._link(site, sides)
            else:
                continue
            taken_until = place[1]
            if is_instruction(self._tree) and self._tree.text(marker.start) not in _GIVE_A_REASON:
                continue
            if link and (link := self._antecedents.resolved(link)) and self._is_new(link):
                self._links.append(link)
                floor = floor if link.is_loose else marker.stop
        self._links[:] = list(_chained(self._links))

    def _is_asserted(self, link: PassageLink, marker: range) -> bool:
        tree, verb = self._tree, None
        if tree.place(marker)[0] > link.cause[0]:
            # A result is the writer's own, even of a denial, but not of a mere supposition.
            cause_tree = self._passage.tree(self._passage.sentence_at(link.cause[0]))
            is_hedged = is_guessed(tree, tree.run_at(*link.effect))
            return not is_hedged and not is_supposed(cause_tree, cause_tree.run_at(*link.cause))
        if link.effect[0] >= self._start:
            effect = tree.run_at(*link.effect)
            verb = verb_before(
                tree, effect.stop, marker.start if effect.start < marker.start else effect.start
            )
        return is_asserted(tree, marker, verb, joins_clauses=True)

    def _link(self, site: Site, sides: Sides) -> PassageLink | None:
        tree, construction, marker, _ = site
        joins_clauses = construction.shape in ("conjunction", "adverb") and not construction.is_loose
        if sides.second and (corrected := correction(tree, marker, sides.second, sides.verb)):
            sides = sides._replace(second=corrected)
        elif not is_asserted(tree, marker, sides.verb, joins_clauses=joins_clauses):
            return None
        is_adjunct = construction.shape in ("preposition", "conjunction", "adverb")
        if not is_adjunct and (is_nothing(tree, sides.first) or is_nothing(tree, sides.second or range(0))):
            return None
        first = tree.place(sides.first)
        if sides.follows_on:
            first = self._antecedents.end_of_chain(
                first, is_cause=construction.cause_is_first, shares_subject=sides.shares_subject
            )
        second = tree.place(sides.second) if sides.second else self._antecedents.unsaid(site)
        if second is None:
            return None
        cause, effect = (first, second) if construction.cause_is_first else (second, first)
        kind: Kind = "clause" if joins_clauses else "phrase"
        return PassageLink(cause, effect, kind, tree.place(marker), construction.is_loose)

    def _is_new(self, link: PassageLink) -> bool:
        if overlap(link.cause, link.effect):
            return False
        if any(end - start > _LONGEST_SIDE for start, end in (link.cause, link.effect)):
            return False
        return not any(
            overlap(link.cause, old.cause) and overlap(link.effect, old.effect) for old in self._links
        )


def _chained(links: Sequence[PassageLink]) -> Iterator[PassageLink]:
    """A side that holds another link is cut down to one side of that link, so that the two meet."""
    for index, link in enumerate(links):
        sides = [link.cause, link.effect]
        for at, (start, end) in enumerate(sides):
            for other_index, other in enumerate(links):
                if (
                    other_index == index
                    or other.is_loose
                    or not other.marker
                    or not start < other.marker[0] < end
                ):
                    continue
                left, right = sorted((other.cause, other.effect))
                if other_index < index:  # "A led to [B], so C"
                    sides[at] = other.effect if right[1] <= end else sides[at]
                elif left[0] == start and (
                    link.kind == "phrase" or left == other.effect
                ):  # "due to [B] that caused C"
                    sides[at] = left
                    break
        yield replace(link, cause=sides[0], effect=sides[1])
