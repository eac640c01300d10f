"""The merged graph, and the questions that it answers."""

import heapq
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import networkx as nx

from cer_plugin.errors import UserError
from cer_plugin.graph.placed_link import PlacedLink


@dataclass(frozen=True, slots=True)
class Mention:
    """One place where a document names an event."""

    document: str
    text: str
    """Exactly the document's `text[start:end]`."""
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Event:
    """A node of the graph."""

    id: str
    """As in `graph.graphml`. The same links always give the same ids."""
    label: str
    """The commonest wording."""
    mentions: tuple[Mention, ...] = field(repr=False, hash=False)

    @property
    def documents(self) -> list[str]:
        """The names of those that mention it."""
        return list(dict.fromkeys(mention.document for mention in self.mentions))


@dataclass(frozen=True, slots=True)
class Edge:
    """One event causes another."""

    cause: Event
    effect: Event
    links: tuple[PlacedLink, ...] = field(repr=False, hash=False)
    """Every place that says so. Each has a `document`, a `link`, and the `number` of its line or page."""


class CausalGraph:
    """Events, and which causes which. `merge` and `read_graph` make one."""

    events: Sequence[Event]
    edges: Sequence[Edge]

    def __init__(self, events: Sequence[Event], edges: Sequence[Edge]) -> None:
        self.events, self.edges = events, edges
        self._network = nx.DiGraph()
        self._network.add_nodes_from(event.id for event in events)
        self._network.add_edges_from((edge.cause.id, edge.effect.id) for edge in edges)
        self._by_id = {event.id: event for event in events}

    def find(self, words: str) -> list[Event]:
        """The events with a mention that holds `words`, in any case. The most mentioned come first."""
        wanted = _folded(words)
        found = (event for event in self.events if any(wanted in _folded(at.text) for at in event.mentions))
        return sorted(found, key=lambda event: -len(event.mentions))

    def causes(self, event: Event) -> list[Event]:
        """Its direct causes."""
        return [self._by_id[cause] for cause in self._network.pred[self._id_of(event)]]

    def effects(self, event: Event) -> list[Event]:
        """Its direct effects."""
        return [self._by_id[effect] for effect in self._network.succ[self._id_of(event)]]

    def root_causes(self, of: Event | None = None) -> list[Event]:
        """The events that nothing is said to cause: all of them, or those behind one event.

        Every event in a loop that has no cause outside itself is one. Those in the most documents come
        first, and then those that begin the longest chains.
        """
        behind = nx.ancestors(self._network, self._id_of(of)) if of else self._by_id
        roots = [event for event in self.events if event.id in behind and self._steps_behind[event.id] == 0]
        return sorted(
            roots,
            key=lambda root: (-len(root.documents), -self._steps_ahead[root.id], -len(self.effects(root))),
        )

    def chains(self, to: Event | None = None, limit: int = 100) -> list[list[Event]]:
        """Up to `limit` paths from a root cause to a last effect, or `to` one event. The longest come first.

        No chain has an event twice, so one that meets a loop goes round it once at most.
        """
        if to is None:
            paths = _paths([root.id for root in self.root_causes()], self._network.succ, self._steps_ahead)
        else:
            paths = (path[::-1] for path in _paths([self._id_of(to)], self._network.pred, self._steps_behind))
        found = itertools.islice((path for path in paths if len(path) > 1), limit)
        return [[self._by_id[step] for step in path] for path in sorted(found, key=len, reverse=True)]

    def recurring(self, documents: int = 2) -> list[Event]:
        """The events that at least so many documents mention. Those in the most come first."""
        found = (event for event in self.events if len(event.documents) >= documents)
        return sorted(found, key=lambda event: (-len(event.documents), -len(event.mentions)))

    def _id_of(self, event: Event) -> str:
        if not isinstance(event, Event) or self._by_id.get(event.id) != event:
            raise UserError(f"{event!r} is not an event of this graph; `find` gives events by their words")
        return event.id

    @cached_property
    def _steps_ahead(self) -> dict[str, int]:
        return _steps_to_an_end(self._network)

    @cached_property
    def _steps_behind(self) -> dict[str, int]:
        return _steps_to_an_end(self._network.reverse(copy=False))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _steps_to_an_end(network: nx.DiGraph) -> dict[str, int]:
    """The length of the longest path from each node, in which a whole loop counts as one node."""
    steps: dict[str, int] = {}
    for loop in nx.strongly_connected_components(network):  # Each comes after all those that it leads to.
        onward = (steps[after] + 1 for node in loop for after in network.succ[node] if after not in loop)
        steps |= dict.fromkeys(loop, max(onward, default=0))
    return steps


def _paths(
    starts: Sequence[str], onward: Mapping[str, Mapping[str, object]], steps: Mapping[str, int]
) -> Iterator[list[str]]:
    """Paths that cannot go on, the most promising first. Each costs one walk, however many there are."""
    order = itertools.count()
    forks: list[tuple[int, int, list[str], int, str]] = []
    for start in starts:
        heapq.heappush(forks, (-steps[start], next(order), [], 0, start))
    while forks:
        _, _, earlier, length, node = heapq.heappop(forks)
        path = [*earlier[:length], node]
        visited = set(path)
        while ways := [way for way in onward[path[-1]] if way not in visited]:
            best = max(ways, key=steps.__getitem__)
            for way in ways:
                if way != best:
                    heapq.heappush(forks, (-len(path) - steps[way], next(order), path, len(path), way))
            path.append(best)
            visited.add(best)
        yield path
