"""DistilBERT, DeBERTa-v3 and ModernBERT, against transformers and through an archive."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from cer_plugin import CausalScorer
from cer_plugin.errors import UserError
from cer_plugin.models.backbones import Pretrained
from cer_plugin.nn.choice_head import ChoiceHead
from cer_plugin.nn.cross_encoder import CrossEncoder
from cer_plugin.nn.pretrained.entailment import load_entailment_head
from cer_plugin.nn.pretrained.families import load_pretrained
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.records import MIRROR_COLUMNS
from cer_plugin.scoring import precision
from cer_plugin.scoring.export import export_model

# The first is longer than ModernBERT's local window and DeBERTa's exact distances, and the second is padded.
SENTENCES = ["The river rose after a week of rain. " * 3, "Go.", "The footpath was closed."]
SHAPE = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "max_position_embeddings": 60}
TOKENS = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0)
FAMILIES = {
    "distilbert": {"hidden_dim": 48},
    "modernbert": {"intermediate_size": 48, "local_attention": 8, "global_attn_every_n_layers": 2, **TOKENS},
    "deberta-v2": {
        "intermediate_size": 48,
        "relative_attention": True,
        "position_buckets": 8,
        "position_biased_input": False,
        "share_att_key": True,
        "pos_att_type": ["p2c", "c2p"],
        "norm_rel_ebd": "layer_norm",
        "pooler_hidden_size": 32,
    },
}
LABELS = {"id2label": dict(enumerate(["entailment", "neutral", "contradiction"]))}


def config_of(family, **settings):
    return transformers.AutoConfig.for_model(family, vocab_size=800, **SHAPE, **FAMILIES[family] | settings)


@pytest.fixture(scope="module", params=FAMILIES)
def saved(request, tiny_bert, tmp_path_factory):
    """The folder of an NLI classifier, and that model."""
    folder = tmp_path_factory.mktemp(request.param)
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config_of(request.param, **LABELS))
    for name, parameter in model.named_parameters():  # Wide, so that a wrong formula or norm shows.
        torch.nn.init.normal_(parameter, float("norm.weight" in name.lower()), 0.2)
    model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(tiny_bert).save_pretrained(folder)
    return str(folder), model.eval()


def their_ids(folder, *texts):
    return transformers.AutoTokenizer.from_pretrained(folder)(*texts, return_tensors="pt").input_ids


def embed(encoder, sentences, *pairs):
    return encoder(encoder.encode(encoder.tokenizer(sentences)), *np.array(pairs).T)


def test_states_and_gradients_match_transformers(saved):
    folder, model = saved
    encoder = SiameseEncoder(load_pretrained(folder), pair_layers=1, mode="append").eval()
    ours = encoder.encode(encoder.tokenizer(SENTENCES)).values
    theirs = torch.cat([model.base_model(their_ids(folder, text))[0][0] for text in SENTENCES])
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)
    gradients = [
        torch.autograd.grad(states[:, 0].sum(), table.weight)[0]
        for states, table in [(ours, encoder.embeddings.words), (theirs, model.get_input_embeddings())]
    ]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_the_cross_encoder_and_its_maps_match_transformers(saved):
    folder, model = saved
    encoder = CrossEncoder(load_pretrained(folder)).eval()
    model.set_attn_implementation("eager")
    for vector, pair in zip(embed(encoder, SENTENCES, (0, 2), (1, 2)), [(0, 2), (1, 2)], strict=True):
        texts = [SENTENCES[index] for index in pair]
        theirs = model.base_model(their_ids(folder, *texts), output_attentions=True)
        torch.testing.assert_close(vector, theirs[0][0, 0], atol=1e-4, rtol=0)
        maps = encoder.attention_maps(*texts)
        cut = len(maps.tokens1)
        for ours, weights in zip(maps.first_to_second, theirs.attentions, strict=True):
            torch.testing.assert_close(ours, weights[0, :, :cut, cut:], atol=1e-4, rtol=0)


def test_an_nli_head_is_taken_only_where_it_gives_the_models_own_answer(saved):
    folder, model = saved
    weights = load_entailment_head(folder)
    assert (weights is not None) == (model.config.model_type == "deberta-v2")
    if weights:
        encoder = CrossEncoder(load_pretrained(folder)).eval()
        head = ChoiceHead(encoder).eval()
        head.load_state_dict(weights)
        logits = model(their_ids(folder, *SENTENCES[1:])).logits[0] - model.classifier.bias
        torch.testing.assert_close(head(embed(encoder, SENTENCES, (1, 2)))[0], logits[0] - logits[2])


@pytest.mark.parametrize("settings", [{}, {"pair_layers": 1}, {"fully_connected": True}, {"pair_layers": 0}])
def test_batch_mates_change_nothing_and_every_weight_learns(saved, settings):
    encoder = SiameseEncoder(load_pretrained(saved[0]), **settings).eval()
    pairs = [(1, 0), (0, 2), (2, 1)]
    together = embed(encoder, SENTENCES, *pairs)
    alone = [embed(encoder, [SENTENCES[first], SENTENCES[second]], (0, 1)) for first, second in pairs]
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-4, rtol=0)
    with torch.autocast("cpu", torch.bfloat16):
        embed(encoder.train(), SENTENCES, *pairs).square().sum().backward()
    assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in encoder.parameters())


def test_a_mutual_layer_ignores_the_order_of_its_partners_states(saved):
    encoder = SiameseEncoder(load_pretrained(saved[0]), pair_layers=1).eval()
    sentences = encoder.encode(encoder.tokenizer([SENTENCES[1], SENTENCES[0]]))
    own, partner = sentences.split()
    u = [
        encoder(sentences.of_tensors([own, states]), np.array([0]), np.array([1]))[0, :32]
        for states in (partner, partner.flip(0), partner[:5])
    ]
    torch.testing.assert_close(u[0], u[1], atol=1e-4, rtol=0)
    assert not torch.allclose(u[0], u[2], atol=1e-2)


def test_an_archive_stands_alone_in_every_precision(saved, train_config, tmp_path, monkeypatch):
    archive = train_config("bert_mul", backbone=shutil.copytree(saved[0], tmp_path / "backbone"))
    shutil.rmtree(tmp_path / "backbone")
    export_model(archive, tmp_path / "exported")
    exact = CausalScorer.load(archive, "cpu").score_all(SENTENCES)
    np.testing.assert_allclose(exact, exact.transpose(1, 0, 2)[..., MIRROR_COLUMNS], atol=1e-5)
    np.testing.assert_array_equal(CausalScorer.load(tmp_path / "exported", "cpu").score_all(SENTENCES), exact)
    monkeypatch.setattr(precision, "has_bf16", lambda device: True)  # torch emulates it.
    for name in ("int8", "bf16"):
        assert (
            1e-6 < np.abs(CausalScorer.load(archive, "cpu", name).score_all(SENTENCES) - exact).max() < 0.04
        )


@pytest.mark.parametrize(
    ("family", "settings", "fault"),
    [
        ("deberta-v2", {"conv_kernel_size": 3}, "a convolution"),
        ("deberta-v2", {"position_biased_input": True}, "absolute positions"),
        ("distilbert", {"activation": "tanh"}, "the activation tanh"),
        ("modernbert", {"rope_scaling": {"rope_type": "linear", "factor": 2.0}}, "linear scaling"),
    ],
)
def test_another_layout_is_refused_from_its_config_alone(tmp_path, family, settings, fault):
    config_of(family, **settings).save_pretrained(tmp_path)
    with pytest.raises(UserError, match=f"has {fault}"):
        load_pretrained(str(tmp_path))


@pytest.mark.parametrize(("block", "expected"), [("deberta", 0.166307), ("modernbert", 0.343504)])
def test_a_stored_model_gives_its_old_score(block, expected):
    scorer = CausalScorer.load(Path(__file__).parents[2] / "fixtures" / f"exported_{block}_v1", "cpu")
    assert scorer.score_all(["rain fell " * 5, "the river rose"])[0, 1, 0] == pytest.approx(
        expected, abs=1e-5
    )


def test_sentences_that_share_a_row_in_training_do_not_see_each_other(saved):
    encoder = SiameseEncoder(Pretrained(saved[0], dropout=0).build(None), pair_layers=1, mode="append")
    ids = encoder.tokenizer([*SENTENCES, "Stop.", "It rained all day."])
    shared = encoder.train().encode(ids)
    assert len(shared.spans.shelved) < len(ids)
    torch.testing.assert_close(shared.values, encoder.eval().encode(ids).values, atol=1e-4, rtol=0)


def test_training_may_pad_a_row_past_the_backbones_positions(saved):
    encoder = SiameseEncoder(Pretrained(saved[0], dropout=0).build(None), pair_layers=1, mode="append")
    ids = [list(range(5, 5 + SHAPE["max_position_embeddings"])), [5, 6, 7]]
    trained = encoder.train().encode(ids).values
    torch.testing.assert_close(trained, encoder.eval().encode(ids).values, atol=1e-4, rtol=0)
