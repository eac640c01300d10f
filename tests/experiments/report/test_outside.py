"""Outside systems' rows, and runs that have not learnt, over made-up results."""

import json

import pytest

from cer_plugin.cli import main
from cer_plugin.experiments.sweep.grid import Grid
from cer_plugin.experiments.sweep.records import (
    EvaluationRecord,
    Plan,
    PlannedEvaluation,
    PlannedRun,
    RunRecord,
    text_checksum,
    write_predictions,
)
from cer_plugin.records import CAUSE, EFFECT, MIRROR

COUNT = 200
TRAINED = {"training_loss": 0.7}


def answers(right):
    """The true answers alternate, and the first `right` are given."""
    return [(n + (n >= right)) % 2 for n in range(COUNT)]


def questions(given, gold=None, **keys):
    return [
        {"key": n, "group": n, "id": f"q{n}", "gold": truth, "predicted": answer, "probabilities": [0.5, 0.5]}
        | {"first_label": 1, "texts": {"obs1": text_checksum(f"Story {n}.")}, **keys}
        for n, (answer, truth) in enumerate(zip(given, gold or answers(COUNT), strict=True))
    ]


def pairs():
    orders = [(f"Rain {n}.", f"Flood {n}.", CAUSE) for n in range(3)]
    orders += [(second, first, MIRROR[label]) for first, second, label in orders]
    return [
        {"key": n, "group": n % 3, "sentence1": first, "sentence2": second, "gold": label, "predicted": label}
        | {"reversed": n > 2, "probabilities": {label: 1, MIRROR[label]: 0}}
        for n, (first, second, label) in enumerate(orders)
    ]


def store(root, systems, training=TRAINED, control=False, **keys):
    """`systems` has a list of items for each seed."""
    runs = []
    for system, by_seed in systems.items():
        for seed, items in enumerate(by_seed, 1):
            data = {"data": "d", "overrides": {}, "checksums": {}}
            run = {"system": system, "seed": seed}
            folder, evaluations = (
                root / f"{system}{seed}",
                {"dev": PlannedEvaluation(file="dev.json", **data)},
            )
            runs.append(PlannedRun(folder=folder.name, evaluations=evaluations, **run))
            write_predictions(folder / "dev.json", items)
            metrics = {"accuracy": sum(item["gold"] == item["predicted"] for item in items) / len(items)}
            record = EvaluationRecord(name="dev", versions={}, metrics=metrics, items=len(items), **data)
            record.write(folder / "dev.json")
            blank = {key: {} for key in ("config", "env", "checksums", "versions")}
            made = {"made_from": [], "hardware": "", "cpu_seconds": 0, "training_metrics": training}
            RunRecord(**run, **blank, **made).write(folder / "run.json")
    listed = [{"name": name, "config": "c", "control": control} for name in systems]
    grid = Grid(title="T", systems=listed, evaluations={"dev": {"data": "d"}}, **keys)
    Plan(grid_file="grid.jsonnet", profile="cpu", grid=grid, runs=runs).write(root / "sweep.json")


@pytest.fixture
def report(tmp_path, save, capsys):
    """The Markdown, or the error. Each of `files` is a seed of the system "theirs"."""

    def run(*files, options=()):
        given = [("--predictions", "theirs", "dev", save(text, f"é {n}.txt")) for n, text in enumerate(files)]
        output = tmp_path / "r.md"
        arguments = ["report", tmp_path, "-o", output, *(word for one in given for word in one), *options]
        if main(list(map(str, arguments))):
            assert not output.exists()
            return capsys.readouterr().err
        return output.read_text(encoding="utf-8")

    return run


def lines(template, right=120):
    return [template.format(n=n, label=one + 1, gold=n % 2 + 1) for n, one in enumerate(answers(right))]


def text(rows):
    return "\r\n".join(rows) + "\r\n"


@pytest.mark.parametrize(
    "rows",
    [
        lines("{label}"),
        ["\ufefflabel", *lines("{label}.0")],
        ["#id correctLabelW0orW1", *lines("q{n} {label}")[::-1]],
        ["index,Story ID,label,Prediction", *lines("{n},q{n},{gold},{label}")[::-1]],
        lines('{{"obs1": "story {n}", "label": {label}}}'),
    ],
)
def test_an_outside_system_gets_the_row_and_test_of_one_of_ours(tmp_path, report, rows):
    systems = {"a": [questions(answers(n)) for n in (150, 160)], "b": [questions(answers(120))]}
    store(tmp_path, systems, comparisons=[{"systems": ["a", "b"], "evaluation": "dev"}])
    table = report(text(rows), options=["--against", "a"]).splitlines()
    ours = [row for row in table if row.startswith(("| b |", "| a | b |"))]
    assert [row.replace("| b |", "| theirs |") for row in ours] == [
        row for row in table if "| theirs |" in row
    ]
    assert "60.0" in ours[0] and "+17.5" in ours[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (lines("{label}")[:-1], "has 199 predictions, but the evaluation has 200"),
        ([*lines("{label}"), "1"], "has 201 predictions"),
        (["0", *lines("{label}")[1:]], "unknown label '0'; expected one of 1, 2"),
        (lines("q{n} {label}")[1:], "lacks 1 of the 200 ids, such as 'q0'"),
        ([*lines("q{n} {label}"), "x 1"], "the id 'x' is not in the evaluation"),
        ([*lines("q{n} {label}"), "q0 1"], "repeats the id 'q0' of line 1"),
        (["gold,label", *lines("{gold},{label}")[::-1]], "do not line up"),
        (lines('{{"obs1": "Story {n}.", "label": {label}}}')[::-1], "its 'obs1' is not that of"),
    ],
)
def test_rows_that_do_not_line_up_are_refused(tmp_path, report, rows, message):
    store(tmp_path, {"a": [questions(answers(150))]})
    error = report(text(rows))
    assert message in error and "é 0.txt" in error


def test_repeated_ids_must_keep_their_order(tmp_path, report):
    items = questions(answers(150))
    items[1]["id"] = "q0"
    store(tmp_path, {"a": [items]})
    assert "has the id 'q1' where the data has 'q0'" in report(text(lines("q{n} {label}")))


def test_older_results_take_the_numbering_from_the_answers(tmp_path, report):
    items = [{k: v for k, v in item.items() if k != "first_label"} for item in questions(answers(150))]
    store(tmp_path, {"a": [items]})
    assert "numbered from 0 or from 1" in report("1\n" * COUNT)
    assert "| theirs | 65.0 ± 7.1" in report(text(map(str, answers(120))), text(lines("{label}", 140)))


def test_systems_on_different_items_must_be_chosen_among(tmp_path, report):
    store(tmp_path, {"a": [questions(answers(150))], "b": [questions(answers(150))[:100]]})
    assert "--against" in report(text(lines("{label}")))
    assert "| b | theirs |" in report(text(lines("{label}")[:100]), options=["--against", "b"])


def test_pairs_are_listed_and_then_matched_by_their_sentences(tmp_path, report, save):
    columns = [
        {"title": name, "evaluation": "dev", "metric": name} for name in ("accuracy", "direction_accuracy")
    ]
    store(tmp_path, {"a": [pairs()]}, tables=[{"title": "T", "columns": columns, "rows": [{"system": "a"}]}])
    command = ["report", str(tmp_path), "--items", "dev", "-o", str(tmp_path / "items.jsonl")]
    assert main(command) == main(command) == 0
    listed = list(map(json.loads, (tmp_path / "items.jsonl").read_bytes().splitlines()))
    answer = {"label": "noRelation", "probabilities": {CAUSE: 0.2, EFFECT: 0.1}}
    rows = [json.dumps(row | answer) for row in listed]
    assert "lacks 1 of the 6 pairs" in report(text(rows[1:]))
    assert "repeats the pair of line 1" in report(text(rows + rows[:1]))
    assert "| theirs | 0.0 (0.0 to 56.1†, n=1) | 50.0 " in report(text(rows))
    assert save(text(rows), "items.jsonl") and main(command) == 1


def test_a_run_at_chance_is_failed_and_not_averaged_in(tmp_path, report, capsys):
    store(tmp_path, {"a": [questions(answers(n)) for n in (150, 106, 160)], "b": [questions(answers(100))]})
    markdown = report()
    assert (
        "| a | 77.5 ± 3.5" in markdown and "n=2 of 3, 1 failed" in markdown and "| b | failed |" in markdown
    )
    assert "a, seed 2: it has not learnt: 53.0% on dev, where chance is 50.0%" in capsys.readouterr().err


def test_always_giving_the_commonest_answer_is_not_learning(tmp_path, report):
    store(tmp_path, {"a": [questions([0] * COUNT, gold=[0] * 170 + [1] * 30)]})
    assert "| a | failed |" in report()


@pytest.mark.parametrize(
    ("count", "keys"),
    [
        (COUNT, {"control": True}),
        (COUNT, {"training": {}}),
        (COUNT, {"training": {"best_validation_accuracy": 0.66}}),
        (8, {}),
    ],
)
def test_chance_is_a_result_for_a_control_an_untrained_or_validated_run_or_few_items(
    tmp_path, report, count, keys
):
    store(tmp_path, {"a": [questions(answers(count // 2))[:count]]}, **keys)
    assert "| a | 50.0 " in report()
