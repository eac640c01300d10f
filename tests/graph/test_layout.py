import itertools
import random

from cer_plugin.graph import layout


def test_every_edge_is_drawn_once_from_layer_to_layer_and_no_boxes_collide(graph_of):
    chooser = random.Random(0)
    pairs = [
        [f"node {group}-{chooser.randrange(size)} stalled" for _ in range(2)]
        for group, size in enumerate([1, 2, 3, 5, 8, 13, 200] * 8)
        for _ in range(size * 3 // 2 + 1)
    ]
    graph = graph_of(pairs)
    diagrams = [diagram for group in layout.groups(graph.edges) for diagram in layout.diagrams(group)]
    assert sorted(id(edge) for diagram in diagrams for edge in diagram.edges) == sorted(map(id, graph.edges))
    for diagram in diagrams:
        assert len(diagram.edges) <= layout.MOST_EDGES
        for first, second in itertools.combinations(diagram.places.values(), 2):
            assert first[0] != second[0] or abs(first[1] - second[1]) > 0.98
        for edge, bends in zip(diagram.edges, diagram.bends, strict=True):
            route = [diagram.places[edge.cause.id], *bends, diagram.places[edge.effect.id]]
            steps = {after[0] - before[0] for before, after in itertools.pairwise(route)}
            assert steps in ([{0}] if edge.cause is edge.effect else [{1}, {-1}])


def test_causes_come_before_their_effects(graph_of):
    graph = graph_of([("rain", "floods"), ("floods", "mud"), ("rain", "mud")])
    [diagram] = layout.diagrams(graph.edges)
    assert [diagram.places[event.id][0] for event in graph.events] == [0, 1, 2]
