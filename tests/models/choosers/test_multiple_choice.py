"""The general multiple-choice model, its NLI start, and starting from an archive."""

import json
import shutil

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model, load_archive
from allennlp.predictors import Predictor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cer_plugin.dataset_readers.question_field import QuestionField
from cer_plugin.errors import UserError
from cer_plugin.records import Question

PAIRS = [{"first": ["reason", "warrant"], "second": ["claim"]}]


def build(backbone=None, **settings):
    torch.manual_seed(0)
    config = {
        "type": "multiple_choice",
        "pairs": PAIRS,
        "backbone": backbone and {"model_name": str(backbone)},
    }
    return Model.from_params(Params(json.loads(json.dumps(config | settings))), vocab=Vocabulary()).eval()


@pytest.mark.parametrize("encoder", ["segment", "segment_top", "infersent", "mutual", "full"])
def test_a_choice_scores_the_sum_of_its_pairs(tiny_bert, encoder):
    steps = [{"first": ["before"], "second": ["event"]}, {"first": ["event"], "second": ["after"]}]
    events = ["It rained.", "The sun came out.", "Nothing happened at all."]
    choices = tuple({"before": "Clouds came.", "event": event, "after": "We got wet."} for event in events)
    both, *single = (
        build(tiny_bert, encoder=encoder, pairs=pairs) for pairs in (steps, steps[:1], steps[1:])
    )
    alone = torch.cat([sum(model.choice_scores([[choice]]) for model in single) for choice in choices], dim=1)
    output = both([QuestionField(Question(choices, 2)), QuestionField(Question(choices[::-1], 0))])
    torch.testing.assert_close(output["probabilities"], torch.cat([alone, alone.flip(1)]).softmax(1))
    assert output["loss"].item() == pytest.approx(-alone.log_softmax(1)[0, 2].item(), abs=1e-5)


@pytest.mark.parametrize("backbone", ["tiny_bert", "tiny_roberta"])
def test_an_nli_backbone_starts_as_entailment_minus_contradiction(request, backbone, tmp_path):
    folder = request.getfixturevalue(backbone)
    labels = {0: "CONTRADICTION", 1: "NEUTRAL", 2: "ENTAILMENT"}
    theirs = AutoModelForSequenceClassification.from_pretrained(folder, id2label=labels).eval()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    theirs.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    logits = theirs(**tokenizer("It rained. Rain is wet.", "We got wet!", return_tensors="pt")).logits[0]
    ours = build(tmp_path, encoder={"type": "segment_top", "trained_layers": 1}, nli_head=True)
    score = ours.choice_scores(
        [[{"reason": "It rained.", "warrant": "rain  is\N{NO-BREAK SPACE}wet", "claim": "We got wet!"}]]
    )
    assert score.item() == pytest.approx((logits[2] - logits[0]).item(), abs=1e-4)


def test_frozen_layers_run_once_for_a_pair_until_their_weights_change(tiny_bert, questions, tmp_path):
    def tokens_through_first_layer(model, rows):
        counts = []
        hook = model.encoder.layers[0].register_forward_hook(lambda _, __, output: counts.append(len(output)))
        probabilities = model(rows)["probabilities"]
        hook.remove()
        plain = build(tiny_bert, encoder="segment")
        plain.load_state_dict(model.state_dict())
        torch.testing.assert_close(probabilities, plain(rows)["probabilities"])
        return sum(counts)

    first, second = (build(tiny_bert, encoder={"type": "segment_top", "trained_layers": 1}) for _ in range(2))
    for model in (first, second):
        model.encoder.keep_states_in(tmp_path)
    some = tokens_through_first_layer(first, questions[1::2])
    rest = tokens_through_first_layer(second, questions)
    assert some and rest and not tokens_through_first_layer(first, questions)
    first.load_state_dict({name: weight * 0.9 for name, weight in first.state_dict().items()})
    assert tokens_through_first_layer(first, questions) == some + rest


def test_only_the_top_layers_learn_and_have_dropout(tiny_bert, questions):
    model = build(
        tiny_bert, encoder={"type": "segment_top", "trained_layers": 1, "precision": "bf16"}
    ).train()
    model(questions)["loss"].backward()
    learning = {name for name, weight in model.named_parameters() if weight.grad is not None}
    assert learning == {
        name for name in model.state_dict() if name.startswith(("encoder.layers.2.", "scorer."))
    }
    assert [part.training for part in (model.encoder.embeddings, *model.encoder.layers)] == [False] * 3 + [
        True
    ]


def test_a_model_started_from_an_archive_needs_it_no_longer(train_config, pair_archive, questions, tmp_path):
    source = shutil.copy(pair_archive, tmp_path)
    archive = train_config("arct_transformer", {"trainer.optimizer.lr": 0.0}, data=None, CER_INIT=source)
    (tmp_path / "model.tar.gz").unlink()
    model, pair_model = load_archive(archive).model.eval(), load_archive(pair_archive).model
    torch.testing.assert_close(model.encoder.state_dict(), pair_model.encoder.state_dict())
    assert model.encoder.pair_layers == pair_model.encoder.pair_layers

    report = json.loads((archive.parent / "cer" / "initialisation.json").read_text(encoding="utf-8"))
    assert report["loaded"] == list(model.encoder.state_dict(prefix="encoder."))
    assert report["new"] == sorted(model.scorer.state_dict(prefix="scorer."))
    assert f"loaded: {len(report['loaded'])} (encoder)" in (archive.parent / "out.log").read_text(
        encoding="utf-8"
    )

    again = build(init_archive=str(archive))  # From a choice model, the scorer is loaded too.
    torch.testing.assert_close(again(questions)["probabilities"], model(questions)["probabilities"])


@pytest.mark.parametrize(
    "encoder",
    ["segment", "infersent", "full", {"layers": 1}, {"mode": "append"}, {"readout": "mean", "layers": 1}],
)
def test_another_encoder_than_the_archives_is_an_error(pair_archive, encoder):
    with pytest.raises(UserError, match="does not fit this model: its encoder is mutual"):
        build(init_archive=str(pair_archive), encoder=encoder)


def test_a_missing_or_partial_source_is_an_error(pair_archive, tmp_path):
    with pytest.raises(UserError, match="no such archive"):
        build(init_archive=str(tmp_path / "absent.tar.gz"))
    with pytest.raises(UserError, match="not a model archive"):
        build(init_archive=str(tmp_path))
    shutil.unpack_archive(pair_archive, tmp_path, filter="data")
    weights = torch.load(tmp_path / "weights.th")
    del weights["encoder.embeddings.norm.bias"]
    torch.save(weights, tmp_path / "weights.th")
    with pytest.raises(UserError, match=r"encoder\.embeddings\.norm\.bias is absent there"):
        build(init_archive=str(tmp_path))


def test_a_text_that_the_data_lacks_is_named(tiny_bert, questions):
    with pytest.raises(UserError, match="pairs names the text 'premise'"):
        build(tiny_bert, encoder="segment", pairs=[{"first": ["premise"], "second": ["claim"]}])(questions)


def test_building_a_model_writes_no_files(pair_archive, tmp_path):
    config = {"type": "multiple_choice", "pairs": PAIRS, "init_archive": str(pair_archive)}
    model = Model.from_params(
        Params(json.loads(json.dumps(config))), vocab=Vocabulary(), serialization_dir=str(tmp_path)
    )
    assert not list(tmp_path.iterdir())
    model.write_structure(tmp_path)
    assert {path.stem for path in tmp_path.glob("cer/*")} == {
        "manifest",
        "backbone",
        "tokenizer",
        "initialisation",
    }


def test_cer_cache_keeps_the_frozen_states_in_training_and_afterwards(train_config, tmp_path, monkeypatch):
    settings = {"model.encoder.trained_layers": 1}
    archive = train_config("arct_transformer", settings, data=None, CER_CACHE=str(tmp_path))
    assert list(tmp_path.glob("frozen-*.sqlite"))
    monkeypatch.setenv("CER_CACHE", str(tmp_path / "later"))
    Predictor.from_path(archive).predict("R", "C", "a", "b")
    assert list(tmp_path.glob("later/frozen-*.sqlite"))
