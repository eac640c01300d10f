import numpy as np
import pytest
import torch

from cer_plugin.scoring import vector_index
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.compact import compact, expand
from cer_plugin.scoring.vector_index import VectorIndex, codes_of


@pytest.fixture
def vectors(monkeypatch):
    monkeypatch.setattr(vector_index, "BLOCK_ROWS", 300)
    drawn = np.random.default_rng(0).normal(size=(2000, 48)).astype(np.float32)
    return drawn / np.linalg.norm(drawn, axis=1, keepdims=True)


def search(vectors, query, wanted):
    codes = codes_of(vectors)
    return VectorIndex().search(query, wanted, len(codes), lambda a, b: codes[a:b], SentenceCache(0))


def test_a_few_are_found_and_the_nearest_are_among_them(vectors):
    for query in vectors[:20]:
        found = search(vectors, query, 10)
        assert set(np.argsort(-vectors @ query)[:10]) <= set(found) and len(found) < 30


def test_what_is_found_does_not_depend_on_the_order_even_in_a_tie(vectors):
    vectors[1000:] = vectors[np.arange(1000) % 5]
    order = np.random.default_rng(1).permutation(len(vectors))
    for query in vectors[:10]:
        assert set(order[search(vectors[order], query, 3)]) == set(search(vectors, query, 3))


def test_the_index_keeps_within_the_limit_and_outlasts_sentences(vectors):
    cache, index, codes, reads = SentenceCache(40_000), VectorIndex(), codes_of(vectors), []
    for query in range(2):
        index.search(vectors[query], 5, 1800, lambda a, b: reads.append(a) or codes[a:b], cache)
        for sentence in range(50):
            cache.put(str(sentence), torch.ones(500))
        assert 30_000 < cache.bytes <= 40_000
    assert reads == [0, 300, 600, 900, 1200, 1500, 600, 900, 1200, 1500]


def test_compact_rows_keep_each_rows_own_precision():
    rows = np.array([[1e-3, -2e-3, 0], [500, 1, -3], [0, 0, 0]], np.float32)
    error = np.abs(expand(compact(rows).tobytes(), 3) - rows).max(1)
    assert (error <= np.abs(rows).max(1) / 60_000).all()
