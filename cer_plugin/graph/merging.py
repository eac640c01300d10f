"""Merges the mentions of one event, within and across documents."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from cer_plugin.errors import UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.graph.causal_graph import CausalGraph, Edge, Event, Mention
from cer_plugin.graph.overlaps import leading_spans, place
from cer_plugin.graph.placed_link import PlacedLink
from cer_plugin.graph.wording import Reach, wording_of
from cer_plugin.links.link import Link, Span

_MEMORY = 10_000
"""After so many characters without it, "the problem" may be another problem."""

_Identity = str | tuple[str, int]
"""A wording's key, or the document and the number of an event that only it can name."""


def merge(found: Iterable[tuple[Document, Iterable[Link]]]) -> CausalGraph:
    """The graph of documents, each given with its links. Their order makes no difference."""
    names: set[str] = set()
    links: list[PlacedLink] = []
    for document, its_links in found:
        if document.name in names:
            raise UserError(f"two documents are named '{document.name}'; give each a name of its own")
        names.add(document.name)
        links += (PlacedLink.within(document, link) for link in its_links)
    return merge_links(links)


def merge_links(links: Iterable[PlacedLink]) -> CausalGraph:
    ordered = sorted(links, key=lambda at: (at.document, place(at.link.cause), place(at.link.effect)))
    mentions: dict[_Identity, list[Mention]] = defaultdict(list)
    wordings: dict[_Identity, Counter[str]] = defaultdict(Counter)
    support: dict[tuple[_Identity, _Identity], list[PlacedLink]] = defaultdict(list)
    for document, group in groupby(ordered, attrgetter("document")):
        its_links = list(group)
        leading = leading_spans([placed.link for placed in its_links])
        of_leader = _identities(document, set(leading.values()))
        identities = {span: of_leader[leader] for span, leader in leading.items()}
        for span in sorted(identities, key=place):
            mentions[identities[span]].append(Mention(document, span.text, span.start, span.end))
        for leader, identity in of_leader.items():
            wordings[identity][" ".join(leader.text.split())] += 1
        for placed in its_links:
            support[identities[placed.link.cause], identities[placed.link.effect]].append(placed)
    events = {
        identity: Event(f"e{number}", _label(wordings[identity]), tuple(alike))
        for number, (identity, alike) in enumerate(mentions.items())
    }
    edges = [Edge(events[cause], events[effect], tuple(alike)) for (cause, effect), alike in support.items()]
    return CausalGraph(list(events.values()), edges)


def _identities(document: str, spans: Iterable[Span]) -> dict[Span, _Identity]:
    wordings = {span: wording_of(span.text) for span in sorted(spans, key=place)}
    named = {wording.key for wording in wordings.values() if wording.reach is Reach.ANYWHERE}
    identities: dict[Span, _Identity] = {}
    latest: dict[str, Span] = {}
    for number, (span, wording) in enumerate(wordings.items()):
        if wording.reach is Reach.ANYWHERE or (wording.reach is Reach.ANTECEDENT and wording.key in named):
            identities[span] = wording.key
        elif wording.reach is Reach.NOWHERE:
            identities[span] = document, number
        else:
            before = latest.get(wording.key)
            is_recent = before is not None and span.start - before.end <= _MEMORY
            identities[span] = identities[before] if before and is_recent else (document, number)
            latest[wording.key] = span
    return identities


def _label(counts: Counter[str]) -> str:
    """The commonest wording. "The hub to fail" and "this failure" read badly alone, so they lose a tie."""
    if len(counts) == 1:
        return next(iter(counts))
    return min(
        counts,
        key=lambda text: (
            wording_of(text).reach is not Reach.ANYWHERE,
            -counts[text],
            text.count(" to "),
            -len(text),
            text,
        ),
    )
