"""Cuts the graph into diagrams that fit a screen, and has each laid out in layers by fast-sugiyama."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import networkx as nx
from fast_sugiyama import from_edges

from cer_plugin.graph.causal_graph import Edge

MOST_EDGES = 24
"""In one diagram. A larger group of events goes on in further diagrams, which share events."""

Point = tuple[int, float]
"""A layer, with causes before their effects, and a place across it. Neighbours are 1 apart."""


@dataclass(frozen=True)
class Diagram:
    edges: Sequence[Edge]
    places: dict[str, Point]
    """By the event's id."""
    bends: list[list[Point]]
    """For each edge, where it crosses the layers between its ends."""


def groups(edges: Sequence[Edge]) -> list[list[Edge]]:
    """The edges of each connected group of events. Those with the most chains and links come first."""
    network = nx.Graph((edge.cause.id, edge.effect.id) for edge in edges)
    group_of = {
        node: number for number, nodes in enumerate(nx.connected_components(network)) for node in nodes
    }
    found = defaultdict(list)
    for edge in edges:
        found[group_of[edge.cause.id]].append(edge)
    return sorted(found.values(), key=_weight, reverse=True)


def _weight(group: Sequence[Edge]) -> tuple[int, int]:
    steps = {edge.cause.id for edge in group} & {edge.effect.id for edge in group}
    return len(steps), sum(len(edge.links) for edge in group)


def diagrams(group: Sequence[Edge]) -> Iterator[Diagram]:
    return map(_laid_out, _connected_parts(group))


def _connected_parts(group: Sequence[Edge]) -> Iterator[list[Edge]]:
    """Each part grows outwards from the best-supported edge that is still free."""
    touching: dict[str, deque[int]] = defaultdict(deque)
    for number, edge in enumerate(group):
        touching[edge.cause.id].append(number)
        touching[edge.effect.id].append(number)
    taken: set[int] = set()
    for seed in sorted(range(len(group)), key=lambda number: -len(group[number].links)):
        if seed in taken:
            continue
        taken.add(seed)
        part = [group[seed]]
        frontier = deque([group[seed].cause.id, group[seed].effect.id])
        while frontier and len(part) < MOST_EDGES:
            if not (waiting := touching[frontier[0]]):
                frontier.popleft()
            elif (number := waiting.popleft()) not in taken:
                taken.add(number)
                part.append(group[number])
                frontier += group[number].cause.id, group[number].effect.id
        yield part


def _laid_out(edges: Sequence[Edge]) -> Diagram:
    ids = list(dict.fromkeys(event.id for edge in edges for event in (edge.cause, edge.effect)))
    pairs = [(ids.index(edge.cause.id), ids.index(edge.effect.id)) for edge in edges]
    if len(ids) == 1:
        return Diagram(edges, {ids[0]: (0, 0)}, [[]])
    # The library takes no edge from a node to itself. It numbers the bends after the nodes.
    [(positions, _, height, segments)] = from_edges(
        [pair for pair in pairs if pair[0] != pair[1]],
        vertex_spacing=100,
        dummy_vertices=True,
        dummy_size=0.4,
    )
    left = min(x for _, (x, _) in positions)
    points = {
        int(node): (round((height - y) / 100), round((x - left) / 100, 2)) for node, (x, y) in positions
    }
    after_bend = {int(start): int(end) for start, end in segments or () if int(start) >= len(ids)}
    routes = {}
    for start, end in segments or ():
        route, node = [], int(end)
        while int(start) < len(ids) <= node:
            route.append(points[node])
            node = after_bend[node]
        routes[start, node] = route
    bends = [routes.get(pair, []) for pair in pairs]
    return Diagram(edges, {event: points[number] for number, event in enumerate(ids)}, bends)
