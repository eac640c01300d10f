"""A user's own sheet through each command, with the flags that describe it."""

import json

import pytest

from cer_plugin.cli import main
from cer_plugin.files.header import Layout
from cer_plugin.files.table_writer import write_table
from cer_plugin.files.tables import read_rows
from cer_plugin.records import CAUSE, LABELS, NO_RELATION

SHEET = "Case;Why;What;Label\n" + "".join(
    f"=дело {n};It rained {n} days.;We left {n} times.;{'yes' if n % 2 else 'no'}\n" for n in range(6)
)
FLAGS = ["--encoding", "cp1251", "--first", "why", "--second", "what"]


@pytest.fixture
def sheet(save):
    return str(save(SHEET.encode("cp1251"), "sheet.csv"))


def rows_of(path):
    return [row.as_typed() for row in read_rows(path, [Layout(("sentence1",))])]


def test_a_data_set_from_a_sheet(sheet, tmp_path):
    labels = ["--labels", f"yes={CAUSE},no={NO_RELATION}"]
    assert main(["dataset", sheet, "-o", str(tmp_path / "out"), *FLAGS, *labels]) == 0
    rows = [row for file in tmp_path.glob("out/*.jsonl") for row in rows_of(file)]
    assert {row["Case"]: row["label"] for row in rows} == {
        f"=дело {n}": CAUSE if n % 2 else NO_RELATION for n in range(6)
    }


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_scores_as_a_table(sheet, pair_archive, tmp_path, capsys, suffix):
    command = ["score", "--model", str(pair_archive), "--input", sheet, *FLAGS]
    assert main(command) == 0
    expected = json.loads(capsys.readouterr().out.splitlines()[0])
    output = tmp_path / f"scores.{suffix}"
    for _ in range(2):
        assert main([*command, "-o", str(output)]) == 0
    first, *others = rows_of(output)
    assert (first["Case"].lstrip("'"), first["input_Label"], len(others)) == ("=дело 0", "no", 5)
    assert {label: float(first[label]) for label in LABELS} == pytest.approx(expected["probabilities"])
    write_table(output, [{"sentence1": "mine"}])
    assert main([*command, "-o", str(output)]) == 1 and rows_of(output) == [{"sentence1": "mine"}]


def test_candidates_from_a_column(sheet, pair_archive, capsys):
    command = ["rank", str(pair_archive), "It rained.", "--candidates", sheet, "--json", "--column", "case"]
    assert main([*command, "--encoding", "cp1251"]) == 0
    ranked = map(json.loads, capsys.readouterr().out.splitlines())
    assert {row["line"]: row["text"] for row in ranked} == {n + 2: f"=дело {n}" for n in range(6)}


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_allennlps_reader_takes_the_same_options(sheet, pair_archive, run_allennlp, tmp_path, command):
    options = {"encoding": "cp1251", "first": "why", "second": "what"}
    options["labels"] = {"yes": CAUSE, "no": NO_RELATION}
    overrides = json.dumps({f"dataset_reader.{name}": value for name, value in options.items()})
    output = tmp_path / "out.json"
    run_allennlp(command, pair_archive, sheet, "--overrides", overrides, "--output-file", output)
    assert rows_of(output)[0].keys() >= ({"Case", "label"} if command == "predict" else {"loss"})
