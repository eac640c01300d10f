import json
from pathlib import Path

import pytest
import torch
from allennlp.common import Params
from allennlp.models import load_archive
from allennlp.predictors import Predictor

ROOT = Path(__file__).parents[3]
ROWS = [json.loads(line) for line in (ROOT / "fixtures/pairs.jsonl").read_text(encoding="utf-8").splitlines()]
PRETRAINED = [f"{family}{kind}" for family in ("bert", "roberta") for kind in ("", "_mul", "_infersent")]
SCRATCH = [f"transformer_{kind}" for kind in ("se", "infersent", "mul", "full")]
SMALL = {"model.backbone.layers": 3, "model.backbone.width": 20}


def probabilities(predictions):
    return torch.tensor([list(prediction["probabilities"].values()) for prediction in predictions])


@pytest.mark.parametrize("name", [*PRETRAINED, *SCRATCH, "esim"])
def test_a_config_trains_saves_loads_and_predicts(name, train_config, tiny_bert, tiny_roberta):
    backbone = tiny_roberta if name.startswith("roberta") else tiny_bert
    archive = train_config(name, SMALL if name in SCRATCH else {}, backbone=backbone, CER_VECTORS="random")
    predictor = Predictor.from_path(archive)
    saved = torch.load(archive.with_name("best.th"))
    torch.testing.assert_close(dict(predictor._model.state_dict()), dict(saved), rtol=0, atol=0)

    together = probabilities(predictor.predict_batch_json(ROWS[:4]))
    torch.testing.assert_close(together, probabilities(map(predictor.predict_json, ROWS[:4])))
    torch.testing.assert_close(together.sum(1), torch.ones(4))
    assert len(together.unique(dim=0)) == 4

    # Distributed training fails on a parameter without a gradient.
    model = predictor._model.train()
    model([predictor._dataset_reader.text_to_instance(**_cells(row))["pairs"] for row in ROWS])[
        "loss"
    ].backward()
    assert [
        key for key, weight in model.named_parameters() if weight.requires_grad and weight.grad is None
    ] == []


def _cells(row):
    return {key: row[key] for key in ("sentence1", "sentence2", "label")}


@pytest.mark.parametrize("name", [*PRETRAINED, *SCRATCH, "esim"])
def test_a_config_finds_the_sample_from_any_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = Params.from_file(ROOT / "training_config" / f"{name}.jsonnet")
    assert Path(config["train_data_path"]).is_file()
    assert Path(config["validation_data_path"]).is_file()


def test_training_learns_the_fixture(train_config):
    archive = train_config("bert_mul", {"trainer.num_epochs": 40, "trainer.optimizer.lr": 5e-3})
    metrics = json.loads(archive.with_name("metrics.json").read_text(encoding="utf-8"))
    assert metrics["validation_direction_accuracy"] > 0.9
    assert metrics["validation_contradiction_rate"] == 0


@pytest.mark.parametrize("name", ["transformer_mul", "esim"])
def test_vectors_are_found_and_not_needed_again(name, train_config, tmp_path, capsys):
    vectors = tmp_path / "vectors" / "glove.tiny.txt"
    vectors.parent.mkdir()
    lines = [
        f"{word} {' '.join(str(size * n) for n in range(10))}\n"
        for size, word in enumerate(["the", "was"], 1)
    ]
    vectors.write_text("".join(lines), encoding="utf-8")
    archive = train_config(
        name, {"model.backbone.layers": 3} if name in SCRATCH else {}, CER_DATA=str(tmp_path)
    )
    assert "random vectors" not in capsys.readouterr().out
    vectors.unlink()
    model = load_archive(archive).model
    tables = [
        weight for key, weight in model.named_parameters() if key.endswith(("words.weight", "tokens.weight"))
    ]
    assert tables[0].shape[1] == 10


def test_a_class_that_training_never_showed_gets_zero(train_config):
    settings = {"model.training_pairs.negatives": 0, "model.evaluation_pairs.negatives": 0}
    predictor = Predictor.from_path(train_config("bert_mul", settings))
    assert predictor._model.trained_labels == ("isCauseOf", "isEffectOf")
    assert predictor.predict_json(ROWS[0])["probabilities"]["noRelation"] == 0


def test_a_one_way_model_has_no_effect_class(train_config):
    settings = {
        "model.one_way": True,
        "model.training_pairs.reverse": False,
        "model.evaluation_pairs.reverse": False,
    }
    predictor = Predictor.from_path(train_config("bert", settings))
    assert predictor._model.trained_labels == ("isCauseOf", "noRelation")
