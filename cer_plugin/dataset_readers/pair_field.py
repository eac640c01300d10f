"""Carries a pair to the model as text. The model owns the tokenizer, and tokenises a batch at a time."""

from typing import Any

from overrides import overrides

from cer_plugin.dataset_readers.untokenised_field import UntokenisedField
from cer_plugin.nn.tokenizer import split_words
from cer_plugin.records import Pair
from cer_plugin.sampling.pair_split import IndexedSplit

WORD_NAMESPACE = "tokens"


class PairField(UntokenisedField):
    __slots__ = ("pair", "split")

    def __init__(self, pair: Pair, split: IndexedSplit | None = None) -> None:
        self.pair = pair
        self.split = split

    @overrides
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        words = counter[WORD_NAMESPACE]
        for word in split_words(f"{self.pair.sentence1} {self.pair.sentence2}"):
            words[word] += 1

    @overrides
    def to_json(self) -> dict[str, Any]:
        cells = {name: getattr(self.pair, name) for name in ("id", "sentence1", "sentence2", "label")}
        return {name: value for name, value in cells.items() if value is not None}

    def __len__(self) -> int:
        """For bucket samplers."""
        return len(self.pair.sentence1.split()) + len(self.pair.sentence2.split())
