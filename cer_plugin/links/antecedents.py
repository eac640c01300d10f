"""What "this", "which" and "the root cause" point back to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cer_plugin.links.constructions.site import ANAPHOR, Site
from cer_plugin.links.constructions.table import word_class, words_of
from cer_plugin.links.passage import Passage, PassageLink, Place
from cer_plugin.links.phrase_starts import clause_before

_SENTENCES_BACK_TO_AN_INCIDENT = 12


class Antecedents:
    def __init__(self, passage: Passage, number: int, links: Mapping[int, Sequence[PassageLink]]) -> None:
        """For the sentence `number`. `links` has those found so far, by sentence."""
        self._passage, self._number, self._links = passage, number, links

    def resolved(self, link: PassageLink) -> PassageLink | None:
        """None if a side is a pronoun that stands for nothing known."""
        cause, effect = self._side(link.cause, is_cause=True), self._side(link.effect, is_cause=False)
        return replace(link, cause=cause, effect=effect) if cause and effect else None

    def end_of_chain(self, clause: Place, *, is_cause: bool, shares_subject: bool = False) -> Place:
        """In "A led to B, which led to C", C comes from B. With "and led to C", it comes from A."""
        for link in reversed(self._firm_links(self._number)):
            last = max(link.cause, link.effect)
            if link.marker and clause[0] <= link.marker[0] and last[1] == clause[1]:
                if shares_subject:
                    return min(link.cause, link.effect)
                return link.effect if is_cause else last
        return clause

    def unsaid(self, site: Site) -> Place | None:
        """What "the result" is the result of, or "the root cause" the cause of."""
        passage, number = self._passage, self._number
        if site.construction.cause_is_first and not site.tree.text(site.marker.start).startswith("reason"):
            for earlier in range(number - 1, max(number - _SENTENCES_BACK_TO_AN_INCIDENT, -1), -1):
                tells_of_trouble = not word_class("trouble").isdisjoint(words_of(passage.sentence(earlier)))
                if tells_of_trouble and (statement := self._statement(earlier, is_cause=True)):
                    return statement
        return None if passage.opens_paragraph(number) else self._statement(number - 1, is_cause=True)

    def _side(self, side: Place, *, is_cause: bool) -> Place | None:
        """A pronoun stands for the clause before it, or else for the sentence before."""
        if not ANAPHOR.fullmatch(self._passage.text, *side):
            return side
        tree = self._passage.tree(self._number)
        at = tree.run_at(*side).start
        if tree.tag(at - 1) in ("CC", ",", ":") and (clause := clause_before(tree, at, max(at - 2, 0))):
            return self.end_of_chain(tree.place(clause), is_cause=is_cause)
        if tree.text(at) == "it" and tree.has_finite_verb(range(at)):
            return None  # It stands for some noun in this sentence.
        return self._statement(self._number - 1, is_cause=is_cause)

    def _statement(self, number: int, *, is_cause: bool) -> Place | None:
        if number < 0:
            return None
        if links := self._firm_links(number):
            return links[-1].effect if is_cause else max(links[-1].cause, links[-1].effect)
        return self._passage.statement(number)

    def _firm_links(self, number: int) -> list[PassageLink]:
        return [link for link in self._links.get(number, ()) if not link.is_loose]
