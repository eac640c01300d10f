import json
import multiprocessing
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from cer_plugin import CausalScorer
from cer_plugin.errors import InputError
from cer_plugin.scoring import allennlp_bridge, loading
from cer_plugin.scoring.export import export_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
PAIRS = [("The road froze.", "The bus came late."), ("A [SEP] fuse blew.", "The hall went dark.")]


def test_a_training_folder_scores_as_its_archive(pair_archive, scorer):
    np.testing.assert_array_equal(
        CausalScorer.load(pair_archive.parent, "cpu").score(PAIRS), scorer.score(PAIRS)
    )


def test_a_path_wins_over_a_name(tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "exported_v1", tmp_path / loading.DEFAULT_MODEL)
    monkeypatch.chdir(tmp_path)
    expected = CausalScorer.load(FIXTURES / "exported_v1").score(PAIRS)
    np.testing.assert_array_equal(CausalScorer.load().score(PAIRS), expected)


def test_a_model_that_needs_allennlp_says_how_to_get_it(archives, monkeypatch):
    archive = archives("esim")
    monkeypatch.setattr(allennlp_bridge.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="needs AllenNLP; install it with `cer setup`"):
        CausalScorer.load(archive)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("weights.safetensors", "cut", "missing or damaged"),
        ("tokenizer.json", "{}", "missing or damaged"),
        ("cer_network.json", "{", "is damaged"),
        ("cer_network.json", json.dumps({"format_version": 2}), "format version 2"),
        ("cer_network.json", json.dumps({"format_version": 1, "kind": "new"}), "unknown kind 'new'"),
    ],
)
def test_a_damaged_or_newer_folder_is_refused(tmp_path, file, content, message):
    folder = shutil.copytree(FIXTURES / "exported_v1", tmp_path / "model")
    (folder / file).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        CausalScorer.load(folder)


@pytest.mark.parametrize(("config", "precision"), [("bert_mul", "fp32"), ("bert", "int8"), ("esim", "fp32")])
def test_a_pickled_scorer_gives_the_same_scores(archives, config, precision):
    scorer = CausalScorer.load(archives(config), "cpu", precision)
    expected = scorer.score(PAIRS)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(scorer)).score(PAIRS), expected)


def test_a_worker_process_scores_with_the_same_cache_file(scorer, tmp_path):
    scorer.save_cache(tmp_path / "cache", PAIRS[0])
    scorer.load_cache(tmp_path / "cache")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        np.testing.assert_allclose(pool.apply(scorer.score, [PAIRS]), scorer.score(PAIRS), atol=1e-6)


def test_the_scorer_says_when_a_model_knows_only_the_sample(train_config, tmp_path, caplog):
    archive = train_config("bert_mul", {"dataset_reader.max_instances": 16}, data=None)
    export_model(archive, tmp_path / "folder")
    for model, is_marked in ((archive, True), (tmp_path / "folder", True), (FIXTURES / "exported_v1", False)):
        caplog.clear()
        assert CausalScorer.load(model).trained_on_sample == is_marked
        assert ("trained on the bundled" in caplog.text) == is_marked
