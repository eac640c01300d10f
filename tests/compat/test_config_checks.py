import json
import shutil
from pathlib import Path

import pytest
from allennlp.common import Params

from cer_plugin.errors import UserError

CONFIGS = Path(__file__).parents[2] / "training_config"
OWN = str(CONFIGS.parent / "fixtures/pairs.jsonl")
SAMPLE = str(CONFIGS / "sample/pairs/dev.jsonl")
OWN_DATA = {"train_data_path": OWN, "validation_data_path": OWN}


def read(name, overrides=None, **variables):
    return Params.from_file(CONFIGS / f"{name}.jsonnet", json.dumps(overrides or {}), variables)


@pytest.mark.parametrize("name", ["bert_mul", "causal", "anli", "arct_transformer"])
def test_own_training_data_is_validated_on_the_sample_only_by_name(name):
    with pytest.raises(UserError, match="Set validation_data_path too"):
        read(name, {"train_data_path": OWN})
    for chosen in (OWN, SAMPLE, None):
        assert read(name, OWN_DATA | {"validation_data_path": chosen})["validation_data_path"] == chosen


def test_a_config_that_inherits_the_samples_validation_file_is_refused(tmp_path):
    own = shutil.copytree(CONFIGS, tmp_path / "copy") / "own.jsonnet"
    own.write_text(f"(import 'bert.jsonnet') + {{ train_data_path: {json.dumps(OWN)} }}", encoding="utf-8")
    with pytest.raises(UserError, match="Set validation_data_path too"):
        Params.from_file(own)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("arct_lstm", "model.vectors_file"),
        ("transformer_mul", "model.backbone.vectors_file"),
        ("esim", "model.model.text_field_embedder.token_embedders.tokens.pretrained_file"),
    ],
)
def test_real_data_gets_random_vectors_only_by_name(name, key, tmp_path):
    for overrides, variables in ((OWN_DATA, {}), ({}, {"CER_DATA": str(tmp_path)})):
        with pytest.raises(UserError, match=f"or set {key}. For random vectors, set CER_VECTORS=random"):
            read(name, overrides, **variables)
    for config in (
        read(name),
        read(name, OWN_DATA, CER_VECTORS="random"),
        read(name, OWN_DATA | {key: None}),
    ):
        assert config.as_flat_dict()[key] is None


@pytest.mark.parametrize("name", sorted(path.stem for path in CONFIGS.glob("*.jsonnet")))
def test_no_config_ignores_the_archive_to_start_from(name):
    if name in ("anli_deberta", "anli_nli", "arct_lstm", "arct_not_rule", "esim"):
        with pytest.raises(UserError, match="does not use CER_INIT"):
            read(name, CER_INIT="base")
    else:
        assert read(name, CER_INIT="base")["model"]["init_archive"] == "base"


def test_a_corpus_without_a_data_folder_is_not_replaced_by_the_sample(monkeypatch):
    monkeypatch.setenv("CER_CORPUS", "atomic")
    with pytest.raises(UserError, match="without CER_DATA"):
        read("bert_mul")


@pytest.mark.parametrize(
    ("name", "key"), [("arct_lstm", "vectors_file"), ("transformer_mul", "backbone.vectors_file")]
)
def test_vectors_of_other_words_are_no_vectors(name, key, train_config, save):
    with pytest.raises(SystemExit, match="a vector for no word"):
        train_config(name, {f"model.{key}": str(save("дом 1 2 3 4\n"))}, data=None)


def test_a_backbone_that_is_given_whole_needs_no_vectors():
    backbone = {"model.backbone": {"type": "scratch", "width": 8}}
    read = Params.from_file(CONFIGS / "transformer_mul.jsonnet", OWN_DATA | backbone)
    assert read.params["model"]["backbone"]["width"] == 8
