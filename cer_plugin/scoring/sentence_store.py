"""Gives each sentence's encoding: from memory, from a cache file, or from the encoder."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from cer_plugin.files.text import PathLike
from cer_plugin.nn.packing import Packed
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.scoring.batching import by_length
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.cache_file import CacheFile, Key


class SentenceStore:
    def __init__(self, encoder: SiameseEncoder, cache: SentenceCache, batch_tokens: int) -> None:
        self._encoder, self._cache, self._batch_tokens = encoder, cache, batch_tokens
        self._file: CacheFile | None = None

    def encode(self, sentences: Sequence[str], ids: Sequence[Sequence[int]]) -> list[Tensor]:
        """A (tokens, width) tensor for each of these distinct sentences."""
        states = {index: self._stored(sentence, ids[index]) for index, sentence in enumerate(sentences)}
        found = {index: tensor for index, tensor in states.items() if tensor is not None}
        missing = np.array([index for index in states if index not in found], dtype=np.int64)
        for batch in by_length(np.array([len(ids[index]) for index in missing]), self._batch_tokens):
            indices = missing[batch].tolist()
            encoded = self._encoder.encode([ids[index] for index in indices]).split()
            for index, tensor in zip(indices, encoded, strict=True):
                found[index] = tensor
                self._cache.put(sentences[index], tensor)
        return [found[index] for index in states]

    def pack(self, sentences: Sequence[str], ids: Sequence[Sequence[int]]) -> Packed:
        return self._encoder.prepare(Packed.of_tensors(self.encode(sentences, ids)))

    def _stored(self, sentence: str, ids: Sequence[int]) -> Tensor | None:
        states = self._cache.get(sentence)
        if states is None and self._file is not None and (saved := self._file.get(self._key(sentence, ids))):
            flat = torch.frombuffer(bytearray(saved), dtype=self._encoder.embeddings.norm.weight.dtype)
            return flat.view(-1, self._encoder.shape.width).to(self._encoder.device)
        return states

    def _key(self, sentence: str, ids: Sequence[int]) -> Key:
        return sentence if len(ids) <= self._encoder.tokenizer.max_tokens else sentence.encode()

    def open(self, path: PathLike) -> CacheFile:
        self._file = CacheFile(path, self._fingerprint)
        return self._file

    def open_for_saving(self, path: PathLike) -> CacheFile:
        return CacheFile.open_or_create(path, self._fingerprint)

    def save(self, file: CacheFile, sentences: Sequence[str]) -> None:
        """Encode and add those that `file` lacks."""
        tokenized = zip(sentences, self._encoder.tokenizer(sentences), strict=True)
        new = {text: ids for text, ids in tokenized if not file.has(self._key(text, ids))}
        encoded = zip(new, self.encode(list(new), list(new.values())), strict=True)
        file.add((self._key(text, new[text]), _bytes(states).tobytes()) for text, states in encoded)

    @cached_property
    def _fingerprint(self) -> str:
        """Of all that an encoding depends on. The weights are in their running precision by now."""
        encoder, shape = self._encoder, self._encoder.shape
        settings = (encoder.single_layers, encoder.readout, shape.heads, shape.activation, shape.norm_epsilon)
        digest = hashlib.sha256(f"{settings}{encoder.tokenizer.to_str()}".encode())
        for name, tensor in encoder.state_dict().items():
            digest.update(name.encode())
            digest.update(_bytes(tensor).data)
        return digest.hexdigest()


def _bytes(tensor: Tensor) -> np.ndarray:
    return tensor.cpu().contiguous().view(torch.uint8).numpy()
