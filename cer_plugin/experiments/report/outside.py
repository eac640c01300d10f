"""Puts systems from outside a sweep into its tables and comparisons."""

import json
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cer_plugin.errors import UserError
from cer_plugin.experiments.report.answer_files import answered_items
from cer_plugin.experiments.report.items import Item, metrics_of
from cer_plugin.experiments.report.results import Results, Scores
from cer_plugin.experiments.report.tables import default_tables
from cer_plugin.experiments.sweep.grid import Cell, Comparison, Row, Table
from cer_plugin.experiments.sweep.records import EvaluationRecord, read_predictions
from cer_plugin.files.output_kinds import OutputKind
from cer_plugin.files.outputs import open_atomic

_ITEMS = OutputKind(
    "an evaluation's items", rb'\{"item": 1, "sentence1": .*"sentence2": "(?:[^"\\]|\\.)*"\}\n'
)


class Predictions(NamedTuple):
    system: str
    evaluation: str
    path: Path


class _Rivals(NamedTuple):
    """The sweep's systems that an outside one is set beside, and one of their results."""

    names: list[str]
    record: EvaluationRecord
    items: list[Item]


def add_outside_systems(results: Results, given: Sequence[Predictions], against: Sequence[str]) -> None:
    """Several files for one system and evaluation are its seeds."""
    grid = results.plan.grid
    grid.tables = grid.tables or default_tables(grid)
    files: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for system, evaluation, path in given:
        if not system.strip() or results.runs_of(system):
            raise UserError(f"an outside system needs a name that the sweep does not use, not '{system}'")
        if path.resolve() in map(Path.resolve, files[system][evaluation]):
            raise UserError(f"{path} is given twice for '{system}', and would count as two seeds")
        files[system][evaluation].append(path)
    rivals = {
        name: _rivals(results, name, against) for name in dict.fromkeys(one.evaluation for one in given)
    }
    for system, by_evaluation in files.items():
        for evaluation, paths in by_evaluation.items():
            results.outside[system, evaluation] = _scores(paths, rivals[evaluation])
            grid.comparisons += [
                Comparison(systems=(name, system), evaluation=evaluation) for name in rivals[evaluation].names
            ]
            names = ", ".join(path.name for path in paths)
            grid.notes.append(
                f"{system} was not run by this sweep. Its answers on {evaluation} are from {names}."
            )
        for table in grid.tables:
            _add_row(table, system, {name: rivals[name].names for name in by_evaluation})


def write_items(results: Results, evaluation: str, against: Sequence[str], output: Path) -> int:
    """The pairs that an outside system must answer, without their labels. Returns how many."""
    items = _rivals(results, evaluation, against).items
    if "sentence1" not in items[0]:
        raise UserError(f"the items of '{evaluation}' are the rows of its data file, so predict on that file")
    if output.suffix != ".jsonl":
        raise UserError(f"{output}: the name of the list of items must end in .jsonl")
    _ITEMS.refuse_other_file(output)
    pairs = sorted(
        {(item["sentence1"], item["sentence2"]) for item in items}
    )  # Their order shows the labels.
    with open_atomic(output) as file:
        for number, (first, second) in enumerate(pairs, 1):
            file.write(json.dumps({"item": number, "sentence1": first, "sentence2": second}) + "\n")
    return len(pairs)


def _rivals(results: Results, evaluation: str, against: Sequence[str]) -> _Rivals:
    runs = [run for run in results.plan.runs if evaluation in run.evaluations]
    if not runs:
        known = dict.fromkeys(name for run in results.plan.runs for name in run.evaluations)
        raise UserError(f"the sweep has no evaluation '{evaluation}'; it has {', '.join(known) or 'none'}")
    chosen = set()
    for pattern in against or ["*"]:
        if not (found := {run.system for run in results.plan.runs if _matches(run.system, pattern)}):
            raise UserError(f"--against '{pattern}' matches no system of the sweep")
        chosen |= found
    runs = [run for run in runs if run.system in chosen]
    # A run that has not learnt still knows the items.
    files = {results.root / run.folder / run.evaluations[evaluation].file: run.system for run in runs}
    finished = {system: file for file, system in files.items() if file.is_file()}
    if not finished:
        raise UserError(f"no chosen system has finished '{evaluation}', so its items are not known yet")
    (first, file), *others = finished.items()
    record, items = EvaluationRecord.read(file), list(read_predictions(file))
    keys = {item["key"] for item in items}
    for system, other in others:
        theirs = list(read_predictions(other))
        if EvaluationRecord.read(other).identity != record.identity or {row["key"] for row in theirs} != keys:
            raise UserError(
                f"'{first}' and '{system}' were scored on different items for '{evaluation}'; "
                "choose the systems to compare with by --against"
            )
        if "first_label" not in items[0]:  # An AllenNLP model of another package stores less about its items.
            items = theirs
    sources = [sorted(run.evaluations[evaluation].checksums.values()) for run in runs]
    names = [run.system for run, source in zip(runs, sources, strict=True) if source == record.identity[1]]
    return _Rivals(list(dict.fromkeys(names)), record, items)


def _matches(system: str, pattern: str) -> bool:
    return system == pattern or fnmatchcase(system, pattern)


def _scores(paths: list[Path], rivals: _Rivals) -> Scores:
    scores = Scores()
    for number, path in enumerate(paths, 1):
        items = answered_items(path, rivals.items)
        # No seed of a sweep is negative, so none of these is paired with one.
        scores.records[-number] = rivals.record.model_copy(update={"metrics": metrics_of(items)})
        scores.items[-number] = partial(iter, items)
    return scores


def _add_row(table: Table, system: str, rivals: dict[str, list[str]]) -> None:
    """In each column, it takes the evaluation and metric of the first rival there."""
    cells = []
    for column in zip(*map(table.cells_of, table.rows), strict=True):
        like = next((cell for cell in column if cell.system in rivals.get(str(cell.evaluation), ())), None)
        cells.append(like and Cell(evaluation=like.evaluation, metric=like.metric))
    if any(cells):
        table.rows.append(Row(system=system, cells=cells))
