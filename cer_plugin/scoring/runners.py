"""Runs a pair model over many pairs, batch by batch, in bounded memory."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.models.pair_model import PairModel
from cer_plugin.models.pairs.pair_classifier import PairClassifier
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.scoring import batching
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.sentence_store import SentenceStore

logger = logging.getLogger(__name__)

# A window's states and their projections take 128 MB in fp32.
_WINDOW_NUMBERS = 2**23
_SENTENCES_PER_TOKENIZER_CALL = 4096

Batches = Iterator[tuple[Indices, Tensor]]
"""Each batch's places among the pairs asked for, and its rows of the result."""


class PlainRunner:
    """For any pair model: every batch is a whole forward pass."""

    store: SentenceStore | None = None

    def __init__(self, model: PairModel, batch_tokens: int) -> None:
        self._model, self._batch_tokens = model, batch_tokens

    @property
    def embedding_width(self) -> int:
        raise UserError("only a single pair_classifier has pair embeddings")

    def run(self, sentences: Sequence[str], first: Indices, second: Indices, *, embed: bool) -> Batches:
        _warn_of_truncation(self._model, sentences)
        lengths = np.array([len(sentence.split()) + 2 for sentence in sentences])
        for batch in batching.pair_batches(first, second, lengths, self._batch_tokens):
            used, left, right = _renumber(first[batch], second[batch])
            logits = self._model.pair_logits([sentences[index] for index in used], left, right)
            yield batch, self._model.probabilities(logits)


class EncoderRunner(PlainRunner):
    """Encodes a window of sentences once, then runs only the pair layers for their pairs."""

    _model: PairClassifier

    def __init__(self, model: PairClassifier, batch_tokens: int, cache: SentenceCache) -> None:
        super().__init__(model, batch_tokens)
        if isinstance(model.encoder, SiameseEncoder):
            self.store = SentenceStore(model.encoder, cache, batch_tokens)

    @property
    def embedding_width(self) -> int:
        return self._model.encoder.output_width

    def run(self, sentences: Sequence[str], first: Indices, second: Indices, *, embed: bool) -> Batches:
        model, encoder = self._model, self._model.encoder
        ids = self._tokenize(sentences)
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
                    rows = model.probabilities(model.head(encoder, encoded, left[batch], right[batch]))
                yield window[batch], rows

    def _tokenize(self, sentences: Sequence[str]) -> list[list[int]]:
        tokenizer, step = self._model.encoder.tokenizer, _SENTENCES_PER_TOKENIZER_CALL
        ids = [
            tokens
            for start in range(0, len(sentences), step)
            for tokens in tokenizer(sentences[start : start + step])
        ]
        full = [
            text for text, tokens in zip(sentences, ids, strict=True) if len(tokens) == tokenizer.max_tokens
        ]
        _warn_of_truncation(self._model, full)
        return ids


def _renumber(first: Indices, second: Indices) -> tuple[list[int], Indices, Indices]:
    """The sentences that these pairs use, and the pairs as places in that list."""
    used, places = np.unique(np.concatenate([first, second]), return_inverse=True)
    return used.tolist(), places[: len(first)], places[len(first) :]


def _warn_of_truncation(model: PairModel, sentences: Sequence[str]) -> None:
    cut = [text for text, is_cut in zip(sentences, model.truncates(sentences), strict=True) if is_cut]
    if cut:
        logger.warning(
            "the model reads only the start of %d long sentences, such as %r", len(cut), cut[0][:60]
        )
