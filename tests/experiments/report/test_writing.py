"""Reports over made-up results, whose figures can be worked out by hand."""

import base64
import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest
from defusedxml import ElementTree
from markdown_it import MarkdownIt

from cer_plugin.cli import main
from cer_plugin.experiments.report.writing import escape_latex
from cer_plugin.experiments.sweep.grid import Grid
from cer_plugin.experiments.sweep.records import (
    EvaluationRecord,
    Obstacle,
    Plan,
    PlannedEvaluation,
    PlannedRun,
    write_predictions,
)

STORED = Path(__file__).parents[3] / "fixtures/sweep_v1"
MARKUP = r"<script>x</script> | [a](b) *c* `d` $\frac$ &lt; 100% _e_ \input{f} http://g.test"
COLUMN = {"title": "Test", "evaluation": "test"}


def store(root, hits, checksums=(), **keys):
    """`hits` has, for each system and seed, how many of 100 items were right, or why there is no result."""
    runs = []
    for system, by_seed in hits.items():
        for seed, right in enumerate(by_seed, 1):
            data = {"data": "t", "overrides": {}, "checksums": {"t": dict(checksums).get(system, "0")}}
            evaluations = {"test": PlannedEvaluation(file="test.json", **data)}
            run = PlannedRun(system=system, seed=seed, folder=str(len(runs)), evaluations=evaluations)
            runs.append(run)
            if right == "absent":
                run.obstacle = Obstacle(status="absent", reason=MARKUP)
            elif right == "failed":
                Obstacle(status="failed", reason=MARKUP).write(root / run.folder / "failure.json")
            elif right != "pending":
                record = root / run.folder / "test.json"
                same = {"gold": 1, "probabilities": [0.5, 0.5]}
                items = ({"key": i, "group": i, "predicted": int(i < right), **same} for i in range(100))
                write_predictions(record, items)
                metrics = {"accuracy": right / 100, "loss": 0.25}
                EvaluationRecord(name="test", versions={}, metrics=metrics, items=100, **data).write(record)
    systems = [{"name": name, "config": "c"} for name in hits]
    grid = Grid(**{"title": "T", "systems": systems, "evaluations": {"test": {"data": "t"}}, **keys})
    Plan(grid_file="grid.jsonnet", profile="cpu", grid=grid, runs=runs).write(root / "sweep.json")


def report(root):
    assert main(["report", str(root), "-o", str(root / "r.html")]) == 0
    return {kind: (root / f"r.{kind}").read_text(encoding="utf-8") for kind in ("html", "md", "tex")}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text.strip())


def test_a_cell_has_mean_spread_interval_and_the_papers_figure(tmp_path):
    rows = [
        {"system": "a", "paper": [0.552, None]},
        {"system": "rule"},
        {"title": "Winner", "paper": [0.712, None]},
    ]
    table = {"title": "Table 2", "columns": [COLUMN, {**COLUMN, "metric": "loss"}], "rows": rows}
    store(tmp_path, {"a": [55, 58, 61], "rule": [50]}, tables=[table])
    texts = report(tmp_path)
    assert "| a | 58.0 ± 3.0 (50.5 to 65.5, n=3) | 55.2 | 0.250 (n=3) |" in texts["md"]
    assert "| rule | 50.0 (40.4 to 59.6†, n=1) |  |" in texts["md"]
    assert "| Winner |  | 71.2 |  |" in texts["md"]
    assert r"a & 58.0 $\pm$ 3.0 {\scriptsize 50.5 to 65.5, n=3} & 55.2" in texts["tex"]
    assert {"58.0 ± 3.0", "55.2"} <= set(Page(texts["html"]).texts)


def test_a_cell_without_a_result_says_why(tmp_path, capsys):
    store(tmp_path, {"a": ["absent"], "b": ["failed"], "c": ["pending"], "d": [50, 60, "failed"]})
    markdown = report(tmp_path)["md"]
    for expected in ("| a | data absent |", "| b | failed |", "| c | not run |", "n=2 of 3"):
        assert expected in markdown
    assert "warning: failed: b, seed 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([80, 82, 81], [50, 53, 50], "| A is higher |"),
        ([50], [80], "| B is higher (over items only) |"),
        ([95, 45, 70], [50, 52, 51], "| cannot tell |"),  # Clear over items, but the seeds disagree.
        ([52, 52, 52, 53], [51, 51, 51, 51], "| cannot tell |"),  # The reverse.
        ([80], ["absent"], "| data absent |"),
    ],
)
def test_a_verdict_needs_every_test(tmp_path, first, second, expected):
    store(tmp_path, {"a": first, "b": second}, comparisons=[{"systems": ["a", "b"], "evaluation": "test"}])
    assert expected in re.search(r"^\| a \| b \|.*", report(tmp_path)["md"], re.M)[0]


def test_scores_on_different_data_are_not_compared(tmp_path):
    comparison = {"systems": ["a", "b"], "evaluation": "test"}
    store(tmp_path, {"a": [90], "b": [10]}, checksums={"b": "1"}, comparisons=[comparison])
    assert "| different items |" in report(tmp_path)["md"]


def test_markup_stays_text_everywhere(tmp_path):
    figure = {"type": "scores", "title": MARKUP, "systems": [MARKUP, "b"], "evaluation": "test"}
    notes = [f"# {MARKUP}\n\n- x", "1. x"]
    store(tmp_path, {MARKUP: [50], "b": ["failed"]}, title=MARKUP, notes=notes, figures=[figure])
    texts = report(tmp_path)

    html = Page(texts["html"])
    assert "script" not in html.tags and MARKUP in html.texts
    (address,) = re.findall(r' src="(.*?)"', texts["html"])
    assert MARKUP in ElementTree.fromstring(base64.b64decode(address.partition(",")[2])).itertext()

    markdown = Page(MarkdownIt("commonmark").enable("table").render(texts["md"]))
    assert set(markdown.tags) == {"h1", "h2", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert markdown.tags.count("h1") == 1 and markdown.texts.count(MARKUP) == 2

    assert escape_latex(r"[\input{f}] 5% a_b & $") == r"{[}\textbackslash{}input\{f\}{]} 5\% a\_b \& \$"
    assert texts["tex"].count(escape_latex(MARKUP)) == 3 and MARKUP not in texts["tex"]


def test_an_image_is_embedded_or_said_to_be_absent(tmp_path):
    figures = [{"type": "image", "title": "F", "options": {"file": name}} for name in ("a.png", "b.png")]
    store(tmp_path, {"a": [50]}, figures=figures)
    (tmp_path / "a.png").write_bytes(b"png")
    html = report(tmp_path)["html"]
    assert "data:image/png;base64,cG5n" in html and "b.png is absent" in html


def test_someone_elses_file_beside_the_page_is_not_overwritten(tmp_path, capsys):
    store(tmp_path, {"a": [50]})
    assert report(tmp_path) == report(tmp_path)
    (tmp_path / "r.tex").write_text("My paper", encoding="utf-8")
    assert main(["report", str(tmp_path), "-o", str(tmp_path / "r.html")]) == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert (tmp_path / "r.tex").read_text(encoding="utf-8") == "My paper"


@pytest.mark.parametrize("name", ["README.md", "paper.tex", "index.html"])
def test_only_an_unedited_report_is_replaced(tmp_path, save, capsys, name):
    store(tmp_path, {"a": [50]})
    output = save("Mine", name)
    command = ["report", str(tmp_path), "-o", str(output)]
    assert main(command) == 1 and output.read_bytes() == b"Mine"
    output.unlink()
    assert main(command) == main(command) == 0
    edited = save(output.read_bytes() + b"My remarks", name).read_bytes()
    assert main(command) == 1 and output.read_bytes() == edited
    assert "has been edited" in capsys.readouterr().err


def test_stored_results_of_format_1_open(tmp_path):
    shutil.copytree(STORED, tmp_path / "old")
    assert "| not | 33.3 (9.7 to 70.0†, n=1) |" in report(tmp_path / "old")["md"]


@pytest.mark.parametrize("pattern", ["sweep.json", "runs/*/*/run.json", "runs/*/*/evaluations/*.json"])
@pytest.mark.parametrize(
    ("content", "message"),
    [(json.dumps({"format_version": 2}), "format version 2"), ('{"form', "is damaged")],
)
def test_a_newer_or_damaged_record_is_refused_by_name(tmp_path, capsys, pattern, content, message):
    record = next(shutil.copytree(STORED, tmp_path / "new").glob(pattern))
    record.write_text(content, encoding="utf-8")
    assert main(["report", str(tmp_path / "new"), "-o", str(tmp_path / "r.html")]) == 1
    error = capsys.readouterr().err
    assert record.name in error and message in error and not (tmp_path / "r.html").exists()
