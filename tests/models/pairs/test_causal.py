import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from allennlp.common import Params
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from cer_plugin import CausalScorer
from cer_plugin.dataset_readers.pairs import PairReader
from cer_plugin.metrics.calibration_error import calibration_error, gaps_by_bin
from cer_plugin.records import CAUSE, EFFECT
from cer_plugin.sampling.pair_split import PairSplit

ROOT = Path(__file__).parents[3]
PAIRS = [("The road froze.", "The bus came late."), ("She likes pears.", "The river rose.")]
QUESTIONS = [
    {
        "premise": f"The pipe in flat {n} froze.",
        "ask-for": ("cause", "effect")[n % 2],
        "hypothesis1": f"It was {n} below zero.",
        "hypothesis2": f"It burst in {n} places.",
        "label": n % 2,
    }
    for n in range(60)
]


@pytest.fixture(scope="module")
def data(data_folder, tmp_path_factory):
    folder = shutil.copytree(data_folder, tmp_path_factory.mktemp("causal") / "data")
    (folder / "ecare").mkdir()
    (folder / "ecare/train.jsonl").write_text("\n".join(map(json.dumps, QUESTIONS)), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def archive(train_config, data, tiny_mpnet):
    overrides = {"trainer.num_epochs": 2, "trainer.optimizer.lr": 3e-3, "model.encoder.frozen_layers": 1}
    return train_config("causal", overrides, backbone=tiny_mpnet, data=None, CER_DATA=str(data))


def test_the_archive_holds_the_temperature_with_the_least_validation_loss(train_config, save):
    # The training pairs, and a few with the wrong label: the model beats chance, and is too sure of itself.
    text = (ROOT / "fixtures/pairs.jsonl").read_text(encoding="utf-8")
    dev = save(text.replace(CAUSE, EFFECT, 2))
    overrides = {"model.calibrated": True, "trainer.num_epochs": 20, "trainer.optimizer.lr": 5e-3}
    model = load_archive(
        train_config("bert_mul", overrides | {"validation_data_path": str(dev)})
    ).model.eval()
    rows = [instance["pairs"] for instance in PairReader().read(dev)]
    fitted, losses = float(model.temperature_to_fit()), []
    for factor in (1, 0.9, 1.1):
        model.temperature_to_fit().fill_(fitted * factor)
        with torch.no_grad():
            losses.append(float(model(rows)["loss"]))
    assert fitted != 1 and losses[0] < min(losses[1:])


@pytest.mark.parametrize("is_right", [True, False])
def test_a_temperature_at_the_end_of_its_range_makes_no_archive(is_right, train_config, save):
    row = {"sentence1": "It froze.", "sentence2": "I slid."}
    train, dev = (
        save(json.dumps({**row, "label": label}), f"{name}.jsonl")
        for name, label in (("train", CAUSE), ("dev", CAUSE if is_right else EFFECT))
    )
    overrides = {
        "validation_data_path": str(dev),
        "trainer.num_epochs": 5,
        "trainer.optimizer.lr": 1e-2,
    }
    with pytest.raises(SystemExit, match="cannot be calibrated"):
        train_config("causal", overrides | {"model.encoder.frozen_layers": 0}, data=train)


def test_scorer_and_predictor_agree_and_the_two_orders_mirror(archive):
    scores = CausalScorer.load(archive).score([*PAIRS, *(pair[::-1] for pair in PAIRS)])
    np.testing.assert_allclose(scores[:2], scores[2:, [1, 0, 2]], atol=1e-6)
    predicted = Predictor.from_path(archive).predict_json(
        {"sentence1": PAIRS[0][0], "sentence2": PAIRS[0][1]}
    )
    assert list(predicted["probabilities"].values()) == pytest.approx(scores[0], abs=1e-4)


def test_similarity_moves_only_no_relation_and_by_the_cosine(archive):
    model = load_archive(archive).model.eval()
    arguments = [PAIRS[0][0], PAIRS[0][0]], np.array([0]), np.array([1])
    weight, with_similarity = model.head.similarity, model.pair_logits(*arguments)
    model.head.similarity = 0
    gain = (with_similarity - model.pair_logits(*arguments)) * model.head.temperature
    assert gain[0].tolist() == pytest.approx([0, 0, -weight * 0.7], abs=1e-4)


def test_choice_accuracy_is_that_of_ranking_and_of_the_zero_shot_wrapper(
    archive, data, train_config, run_allennlp, tmp_path
):
    scorer = CausalScorer.load(archive)
    best = [
        scorer.rank(row["premise"], [row["hypothesis1"], row["hypothesis2"]], row["ask-for"])[0].index
        for row in QUESTIONS
    ]
    expected = np.mean([index == row["label"] for index, row in zip(best, QUESTIONS, strict=True)])
    wrapper = tmp_path / "zero"
    overrides = json.dumps(
        {"model.init_archive": str(archive), "model.encoder": None, "model.keep_head": True}
    )
    run_allennlp("train", ROOT / "training_config/zero_shot.jsonnet", "-s", wrapper, "-o", overrides)
    for model, metric in ((archive, "choice_accuracy"), (wrapper / "model.tar.gz", "accuracy")):
        run_allennlp("evaluate", model, data / "ecare/train.jsonl", "--output-file", tmp_path / "m.json")
        assert json.loads((tmp_path / "m.json").read_bytes())[metric] == pytest.approx(expected)


def test_calibration_without_validation_data_is_refused(train_config):
    with pytest.raises(SystemExit, match="needs a validation_data_path"):
        train_config("causal", {"validation_data_path": None})


def test_calibration_error_by_hand():
    probabilities = np.array([[0.9, 0.1, 0.0]] * 4 + [[0.2, 0.5, 0.3]] * 4)
    gold = np.array([0, 0, 1, 1, 1, 1, 1, 2])
    assert calibration_error(gaps_by_bin(probabilities, gold), 8) == pytest.approx((0.4 + 0.25) / 2)


@pytest.mark.parametrize("profile", ["small", "base"])
def test_a_profile_never_reads_copa_or_a_reported_file(profile, data, monkeypatch):
    monkeypatch.setenv("CER_PROFILE", profile)
    monkeypatch.setenv("CER_DATA", str(data))
    config = Params.from_file(ROOT / "training_config/causal.jsonnet").as_dict(quiet=True)
    sources = PairSplit.open(config["train_data_path"] + config["validation_data_path"]).sources
    assert {Path(source.file).relative_to(data).as_posix() for source in sources} == {
        *(f"{corpus}/train.jsonl" for corpus in ("anli", "cer", "ecare")),
        "atomic/train.tsv",
        "cer/dev.jsonl",
    }
