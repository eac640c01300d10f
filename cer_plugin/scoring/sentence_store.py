"""Gives each sentence's encoding: from memory, from a cache file, or from the encoder."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.packing import Indices, Packed
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.scoring.batching import by_length
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.cache_file import COMPACT, EXACT, NO_STATES, CacheFile, Key
from cer_plugin.scoring.compact import Vectors, compact, expand
from cer_plugin.scoring.embedders import Embedder, States, fingerprint_of, raw_bytes
from cer_plugin.scoring.steady_sums import encode_steadily
from cer_plugin.scoring.traits import has_sentence_embedding


class SentenceStore(Embedder):
    """A sentence's embedding is the normalised mean of its states."""

    def __init__(
        self, network: ClassifierNetwork, cache: SentenceCache, batch_tokens: int, precision: str
    ) -> None:
        self._encoder: SiameseEncoder = network.encoder  # type: ignore[assignment]
        self._cache, self._batch_tokens = cache, batch_tokens
        encoder = self._encoder
        self.width, self.window = encoder.shape.width, encoder.tokenizer.window
        self._dtype = encoder.embeddings.norm.weight.dtype
        self._is_int8 = precision == "int8"
        # Lower layers have a few huge numbers, which would cost the others their precision.
        self.layout = COMPACT if has_sentence_embedding(network) and self._dtype == torch.float32 else EXACT

    @cached_property
    def fingerprint(self) -> str:
        encoder, shape = self._encoder, self._encoder.shape
        settings = (encoder.single_layers, encoder.readout, shape.heads, shape.activation, shape.norm_epsilon)
        return fingerprint_of(encoder, f"{settings}{encoder.tokenizer.to_str()}")

    def lengths(self, sentences: Sequence[str]) -> Indices:
        return self._encoder.tokenizer.lengths(sentences)

    def embed(self, sentences: Sequence[str]) -> Vectors:
        return _means(self._encode(sentences, self._encoder.tokenizer(sentences), self.file))

    def pack(self, sentences: Sequence[str], ids: Sequence[Sequence[int]]) -> Packed:
        return self._encoder.prepare(Packed.of_tensors(self._encode(sentences, ids, self.file)))

    def entries(self, sentences: Sequence[str], file: CacheFile, *, states: bool) -> tuple[Vectors, States]:
        ids = self._encoder.tokenizer(sentences)
        encoded = self._encode(sentences, ids, file)
        if not states or file.layout == NO_STATES:
            return _means(encoded), []
        rows = (
            compact(each.cpu().numpy()) if file.layout == COMPACT else raw_bytes(each) for each in encoded
        )
        keys = map(self._key, sentences, ids)
        return _means(encoded), [(key, row.tobytes()) for key, row in zip(keys, rows, strict=True)]

    def _encode(
        self, sentences: Sequence[str], ids: Sequence[Sequence[int]], file: CacheFile | None
    ) -> list[Tensor]:
        """A (tokens, width) tensor for each of these distinct sentences."""
        states = {index: self._stored(sentence, ids[index], file) for index, sentence in enumerate(sentences)}
        found = {index: tensor for index, tensor in states.items() if tensor is not None}
        missing = np.array([index for index in states if index not in found], dtype=np.int64)
        for batch in by_length(np.array([len(ids[index]) for index in missing]), self._batch_tokens):
            indices = missing[batch].tolist()
            some = [ids[index] for index in indices]
            encoded = (
                encode_steadily(self._encoder, some) if self._is_int8 else self._encoder.encode(some)
            ).split()
            for index, tensor in zip(indices, encoded, strict=True):
                found[index] = tensor
                self._cache.put(sentences[index], tensor)
        return [found[index] for index in states]

    def _stored(self, sentence: str, ids: Sequence[int], file: CacheFile | None) -> Tensor | None:
        states = self._cache.get(sentence)
        if states is not None or file is None or not (saved := file.get(self._key(sentence, ids))):
            return states
        if file.layout == COMPACT:
            return torch.from_numpy(expand(saved, self.width)).to(self._encoder.device)
        return (
            torch.frombuffer(bytearray(saved), dtype=self._dtype)
            .view(-1, self.width)
            .to(self._encoder.device)
        )

    def _key(self, sentence: str, ids: Sequence[int]) -> Key:
        return sentence if len(ids) <= self._encoder.tokenizer.max_tokens else sentence.encode()


def _means(states: Sequence[Tensor]) -> Vectors:
    return functional.normalize(torch.stack([each.float().mean(0) for each in states])).cpu().numpy()
