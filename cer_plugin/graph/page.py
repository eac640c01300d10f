"""graph.html: the text beside the graph, in one file that needs no network."""

import base64
import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from cer_plugin.files.documents.document import Document
from cer_plugin.graph import layout
from cer_plugin.graph.causal_graph import CausalGraph, Edge, Event

MOST_LINKS = 20_000
MOST_CHARACTERS = 10_000_000
"""Of whole documents. Later ones are shown as the passages around their links."""
_LONGEST_WHOLE_DOCUMENT = 1_000_000
_CONTEXT = 200

_Range = tuple[int, int]


@dataclass(frozen=True)
class _Shown:
    diagram: layout.Diagram
    part: int
    parts: int


def render_page(graph: CausalGraph, documents: Iterable[Document], problems: Sequence[str] = ()) -> str:
    """The HTML. It lists the `problems`, such as files that could not be read."""
    script, style, template = (
        files(__package__).joinpath("templates", name).read_text(encoding="utf-8")
        for name in ("graph.js", "graph.css", "graph.html.jinja")
    )
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(template).render(
        content={**_content(graph, documents), "problems": list(problems)},
        script=script,
        style=style,
        script_hash=_hash(script),
        style_hash=_hash(style),
    )


def _hash(source: str) -> str:
    """The page's policy lets nothing run or load but what has these hashes."""
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _content(graph: CausalGraph, documents: Iterable[Document]) -> dict[str, Any]:
    """What graph.js reads. Things refer to each other by their number in these lists."""
    shown = list(_shown_diagrams(graph))
    edges = [edge for each in shown for edge in each.diagram.edges]
    events = {event.id: event for edge in edges for event in (edge.cause, edge.effect)}
    event_number = {event: number for number, event in enumerate(events)}
    texts, document_count = _texts(documents, edges)
    document_number = {text["name"]: number for number, text in enumerate(texts)}
    edge_numbers = itertools.count()

    def numbers(chosen: Iterable[Event]) -> list[int]:
        return [event_number[event.id] for event in chosen if event.id in events]

    return {
        "totals": {
            "documents": document_count,
            "links": sum(len(edge.links) for edge in graph.edges),
            "events": len(graph.events),
        },
        "documents": texts,
        "labels": [event.label for event in events.values()],
        "roots": numbers(graph.root_causes()),
        "recurring": numbers(graph.recurring()),
        "edges": [
            {
                "cause": event_number[edge.cause.id],
                "effect": event_number[edge.effect.id],
                "links": [
                    {
                        "document": document_number[placed.document],
                        "cause": (placed.link.cause.start, placed.link.cause.end),
                        "effect": (placed.link.effect.start, placed.link.effect.end),
                        "kind": placed.link.kind,
                        "marker": placed.link.marker,
                        "score": None if placed.link.score is None else round(placed.link.score, 3),
                        "place": f"{placed.unit} {placed.number}",
                    }
                    for placed in edge.links[:MOST_LINKS]
                ],
            }
            for edge in edges
        ],
        "diagrams": [
            {
                "part": each.part,
                "parts": each.parts,
                "places": [(event_number[event], *point) for event, point in each.diagram.places.items()],
                "routes": [(next(edge_numbers), bends) for bends in each.diagram.bends],
            }
            for each in shown
        ],
    }


def _shown_diagrams(graph: CausalGraph) -> Iterator[_Shown]:
    room = MOST_LINKS
    for group in layout.groups(graph.edges):
        kept = []
        for diagram in layout.diagrams(group):
            kept.append(diagram)
            if (room := room - sum(len(edge.links) for edge in diagram.edges)) <= 0:
                break
        yield from (_Shown(diagram, part, len(kept)) for part, diagram in enumerate(kept, 1))
        if room <= 0:
            return


def _texts(documents: Iterable[Document], edges: Sequence[Edge]) -> tuple[list[dict[str, Any]], int]:
    """The documents that the page holds, and how many there are in all. Only one is in memory at a time."""
    spans: dict[str, list[_Range]] = defaultdict(list)
    for placed in (placed for edge in edges for placed in edge.links[:MOST_LINKS]):
        spans[placed.document] += ((span.start, span.end) for span in (placed.link.cause, placed.link.effect))
    texts: list[dict[str, Any]] = []
    room, count, without_links = MOST_CHARACTERS, 0, 0
    for document in documents:
        count += 1
        size = len(document.text)
        is_whole = size <= min(room, _LONGEST_WHOLE_DOCUMENT)
        if document.name not in spans:
            without_links += 1
            if not is_whole or without_links > MOST_LINKS // 20:
                continue
        room -= size if is_whole else 0
        ranges = [(0, size)] if is_whole else _around(spans[document.name])
        passages = [(start, document.text[start:end]) for start, end in ranges]
        texts.append({"name": document.name, "whole": is_whole, "passages": passages})
    return texts, count


def _around(spans: Iterable[_Range]) -> list[_Range]:
    ranges: list[_Range] = []
    for start, end in sorted(spans):
        if ranges and start - _CONTEXT <= ranges[-1][1]:
            ranges[-1] = ranges[-1][0], max(ranges[-1][1], end + _CONTEXT)
        else:
            ranges.append((max(start - _CONTEXT, 0), end + _CONTEXT))
    return ranges
