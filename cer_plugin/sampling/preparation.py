"""Picks and rewrites pairs for training, so that their wording gives less of the direction away."""

import heapq
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from more_itertools import always_iterable
from pydantic import BaseModel, BeforeValidator, ConfigDict, PositiveInt

from cer_plugin.records import EFFECT, NO_RELATION, Pair
from cer_plugin.sampling.recasting import recast

# Balancing drops pairs, so more are drawn than are wanted.
_DRAWN_PER_ROW = 2
_OPENINGS = {
    **dict.fromkeys(["he", "she", "they", "it", "his", "her", "their", "its"], "pronoun"),
    **dict.fromkeys(["this", "these", "that"], "pronoun"),
    **dict.fromkeys(["i", "we", "my", "our", "you"], "speaker"),
    "the": "definite",
}


class Preparation(BaseModel):
    """docs/mixture.md describes each key."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    rows: PositiveInt
    max_words: PositiveInt | None = None
    without: Annotated[tuple[str, ...], BeforeValidator(lambda given: tuple(always_iterable(given)))] = ()
    recast: bool = False
    balance: bool = False
    neighbours: bool = False
    seed: int = 0

    def apply(self, pairs: Iterable[Pair]) -> list[Pair]:
        """At most `rows` pairs in random order, and always the same ones. Memory depends on `rows` alone."""
        generator = random.Random(self.seed)
        usable = filter(self._is_usable, pairs)
        drawn = heapq.nsmallest(_DRAWN_PER_ROW * self.rows, usable, key=lambda _: generator.random())
        if self.neighbours:
            drawn = list(_with_neighbours(drawn, generator))
        if self.recast:
            drawn = list(recast(drawn, generator))
        return (_balanced(drawn) if self.balance else drawn)[: self.rows]

    def _is_usable(self, pair: Pair) -> bool:
        text = f"{pair.sentence1}\n{pair.sentence2}"
        if any(re.search(rf"(?i)(?<!\w){re.escape(words)}(?!\w)", text) for words in self.without if words):
            return False
        longest = max(len(pair.sentence1.split()), len(pair.sentence2.split()))
        return self.max_words is None or longest <= self.max_words


def _with_neighbours(pairs: Sequence[Pair], generator: random.Random) -> Iterator[Pair]:
    """A distractor from the same document, which plays the same part in another pair."""
    by_document = defaultdict(list)
    for pair in pairs:
        by_document[pair.document].append(pair)
    for pair in pairs:
        other = generator.choice(by_document[pair.document]).cause_and_effect
        is_apart = {pair.sentence1, pair.sentence2}.isdisjoint(other)
        if pair.document and is_apart and not (pair.distractor or pair.reversed):
            yield replace(pair, distractor=other[pair.label != EFFECT])
        else:
            yield pair


def _balanced(pairs: Sequence[Pair]) -> list[Pair]:
    """Keeps as many pairs of each outward form as there are with cause and effect the other way round."""
    forms = Counter(_form(*pair.cause_and_effect) for pair in pairs if pair.label != NO_RELATION)
    kept = []
    for pair in pairs:
        if pair.label != NO_RELATION:
            mirror = _form(*pair.cause_and_effect[::-1])
            if not forms[mirror]:
                continue
            forms[mirror] -= 1
        kept.append(pair)
    # A common form runs out early, so the head of the list would not be balanced.
    random.Random(0).shuffle(kept)
    return kept


def _form(cause: str, effect: str) -> tuple[str | None, str | None, int]:
    """How each sentence opens, and which is clearly the longer."""
    first, second = cause.casefold().split(), effect.casefold().split()
    longer = len(first) - len(second)
    return _OPENINGS.get(first[0]), _OPENINGS.get(second[0]), (longer > 1) - (longer < -1)
