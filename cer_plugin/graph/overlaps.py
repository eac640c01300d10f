"""Spans of one document that overlap, and are one mention because two links cut a statement differently."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from cer_plugin.graph.wording import wording_of
from cer_plugin.links.link import Link, Span


def leading_spans(links: Sequence[Link]) -> dict[Span, Span]:
    """For each span, the one whose words it counts under. For most, that is the span itself.

    It does not count under its own words too, or "the hub failed" could join "the hub failed in Paris" in
    one document to "the hub failed in Rome" in another.
    """
    links_of: dict[Span, list[Link]] = defaultdict(list)
    for link in links:
        links_of[link.cause].append(link)
        links_of[link.effect].append(link)
    leading: dict[Span, Span] = {}
    for run in _overlapping_runs(links_of):
        longest_first = sorted(run, key=lambda span: (-_length(span), span.start))
        inner = [link for span in run for link in links_of[span]]
        outcomes = {
            span: _outcome(span, inner) for span in run if all(span == at.cause for at in links_of[span])
        }
        leaders: list[Span] = []
        for span in (span for span in longest_first if not outcomes.get(span)):
            same = (longer for longer in leaders if _is_same_mention(span, longer, links_of[span]))
            leading[span] = next(same, span)
            if leading[span] is span:
                leaders.append(span)
        leading |= {span: leading[outcome] for span, outcome in outcomes.items() if outcome}
    return leading


def place(span: Span) -> tuple[int, int]:
    return span.start, span.end


def _outcome(cause: Span, links: Iterable[Link]) -> Span | None:
    """In "A caused B. As a result, C", the whole first sentence is the cause, and it stands for B."""
    for link in links:
        start, end = min(link.cause.start, link.effect.start), max(link.cause.end, link.effect.end)
        if cause.start <= start and end <= cause.end and cause != link.cause:
            rest = f"{cause.text[: start - cause.start]} {cause.text[end - cause.start :]}"
            if 4 * len(rest) <= _length(cause) and not wording_of(rest).particulars:
                return link.effect
    return None


def _is_same_mention(span: Span, longer: Span, its_links: Iterable[Link]) -> bool:
    partners = (link.effect if link.cause == span else link.cause for link in its_links)
    return (
        2 * _overlap(span, longer) >= _length(longer)
        and not any(_overlap(partner, longer) > 0 for partner in partners)
        and wording_of(span.text).particulars == wording_of(longer.text).particulars
    )


def _overlapping_runs(spans: Iterable[Span]) -> Iterator[list[Span]]:
    run: list[Span] = []
    end = 0
    for span in sorted(spans, key=place):
        if run and span.start >= end:
            yield run
            run = []
        run.append(span)
        end = max(end, span.end)
    yield run


def _overlap(first: Span, second: Span) -> int:
    return min(first.end, second.end) - max(first.start, second.start)


def _length(span: Span) -> int:
    return span.end - span.start
