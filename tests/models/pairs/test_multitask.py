import shutil
from collections import Counter
from pathlib import Path

import pytest
from allennlp.common import Params
from allennlp.predictors import Predictor

from cer_plugin import CausalScorer
from cer_plugin.errors import UserError
from cer_plugin.sampling.pair_split import PairSplit

CONFIG = Path(__file__).parents[3] / "training_config/multitask.jsonnet"


def training_sources(folder, **variables):
    config = Params.from_file(CONFIG, ext_vars={"CER_DATA": str(folder), **variables}).as_dict(quiet=True)
    splits = (PairSplit.open(config[key]) for key in ("train_data_path", "validation_data_path"))
    return [Counter(pair.source for pair in split.pairs()) for split in splits]


def test_three_corpora_are_read_without_the_anli_story(data_folder, caplog):
    train, dev = training_sources(data_folder)
    assert len(train) == 3 and train["atomic"] == 12
    assert dev["roc"] and train["roc"] + dev["roc"] == 40 * 4
    assert "left out 1: story that occurs in the aNLI evaluation data" in caplog.text


@pytest.mark.parametrize(("absent", "choice", "stories"), [("roc", "none", 0), ("anli", "all", 41)])
def test_it_stops_at_a_missing_corpus_unless_that_was_chosen(absent, choice, stories, data_folder, tmp_path):
    data = shutil.copytree(data_folder, tmp_path / "data", ignore=shutil.ignore_patterns(absent))
    with pytest.raises(UserError, match=f"cer fetch {absent}") as fault:
        training_sources(data)
    assert f"CER_ROC={choice}" in str(fault.value)
    train, dev = training_sources(data, CER_ROC=choice)
    assert train["roc"] + dev["roc"] == stories * 4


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
