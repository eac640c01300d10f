"""From a batch of rows to the pairs that a model learns from or is scored on."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from cer_plugin.errors import UserError
from cer_plugin.records import EFFECT, NO_RELATION, Pair
from cer_plugin.sampling.negatives import NegativeSampler
from cer_plugin.sampling.pair_split import IndexedSplit


class SplitRow(Protocol):
    pair: Pair
    split: IndexedSplit | None
    """None for a row that was made in Python. Its batch is then all that is known of its split."""


@dataclass(frozen=True)
class Augmentation:
    """What each causal row adds to its batch, as far as its split does not hold that already."""

    reverse: bool = True
    negatives: int = 1
    distractors: bool = False
    """Whether a row's wrong alternative is a negative too."""
    fixed: bool = False
    """Whether a row gets the same negatives in every epoch and batch, as it always does in evaluation."""

    def __post_init__(self) -> None:
        if self.negatives < 0:
            raise UserError("negatives cannot be below 0")


@dataclass(frozen=True)
class Expansion:
    targets: list[Pair]
    """The rows, and then their mirrors and negatives. Empty for a batch that is only to be predicted."""
    rivals: list[tuple[Pair, Pair]]
    """Each row that has a wrong alternative, and the pair that this makes."""


def expand_batch(
    rows: Sequence[SplitRow],
    augmentation: Augmentation,
    *,
    seed: int = 0,
    step_seed: int | None = None,
    one_way: bool = False,
) -> Expansion:
    """Reads no file. Without a `step_seed`, a row's negatives depend only on the row, its split and `seed`.

    With one, they change with it, and come from the batch where they can, so that no more sentences are
    encoded. `one_way` puts every causal row in cause-then-effect order.
    """
    for row in rows:
        if row.split and row.split.fault:
            raise row.split.fault
    if any(row.pair.label is None for row in rows):
        return Expansion([], [])
    pairs = [row.pair.mirrored() if one_way and row.pair.label == EFFECT else row.pair for row in rows]
    mates = []
    if step_seed is not None and not augmentation.fixed:
        seed += step_seed
        mates = [pair for pair in pairs if pair.label != NO_RELATION]
    generator = random.Random(seed)
    generator.shuffle(mates)
    loose = NegativeSampler(row.pair for row in rows if row.split is None)
    added: list[Pair] = []
    for row, pair in zip(rows, pairs, strict=True):
        if pair.label == NO_RELATION:
            continue
        sampler = row.split.negatives if row.split else loose
        has_mirror = not one_way and sampler.holds_mirror(pair)
        if augmentation.reverse and not has_mirror:
            added.append(replace(pair.mirrored(), distractor=None))
        start = generator.randrange(len(mates) or 1)
        count = sampler.still_wanted(row.pair, augmentation.negatives, seed)
        negatives = sampler.draw(pair, count, seed, itertools.chain(mates[start:], mates[:start]))
        rival = pair.rival if augmentation.distractors and not sampler.repeats(row.pair) else None
        if rival and not sampler.is_known(rival.sentence1, rival.sentence2):
            negatives.append(replace(rival, label=NO_RELATION))
        # Where positives come in both orders, so must negatives, or the order would mark them.
        added += _in_either_order(negatives, seed) if augmentation.reverse or has_mirror else negatives
    return Expansion(pairs + added, [(pair, rival) for pair in pairs if (rival := pair.rival)])


def _in_either_order(pairs: list[Pair], seed: int) -> Iterator[Pair]:
    for pair in pairs:
        coin = random.Random(f"{seed}{pair.sentence1}{pair.sentence2}").random()
        yield pair.mirrored() if coin < 0.5 else pair
