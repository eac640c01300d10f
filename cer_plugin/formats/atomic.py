"""ATOMIC's two directional relations as pairs, in the order (event, tail)."""

import json
from collections import Counter
from collections.abc import Iterator

from cer_plugin.errors import UserError
from cer_plugin.files.header import Layout
from cer_plugin.files.row import Row, excerpt, fold_name
from cer_plugin.formats.atomic_sentences import event_sentence, tail_sentence
from cer_plugin.records import CAUSE, EFFECT, Pair

_DIRECTIONAL = {"xEffect": CAUSE, "xNeed": EFFECT}
# The rest of ATOMIC and ATOMIC 2020. They are listed so that a misspelt relation is an error.
_OTHER = (
    *("oEffect", "oReact", "oWant", "xAttr", "xIntent", "xReact", "xWant", "xReason", "AtLocation"),
    *("CapableOf", "Causes", "Desires", "HasProperty", "HasSubEvent", "HinderedBy", "isAfter"),
    *("isBefore", "isFilledBy", "MadeUpOf", "NotDesires", "ObjectUse"),
)
_RELATIONS = {relation: relation for relation in (*_DIRECTIONAL, *_OTHER)}


def _is_triple(cells: list[str]) -> bool:
    relations = set(map(fold_name, _RELATIONS))
    # A v4 header, too, has a relation in its second cell.
    if len(cells) < 3 or fold_name(cells[1]) not in relations or fold_name(cells[0]) in {"event", *relations}:
        return False
    if _names_person_x(cells[2]) and not _names_person_x(cells[0]):
        raise UserError("the event seems to come last; add a header that names event, relation and tail")
    return True


V4_LAYOUT = Layout(("event", *_DIRECTIONAL))
TRIPLE_LAYOUT = Layout(("event", "relation", "tail"), is_first_row=_is_triple)


def pairs_from_v4_row(row: Row, left_out: Counter[str]) -> Iterator[Pair]:
    for relation in _DIRECTIONAL:
        for tail in _tails(row, relation):
            yield from _pair(row, relation, tail, left_out)


def pairs_from_triple(row: Row, left_out: Counter[str]) -> Iterator[Pair]:
    relation = row.choice("relation", _RELATIONS)
    if relation in _DIRECTIONAL:
        yield from _pair(row, relation, row.optional_text("tail") or "", left_out)
    else:
        left_out["relation without a direction"] += 1


def _names_person_x(cell: str) -> bool:
    return "personx" in cell.casefold().replace(" ", "")


def _tails(row: Row, relation: str) -> list[str]:
    cell = row.get(relation) or []
    try:
        tails = json.loads(cell) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        tails = None
    if not isinstance(tails, list) or not all(isinstance(tail, str) for tail in tails):
        raise row.error(f"'{relation}' must be a JSON list of strings, not {excerpt(cell)}")
    return tails


def _pair(row: Row, relation: str, tail: str, left_out: Counter[str]) -> Iterator[Pair]:
    event = event_sentence(row.text("event"))
    if sentence := tail_sentence(tail):
        yield Pair(event, sentence, _DIRECTIONAL[relation], id=row.id, document=event, source="atomic")
    else:
        left_out['tail that is "none" or empty'] += 1
