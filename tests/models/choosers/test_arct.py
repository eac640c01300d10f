"""The ARCT configs, from training on the sample to predictions."""

import json
import math
import shutil
from dataclasses import replace

import pytest
import torch
from allennlp.data import Vocabulary
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from cer_plugin.dataset_readers.arct import ArctReader
from cer_plugin.dataset_readers.question_field import QuestionField, spacy_words
from cer_plugin.errors import UserError
from cer_plugin.formats.arct import Argument, read_arguments
from cer_plugin.formats.arct_answers import score
from cer_plugin.models.choosers.arct_cue import ArctCue
from cer_plugin.models.choosers.arct_lstm import ArctLstm
from cer_plugin.models.choosers.choice_model import ranking_loss

ARGUMENT = Argument("The pool is heated.", "The town needs it", "people swim", "the sun is not here")


@pytest.fixture(scope="module")
def archives(train_config, tiny_bert, tmp_path_factory):
    """The backbone and the vectors are gone by the time that the archives are used."""
    folder = tmp_path_factory.mktemp("sources")
    shutil.copytree(tiny_bert, folder / "backbone")
    (folder / "vectors.txt").write_text("3 2\nthe 1 2\nnot -1 0.5\nZebra 3 4\n", encoding="utf-8")
    lstm = {"model.vectors_file": str(folder / "vectors.txt"), "model.width": 8}
    trained = {
        "lstm": train_config("arct_lstm", lstm, data=None),
        "transformer": train_config(
            "arct_transformer", {"model.encoder.trained_layers": 1}, backbone=folder / "backbone", data=None
        ),
        "not_rule": train_config("arct_not_rule", data=None),
    }
    shutil.rmtree(folder)
    return trained


def new_lstm(**settings):
    torch.manual_seed(0)
    vocab = Vocabulary.from_instances([ArctReader.instance(ARGUMENT)])
    return ArctLstm(vocab, **{"width": 8, **settings}).eval()


def run(model, *arguments):
    return model([QuestionField(argument.question) for argument in arguments])


@pytest.mark.parametrize("name", ["lstm", "transformer", "not_rule"])
def test_training_evaluation_and_the_scorer_agree(archives, name, run_allennlp, arct_sample, tmp_path):
    folder, dev = archives[name].parent, arct_sample / "dev.tsv"
    assert "model-written sample" in (folder / "out.log").read_text(encoding="utf-8")
    run_allennlp("evaluate", archives[name], dev, "--output-file", tmp_path / "metrics.json")
    run_allennlp("predict", archives[name], dev, "--output-file", tmp_path / "out.jsonl", "--silent")
    trained = json.loads((folder / "metrics.json").read_text(encoding="utf-8"))
    evaluated = json.loads((tmp_path / "metrics.json").read_text(encoding="utf-8"))
    assert evaluated["loss"] == pytest.approx(trained["best_validation_loss"], abs=1e-6)
    assert evaluated["accuracy"] == pytest.approx(score(tmp_path / "out.jsonl", dev).correct / 6)


@pytest.mark.parametrize("name", ["lstm", "transformer"])
def test_swapping_the_warrants_swaps_the_answer_in_any_batch(archives, name, arct_sample):
    predictor = Predictor.from_path(archives[name])
    path = str(arct_sample / "train.tsv")  # Elsewhere, warrants that differ in unknown words would tie.
    rows = predictor.predict_batch_json(list(predictor.read_inputs(path)))
    for row, argument in zip(rows, read_arguments(path), strict=True):
        swapped = predictor.predict(argument.reason, argument.claim, argument.warrant1, argument.warrant0)
        assert row["id"] == argument.id
        assert swapped["label"] == 1 - row["label"]
        assert swapped["probabilities"][::-1] == pytest.approx(row["probabilities"], abs=1e-5)


def test_the_predictor_shows_attention_over_the_whole_reason(archives):
    predictor = Predictor.from_path(archives["lstm"])
    short, long = (predictor.predict(reason, "C", "a", "b") for reason in ("It isn't  so.", "the " * 31))
    assert short["attention"]["tokens"] == ["it", "is", "n't", "so", "."]
    assert sum(short["attention"]["weights"]) == pytest.approx(1)
    assert (short["truncated"], long["truncated"], len(long["attention"]["weights"])) == (False, False, 31)


def test_a_word_outside_the_training_data_keeps_its_vector(archives):
    model = load_archive(archives["lstm"]).model
    assert model.network.words.weight[model._token_ids("zebra not quagga")].tolist() == [
        [3, 4],
        [-1, 0.5],
        [0, 0],
    ]


def test_the_losses_are_equations_15_and_16():
    scores = torch.tensor([[2.0, 0.0], [2.0, 0.0], [0.25, 0.0]])
    losses = [ranking_loss(scores[[row]], torch.tensor([answer])) for row, answer in enumerate([0, 1, 0])]
    assert losses == [0, 3, 0.75]
    log, ranking = (run(new_lstm(loss=loss), replace(ARGUMENT, label=1)) for loss in ("log", "ranking"))
    wrong, right = log["probabilities"][0].tolist()
    assert log["loss"].item() == pytest.approx(-math.log(right))
    assert ranking["loss"].item() == pytest.approx(1 - math.log(right / wrong), abs=1e-6)


@pytest.mark.parametrize("attention", ["seq", "matrix"])
@pytest.mark.parametrize("withhold", [[], ["reason"], ["claim"], ["reason", "claim"]])
def test_a_control_depends_on_exactly_the_texts_that_it_keeps(withhold, attention):
    model = new_lstm(withhold=withhold, attention=attention)
    for text in ("reason", "claim", "warrant0"):
        one, other = (run(model, row) for row in (ARGUMENT, replace(ARGUMENT, **{text: "sun people needs"})))
        assert torch.equal(one["probabilities"], other["probabilities"]) == (text in withhold)


def test_the_not_rule_picks_the_only_warrant_with_the_word():
    model = ArctCue(Vocabulary(), ["not"])
    warrants = [("it is", "it is NOT"), ("not so", "so"), ("it is", "nothing is"), ("not a", "not b")]
    output = run(model, *(Argument("R", "C", *pair) for pair in warrants))
    assert model.make_output_human_readable(output)["label"] == [1, 0, 0, 0]
    assert spacy_words("Cannot") == ("can", "not")


def test_unlabelled_rows_need_a_truth_file_to_be_scored(tmp_path):
    (tmp_path / "rows").write_text(
        "#id\treason\tclaim\twarrant0\twarrant1\n7\tR\tC\ta\tnot b\n", encoding="utf-8"
    )
    (tmp_path / "truth").write_text("7 1\n", encoding="utf-8")
    model = ArctCue(Vocabulary(), ["not"])
    with pytest.raises(UserError, match="rows: has no labels"):
        model([row["questions"] for row in ArctReader().read(tmp_path / "rows")])
    files = {"path": tmp_path / "rows", "truth": tmp_path / "truth"}
    model([row["questions"] for row in ArctReader().read(files)])
    assert model.get_metrics(reset=True) == {"accuracy": 1, "rows": 1}


@pytest.mark.parametrize(
    "setting",
    [{"pooling": "sum"}, {"attention": "dot"}, {"loss": "hinge"}, {"withhold": ["reasons"]}, {"dropout": 1}],
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(UserError, match=next(iter(setting))):
        run(new_lstm(**setting), ARGUMENT)


def test_a_prediction_keeps_other_columns_and_sets_the_true_label_apart(archives):
    row = {
        "reason": "R",
        "claim": "C",
        "warrant0": "a",
        "warrant1": "not b",
        "Topic": "t",
        "correctLabelW0orW1": 0,
    }
    found = Predictor.from_path(archives["not_rule"]).predict_json(row)
    assert (found["Topic"], found["input_label"], found["label"]) == ("t", 0, 1)
    assert "correctLabelW0orW1" not in found
