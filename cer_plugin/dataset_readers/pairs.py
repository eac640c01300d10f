"""Readers for every corpus of sentence pairs."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from allennlp.data import DatasetReader, Instance
from overrides import overrides

from cer_plugin.dataset_readers.pair_field import PairField
from cer_plugin.dataset_readers.streaming import StreamingReader, local_copy
from cer_plugin.files.row import Row
from cer_plugin.formats.plain_pairs import pair_from_row
from cer_plugin.formats.sample import warn_if_sample
from cer_plugin.records import Pair
from cer_plugin.sampling.pair_split import IndexedSplit, PairSplit

logger = logging.getLogger(__name__)


@DatasetReader.register("sentence_pairs")
class PairReader(StreamingReader):
    """Reads plain pairs, ATOMIC, e-CARE, COPA or ROC, whichever the file's columns say it is.

    So a model trained on one corpus can be evaluated on another. The subclasses insist on one corpus.
    """

    format = "auto"

    @overrides(check_signature=False)
    def _read(self, file_path: Any) -> Iterator[Instance]:
        split = PairSplit.open(local_copy(file_path), self.format, self.options)
        if self.max_instances is not None:
            logger.warning("reading at most %d pairs of each data path (max_instances)", self.max_instances)
        indexed, pairs = split.indexed()
        for number, pair in self.shard_iterable(enumerate(pairs)):
            if number == 0:
                warn_if_sample(Path(split.sources[0].file).parent, pair.source)
            yield self.instance(pair, indexed)

    @overrides(check_signature=False)
    def text_to_instance(self, sentence1: str, sentence2: str, label: str | None = None) -> Instance:
        cells = {"sentence1": sentence1, "sentence2": sentence2, "label": label}
        return self.instance(pair_from_row(Row.from_object(cells)))

    @staticmethod
    def instance(pair: Pair, split: IndexedSplit | None = None) -> Instance:
        return Instance({"pairs": PairField(pair, split)})


@DatasetReader.register("atomic")
class AtomicReader(PairReader):
    format = "atomic"


@DatasetReader.register("ecare")
class EcareReader(PairReader):
    format = "ecare"


@DatasetReader.register("copa")
class CopaReader(PairReader):
    format = "copa"


@DatasetReader.register("roc")
class RocReader(PairReader):
    format = "roc"
