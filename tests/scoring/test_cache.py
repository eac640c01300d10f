import sqlite3
from contextlib import closing

import numpy as np
import pytest
import torch

from cer_plugin import CausalScorer
from cer_plugin.errors import InputError, UserError
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.cache_file import CacheFile, StaleCacheError


@pytest.fixture
def saved(scorer, sentences, tmp_path):
    path = tmp_path / "candidates é?.cache"
    scorer.save_cache(path, sentences)
    return path


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_a_full_cache_forgets_the_least_recently_used():
    cache = SentenceCache(10_000)
    cache.put("a", torch.ones(1000))
    cache.put("b", torch.ones(1000))
    cache.get("a")
    cache.put("c", torch.ones(1000))
    cache.put("too large", torch.ones(3000))
    assert [cache.get(text) is not None for text in ("a", "b", "c", "too large")] == [
        True,
        False,
        True,
        False,
    ]
    assert 8000 < cache.bytes <= 10_000


def test_a_saved_cache_spares_the_encoding(scorer, model, sentences, saved, encoded):
    fresh = CausalScorer(model, "cpu")
    fresh.load_cache(saved)
    scores = fresh.score_all(sentences)
    assert encoded == []
    np.testing.assert_allclose(scores, scorer.score_all(sentences), atol=1e-6)


def test_other_weights_make_it_stale(model, saved):
    model.encoder.layers[0].update.merge.bias.data[0] += 1e-3
    with pytest.raises(StaleCacheError):
        CausalScorer(model, "cpu").load_cache(saved)


def test_another_precision_makes_it_stale(model, saved):
    with pytest.raises(StaleCacheError):
        CausalScorer(model, "cpu", "int8").load_cache(saved)


def test_a_newer_format_is_refused_by_name(scorer, saved):
    execute(saved, "UPDATE cer_cache SET format_version = 3")
    with pytest.raises(InputError, match="sentence cache format version 3"):
        scorer.load_cache(saved)


def test_format_1_opens(tmp_path):
    execute(
        tmp_path / "cache",
        "CREATE TABLE cer_cache (format_version INTEGER, fingerprint TEXT);"
        "INSERT INTO cer_cache VALUES (1, 'f');"
        "CREATE TABLE sentences (text TEXT PRIMARY KEY, checksum INTEGER, states BLOB);"
        "INSERT INTO sentences VALUES ('Go.', 558161692, X'00000000');",
    )
    assert CacheFile(tmp_path / "cache", "f").get("Go.") == bytes(4)


def test_damage_is_noticed(model, sentences, saved):
    execute(saved, "UPDATE sentences SET states = zeroblob(length(states))")
    scorer = CausalScorer(model, "cpu")
    scorer.load_cache(saved)
    with pytest.raises(InputError, match="damaged"):
        scorer.score_all(sentences)


def test_a_cross_encoder_has_nothing_to_cache(archives, tmp_path):
    with pytest.raises(UserError, match="nothing to cache"):
        CausalScorer.load(archives("bert")).save_cache(tmp_path / "cache", ["Go."])
