"""Orders candidates by a sentence embedding, so that only the nearest need to be scored in full."""

from collections.abc import Sequence

import numpy as np
import torch
from tqdm import tqdm

from cer_plugin.nn.connective.network import ConnectiveNetwork
from cer_plugin.nn.connective.similarity import SimilarityWitness
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.packing import Indices
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.ready.loading import load_embedder

DEFAULT_SHORTLIST = 50
MOST_SCORED_BY_DEFAULT = 200
"""A ready model on a CPU takes half a minute for this many."""

_SENTENCES_PER_STEP = 2048


class NearestSentences:
    """Uses the network's own embedding. For a network that has none, it loads that of the ready models."""

    def __init__(self, network: PairNetwork, device: torch.device, cache_bytes: int, progress: bool) -> None:
        self._embedder: SimilarityWitness | None = None
        if isinstance(network, ConnectiveNetwork):
            self._embedder = network.witnesses["similarity_model"]
        self._is_built_in = self._embedder is not None
        self._device, self._progress = device, progress
        self._cache = SentenceCache(cache_bytes)

    @property
    def embedder(self) -> SimilarityWitness:
        if self._embedder is None:
            self._embedder = load_embedder(self._progress).to(self._device)
        return self._embedder

    def shortlist_size(self, asked: int | None, candidates: int, top_k: int | None) -> int:
        """How many of this many distinct candidates are scored in full."""
        if asked is None and self._is_built_in and candidates > MOST_SCORED_BY_DEFAULT:
            asked = max(DEFAULT_SHORTLIST, top_k or 0)
        return min(asked or candidates, candidates)

    def split(self, text: str, sentences: list[str], size: int, bar: tqdm) -> tuple[list[str], list[str]]:
        """Those to score, and the rest, nearest first. One that the embedding had to cut is not ruled out."""
        if size == len(sentences):
            return sentences, []
        order = self._order(text, sentences, bar).tolist()
        chosen = {*order[:size], *self._too_long_to_embed(sentences)}
        return [sentences[at] for at in sorted(chosen)], [sentences[at] for at in order if at not in chosen]

    def _too_long_to_embed(self, sentences: Sequence[str]) -> list[int]:
        # A token has at least a byte, and wording adds a few, so most sentences need not be tokenised.
        window, only = self.embedder.window, np.zeros(1, dtype=np.int64)
        long = (place for place, text in enumerate(sentences) if len(text.encode()) > window // 2)
        return [place for place in long if self.embedder.lengths([sentences[place]], only, only)[0] > window]

    @torch.inference_mode()
    def _order(self, text: str, sentences: Sequence[str], bar: tqdm) -> Indices:
        query, cosines = self._vectors([text])[0], np.empty(len(sentences), np.float32)
        for start in range(0, len(sentences), _SENTENCES_PER_STEP):
            some = sentences[start : start + _SENTENCES_PER_STEP]
            cosines[start : start + len(some)] = self._vectors(some) @ query
            bar.update(len(some))
        return np.argsort(-cosines, kind="stable")

    def _vectors(self, sentences: Sequence[str]) -> torch.Tensor:
        known = {text: vector for text in sentences if (vector := self._cache.get(text)) is not None}
        if new := [text for text in sentences if text not in known]:
            for text, vector in zip(new, self.embedder.embed(new).cpu(), strict=True):
                known[text] = vector
                self._cache.put(text, vector)
        return torch.stack([known[text] for text in sentences])
