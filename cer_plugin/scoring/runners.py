"""Runs a network over many pairs, batch by batch, in bounded memory."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.scoring import batching
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.sentence_store import SentenceStore

# A window's states and their projections take 128 MB in fp32.
_WINDOW_NUMBERS = 2**23
# For a network that makes its own batches. On a CPU, that is about 256 pairs of short sentences.
_BATCHES_IN_A_CALL = 8

Batches = Iterator[tuple[Indices, Tensor]]
"""Each batch's places among the pairs asked for, and its rows of the result."""


class PlainRunner:
    """For any network: every pair is computed whole. Both orders of a pair go into the same call."""

    store: SentenceStore | None = None
    has_cheap_pairs = False
    """Whether a pair costs only one token's work for each side, once its sentences are encoded."""

    def __init__(self, network: PairNetwork, batch_tokens: int) -> None:
        self.network, self._batch_tokens = network, batch_tokens

    @property
    def embedding_width(self) -> int:
        raise UserError("only a single pair_classifier has pair embeddings")

    def run(self, sentences: Sequence[str], first: Indices, second: Indices, *, embed: bool) -> Batches:
        # Only a guess at the tokens, which must hold for scripts without spaces too.
        lengths = np.array([max(len(sentence.split()), len(sentence) // 6) + 2 for sentence in sentences])
        budget = self._batch_tokens * (_BATCHES_IN_A_CALL if self.network.makes_own_batches else 1)
        for batch in batching.pair_batches(first, second, lengths, budget):
            used, left, right = _renumber(first[batch], second[batch])
            logits = self.network.pair_logits([sentences[index] for index in used], left, right)
            yield batch, self.network.probabilities(logits)


class EncoderRunner(PlainRunner):
    """Encodes a window of sentences once, then runs only the pair layers for their pairs."""

    network: ClassifierNetwork

    def __init__(self, network: ClassifierNetwork, batch_tokens: int, cache: SentenceCache) -> None:
        super().__init__(network, batch_tokens)
        if isinstance(encoder := network.encoder, SiameseEncoder):
            self.store = SentenceStore(network, cache, batch_tokens)
            self.has_cheap_pairs = (
                encoder.pair_layers == 1 and encoder.readout == "start" and not encoder.fully_connected
            )

    @property
    def embedding_width(self) -> int:
        return self.network.encoder.output_width

    def run(self, sentences: Sequence[str], first: Indices, second: Indices, *, embed: bool) -> Batches:
        network, encoder = self.network, self.network.encoder
        ids = encoder.tokenizer(sentences)
        lengths = np.array([len(tokens) for tokens in ids])
        for window in batching.windows(first, second, lengths, _WINDOW_NUMBERS // encoder.shape.width):
            used, left, right = _renumber(first[window], second[window])
            used_ids = [ids[index] for index in used]
            if self.store is None:
                encoded = encoder.encode(used_ids)
            else:
                encoded = self.store.pack([sentences[index] for index in used], used_ids)
            for batch in batching.pair_batches(left, right, encoded.spans.lengths, self._batch_tokens):
                if embed:
                    rows = encoder(encoded, left[batch], right[batch])
                else:
                    rows = network.probabilities(network.head(encoder, encoded, left[batch], right[batch]))
                yield window[batch], rows


def _renumber(first: Indices, second: Indices) -> tuple[list[int], Indices, Indices]:
    """The sentences that these pairs use, and the pairs as places in that list."""
    used, places = np.unique(np.concatenate([first, second]), return_inverse=True)
    return used.tolist(), places[: len(first)], places[len(first) :]
