import json
import shutil

import pytest
from allennlp.common.util import dump_metrics
from allennlp.models.basic_classifier import BasicClassifier


def test_batch_size_replaces_a_sampler(run_allennlp, stock_archive, reviews, tmp_path, capsys):
    output = tmp_path / "batches.jsonl"
    run_allennlp("evaluate", stock_archive, reviews, "--batch-size", 2, "--predictions-output-file", output)
    assert set(json.loads(capsys.readouterr().out)) == {"accuracy", "loss"}
    assert len(output.read_text(encoding="utf-8").splitlines()) == 4


def test_a_comma_in_a_file_name_is_not_a_list(run_allennlp, stock_archive, reviews, tmp_path):
    data, output = shutil.copy(reviews, tmp_path / "dev, café.jsonl"), tmp_path / "dev, café.json"
    run_allennlp("evaluate", stock_archive, data, "--output-file", output)
    assert "accuracy" in json.loads(output.read_text(encoding="utf-8"))


def test_two_files_are_still_a_list(run_allennlp, stock_archive, reviews, tmp_path, capsys):
    run_allennlp("evaluate", stock_archive, f"{reviews},{shutil.copy(reviews, tmp_path / 'other.jsonl')}")
    assert {"reviews_accuracy", "other_accuracy"} <= set(json.loads(capsys.readouterr().out))


def test_a_failure_leaves_no_predictions(run_allennlp, stock_archive, reviews, tmp_path, monkeypatch):
    monkeypatch.setattr(BasicClassifier, "get_metrics", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run_allennlp("evaluate", stock_archive, reviews, "--predictions-output-file", tmp_path / "out.jsonl")
    assert not list(tmp_path.iterdir())


def test_metrics_replace_the_earlier_file_in_one_step(tmp_path):
    path = tmp_path / "metrics.json"
    dump_metrics(str(path), {"accuracy": 0.5})
    with path.open(encoding="utf-8") as opened_before:
        dump_metrics(str(path), {"accuracy": 1.0})
        assert json.load(opened_before) == {"accuracy": 0.5}
    assert json.loads(path.read_text(encoding="utf-8")) == {"accuracy": 1.0}
