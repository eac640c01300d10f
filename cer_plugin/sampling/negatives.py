"""Makes `noRelation` pairs: from other pairs of the same split and source, and never a known positive."""

import itertools
import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from cer_plugin.records import EFFECT, NO_RELATION, Pair, sentence_key
from cer_plugin.sampling.keys import ordered_key

_POOL_SIZE = 50_000
_RANDOM_TRIES = 20


class NegativeSampler:
    """Reads one split once, and keeps 8 bytes a pair plus a bounded pool of partners for each source."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self._pools: dict[str | None, list[Pair]] = defaultdict(list)
        self._causal: Counter[str | None] = Counter()
        self._unrelated: Counter[str | None] = Counter()
        keys = array("Q")
        reversed_keys: dict[str | None, array[int]] = defaultdict(lambda: array("Q"))
        reservoir = random.Random(0)
        for pair in pairs:
            if pair.label == NO_RELATION:
                self._unrelated[pair.source] += 1
                continue
            key = ordered_key(pair.sentence1, pair.sentence2)
            keys.append(key)
            if pair.reversed:
                reversed_keys[pair.source].append(key)
            pool = self._pools[pair.source]
            self._causal[pair.source] += 1
            if len(pool) < _POOL_SIZE:
                pool.append(pair)
            elif (slot := reservoir.randrange(self._causal[pair.source])) < _POOL_SIZE:
                pool[slot] = pair
        self._known = np.sort(np.frombuffer(keys, dtype=np.uint64))
        for source, some in reversed_keys.items():
            self._causal[source] -= sum(self._holds(key ^ 1) for key in some)

    def _holds(self, key: int) -> bool:
        place = self._known.searchsorted(np.uint64(key))
        return bool(place < len(self._known) and self._known[place] == np.uint64(key))

    def is_known(self, first: str, second: str) -> bool:
        """Whether the split relates the two sentences, in either order."""
        key = ordered_key(first, second)
        return self._holds(key) or self._holds(key ^ 1)

    def holds_mirror(self, pair: Pair) -> bool:
        return self._holds(ordered_key(pair.sentence2, pair.sentence1))

    def repeats(self, pair: Pair) -> bool:
        """Whether the row is only the exported mirror of another."""
        return pair.reversed and self.holds_mirror(pair)

    def still_wanted(self, pair: Pair, count: int, seed: int) -> int:
        """This row's share of what its source lacks, to have `count` negatives for each causal pair."""
        if self.repeats(pair):
            return 0
        if not (held := self._unrelated[pair.source]):
            return count
        lacking = max(count - held / max(self._causal[pair.source], 1), 0)
        return int(lacking + random.Random(f"{pair.sentence1}\0{pair.sentence2}\0{seed}").random())

    def draw(self, pair: Pair, count: int, seed: int, nearby: Iterable[Pair] = ()) -> list[Pair]:
        """`count` different negatives that keep `pair.sentence1`, or fewer if the split has no more.

        Partners are taken from `nearby` first. The rest depend only on the pair, the split and the seed.
        """
        partners = itertools.chain(nearby, self._pool_partners(pair, count, seed))
        taken = {sentence_key(pair.sentence1)}
        negatives: list[Pair] = []
        while len(negatives) < count and (partner := next(partners, None)):
            # A cause replaces a cause, so that the wording of one sentence does not mark a negative.
            sentence = partner.cause_and_effect[pair.label != EFFECT]
            if partner.source != pair.source or (key := sentence_key(sentence)) in taken:
                continue
            if self._accept(pair.sentence1, sentence):
                taken.add(key)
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
