"""Reads another system's predictions, and lines them up with an evaluation's items, one for one."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import more_itertools

from cer_plugin.errors import InputError
from cer_plugin.experiments.report.items import Item
from cer_plugin.experiments.sweep.records import text_checksum
from cer_plugin.files.header import Layout
from cer_plugin.files.row import Row, excerpt, fold_name
from cer_plugin.files.tables import read_rows, text_rows
from cer_plugin.files.text import PathLike
from cer_plugin.formats.arct_answers import LABEL_COLUMN
from cer_plugin.records import CAUSE, EFFECT, LABELS

# The first that a row has is its answer, and any later one is the true label.
_ANSWER_COLUMNS = ("prediction", "predicted", "pred", "label", LABEL_COLUMN)
_KEPT = ("key", "group", "gold", "reversed")


def answered_items(path: Path, items: Sequence[Item]) -> list[Item]:
    """`items` with the file's answers in place of their own."""
    rows = list(read_rows(path, [Layout((name,)) for name in _ANSWER_COLUMNS], read_text=_text_rows))
    if "sentence1" in items[0]:
        rows = _by_pair(path, rows, items)
        has_odds = _probabilities(rows[0]) is not None
        answers = [_pair_answer(row, item, has_odds) for row, item in zip(rows, items, strict=True)]
    else:
        rows = _by_question(path, rows, items)
        first = _first_label(path, rows, items[0])
        answers = [_choice_answer(row, item, first) for row, item in zip(rows, items, strict=True)]
    return [
        {key: item[key] for key in _KEPT if key in item} | one
        for item, one in zip(items, answers, strict=True)
    ]


def _text_rows(path: PathLike, source: Iterator[tuple[int, str]], layouts: Sequence[Layout]) -> Iterator[Row]:
    """A table, or lines of `LABEL` or `ID LABEL`, as leaderboards take them."""
    lines = more_itertools.peekable(source)
    number, first = lines.peek()
    names = list(map(fold_name, _cells(first)))
    has_header = not set(names).isdisjoint(map(fold_name, _ANSWER_COLUMNS))
    is_plain = first.startswith("# ") or names[:-1] in ([], ["id"]) if has_header else True
    if not is_plain or first.lstrip().startswith(("{", "[")):
        yield from text_rows(path, lines, layouts)
        return
    for number, line in lines:
        cells = _cells(line)
        if not cells or line.startswith("#") or (has_header and line == first):
            continue
        if len(cells) > 2:
            expected = "a label, an id and a label, or a header with the column 'label'"
            raise InputError(path, number, f"expected {expected}; found {excerpt(line)}")
        yield Row(path, number, dict(zip(("label", "id"), reversed(cells), strict=False)))


def _cells(line: str) -> list[str]:
    return re.findall(r'[^\s,;|"]+', line)


def _by_pair(path: Path, rows: list[Row], items: Sequence[Item]) -> list[Row]:
    """A pair that the evaluation repeats needs only one row."""
    wanted = Counter((item["sentence1"], item["sentence2"]) for item in items)
    found: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        if not row.count_of(["sentence1"]):
            raise row.error("has no sentence1; pairs are matched by their sentences, which --items lists")
        pair = row.text("sentence1"), row.text("sentence2")
        if pair not in wanted:
            raise row.error(f"the pair {excerpt(pair)} is not in the evaluation")
        same = found.setdefault(pair, [])
        if len(same) == wanted[pair] or (same and _answer_cell(same[0]) != _answer_cell(row)):
            raise row.error(f"repeats the pair of line {same[0].line}")
        same.append(row)
    if missing := [pair for pair in wanted if pair not in found]:
        raise InputError(
            path,
            None,
            f"lacks {len(missing):,} of the {len(wanted):,} pairs, such as {excerpt(missing[0])}; "
            "an evaluation adds mirrors and negatives to its file, and --items lists them all",
        )
    in_turn = {pair: itertools.cycle(same) for pair, same in found.items()}
    return [next(in_turn[item["sentence1"], item["sentence2"]]) for item in items]


def _by_question(path: Path, rows: list[Row], items: Sequence[Item]) -> list[Row]:
    """By id where both sides have ids and none repeats, and otherwise in order."""
    ours = [str(item["id"]).strip() for item in items if "id" in item]
    theirs = _ids(rows, set(ours)) if len(ours) == len(items) else None
    if theirs is not None and len(set(ours)) == len(ours):
        return _by_id(path, rows, theirs, ours)
    for row, given, own in zip(rows, theirs or (), ours, strict=False):
        if given != own:
            raise row.error(f"has the id {excerpt(given)} where the data has {excerpt(own)}; keep its order")
    if len(rows) != len(items):
        raise InputError(
            path, None, f"has {len(rows):,} predictions, but the evaluation has {len(items):,} items"
        )
    return rows


def _ids(rows: list[Row], known: set[str]) -> list[str] | None:
    """A table may have its own row numbers beside aNLI's story_id."""
    columns = [[row.get("story_id") for row in rows], [row.id for row in rows]]
    columns = [column for column in columns if any(value is not None for value in column)]
    ids = [["" if value is None else str(value).strip() for value in column] for column in columns]
    return max(ids, key=lambda column: len(known.intersection(column)), default=None)


def _by_id(path: Path, rows: list[Row], theirs: list[str], ours: list[str]) -> list[Row]:
    known, found = set(ours), dict[str, Row]()
    for row, name in zip(rows, theirs, strict=True):
        if name not in known:
            raise row.error(f"the id {excerpt(name)} is not in the evaluation" if name else "has no id")
        if name in found:
            raise row.error(f"repeats the id {excerpt(name)} of line {found[name].line}")
        found[name] = row
    if missing := [name for name in ours if name not in found]:
        cause = f"lacks {len(missing):,} of the {len(ours):,} ids, such as {excerpt(missing[0])}"
        raise InputError(path, None, cause)
    return [found[name] for name in ours]


def _answer_cell(row: Row) -> Any:
    return row.get(_answer_columns(row)[0])


def _answer_columns(row: Row) -> list[str]:
    return [name for name in _ANSWER_COLUMNS if row.count_of([name])] or ["label"]


def _answer(row: Row, item: Item, meanings: dict[str, Any]) -> Any:
    answer, *truths = _answer_columns(row)
    for column in filter(row.has_label, [*truths, "gold"]):
        if row.choice(column, meanings) != item["gold"]:
            raise row.error(f"its '{column}' is not the evaluation's true label, so the rows do not line up")
    return row.choice(answer, meanings)


def _first_label(path: Path, rows: list[Row], item: Item) -> int:
    """The number of the first choice. Older results do not hold it, and then the answers must show it."""
    if rows[0].count_of(["key", "group", "gold"]) == 3:  # Another sweep's predictions.
        return 0
    if "first_label" in item:
        return int(item["first_label"])
    count = len(item["probabilities"])
    given = {row.choice(_answer_columns(row)[0], {str(n): n for n in range(count + 1)}) for row in rows}
    if (0 in given) == (count in given):
        raise InputError(
            path, None, "its labels do not show whether the choices are numbered from 0 or from 1"
        )
    return int(count in given)


def _choice_answer(row: Row, item: Item, first: int) -> Item:
    for column, checksum in item.get("texts", {}).items():
        if (text := row.optional_text(column)) is not None and text_checksum(text) != checksum:
            raise row.error(f"its '{column}' is not that of the evaluation's item {item['key'] + 1:,}")
    return {"predicted": _answer(row, item, {str(first + n): n for n in range(len(item["probabilities"]))})}


def _pair_answer(row: Row, item: Item, has_odds: bool) -> Item:
    answer = {"predicted": _answer(row, item, {label: label for label in LABELS})}
    odds = _probabilities(row)
    if has_odds != (odds is not None):
        raise row.error("either every row must have probabilities, or none")
    return answer | ({"probabilities": odds} if odds else {})


def _probabilities(row: Row) -> dict[str, float] | None:
    """Of the two directions, from an object or from two columns."""
    given = row.get("probabilities")
    cells = Row.from_object(given, row.path, row.line) if isinstance(given, dict) else row
    if cells.get(CAUSE) is None and cells.get(EFFECT) is None:
        return None
    odds = {}
    for label in (CAUSE, EFFECT):
        text = str(cells.require(label)).replace(",", ".")
        try:
            odds[label] = float(text)
        except ValueError:
            odds[label] = math.nan
        if not math.isfinite(odds[label]):
            raise row.error(f"the probability of {label} must be a number, not {excerpt(text)}")
    return odds
