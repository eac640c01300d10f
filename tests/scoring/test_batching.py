import numpy as np
import pytest

from cer_plugin.scoring.batching import by_length, pair_batches, windows


@pytest.fixture(params=range(10))
def work(request):
    generator = np.random.default_rng(request.param)
    first, second = generator.integers(30, size=(2, 200))
    return first, second, generator.integers(3, 40, size=30)


@pytest.mark.parametrize("split", [pair_batches, windows])
def test_every_pair_is_taken_once_and_with_its_mirror(work, split):
    first, second, _ = work
    groups = list(split(*work, 200))
    assert sorted(np.concatenate(groups)) == list(range(200))
    unordered = [{frozenset((first[index], second[index])) for index in group} for group in groups]
    assert len(groups) > 1
    assert sum(map(len, unordered)) == len(set().union(*unordered))


def test_windows_keep_to_their_budget(work):
    first, second, lengths = work
    for window in windows(*work, 200):
        assert lengths[np.union1d(first[window], second[window])].sum() <= 200


def test_batches_overrun_by_one_sentence_at_most(work):
    lengths = work[2]
    batches = by_length(lengths, 100)
    assert list(lengths[np.concatenate(batches)]) == sorted(lengths)
    assert all(lengths[batch[1:]].sum() <= 100 for batch in batches)
