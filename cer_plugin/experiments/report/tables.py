"""The report's tables as plain text, which each output format then escapes and lays out."""

import re
from dataclasses import dataclass
from statistics import fmean, stdev

from cer_plugin.experiments.report import statistics
from cer_plugin.experiments.report.results import Results, Scores
from cer_plugin.experiments.sweep.grid import Cell, Column, Comparison, Grid, Row, Table

STATUS_WORDS = {"absent": "data absent", "failed": "failed", "pending": "not run"}

READING_THE_TABLES = (
    "Shares are in percent. A cell gives the mean ± the standard deviation over seeds, the 95% t-interval "
    "of that mean, and the number of seeds. That interval leaves out the luck of the evaluation set. "
    "† marks one run, or runs with one score: there it is Wilson's 95% interval over the independent items. "
    "A run that stayed at chance on all its evaluations counts as failed, and is left out."
)
READING_THE_TESTS = (
    "Differences are A minus B, with 95% intervals. The test over items is a paired t-test on each item's "
    "share of seeds that got it right, in which a pair and its reverse, or rows with one id, count once. "
    "The test over seeds is a t-test on the runs' scores. A system is called higher only if every test "
    "that could be made has p < 0.05. The p-values are not corrected for multiple comparisons."
)

_SHARE = re.compile(r"(?:^|[_-])(acc|accuracy|f1|fscore|rate|precision|recall)(?:$|[_-])")


@dataclass(frozen=True)
class Entry:
    text: str = ""
    detail: str = ""
    kind: str = "number"
    """Or "name", "paper" or "missing"."""


@dataclass(frozen=True)
class TextTable:
    title: str
    caption: str
    header: list[Entry]
    rows: list[list[Entry]]


def score_tables(results: Results) -> list[TextTable]:
    grid = results.plan.grid
    return [_score_table(results, table) for table in grid.tables or default_tables(grid)]


def default_tables(grid: Grid) -> list[Table]:
    names = list(dict.fromkeys(name for system in grid.systems for name in grid.evaluations_of(system)))
    if not names:
        return []
    rows = [
        Row(system=system.name, cells=[Cell() if name in known else None for name in names])
        for system in grid.systems
        if (known := grid.evaluations_of(system))
    ]
    return [Table(title="Accuracy", columns=[Column(title=n, evaluation=n) for n in names], rows=rows)]


def _score_table(results: Results, table: Table) -> TextTable:
    selected = [table.cells_of(row) for row in table.rows]
    has_paper = [any(cell.paper is not None for cell in column) for column in zip(*selected, strict=True)]
    header = [Entry(kind="name")]
    for column, beside in zip(table.columns, has_paper, strict=True):
        header += [Entry(column.title), Entry("Paper", kind="paper")][: 1 + beside]
    rows = []
    for row, cells in zip(table.rows, selected, strict=True):
        entries = [Entry(row.title or row.system or "", kind="name")]
        for cell, beside in zip(cells, has_paper, strict=True):
            paper = "" if cell.paper is None else _number(cell.paper, str(cell.metric))
            entries += [_ours(results, cell), Entry(paper, kind="paper")][: 1 + beside]
        rows.append(entries)
    return TextTable(table.title, table.caption, header, rows)


def _ours(results: Results, cell: Cell) -> Entry:
    if cell.system is None:
        return Entry()
    scores, metric = results.scores(cell.system, str(cell.evaluation)), str(cell.metric)
    values = list(scores.values(metric).values())
    if not values:
        return _missing(scores, metric)
    planned = len(scores.records) + len(scores.obstacles)
    seeds = f"n={len(values)}" + (f" of {planned}" if len(values) < planned else "")
    if failed := sum(obstacle.status == "failed" for obstacle in scores.obstacles):
        seeds += f", {failed} failed"
    mean = _number(fmean(values), metric)
    if len(set(values)) > 1:
        low, high = statistics.mean_interval(values)
        if _SHARE.search(metric):
            low, high = max(low, 0), min(high, 1)
        return Entry(f"{mean} ± {_number(stdev(values), metric)}", f"{_range(low, high, metric)}, {seeds}")
    if hits := scores.hits(metric):
        low, high = statistics.share_interval(values[0], len({group for _, group in hits}))
        return Entry(mean, f"{_range(low, high, metric)}†, {seeds}")
    return Entry(mean, seeds)


def _missing(scores: Scores, metric: str) -> Entry:
    if scores.records:
        return Entry(f"no metric {metric}", kind="missing")
    statuses = {obstacle.status for obstacle in scores.obstacles}
    return Entry(next(word for status, word in STATUS_WORDS.items() if status in statuses), kind="missing")


def _number(value: float, metric: str, sign: str = "") -> str:
    text = f"{100 * value:{sign}z.1f}" if _SHARE.search(metric) else f"{value:{sign}z.3f}"
    return text.replace("-", "−")


def _range(low: float, high: float, metric: str) -> str:
    return f"{_number(low, metric)} to {_number(high, metric)}"


def comparison_tables(results: Results) -> list[TextTable]:
    rows = [_compare(results, comparison) for comparison in results.plan.grid.comparisons]
    header = [
        *(Entry(title, kind="name") for title in ("A", "B", "On")),
        *map(Entry, ("A − B", "Over items", "Over seeds")),
        Entry("Reading", kind="name"),
    ]
    return [TextTable("Comparisons", READING_THE_TESTS, header, rows)] if rows else []


def _compare(results: Results, comparison: Comparison) -> list[Entry]:
    metric = comparison.metric
    names = [
        Entry(comparison.systems[0], comparison.title, "name"),
        Entry(comparison.systems[1], kind="name"),
        Entry(comparison.evaluation, metric, "name"),
    ]
    first, second = (results.scores(system, comparison.evaluation) for system in comparison.systems)
    for scores in (first, second):
        if not scores.values(metric):
            return [*names, _missing(scores, metric), Entry(), Entry(), Entry("cannot tell", kind="name")]
    a, b = first.hits(metric), second.hits(metric)
    if _data_of(first) != _data_of(second) or (a and b and a.keys() != b.keys()):
        refusal = Entry("different items", kind="missing")
        return [*names, refusal, Entry(), Entry(), Entry("cannot tell", kind="name")]
    tests = {
        "items": statistics.over_items([a[k] - b[k] for k in a], [k[1] for k in a]) if a and b else None,
        "seeds": statistics.over_seeds(first.values(metric), second.values(metric)),
    }
    difference = fmean(first.values(metric).values()) - fmean(second.values(metric).values())
    return [
        *names,
        Entry(
            _number(difference, metric, "+"), f"n={len(first.values(metric))}, {len(second.values(metric))}"
        ),
        *(_test_entry(test, metric) for test in tests.values()),
        _reading(difference, {name: test for name, test in tests.items() if test}),
    ]


def _data_of(scores: Scores) -> tuple[int, list[str]]:
    return next(iter(scores.records.values())).identity


def _test_entry(test: statistics.TTest | None, metric: str) -> Entry:
    if test is None:
        return Entry("no test", kind="missing")
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
    return Entry(p, f"{_range(test.low, test.high, metric)}, {test.kind}")


def _reading(difference: float, tests: dict[str, statistics.TTest]) -> Entry:
    if not tests or any(test.p >= statistics.LEVEL for test in tests.values()):
        return Entry("cannot tell", kind="name")
    caveat = f"over {next(iter(tests))} only" if len(tests) == 1 else ""
    return Entry(f"{'A' if difference > 0 else 'B'} is higher", caveat, "name")
