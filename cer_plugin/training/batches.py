"""Batches in which rows that share a sentence stay together."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from allennlp.data import Instance
from allennlp.data.samplers import BatchSampler
from more_itertools import chunked, flatten
from overrides import overrides

from cer_plugin.errors import UserError


@BatchSampler.register("shared_sentence")
class SharedSentenceBatches(BatchSampler):
    """Shuffles whole groups of pairs with one `sentence1`, which a batch then encodes once.

    It suits a corpus like ATOMIC, where an event has several tails.
    """

    def __init__(self, batch_size: int) -> None:
        if batch_size < 1:
            raise UserError("batch_size must be at least 1")
        self.batch_size = batch_size

    @overrides(check_signature=False)
    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterable[list[int]]:
        groups = defaultdict(list)
        for index, instance in enumerate(instances):
            if "pairs" not in instance:
                raise UserError("the shared_sentence sampler needs a reader of sentence pairs")
            groups[instance["pairs"].pair.sentence1].append(index)
        return chunked(flatten(random.sample(list(groups.values()), len(groups))), self.batch_size)

    @overrides(check_signature=False)
    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        return math.ceil(len(instances) / self.batch_size)

    @overrides(check_signature=False)
    def get_batch_size(self) -> int:
        return self.batch_size
