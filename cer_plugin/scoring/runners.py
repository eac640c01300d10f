"""Runs a network over many pairs, batch by batch, in bounded memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.packing import Indices, Packed
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.scoring import batching
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.precision import running
from cer_plugin.scoring.sentence_store import SentenceStore
from cer_plugin.scoring.traits import has_cheap_pairs, is_like_fast

# A window's states and their projections take 128 MB in fp32.
_WINDOW_NUMBERS = 2**23
# For a network that makes its own batches. On a CPU, that is about 256 pairs of short sentences.
_BATCHES_IN_A_CALL = 8
# A cheap pair is two rows of a matrix product, so a batch needs more of them.
_CHEAP_PAIRS_PER_PAIR = 4
# From this many pairs for each sentence, it pays to project every token once, and not a query for each pair.
_PAIRS_TO_PROJECT = 3

Batches = Iterator[tuple[Indices, Tensor]]
"""Each batch's places among the pairs asked for, and its rows of the result."""


class PlainRunner:
    """For any network: every pair is computed whole. Both orders of a pair go into the same call."""

    store: SentenceStore | None = None

    def __init__(self, network: PairNetwork, batch_tokens: int, precision: str) -> None:
        self.network, self._batch_tokens, self._pair_precision = network, batch_tokens, precision

    @property
    def embedding_width(self) -> int:
        raise UserError("only a single pair_classifier has pair embeddings")

    def run(self, sentences: Sequence[str], first: Indices, second: Indices, *, embed: bool) -> Batches:
        # Only a guess at the tokens, which must hold for scripts without spaces too.
        lengths = np.array([max(len(sentence.split()), len(sentence) // 6) + 2 for sentence in sentences])
        budget = self._batch_tokens * (_BATCHES_IN_A_CALL if self.network.makes_own_batches else 1)
        for batch in batching.pair_batches(first, second, lengths, budget):
            used, left, right = _renumber(first[batch], second[batch])
            with running(self._pair_precision):
                logits = self.network.pair_logits([sentences[index] for index in used], left, right)
            yield batch, self.network.probabilities(logits)


class EncoderRunner(PlainRunner):
    """Encodes a window of sentences once, then runs only the pair layers for their pairs."""

    network: ClassifierNetwork

    def __init__(
        self, network: ClassifierNetwork, batch_tokens: int, precision: str, cache: SentenceCache
    ) -> None:
        super().__init__(network, batch_tokens, "fp32" if is_like_fast(network) else precision)
        if isinstance(network.encoder, SiameseEncoder):
            self.store = SentenceStore(network, cache, batch_tokens, precision)
        if has_cheap_pairs(network):
            self._batch_tokens *= _CHEAP_PAIRS_PER_PAIR

    @property
    def embedding_width(self) -> int:
        return self.network.encoder.output_width

    def run(self, sentences: Sequence[str], first: Indices, second: Indices, *, embed: bool) -> Batches:
        network, encoder = self.network, self.network.encoder
        ids = encoder.tokenizer(sentences)
        lengths = np.array([len(tokens) for tokens in ids])
        # Texts with the same tokens are one sentence, so that they tie exactly.
        places: dict[tuple[int, ...], int] = {}
        alike = np.array([places.setdefault(tuple(tokens), place) for place, tokens in enumerate(ids)])
        first, second = alike[first], alike[second]
        for window in batching.windows(first, second, lengths, _WINDOW_NUMBERS // encoder.shape.width):
            used, left, right = _renumber(first[window], second[window])
            encoded = self._encode([sentences[at] for at in used], [ids[at] for at in used], len(window))
            for batch in batching.pair_batches(left, right, encoded.spans.lengths, self._batch_tokens):
                with running(self._pair_precision):
                    if embed:
                        rows = encoder(encoded, left[batch], right[batch])
                    else:
                        rows = network.probabilities(
                            network.head(encoder, encoded, left[batch], right[batch])
                        )
                yield window[batch], rows

    def _encode(self, sentences: Sequence[str], ids: Sequence[Sequence[int]], pairs: int) -> Packed:
        if self.store is None:
            return self.network.encoder.encode(ids)
        encoded = self.store.pack(sentences, ids)
        # In int8 the two ways would round differently, and a score would depend on which was taken.
        may_project = has_cheap_pairs(self.network) and self._pair_precision != "int8"
        if may_project and pairs >= _PAIRS_TO_PROJECT * len(sentences):
            return replace(encoded, projected=self.network.encoder._stack()[-1].project(encoded.values))
        return encoded


def _renumber(first: Indices, second: Indices) -> tuple[list[int], Indices, Indices]:
    """The sentences that these pairs use, and the pairs as places in that list."""
    used, places = np.unique(np.concatenate([first, second]), return_inverse=True)
    return used.tolist(), places[: len(first)], places[len(first) :]
