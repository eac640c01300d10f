import shutil
from collections import Counter
from pathlib import Path

import pytest
from allennlp.common import Params
from allennlp.predictors import Predictor

from cer_plugin import CausalScorer
from cer_plugin.sampling.pair_split import PairSplit

CONFIG = Path(__file__).parents[3] / "training_config/multitask.jsonnet"


def training_sources(monkeypatch, folder):
    monkeypatch.setenv("CER_DATA", str(folder))
    config = Params.from_file(CONFIG).as_dict(quiet=True)
    splits = (PairSplit.open(config[key]) for key in ("train_data_path", "validation_data_path"))
    return [Counter(pair.source for pair in split.pairs()) for split in splits]


def test_three_corpora_are_read_without_the_anli_story(monkeypatch, data_folder, caplog):
    train, dev = training_sources(monkeypatch, data_folder)
    assert len(train) == 3 and train["atomic"] == 12
    assert dev["roc"] and train["roc"] + dev["roc"] == 40 * 4
    assert "left out 1: story that occurs in the aNLI evaluation data" in caplog.text


def test_it_goes_on_without_roc_and_says_so(monkeypatch, data_folder, tmp_path, caplog):
    shutil.copytree(data_folder, tmp_path / "data", ignore=shutil.ignore_patterns("roc"))
    train, _ = training_sources(monkeypatch, tmp_path / "data")
    assert len(train) == 2 and "roc" not in train
    assert "ROC is left out" in caplog.text


def test_its_archive_evaluates_and_predicts(train_config, run_allennlp, data_folder, capsys):
    archive = train_config("multitask", data=None, CER_DATA=str(data_folder))
    run_allennlp("evaluate", archive, data_folder / "atomic/v4_atomic_dev.csv")
    assert '"rows": 36' in capsys.readouterr().out
    prediction = Predictor.from_path(archive).predict("It rained.", "We got wet.")
    assert sum(prediction["probabilities"].values()) == pytest.approx(1)


@pytest.mark.parametrize(("reads", "axis"), [("sentence1", 1), ("sentence2", 0)])
def test_the_probe_ignores_the_other_sentence(train_config, reads, axis):
    scorer = CausalScorer.load(train_config("sentence_probe", {"model.reads": reads}))
    scores = scorer.score_all(["It rained.", "We got wet.", "The dog barked."])
    assert scores.std(axis).max() < 1e-6 < scores.std(1 - axis).max()
