"""The sentence embedding behind a shortlist and a cache file's index."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from cer_plugin.nn.connective.similarity import SimilarityWitness
from cer_plugin.nn.packing import Indices
from cer_plugin.scoring.cache_file import NO_STATES, CacheFile, Key
from cer_plugin.scoring.compact import Vectors
from cer_plugin.scoring.precision import running

States = list[tuple[Key, bytes]]


class Embedder:
    width: int
    window: int
    layout = NO_STATES
    """How a new cache file holds states."""
    file: CacheFile | None = None
    """The cache file in which sentences are looked up."""

    @cached_property
    def fingerprint(self) -> str:
        """Of all that an encoding depends on. The weights are in their running precision by now."""
        raise NotImplementedError

    def lengths(self, sentences: Sequence[str]) -> Indices:
        raise NotImplementedError

    def embed(self, sentences: Sequence[str]) -> Vectors:
        """Vectors of length one, for distinct sentences."""
        raise NotImplementedError

    def entries(self, sentences: Sequence[str], file: CacheFile, *, states: bool) -> tuple[Vectors, States]:
        """What `file` is to keep of these sentences."""
        return self.embed(sentences), []

    def too_long(self, sentences: Sequence[str]) -> list[int]:
        """The places of those past the window."""
        # A token has at least a byte, and wording adds a few, so most sentences need not be tokenised.
        long = [place for place, text in enumerate(sentences) if len(text.encode()) > self.window // 2]
        lengths = self.lengths([sentences[place] for place in long]) if long else ()
        return [place for place, length in zip(long, lengths, strict=True) if length > self.window]


class WitnessEmbedder(Embedder):
    def __init__(self, witness: SimilarityWitness, precision: str) -> None:
        self._witness, self.width, self.window = witness, witness.state_width, witness.window
        self._precision = precision

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(self._witness, self._witness.pieces.to_str())

    def lengths(self, sentences: Sequence[str]) -> Indices:
        places = np.arange(len(sentences))
        return self._witness.lengths(sentences, places, places)

    def embed(self, sentences: Sequence[str]) -> Vectors:
        with running(self._precision):
            return self._witness.embed(sentences).cpu().numpy()


def fingerprint_of(module: nn.Module, settings: str) -> str:
    digest = hashlib.sha256(settings.encode())
    for name, tensor in module.state_dict().items():
        digest.update(name.encode())
        digest.update(raw_bytes(tensor).data)
    return digest.hexdigest()


def raw_bytes(tensor: Tensor) -> np.ndarray:
    return tensor.cpu().contiguous().view(torch.uint8).numpy()
