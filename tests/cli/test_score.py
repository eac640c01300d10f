import json

import pytest
from allennlp.predictors import Predictor

from cer_plugin.cli import main
from cer_plugin.records import Pair
from cer_plugin.scoring import rows as row_scoring
from cer_plugin.scoring.scorer import CausalScorer

PAIR = "The road froze.", "The bus came late."
TABLE = (
    "Case,sentence1,sentence2,label\n"
    "a,It rained.,We got wet.,sure\n"
    f"b,It rained.,{'the ' * 600},odd\n"
    "c,It rained.,,blank\n"
    "d,A fuse blew.,The hall went dark.,sure\n"
)


@pytest.fixture
def score(pair_archive, capsys):
    def run(*arguments):
        capsys.readouterr()
        return main(["score", *map(str, arguments), "--model", str(pair_archive)]), *capsys.readouterr()

    return run


def read(path):
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def test_two_sentences_give_the_predictors_row(score, pair_archive):
    expected = Predictor.from_path(pair_archive).predict(*PAIR)
    assert json.loads(score(*PAIR, "--json")[1]) == expected
    words = score(*PAIR)[1]
    assert words.startswith(expected["label"]) and f"{expected['probabilities']['noRelation']:.3f}" in words


def test_a_bad_row_gets_an_error_and_the_others_are_scored(score, save, pair_archive, run_allennlp, tmp_path):
    table, ours, theirs = save(TABLE), tmp_path / "ours.jsonl", tmp_path / "theirs.jsonl"
    status, _, errors = score("--input", table, "-o", ours)
    assert status == 1 and "line 3" in errors and "2 of 4 rows" in errors
    rows = read(ours)
    assert [(row["Case"], row["input_label"]) for row in rows] == list(
        zip("abcd", ["sure", "odd", "blank", "sure"], strict=True)
    )
    assert ["probabilities" in row for row in rows] == [True, False, False, True]
    assert "at most 512" in rows[1]["error"] and rows[2]["error"] == "'sentence2' is empty"
    for options in ([], ["--use-dataset-reader"]):
        with pytest.raises(SystemExit, match=r"line 3.*2 of 4 rows"):
            run_allennlp("predict", pair_archive, table, "--silent", "--output-file", theirs, *options)
        assert read(theirs) == rows
    score("--input", table, "-o", ours, "--truncate")
    assert [row.get("truncated") for row in read(ours)] == [False, True, None, False]


def test_ecare_keeps_its_wrong_alternative(score, save):
    row = {
        "premise": "It rained.",
        "ask-for": "effect",
        "hypothesis1": "We sang.",
        "hypothesis2": "We got wet.",
    }
    scored = json.loads(score("--input", save(json.dumps({**row, "label": 1})))[1])
    assert (scored["sentence2"], scored["distractor"]) == ("We got wet.", "We sang.")


def test_rows_are_read_only_as_they_are_needed(pair_archive, monkeypatch):
    monkeypatch.setattr(row_scoring, "_ROWS_AT_ONCE", 4)
    pairs = iter([Pair(*PAIR)] * 100)
    next(
        row_scoring.score_rows(CausalScorer.load(pair_archive), pairs, row_scoring.RowErrors(truncate=False))
    )
    assert len(list(pairs)) == 96


def test_neither_the_input_nor_another_file_is_written_over(score, save):
    table, notes = save(TABLE), save("My notes.", "notes.jsonl")
    assert "would destroy the input" in score("--input", table, "-o", table)[2]
    assert "does not hold predictions" in score("--input", table, "-o", notes)[2]
    assert (table.read_text(encoding="utf-8"), notes.read_text(encoding="utf-8")) == (TABLE, "My notes.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["It rained."], "either two sentences"),
        ([*PAIR, "--input", "rows.csv"], "either two sentences"),
        (["It rained.", " "], "sentence 2 is empty"),
        (["It rained.", "the " * 600], "at most 512; shorten it, or ask for the cut with --truncate"),
        (["--input", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_arguments_are_named(score, arguments, message):
    status, output, errors = score(*arguments)
    assert (status, output) == (1, "") and message in errors
