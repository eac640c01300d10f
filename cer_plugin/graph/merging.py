"""Merges the mentions of one event, within and across documents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from cer_plugin.errors import UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.graph.causal_graph import CausalGraph, Edge, Event, Mention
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
    ordered = sorted(links, key=lambda at: (at.document, _place(at.link.cause), _place(at.link.effect)))
    mentions: dict[_Identity, list[Mention]] = defaultdict(list)
    support: dict[tuple[_Identity, _Identity], list[PlacedLink]] = defaultdict(list)
    for document, group in groupby(ordered, attrgetter("document")):
        its_links = list(group)
        identities = dict(_identities(document, [placed.link for placed in its_links]))
        for span in sorted(identities, key=_place):
            mentions[identities[span]].append(Mention(document, span.text, span.start, span.end))
        for placed in its_links:
            support[identities[placed.link.cause], identities[placed.link.effect]].append(placed)
    events = {
        identity: Event(f"e{number}", _label(alike), tuple(alike))
        for number, (identity, alike) in enumerate(mentions.items())
    }
    edges = [Edge(events[cause], events[effect], tuple(alike)) for (cause, effect), alike in support.items()]
    return CausalGraph(list(events.values()), edges)


def _identities(document: str, links: Sequence[Link]) -> Iterator[tuple[Span, _Identity]]:
    fullest = _fullest_spans(links)
    wordings = {span: wording_of(span.text) for span in sorted(set(fullest.values()), key=_place)}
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
    return ((span, identities[fuller]) for span, fuller in fullest.items())


def _fullest_spans(links: Sequence[Link]) -> dict[Span, Span]:
    """For each span, the longest that is the same mention: two links may cut one statement differently.

    The shorter then counts under the longer one's words alone. If it kept its own too, "the hub failed"
    could join "the hub failed in Paris" here to "the hub failed in Rome" elsewhere.
    """
    partners: dict[Span, list[Span]] = defaultdict(list)
    for link in links:
        partners[link.cause].append(link.effect)
        partners[link.effect].append(link.cause)
    fullest: dict[Span, Span] = {}
    for run in _overlapping_runs(partners):
        kept: list[Span] = []
        for span in sorted(run, key=lambda span: (span.start - span.end, span.start)):
            same = (
                longer
                for longer in kept
                if 2 * _overlap(span, longer) >= longer.end - longer.start
                and not any(_overlap(partner, longer) > 0 for partner in partners[span])
                and wording_of(span.text).particulars == wording_of(longer.text).particulars
            )
            fullest[span] = next(same, span)
            if fullest[span] is span:
                kept.append(span)
    return fullest


def _overlapping_runs(spans: Iterable[Span]) -> Iterator[list[Span]]:
    run: list[Span] = []
    end = 0
    for span in sorted(spans, key=_place):
        if run and span.start >= end:
            yield run
            run = []
        run.append(span)
        end = max(end, span.end)
    yield run


def _overlap(first: Span, second: Span) -> int:
    return min(first.end, second.end) - max(first.start, second.start)


def _place(span: Span) -> tuple[int, int]:
    return span.start, span.end


def _label(mentions: Sequence[Mention]) -> str:
    """The commonest wording. "The hub to fail" and "this failure" read badly alone, so they lose a tie."""
    counts = Counter(" ".join(mention.text.split()) for mention in mentions)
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
