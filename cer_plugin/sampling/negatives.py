"""Makes `noRelation` pairs: from other pairs of the same split and source, and never a known positive."""

import hashlib
import itertools
import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from cer_plugin.records import EFFECT, NO_RELATION, Pair

_POOL_SIZE = 50_000
_RANDOM_TRIES = 20


class NegativeSampler:
    """Reads one split once, and keeps 8 bytes a pair plus a bounded pool of partners for each source."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self.holds_negatives = False
        self.holds_reversed = False
        self._pools: dict[str | None, list[Pair]] = defaultdict(list)
        seen: Counter[str | None] = Counter()
        keys = array("Q")
        reservoir = random.Random(0)
        for pair in pairs:
            self.holds_reversed |= pair.reversed
            if pair.label == NO_RELATION:
                self.holds_negatives = True
                continue
            keys.append(_unordered_key(pair.sentence1, pair.sentence2))
            pool = self._pools[pair.source]
            seen[pair.source] += 1
            if len(pool) < _POOL_SIZE:
                pool.append(pair)
            elif (slot := reservoir.randrange(seen[pair.source])) < _POOL_SIZE:
                pool[slot] = pair
        self._known = np.sort(np.frombuffer(keys, dtype=np.uint64))

    def is_known(self, first: str, second: str) -> bool:
        """Whether the split relates the two sentences, in either order."""
        key = np.uint64(_unordered_key(first, second))
        place = self._known.searchsorted(key)
        return bool(place < len(self._known) and self._known[place] == key)

    def draw(self, pair: Pair, count: int, seed: int, nearby: Iterable[Pair] = ()) -> list[Pair]:
        """`count` different negatives that keep `pair.sentence1`, or fewer if the split has no more.

        Partners are taken from `nearby` first. The rest depend only on the pair, the split and the seed.
        """
        partners = itertools.chain(nearby, self._pool_partners(pair, count, seed))
        taken = {_normal(pair.sentence1)}
        negatives: list[Pair] = []
        while len(negatives) < count and (partner := next(partners, None)):
            # A cause replaces a cause, so that the wording of one sentence does not mark a negative.
            sentence = partner.cause_and_effect[pair.label != EFFECT]
            if partner.source != pair.source or _normal(sentence) in taken:
                continue
            if self._accept(pair.sentence1, sentence):
                taken.add(_normal(sentence))
                negatives.append(Pair(pair.sentence1, sentence, NO_RELATION, source=pair.source))
        return negatives

    def _accept(self, first: str, second: str) -> bool:
        """The last check on a negative: one that passes is returned."""
        return not self.is_known(first, second)

    def _pool_partners(self, pair: Pair, count: int, seed: int) -> Iterable[Pair]:
        pool = self._pools.get(pair.source, [])
        generator = random.Random(f"{seed}\0{pair.sentence1}\0{pair.sentence2}")
        tries = _RANDOM_TRIES * count
        if len(pool) <= tries:
            yield from generator.sample(pool, len(pool))
        else:
            yield from (generator.choice(pool) for _ in range(tries))


def _normal(sentence: str) -> str:
    return " ".join(sentence.casefold().split()).rstrip(".!?")


def _unordered_key(first: str, second: str) -> int:
    text = "\0".join(sorted((_normal(first), _normal(second))))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
