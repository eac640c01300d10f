import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from allennlp.predictors import Predictor

from cer_plugin import CausalScorer
from cer_plugin.cli import main

ROOT = Path(__file__).parents[2]
PAIRS = ROOT / "fixtures" / "pairs.jsonl"


def export(model, output):
    return main(["export", str(model), "-o", str(output)])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("config", ["bert_mul", "bert", "bert_infersent"])
def test_a_folder_and_its_archive_keep_the_scores(archives, config, sentences, tmp_path):
    for _ in range(2):  # An export may replace an earlier one.
        assert export(archives(config), tmp_path / "folder") == 0
        assert export(tmp_path / "folder", tmp_path / "model.tar.gz") == 0
    expected = CausalScorer.load(archives(config)).score_all(sentences)
    for name in ("folder", "model.tar.gz"):
        np.testing.assert_allclose(
            CausalScorer.load(tmp_path / name).score_all(sentences), expected, atol=1e-6
        )
    assert {path.suffix for path in (tmp_path / "folder").iterdir()} == {".json", ".safetensors"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "model.tar.gz"]


@pytest.mark.parametrize("name", ["folder", "model.tar.gz"])
def test_allennlp_takes_an_export_and_gives_cer_scores_rows(pair_archive, run_allennlp, tmp_path, name):
    model, ours, theirs = (tmp_path / file for file in (name, "ours.jsonl", "theirs.jsonl"))
    export(pair_archive, model)
    assert main(["score", "--input", str(PAIRS), "-o", str(ours), "--model", str(model)]) == 0
    run_allennlp("predict", model, PAIRS, "--silent", "--output-file", theirs)
    assert ours.read_bytes() == theirs.read_bytes()
    run_allennlp("evaluate", model, PAIRS, "--output-file", tmp_path / "exported.json")
    run_allennlp("evaluate", pair_archive, PAIRS, "--output-file", tmp_path / "source.json")
    exported, source = (
        json.loads((tmp_path / f"{kind}.json").read_bytes()) for kind in ("exported", "source")
    )
    assert exported == pytest.approx(source)


def test_nothing_but_an_earlier_export_is_replaced(pair_archive, tmp_path, capsys):
    trained = shutil.copy(pair_archive, tmp_path / "trained.tar.gz")
    export(pair_archive, tmp_path / "folder")
    export(pair_archive, tmp_path / "annotated")
    (tmp_path / "annotated" / "notes.txt").write_text("Mine.", encoding="utf-8")
    before = contents(tmp_path)
    for model, output, message in [
        (trained, trained, "would destroy the input"),
        (tmp_path / "folder", tmp_path / "folder", "would destroy the input"),
        (pair_archive, trained, "not an earlier export"),
        (pair_archive, tmp_path / "annotated", "not an earlier export"),
        (pair_archive, tmp_path / "annotated" / "notes.txt", "not an earlier export"),
        (pair_archive, tmp_path / "model.zip", "must end in .tar.gz"),
        (tmp_path / "absent", tmp_path / "folder", "no such archive"),
    ]:
        assert export(model, output) == 1
        assert message in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_a_model_that_only_allennlp_builds_is_refused(archives, tmp_path, capsys):
    assert export(archives("esim"), tmp_path / "folder") == 1
    assert "cannot be exported" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoder", [{}, {"model.encoder": None}], ids=["named", "taken"])
def test_a_pair_model_starts_from_an_export(train_config, pair_archive, scorer, sentences, tmp_path, encoder):
    export(pair_archive, tmp_path / "start")
    settings = {"model.init_archive": str(tmp_path / "start"), "trainer.optimizer.lr": 0.0, **encoder}
    archive = train_config("bert_mul", settings, backbone="absent")
    shutil.rmtree(tmp_path / "start")
    expected = scorer.score_all(sentences)
    np.testing.assert_allclose(CausalScorer.load(archive).score_all(sentences), expected, atol=1e-5)
    predicted = Predictor.from_path(archive).predict(*sentences[:2])["probabilities"]
    assert list(predicted.values()) == pytest.approx(expected[0, 1], abs=1e-5)
