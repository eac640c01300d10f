"""The merged graph for other tools."""

import json
import re
from dataclasses import asdict

import networkx as nx

from cer_plugin.files.outputs import replacing
from cer_plugin.files.text import PathLike
from cer_plugin.graph.causal_graph import CausalGraph

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_networkx(graph: CausalGraph) -> nx.DiGraph:
    """The graph, with the attributes that `graph.graphml` has."""
    roots = {event.id for event in graph.root_causes()}
    network = nx.DiGraph()
    for event in graph.events:
        network.add_node(
            event.id,
            label=_NOT_IN_XML.sub("\ufffd", event.label),
            root_cause=event.id in roots,
            document_count=len(event.documents),
            mention_count=len(event.mentions),
            mentions=_as_json([asdict(mention) for mention in event.mentions]),
        )
    for edge in graph.edges:
        links = [placed.link for placed in edge.links]
        scores = [link.score for link in links if link.score is not None]
        network.add_edge(
            edge.cause.id,
            edge.effect.id,
            marker=_NOT_IN_XML.sub("\ufffd", ", ".join(sorted({link.marker or "none" for link in links}))),
            weight=float(len(links)),
            kind=", ".join(sorted({link.kind for link in links})),
            links=_as_json([placed.to_json() for placed in edge.links]),
            **({"score": max(scores)} if scores else {}),
        )
    return network


def write_graphml(graph: CausalGraph, path: PathLike) -> None:
    """The file appears whole or not at all."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        # Gephi looks for the label and the weight under keys with those ids.
        nx.write_graphml_xml(to_networkx(graph), file, named_key_ids=True)


def _as_json(value: object) -> str:
    """GraphML has no lists. JSON can also spell the characters that XML forbids, so none is lost."""
    return _NOT_IN_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))
