"""Every model reads a text whole, and refuses one that is past its window."""

import json

import numpy as np
import pytest
from allennlp.predictors import Predictor

from cer_plugin import CausalScorer
from cer_plugin.errors import UserError

SHORT = "The road froze."
TOO_LONG = "the " * 2100


@pytest.mark.parametrize("config", ["bert_mul", "bert", "bert_infersent", "esim", "sentence_probe"])
def test_the_end_of_a_long_text_counts_and_a_longer_one_is_refused(archives, config):
    scorer = CausalScorer.load(archives(config))
    one, other = scorer.score([("the " * 300 + end * 150, SHORT) for end in ("was ", "so ")])
    assert np.abs(one - other).max() > 1e-5
    pairs = [(SHORT, SHORT), (TOO_LONG, SHORT)]
    with pytest.raises(
        UserError, match=r"pairs\[1\] .* 2,1\d\d tokens, .* at most (512|2,048).*truncate=True"
    ):
        scorer.score(pairs)
    cut = scorer.score([*pairs, (TOO_LONG + "was so", SHORT)], truncate=True)
    np.testing.assert_allclose(cut[1], cut[2], atol=1e-6)


@pytest.mark.parametrize(("config", "room"), [("bert_mul", 510), ("bert", 508)])
def test_the_window_is_exact(archives, config, room):
    scorer = CausalScorer.load(archives(config))
    faults = scorer.length_faults([("the " * room, "the"), ("the " * (room + 1), "the")])
    assert faults[0] is None and "513 tokens" in faults[1]
    assert np.isfinite(scorer.score([("the " * room, "the")])).all()


def test_every_method_names_the_item_or_cuts_it(scorer, pair_archive):
    texts = [SHORT, TOO_LONG]
    with pytest.raises(UserError, match=r"candidates\[1\]"):
        scorer.rank(SHORT, texts)
    with pytest.raises(UserError, match=r"sentences\[1\]"):
        scorer.score_all(texts)
    with pytest.raises(UserError, match=r"pairs\[0\]"):
        scorer.embed([texts])
    ranked = CausalScorer.load(pair_archive, truncate=True).rank(SHORT, texts)
    assert {item.index: item.truncated for item in ranked} == {0: False, 1: True}


@pytest.mark.parametrize("config", ["bert_mul", "bert_infersent"])
def test_a_cached_encoding_of_a_texts_start_is_not_used(archives, config, tmp_path):
    scorer, long = CausalScorer.load(archives(config), cache_megabytes=0), "the " * 126 + "was " * 200
    expected, path = scorer.score([(long, SHORT)]), tmp_path / "cache"
    scorer.save_cache(path, ["the " * 126])
    file = scorer.load_cache(path)
    file.add([(long, file.get("the " * 126))])  # As a cache that was made by cutting at max_tokens has it.
    np.testing.assert_allclose(scorer.score([(long, SHORT)]), expected, atol=1e-6)
    scorer.save_cache(path, [long])
    np.testing.assert_allclose(scorer.score([(long, SHORT)]), expected, atol=1e-6)


def test_a_predictor_raises_in_python(pair_archive):
    predictor = Predictor.from_path(pair_archive)
    with pytest.raises(UserError, match="at most 512"):
        predictor.predict(SHORT, TOO_LONG)
    with pytest.raises(UserError, match="'sentence2' is empty"):
        predictor.predict(SHORT, " ")


def test_evaluation_stops_at_a_long_row_but_training_goes_on(train_config, run_allennlp, tmp_path):
    rows = [(SHORT, "The bus came late."), ("A fuse blew.", TOO_LONG), ("It rained.", "We got wet.")]
    path, metrics = tmp_path / "rows.jsonl", tmp_path / "metrics.json"
    lines = (json.dumps({"sentence1": one, "sentence2": other, "label": "isCauseOf"}) for one, other in rows)
    path.write_text("\n".join(lines), encoding="utf-8")
    archive = train_config("bert_mul", data=path)
    with pytest.raises(SystemExit, match=r"A fuse blew.*at most 512.*model.truncate"):
        run_allennlp("evaluate", archive, path)
    run_allennlp("evaluate", archive, path, "-o", '{"model.truncate": true}', "--output-file", metrics)
    assert json.loads(metrics.read_bytes())["rows"] == 9
