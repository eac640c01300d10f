"""Writes out the reversed and negative rows that this package's models otherwise make for each batch."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from cer_plugin.corpus.dataset.spool import Spool, json_line
from cer_plugin.records import Pair, sentence_key
from cer_plugin.sampling.keys import pair_key
from cer_plugin.sampling.negatives import NegativeSampler

_PAIRS_AT_ONCE = 50_000


class UsedKeys:
    """The keys of all splits' pairs, in about 8 bytes each.

    It never misses a key. About one new key in 64 passes for a used one, which only costs another draw.
    """

    def __init__(self, keys: np.ndarray, room_for: int) -> None:
        self._size = max(64 * (len(keys) + room_for), 2**20) + 1
        self._bits = bytearray(self._size // 8 + 1)
        byte, bit = np.divmod(keys % np.uint64(self._size), np.uint64(8))
        np.bitwise_or.at(np.frombuffer(self._bits, dtype=np.uint8), byte, 1 << bit.astype(np.uint8))

    def claim(self, key: int) -> bool:
        """Mark the key as used; return whether it was free."""
        byte, bit = divmod(key % self._size, 8)
        was_free = not self._bits[byte] >> bit & 1
        self._bits[byte] |= 1 << bit
        return was_free


class _UniqueNegatives(NegativeSampler):
    """Also avoids the pairs of the other splits, and every negative that was drawn before."""

    def __init__(self, pairs: list[Pair], used: UsedKeys) -> None:
        super().__init__(pairs)
        self._used = used

    def _accept(self, first: str, second: str) -> bool:
        sentences = sentence_key(first), sentence_key(second)
        return sentences[0] != sentences[1] and self._used.claim(pair_key(*sentences))


def exported_lines(
    spool: Spool,
    rows: np.ndarray,
    added: Counter[str],
    *,
    reverse: bool,
    negatives: int,
    used: UsedKeys,
    seed: int,
) -> Iterator[bytes]:
    """Each pair, then its mirror and its negatives, which are counted in `added`."""
    # The rows are shuffled, so each part is a fair sample of the split to draw partners from.
    for part in np.array_split(rows, len(rows) // _PAIRS_AT_ONCE + 1):
        pairs = spool.pairs(part)
        sampler = _UniqueNegatives(pairs if negatives else [], used)
        for pair in pairs:
            yield json_line(pair)
            if reverse:
                added["reversed"] += 1
                yield json_line(pair.mirrored())
            for negative in sampler.draw(pair, negatives, seed):
                added["negatives"] += 1
                # Where positives come in both orders, so must negatives, or the order would mark them.
                yield json_line(negative.mirrored() if reverse and added["negatives"] % 2 else negative)
