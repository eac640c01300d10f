import shutil

import pytest
import torch
from allennlp.predictors import Predictor
from transformers import AutoTokenizer, DebertaV2Config, DebertaV2ForSequenceClassification

from cer_plugin.errors import UserError
from cer_plugin.nn.hugging_face_classifier import HuggingFaceClassifier

STORY = {"obs1": "It rained.", "obs2": "We got wet.", "hyp1": "We went out for a walk.", "hyp2": "We sang."}


@pytest.fixture(scope="module")
def tiny_deberta(tmp_path_factory, tiny_bert):
    folder = tmp_path_factory.mktemp("deberta")
    tokenizer = AutoTokenizer.from_pretrained(tiny_bert)
    config = DebertaV2Config(
        vocab_size=len(tokenizer),
        hidden_size=16,
        pooler_hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        relative_attention=True,
        pos_att_type=["p2c", "c2p"],
        initializer_range=0.5,
        id2label=dict(enumerate(["contradiction", "entailment", "neutral"])),
    )
    torch.manual_seed(0)
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_an_archive_scores_as_hugging_face_does_and_needs_no_backbone(train_config, tiny_deberta, tmp_path):
    backbone = shutil.copytree(tiny_deberta, tmp_path / "backbone")
    overrides = {"trainer.optimizer.lr": 0.0, "trainer.num_epochs": 1, "model.model_name": str(backbone)}
    archive = train_config("anli_deberta", overrides, data=None)
    shutil.rmtree(backbone)
    predictor = Predictor.from_path(archive)
    inputs = AutoTokenizer.from_pretrained(tiny_deberta)(
        ["It rained. We got wet."] * 2, [STORY["hyp1"], STORY["hyp2"]], padding=True, return_tensors="pt"
    )
    logits = DebertaV2ForSequenceClassification.from_pretrained(tiny_deberta)(**inputs).logits
    found = predictor.predict_json(STORY)
    expected = (logits[:, 1] - logits[:, 0]).softmax(0).tolist()
    assert found["probabilities"] == pytest.approx(expected, abs=1e-4)
    assert abs(expected[0] - 0.5) > 0.01 and not found["truncated"]
    long = {**STORY, "obs1": "rain " * 900, "hyp1": "wet " * 900}
    with pytest.raises(UserError, match=r"the question with 'rain rain.* reads at most 512"):
        predictor.predict_json(long)
    assert Predictor.from_path(archive, truncate=True).predict_json(long)["truncated"]


@pytest.mark.parametrize("backbone", ["tiny_bert", "tiny_roberta"])
def test_a_plain_backbone_gets_a_new_head_and_fits_its_positions(request, backbone):
    classifier = HuggingFaceClassifier.from_pretrained(str(request.getfixturevalue(backbone)), 9000)
    assert classifier.model.config.num_labels == 1
    assert classifier([("rain " * 900, "wet " * 900), ("a", "b")]).shape == (2,)


def test_frozen_layers_leave_the_top_and_the_head_to_learn(tiny_deberta):
    classifier = HuggingFaceClassifier.from_pretrained(str(tiny_deberta), 128)
    classifier.freeze(1)
    learning = {name for name, weight in classifier.model.named_parameters() if weight.requires_grad}
    assert "classifier.weight" in learning
    assert {name.split(".")[3] for name in learning if name.startswith("deberta.")} == {"1"}
    with pytest.raises(UserError, match="frozen_layers is 3, but the backbone has 2"):
        classifier.freeze(3)
