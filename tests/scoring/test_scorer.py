import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from allennlp.models.archival import load_archive

from cer_plugin import CausalScorer
from cer_plugin.dataset_readers.pair_field import PairField
from cer_plugin.errors import UserError
from cer_plugin.records import Pair
from cer_plugin.scoring import progress, runners
from cer_plugin.scoring import scorer as scorer_module

WORDS = ["the", "river", "rose", "fuse", "blew", "hall", "dark", "zebra", "naïve", "42", ",", ".", "rain"]


@pytest.mark.parametrize("config", ["bert_mul", "bert", "bert_infersent", "esim"])
def test_any_batching_equals_the_plain_forward_pass(archives, config, monkeypatch):
    archive = load_archive(archives(config))
    generator = random.Random(0)
    for _ in range(8):
        texts = [" ".join(generator.choices(WORDS, k=generator.randint(1, 25))) for _ in range(8)]
        pairs = [generator.choices(texts, k=2) for _ in range(generator.randint(1, 12))]
        monkeypatch.setattr(runners, "_WINDOW_NUMBERS", generator.choice([32, 32 * 100, 2**23]))
        scorer = CausalScorer(
            archive.model,
            "cpu",
            batch_tokens=generator.choice([1, 100, 5000]),
            cache_megabytes=generator.choice([0, 0.01, 10]),
        )
        expected = [archive.model([PairField(Pair(*pair))])["probabilities"][0].tolist() for pair in pairs]
        np.testing.assert_allclose(scorer.score(pairs), expected, atol=1e-4)


def test_score_all_equals_score_across_tiles(scorer, sentences, monkeypatch):
    sentences.append(sentences[0])
    expected = scorer.score(itertools.product(sentences, repeat=2)).reshape(6, 6, 3)
    np.testing.assert_allclose(scorer.score_all(sentences), expected, atol=1e-5)
    monkeypatch.setattr(scorer_module, "_TILE_SENTENCES", 4)
    np.testing.assert_allclose(scorer.score_all(sentences), expected, atol=1e-5)


def test_each_sentence_is_encoded_once(scorer, sentences, encoded):
    scorer.score_all(sentences * 2)
    scorer.rank(sentences[0], sentences)
    assert len(encoded) == len(sentences)


@pytest.mark.parametrize("relation", ["effect", "cause"])
def test_rank(scorer, sentences, relation):
    text = "The dam broke."
    pairs = [(text, other) if relation == "effect" else (other, text) for other in sentences]
    expected = scorer.score(pairs)[:, 0]
    ranked = scorer.rank(text, iter(sentences), relation=relation, top_k=3)
    assert [item.index for item in ranked] == list(np.argsort(-expected)[:3])
    assert [item.text for item in ranked] == [sentences[item.index] for item in ranked]
    assert [item.score for item in ranked] == pytest.approx(sorted(expected, reverse=True)[:3], abs=1e-5)


def test_a_table_keeps_its_rows_and_columns(scorer, sentences):
    frame = pd.DataFrame({"a": sentences[:3], "b": sentences[2:], "label": list("xyz")}, index=[7, 7, 2])
    scored = scorer.score_table(frame, first="a", second="b")
    expected = scorer.score(zip(frame.a, frame.b, strict=True))
    np.testing.assert_allclose(scored[list(scorer.labels)], expected, atol=1e-6)
    assert list(scored.label) == [scorer.labels[best] for best in expected.argmax(1)]
    assert (list(scored.index), list(scored.input_label)) == ([7, 7, 2], list("xyz"))
    assert list(frame.columns) == ["a", "b", "label"]
    assert list(scorer.score_table(frame[:0], "a", "b").columns) == list(scored.columns)
    frame.loc[2, "b"] = "the " * 600
    with pytest.raises(UserError, match=r"row 2 .* at most 512"):
        scorer.score_table(frame, "a", "b")
    assert list(scorer.score_table(frame, "a", "b", truncate=True).truncated) == [False, False, True]


def test_the_embedding_has_a_direction(scorer, sentences):
    forward, backward = scorer.embed([sentences[:2], sentences[1::-1]]).reshape(2, 4, -1)
    np.testing.assert_allclose(forward[0], backward[1], atol=1e-5)
    assert np.abs(forward - backward).max() > 0.01


def test_an_untrained_class_scores_zero(train_config, sentences):
    one_way = {
        "model.one_way": True,
        "model.consistent": False,
        "model.training_pairs.reverse": False,
        "model.evaluation_pairs.reverse": False,
    }
    scorer = CausalScorer.load(train_config("bert_mul", one_way))
    assert scorer.trained_labels == ("isCauseOf", "noRelation")
    assert not scorer.score_all(sentences)[..., 1].any()
    assert scorer.rank(sentences[0], sentences, "cause")[-1].score > 0


def test_empty_input_gives_empty_output(scorer):
    assert scorer.score([]).shape == (0, 3)
    assert scorer.embed([]).shape == (0, 128)
    assert scorer.score_all([]).shape == (0, 0, 3)
    assert scorer.rank("It rained.", []) == []


def test_threads_share_a_scorer(model, sentences):
    scorer = CausalScorer(model, cache_megabytes=0.005)
    jobs = [random.Random(seed).sample(sentences, 4) for seed in range(24)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(scorer.score_all, jobs))
    for job, result in zip(jobs, results, strict=True):
        np.testing.assert_allclose(result, scorer.score_all(job), atol=1e-5)


def test_long_work_shows_progress(scorer, sentences, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", 0)
    scorer.score_all(sentences)
    assert "/25" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda scorer: scorer.score(("ab", "cd")), r"pairs\[0\] must be two sentences"),
        (lambda scorer: scorer.score([("a", "b"), ("a", " ")]), r"pairs\[1\]\[1\] is empty"),
        (lambda scorer: scorer.score_all("It rained."), "not one string"),
        (lambda scorer: scorer.rank("a", ["b", None]), r"candidates\[1\] must be text"),
        (lambda scorer: scorer.rank("a", {"key": "b"}), "not a dict"),
        (lambda scorer: scorer.rank("a", pd.DataFrame({"text": ["b"]})), "not a table"),
        (
            lambda scorer: scorer.score_table(pd.DataFrame({"a": ["b"]})),
            "no columns named 'sentence1'; it has a",
        ),
        (
            lambda scorer: scorer.score_table(pd.DataFrame({"a": ["b", None]}), "a", "a"),
            "row 1: 'a' must be text",
        ),
        (lambda scorer: scorer.rank("a", ["b"], "why"), "unknown relation"),
        (lambda scorer: scorer.rank("a", ["b"], top_k=-1), "top_k"),
        (lambda scorer: scorer.load("absent.tar.gz"), "absent.tar.gz"),
    ],
)
def test_bad_input(scorer, call, message):
    with pytest.raises(UserError, match=message):
        call(scorer)


def test_fast_gives_the_plain_forward_pass_with_few_pairs_and_with_many(tiny_fast, sentences):
    scorer = CausalScorer.load(tiny_fast, "cpu")
    first, second = np.indices((5, 5)).reshape(2, -1)
    expected = scorer.network.pair_logits(sentences, first, second).softmax(1).detach().view(5, 5, 3)
    np.testing.assert_allclose(scorer.score_all(sentences), expected, atol=1e-5)
    np.testing.assert_allclose(scorer.score([sentences[:2]])[0], expected[0, 1], atol=1e-5)


def test_texts_with_the_same_tokens_are_encoded_once_and_tie(scorer, encoded):
    ranked = scorer.rank("It rained.", ["The river rose.", "The  river rose."])
    assert [item.index for item in ranked] == [1, 0] and ranked[0].score == ranked[1].score
    assert len(encoded) == 2
