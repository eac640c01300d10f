import itertools
import json

import networkx as nx
import pytest

from cer_plugin.errors import UserError
from cer_plugin.graph.graphml import write_graphml
from cer_plugin.graph.merging import merge


def labels(events):
    return [event.label for event in events]


def arrows(text):
    return [pair.split(">") for pair in text.split()]


def test_root_causes_and_chains(graph_of):
    graph = graph_of(
        arrows("wind>outages rain>floods floods>outages outages>refunds floods>mud frost>cracks")
    )
    [refunds], [mud] = graph.find("REFUNDS"), graph.find("mud")
    assert labels(graph.root_causes()) == ["rain", "wind", "frost"]
    assert labels(graph.root_causes(mud)) == ["rain"]
    assert graph.root_causes(graph.find("rain")[0]) == []
    assert [" ".join(labels(chain)) for chain in graph.chains()] == [
        *("rain floods outages refunds", "wind outages refunds", "rain floods mud", "frost cracks")
    ]
    assert list(map(labels, graph.chains(to=refunds, limit=1))) == [["rain", "floods", "outages", "refunds"]]
    assert labels(graph.effects(graph.causes(mud)[0])) == ["outages", "mud"]


def test_a_loop_is_its_own_root_cause_unless_something_feeds_it(graph_of):
    loop = arrows("retries>load load>timeouts timeouts>retries timeouts>refunds echoes>echoes")
    assert set(labels(graph_of(loop).root_causes())) == {"retries", "load", "timeouts", "echoes"}
    graph = graph_of([*loop, ("sales", "load")])
    assert labels(graph.root_causes()) == ["sales", "echoes"]
    assert [" ".join(labels(chain)) for chain in graph.chains()] == [
        *("sales load timeouts retries", "sales load timeouts refunds")
    ]


def test_chains_end_where_every_event_causes_every_other(graph_of):
    graph = graph_of(itertools.permutations([f"node {number} stalled" for number in range(30)], 2))
    for chains in (graph.chains(limit=50), graph.chains(to=graph.events[0], limit=50)):
        assert len(set(map(tuple, chains))) == 50
        assert {len(set(chain)) for chain in chains} == set(map(len, chains)) == {30}


def test_a_chain_may_be_longer_than_the_recursion_limit(graph_of):
    [chain] = graph_of(itertools.pairwise(f"node {number} stalled" for number in range(2000))).chains()
    assert len(chain) == 2000


def test_an_event_of_another_graph_is_refused(graph_of):
    graph = graph_of(arrows("rain>floods"))
    for other in ("rain", graph_of(arrows("wind>waves")).events[0]):
        with pytest.raises(UserError, match="is not an event of this graph"):
            graph.root_causes(other)


def test_graphml_keeps_every_mention_whatever_its_characters(linked, tmp_path):
    odd = '<b>R&D</b> "\x00\x1b\ufffe]]> 🙂\r\nfailed'
    found = [
        linked(name, f"{{{odd}}}, so {{users left}}.", score=score)
        for name, score in (("a\x01", 0.5), ("b", 0.75))
    ]
    write_graphml(merge(found), tmp_path / "graph.graphml")
    network = nx.read_graphml(tmp_path / "graph.graphml")
    [(cause, effect, edge)] = network.edges(data=True)
    assert network.nodes[cause]["label"] == '<b>R&D</b> "\ufffd\ufffd\ufffd]]> 🙂 failed'
    assert json.loads(network.nodes[cause]["mentions"]) == [
        {"document": name, "text": odd, "start": 1, "end": len(odd) + 1} for name in ("a\x01", "b")
    ]
    assert [network.nodes[node]["root_cause"] for node in (cause, effect)] == [True, False]
    assert (edge["weight"], edge["score"], edge["kind"], len(json.loads(edge["links"]))) == (
        2,
        0.75,
        "clause",
        2,
    )
