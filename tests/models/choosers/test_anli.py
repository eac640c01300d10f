import json
from pathlib import Path

import numpy as np
import pytest
from allennlp.predictors import Predictor

from cer_plugin import CausalScorer
from cer_plugin.cli import main

ROOT = Path(__file__).parents[3]
DEV = ROOT / "training_config/sample/anli/dev.jsonl"
ROWS = [json.loads(line) for line in DEV.read_text(encoding="utf-8").splitlines()]
COPA = {
    "idx": 7,
    "premise": "We got wet.",
    "question": "cause",
    "choice1": "It rained.",
    "choice2": "We sang.",
}


@pytest.fixture(scope="module")
def anli_archive(train_config):
    return train_config("anli", data=None)


@pytest.fixture(scope="module")
def zero_shot(run_allennlp, pair_archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("zero_shot")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CER_INIT", str(pair_archive))
        run_allennlp("train", ROOT / "training_config/zero_shot.jsonnet", "-s", folder)
    return folder / "model.tar.gz"


@pytest.mark.parametrize("options", [[], ["--use-dataset-reader", "--batch-size", "3"]])
def test_predictions_export_and_agree_with_evaluate(anli_archive, run_allennlp, tmp_path, options):
    predicted, metrics, exported = (tmp_path / name for name in ("out.jsonl", "metrics.json", "out.lst"))
    run_allennlp("predict", anli_archive, DEV, "--silent", "--output-file", predicted, *options)
    run_allennlp("evaluate", anli_archive, DEV, "--output-file", metrics)
    assert main(["anli", "export", str(predicted), "-o", str(exported)]) == 0
    rows = [json.loads(line) for line in predicted.read_text(encoding="utf-8").splitlines()]
    labels = list(map(int, exported.read_text(encoding="utf-8").split()))
    assert [row["story_id"] for row in rows] == [row["story_id"] for row in ROWS]
    assert labels == [1 + np.argmax(row["probabilities"]) for row in rows]
    accuracy = np.mean([label == row["label"] for label, row in zip(labels, ROWS, strict=True)])
    assert json.loads(metrics.read_text(encoding="utf-8"))["accuracy"] == accuracy


def test_swapping_the_hypotheses_swaps_the_answer(anli_archive):
    predictor = Predictor.from_path(anli_archive)
    swapped = [{**row, "hyp1": row["hyp2"], "hyp2": row["hyp1"]} for row in ROWS]
    for row, other in zip(
        predictor.predict_batch_json(ROWS), map(predictor.predict_json, swapped), strict=True
    ):
        assert row["probabilities"] == pytest.approx(other["probabilities"][::-1], abs=1e-5)


def test_without_training_a_pair_archive_chooses_by_its_own_odds(zero_shot, pair_archive):
    scorer = CausalScorer.load(pair_archive)

    def odds(*pair):
        cause = float(scorer.score([pair])[0, 0])
        return cause / (1 - cause)

    story = ROWS[0]
    expected = [
        [odds(story["obs1"], story[name]) * odds(story[name], story["obs2"]) for name in ("hyp1", "hyp2")],
        [odds(COPA[name], COPA["premise"]) for name in ("choice1", "choice2")],
        [odds(COPA["premise"], COPA[name]) for name in ("choice1", "choice2")],
    ]
    found = Predictor.from_path(zero_shot).predict_batch_json([story, COPA, {**COPA, "question": "effect"}])
    for prediction, weights, first_label in zip(found, expected, (1, 0, 0), strict=True):
        assert prediction["probabilities"] == pytest.approx(np.divide(weights, sum(weights)), abs=1e-5)
        assert prediction["label"] == first_label + np.argmax(weights)
    assert found[1]["id"] == 7


def test_a_second_transfer_keeps_the_head(train_config, zero_shot):
    archive = train_config("anli", {"trainer.optimizer.lr": 0.0}, data=None, CER_INIT=str(zero_shot))
    record = json.loads((archive.parent / "cer/initialisation.json").read_text(encoding="utf-8"))
    assert (record["new"], record["unused"], record["head"]) == ([], [], {"consistent": True})
    before, after = (Predictor.from_path(path).predict_json(ROWS[0]) for path in (zero_shot, archive))
    assert before == after


def test_an_ensemble_answers_in_the_same_terms(anli_archive, zero_shot, tmp_path):
    assert main(["ensemble", str(anli_archive), str(zero_shot), "-o", str(tmp_path / "vote.tar.gz")]) == 0
    story, copa = Predictor.from_path(tmp_path / "vote.tar.gz").predict_batch_json([ROWS[0], COPA])
    assert story["label"] == 1 + np.argmax(story["probabilities"])
    assert copa["label"] == np.argmax(copa["probabilities"])


def test_the_outside_baseline_trains_and_predicts(train_config):
    predictor = Predictor.from_path(train_config("experiments/baselines/transformer_mc", data=None))
    row = predictor.predict_json({"prefix": "It rained.", "alternatives": ["We got wet.", "No."]})
    assert row["best_alternative"] == np.argmax(row["logits"])


def test_zero_shot_without_a_start_stops(run_allennlp, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setenv("CER_BACKBONE", str(tiny_bert))
    with pytest.raises(SystemExit, match="set CER_INIT"):
        run_allennlp("train", ROOT / "training_config/zero_shot.jsonnet", "-s", tmp_path)
    assert not (tmp_path / "model.tar.gz").exists()


def test_a_long_question_gets_an_error_and_other_columns_stay(anli_archive, run_allennlp, save, tmp_path):
    rows = [{**ROWS[0], "Note": "mine"}, {**ROWS[1], "hyp2": "the " * 600}, {**COPA, "Note": "too"}]
    path, output = save("\n".join(map(json.dumps, rows))), tmp_path / "out.jsonl"
    with pytest.raises(SystemExit, match=r"row 2: .*at most 512.*1 of 3 rows"):
        run_allennlp("predict", anli_archive, path, "--silent", "--output-file", output)
    first, second, third = map(json.loads, output.read_bytes().splitlines())
    assert (first["Note"], first["input_label"], third["Note"]) == ("mine", ROWS[0]["label"], "too")
    assert "error" in second and not {"label", "probabilities"} & second.keys()
    with pytest.raises(SystemExit, match=r"model\.truncate"):
        run_allennlp("evaluate", anli_archive, save(json.dumps(rows[1]), "long.jsonl"))
