"""The reversed and negative pairs that a model adds to a batch."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from allennlp.common import FromParams

from cer_plugin.dataset_readers.pair_field import PairField
from cer_plugin.errors import UserError
from cer_plugin.records import NO_RELATION, Pair
from cer_plugin.sampling.negatives import NegativeSampler


class Augmentation(FromParams):
    """For each causal pair: its reverse if `reverse`, and this many `negatives`.

    With `distractors`, a pair that has a wrong alternative also gives that as a negative.

    A file that already holds reversed or noRelation rows gets no more of that kind.
    """

    def __init__(self, reverse: bool = True, negatives: int = 1, distractors: bool = False) -> None:
        if negatives < 0:
            raise UserError("negatives cannot be below 0")
        self.reverse = reverse
        self.negatives = negatives
        self.distractors = distractors

    def extra_pairs(self, batch: Sequence[PairField], seed: int, *, in_batch: bool) -> Iterator[Pair]:
        """`in_batch` draws negatives from the batch where it can, so that no new sentence is encoded.

        Without it, a row's negatives depend only on the row, its file and the seed.
        """
        if not (self.reverse or self.negatives or self.distractors):
            return
        rows = [row for row in batch if row.pair.label != NO_RELATION]
        generator = random.Random(seed)
        mates = generator.sample([row.pair for row in rows], len(rows)) if in_batch else []
        # Instances made in Python belong to no file; the batch is all that is known of their split.
        loose = NegativeSampler(row.pair for row in batch if row.split is None)
        for row in rows:
            sampler = loose if row.split is None else row.split.negatives
            if self.reverse and not sampler.holds_reversed:
                yield row.pair.mirrored()
            if sampler.holds_negatives:
                continue
            start = generator.randrange(len(rows))
            nearby = itertools.chain(mates[start:], mates[:start])
            negatives = sampler.draw(row.pair, self.negatives, seed, nearby)
            rival = row.pair.rival if self.distractors else None
            if rival and not sampler.is_known(rival.sentence1, rival.sentence2):
                negatives.append(replace(rival, label=NO_RELATION))
            for negative in negatives:
                # Where positives come in both orders, so must negatives, or the order would mark them.
                flip = (
                    self.reverse
                    and random.Random(f"{seed}{negative.sentence1}{negative.sentence2}").random() < 0.5
                )
                yield negative.mirrored() if flip else negative
