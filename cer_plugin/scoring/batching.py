"""Which pairs are computed together. It is all index arithmetic."""

from collections.abc import Iterator

import numpy as np

from cer_plugin.nn.packing import Indices


def by_length(lengths: Indices, budget: int) -> list[Indices]:
    """Items of like length, in batches of about `budget` tokens."""
    order = np.argsort(lengths, kind="stable")
    return _cut(order, lengths[order], budget)


def pair_batches(first: Indices, second: Indices, lengths: Indices, budget: int) -> list[Indices]:
    """As `by_length`, for pairs. Both orders of a pair share a batch, and count once."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    sides = np.sort(np.stack([lengths[low], lengths[high]]), axis=0)
    order = np.lexsort((low, high, *sides))
    is_new = np.diff((low * len(lengths) + high)[order], prepend=-1) != 0
    # Attention pads both sides to the longer, so that is what a pair weighs.
    return _cut(order, 2 * sides[1, order] * is_new, budget)


def _cut(order: Indices, weights: Indices, budget: int) -> list[Indices]:
    batch = (weights.cumsum() - 1) // budget
    return np.split(order, np.flatnonzero(np.diff(batch)) + 1) if len(order) else []


def windows(first: Indices, second: Indices, lengths: Indices, budget: int) -> Iterator[Indices]:
    """Groups of pairs whose distinct sentences hold about `budget` tokens at most.

    Pairs are taken tile by tile, so that a sentence recurs in as few windows as may be.
    """
    if lengths.sum() <= budget:
        yield np.arange(len(first))
        return
    block = lengths.cumsum() // max(budget // 2, 1)
    low, high = np.minimum(first, second), np.maximum(first, second)
    order = np.lexsort((low, high, block[low], block[high]))
    sizes = lengths.tolist()
    held: set[int] = set()
    start = tokens = 0
    for place, index in enumerate(order):
        pair = {int(low[index]), int(high[index])}
        added = sum(sizes[sentence] for sentence in pair - held)
        if added and held and tokens + added > budget:
            yield order[start:place]
            start, held, tokens = place, set(), 0
            added = sum(sizes[sentence] for sentence in pair)
        held |= pair
        tokens += added
    yield order[start:]
