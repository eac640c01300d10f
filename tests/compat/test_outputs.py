"""No result is written over an input, over another result, or over somebody else's file."""

import json
import shutil
from pathlib import Path

import pytest

from cer_plugin.cli import main


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def workplace(pair_archive, pairs_file, tmp_path, monkeypatch):
    shutil.copytree(pair_archive.parent, tmp_path / "run")
    for name in ("in.jsonl", "train.jsonl"):
        shutil.copy(pairs_file, tmp_path / name)
    shutil.copy(tmp_path / "run/best.th", tmp_path / "other.th")
    (tmp_path / "soft").symlink_to("in.jsonl")
    (tmp_path / "hard").hardlink_to(tmp_path / "in.jsonl")
    (tmp_path / "notes.md").write_text("# Mine\n", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


OPTIONS = ["predict --output-file", "evaluate --output-file", "evaluate --predictions-output-file"]


@pytest.mark.parametrize("option", OPTIONS)
def test_inputs_and_other_files_are_kept(option, run_allennlp, workplace):
    command, option = option.split()
    before = contents(workplace)
    inputs = ["in.jsonl", "run/../in.jsonl", "soft", "hard", "other.th", "run/model.tar.gz"]
    others = ["notes.md", "train.jsonl", "run/metrics.json", "run/config.json"]
    for output in inputs + others:
        with pytest.raises(SystemExit, match="destroy the input" if output in inputs else "does not hold"):
            run_allennlp(
                command, "run/model.tar.gz", "in.jsonl", "--weights-file", "other.th", option, output
            )
    with pytest.raises(SystemExit, match="destroy the input"):
        run_allennlp(command, "run", "in.jsonl", option, "run/cer/tokenizer.json")
    assert contents(workplace) == before


@pytest.mark.parametrize("option", OPTIONS)
def test_a_rerun_replaces_its_own_output(option, run_allennlp, workplace):
    command, option = option.split()
    Path("short.jsonl").write_bytes(b"".join(Path("in.jsonl").read_bytes().splitlines(keepends=True)[:8]))
    run_allennlp(command, "run", "in.jsonl", option, "run/result")
    first = Path("run/result").read_bytes()
    run_allennlp(command, "run", "short.jsonl", option, "run/result")
    assert Path("run/result").read_bytes() != first


def test_two_files_of_one_name_keep_their_own_results(evaluate, workplace):
    Path("short").mkdir()
    Path("short/in.jsonl").write_bytes(b"".join(Path("in.jsonl").read_bytes().splitlines(keepends=True)[:8]))
    metrics = evaluate("run", "in.jsonl,short/in.jsonl", "--output-file", "-", "--auto-names", "METRICS")
    assert (metrics["in.jsonl_rows"], metrics["short/in.jsonl_rows"]) == (48, 24)
    assert json.loads(Path("short/in.outputs").read_bytes())["rows"] == 24


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.jsonl,train.jsonl --output-file a,./a", "two results"),
        ("in.jsonl --output-file a --predictions-output-file a", "two results"),
        ("in.jsonl,in.csv --output-file a --auto-names ALL", "two results"),
        ("in.jsonl,train.jsonl --output-file a", "need 2 outputs"),
        ("in.jsonl --output-file run", "is a folder"),
    ],
)
def test_each_result_needs_a_file_of_its_own(arguments, message, evaluate, workplace):
    with pytest.raises(SystemExit, match=message):
        evaluate("run/model.tar.gz", *arguments.split())


@pytest.mark.parametrize(
    ("task", "truth", "labels"), [("arct", "truth.txt", b"a 0\n"), ("anli", "dev-labels.lst", b"2\n")]
)
def test_an_export_replaces_only_a_submission(task, truth, labels, save, tmp_path):
    texts = dict.fromkeys(["obs1", "obs2", "hyp1", "hyp2"], "It rained.")
    predictions = save(json.dumps({"id": "a", **texts, "label": 1, "probabilities": [0.4, 0.6]}), "p.jsonl")
    kept = [predictions, save("Mine", "notes.md"), save(labels, truth)]
    before = contents(tmp_path)
    assert [main([task, "export", str(predictions), "-o", str(file)]) for file in kept] == [1, 1, 1]
    assert contents(tmp_path) == before
    assert [main([task, "export", str(predictions), "-o", str(tmp_path / "out")]) for _ in "12"] == [0, 0]
