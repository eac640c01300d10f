import pickle
import random
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from cer_plugin import CausalScorer
from cer_plugin.errors import UserError
from cer_plugin.nn.connective.masked_word import CONNECTIVES
from cer_plugin.nn.connective.network import ConnectiveNetwork
from cer_plugin.nn.connective.wording import as_clause, as_sentence

PAIRS = [
    ("The road froze.", "The bus came late."),
    ("It rained all night long in the hills above the town.", "The river rose."),
    ("She left.", "The shop closed early, and nobody could buy any bread."),
]


@pytest.fixture(scope="module")
def network(tiny_witnesses):
    network = ConnectiveNetwork.from_pretrained(tiny_witnesses).eval()
    network.head.set_scales(network.evidence(PAIRS))
    torch.manual_seed(0)
    for weight in network.head.parameters():
        torch.nn.init.normal_(weight, 0.2, 0.5)
    return network


@pytest.fixture(scope="module")
def scorer(network):
    return CausalScorer(network, "cpu", progress=False)


def stock(auto_class, folder):
    return transformers.AutoTokenizer.from_pretrained(folder), getattr(
        transformers, auto_class
    ).from_pretrained(folder)


def test_the_connectives_are_those_of_transformers_own_model(network, tiny_witnesses):
    tokenizer, model = stock("AutoModelForMaskedLM", tiny_witnesses["language_model"])
    inputs = tokenizer("The road froze<mask> the bus came late.", return_tensors="pt")
    at_mask = model(**inputs).logits[inputs["input_ids"] == tokenizer.mask_token_id][0].log_softmax(-1)
    words = [tokenizer.encode(word, add_special_tokens=False)[0] for word in CONNECTIVES]
    torch.testing.assert_close(
        network.evidence(PAIRS)["connectives"][0, 0], at_mask[words], atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("repeats", [1, 12], ids=["nearer than the last bucket", "further"])
def test_the_shortened_attention_equals_transformers(network, tiny_witnesses, repeats):
    tokenizer, model = stock("AutoModelForSequenceClassification", tiny_witnesses["nli_model"])
    pair = " ".join(["The road froze."] * repeats), "It rained."
    output = model(**tokenizer(*pair, return_tensors="pt"), output_hidden_states=True)
    expected = {
        "verdict": output.logits[0].log_softmax(-1),
        "start_state": output.hidden_states[3][0, 0],
        "top_mean": output.hidden_states[3][0].mean(0),
        "inner_mean": output.hidden_states[2][0].mean(0),
    }
    evidence = network.evidence([pair])
    torch.testing.assert_close({name: evidence[name][0, 0] for name in expected}, expected, atol=1e-4, rtol=0)


def test_the_two_orders_agree_even_in_separate_calls(scorer):
    forward, backward = scorer.score(PAIRS), scorer.score([pair[::-1] for pair in PAIRS])
    np.testing.assert_allclose(forward, backward[:, [1, 0, 2]], atol=1e-6)
    assert np.abs(forward[:, 0] - forward[:, 1]).min() > 1e-4


def test_a_sentence_is_no_more_its_own_cause_than_its_own_effect(scorer):
    (cause, effect, _), *_ = scorer.score([("The road froze.", "The road froze.")])
    assert cause == pytest.approx(effect, abs=1e-5)


def test_a_score_does_not_depend_on_its_batch_mates(scorer):
    words, generator = " ".join(map(" ".join, PAIRS)).split(), random.Random(0)
    pairs = [
        [" ".join(generator.choices(words, k=generator.randint(1, 60))) for _ in "ab"] for _ in range(20)
    ]
    np.testing.assert_allclose(scorer.score(pairs), [scorer.score([pair])[0] for pair in pairs], atol=1e-4)


@pytest.mark.parametrize(
    "typed", ["the road froze", "  The road\nfroze! ", "The road froze,", "The road froze ."]
)
def test_a_capital_or_a_full_stop_changes_nothing(scorer, typed):
    np.testing.assert_allclose(scorer.score([(typed, PAIRS[0][1])]), scorer.score(PAIRS[:1]), atol=1e-5)


@pytest.mark.parametrize(
    ("text", "clause", "sentence"),
    [
        ("pH fell.", "pH fell", "pH fell."),
        ("why?", "Why?", "Why?"),
        ("cafe\u0301\xa0shut", "Café shut", "Café shut."),
        ("...", "...", "...."),
    ],
)
def test_wording_keeps_what_carries_meaning(text, clause, sentence):
    assert (as_clause(text), as_sentence(text)) == (clause, sentence)


def test_a_special_token_stays_text_after_pickling_too(scorer):
    pair = [("He typed <mask> and [SEP] here.", "</s> [MASK] broke it.")]
    scores, copy = scorer.score(pair), pickle.loads(pickle.dumps(scorer))
    np.testing.assert_array_equal(copy.score(pair), scores)
    for witness in copy.network.witnesses.values():
        special = {
            token for token in ("<mask>", "</s>", "[SEP]", "[MASK]") if witness.pieces.token_to_id(token)
        }
        assert special
        assert special.isdisjoint(map(witness.pieces.id_to_token, witness.ids_of(" ".join(pair[0]))))


def test_the_end_of_a_long_text_counts_and_a_longer_one_is_refused(scorer):
    start = "The road froze. " * 30
    first, second = scorer.score(
        [(start + ending, "It rained.") for ending in ("She left.", "The bus came.")]
    )
    assert np.abs(first - second).max() > 1e-6
    with pytest.raises(UserError, match=r"pairs\[0\].*at most 512"):
        scorer.score([(start * 8, "It rained.")])
    assert scorer.score([(start * 8, start * 8)], truncate=True).sum() == pytest.approx(1)


def test_the_attention_maps_cover_each_sentences_own_tokens(network):
    maps = network.attention_maps(*PAIRS[0])
    assert ["".join(side).replace("▁", " ").strip() for side in (maps.tokens1, maps.tokens2)] == list(
        PAIRS[0]
    )
    assert maps.first_to_second[0].shape == (4, len(maps.tokens1), len(maps.tokens2))
    assert maps.second_to_first[-1].shape == (4, len(maps.tokens2), len(maps.tokens1))


def test_stored_evidence_is_read_once_and_outlives_its_reader(network, tmp_path, monkeypatch):
    expected = network.evidence(PAIRS, network.stored_readers(tmp_path))
    torch.testing.assert_close(expected, network.evidence(PAIRS))
    for witness in network.witnesses.values():
        monkeypatch.setattr(witness, "forward", None)
    torch.testing.assert_close(network.evidence(PAIRS, network.stored_readers(tmp_path)), expected)


@pytest.mark.parametrize(
    ("role", "wrong", "message"),
    [
        ("language_model", "similarity_model", "not a masked language model"),
        ("language_model", "nli_model", "must be one of roberta, bert, modernbert"),
        ("nli_model", "similarity_model", "not an NLI model"),
    ],
)
def test_a_backbone_that_cannot_play_its_part_is_refused(tiny_witnesses, role, wrong, message):
    with pytest.raises(UserError, match=message):
        ConnectiveNetwork.from_pretrained(tiny_witnesses | {role: tiny_witnesses[wrong]})


def test_format_1_gives_the_scores_that_it_was_saved_with():
    scorer = CausalScorer.load(Path(__file__).parents[3] / "fixtures" / "connective_v1")
    np.testing.assert_allclose(scorer.score(PAIRS[:1]), [[0.60774, 0.09002, 0.30224]], atol=1e-4)
