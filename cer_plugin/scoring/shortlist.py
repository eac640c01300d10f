"""Orders candidates by a sentence embedding, so that only the nearest need to be scored in full."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import more_itertools
import numpy as np
import torch

from cer_plugin.nn.connective.network import ConnectiveNetwork
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.cache_file import CacheFile
from cer_plugin.scoring.candidate_list import CandidateList, LastCandidates
from cer_plugin.scoring.compact import Vectors, expand
from cer_plugin.scoring.embedders import Embedder, WitnessEmbedder
from cer_plugin.scoring.progress import Progress
from cer_plugin.scoring.ready.loading import load_embedder
from cer_plugin.scoring.runners import PlainRunner
from cer_plugin.scoring.traits import has_sentence_embedding, is_like_fast
from cer_plugin.scoring.vector_index import Codes, codes_of

DEFAULT_SHORTLIST = 50
MOST_SCORED_BY_DEFAULT = 200
"""`base` on a CPU takes half a minute for this many."""
MOST_CHEAP_PAIRS_BY_DEFAULT = 1000
"""The same limit for `fast`, which takes a fraction of a second once they are encoded."""
FEWEST_INDEXED = 1000
"""Up to this many candidates, comparing the text with each is as quick as the index."""

_SENTENCES_PER_STEP = 512


class Candidate(NamedTuple):
    text: str
    places: list[int]
    """In the caller's list, or in the cache file."""


Split = tuple[list[Candidate], Iterable[Candidate]]
"""Those to score, sorted by text, and then others, nearest first."""


class NearestSentences:
    """Uses the network's own embedding. For a network that has none, it loads that of the ready models."""

    def __init__(
        self, runner: PlainRunner, cache: SentenceCache, device: torch.device, precision: str, progress: bool
    ) -> None:
        self._network = network = runner.network
        self.own: Embedder | None = runner.store if has_sentence_embedding(network) else None
        if isinstance(network, ConnectiveNetwork):
            self.own = WitnessEmbedder(network.witnesses["similarity_model"], precision)
        self._embedder, self._lists = self.own, LastCandidates()
        self._cache, self._device, self._progress = cache, device, progress

    @property
    def embedder(self) -> Embedder:
        if self._embedder is None:
            self._embedder = WitnessEmbedder(load_embedder(self._progress).to(self._device), "fp32")
        return self._embedder

    def split(
        self,
        text: str,
        candidates: Iterable[str] | CacheFile,
        asked: int | None,
        top_k: int | None,
        bar: Progress,
    ) -> tuple[Split, int]:
        """Also counts the distinct candidates.

        The others reach to `top_k`. Without it, they are all the rest of a list, and none of a file.
        """
        if not isinstance(candidates, CacheFile):
            listed = self._lists.prepared(candidates)
            size = self._size(asked, count := len(listed.texts), top_k)
            return self._split_list(text, listed, size, count if top_k is None else top_k, bar), count
        count = len(candidates)
        size = self._size(asked, count, top_k)
        if size < count and self.own is not None and candidates.version > 1:
            return self._split_file(text, candidates, count, size, top_k or 0), count
        return self._split_list(text, self._lists.prepared(candidates.texts()), size, top_k or 0, bar), count

    def _size(self, asked: int | None, count: int, top_k: int | None) -> int:
        """How many of this many distinct candidates are scored in full."""
        # Any other model scores all: nothing says that an embedding keeps its best answers.
        limit = MOST_SCORED_BY_DEFAULT if isinstance(self._network, ConnectiveNetwork) else np.inf
        if asked is None and count > (MOST_CHEAP_PAIRS_BY_DEFAULT if is_like_fast(self._network) else limit):
            asked = max(DEFAULT_SHORTLIST, top_k or 0)
        return min(asked or count, count)

    def _split_list(self, text: str, listed: CandidateList, size: int, reach: int, bar: Progress) -> Split:
        """One that the embedding had to cut is not ruled out."""
        texts = listed.texts

        def candidates(numbers: Iterable[int]) -> Iterator[Candidate]:
            return (Candidate(texts[number], listed.places(number)) for number in numbers)

        def read(numbers: Sequence[int]) -> tuple[list[str], Vectors]:
            some = [texts[number] for number in numbers]
            vectors = self._vectors(some)
            bar.update(len(some))
            return some, vectors

        def codes(start: int, stop: int) -> Codes:
            steps = more_itertools.chunked(range(start, stop), _SENTENCES_PER_STEP)
            return np.concatenate([codes_of(read(step)[1]) for step in steps])

        if size == len(texts):
            return list(candidates(range(size))), []
        bar.total = len(texts)
        if listed.too_long is None:
            listed.too_long = self.embedder.too_long(texts)
        nearest = self._nearest(text, listed, len(texts), max(size, reach), codes, read)
        chosen = {*(number for _, number in nearest[:size]), *listed.too_long}
        return list(candidates(sorted(chosen))), candidates(n for _, n in nearest if n not in chosen)

    def _split_file(self, text: str, file: CacheFile, count: int, size: int, reach: int) -> Split:
        def read(numbers: Sequence[int]) -> tuple[Sequence[str], Vectors]:
            texts, vectors = zip(*file.candidates(numbers), strict=True)
            return texts, expand(b"".join(vectors), self.embedder.width)

        found = self._nearest(text, file, count, max(size, reach), file.codes, read)
        nearest = [Candidate(other, [number]) for other, number in found]
        return sorted(nearest[:size]), nearest[size:]

    def _nearest(
        self,
        text: str,
        source: CandidateList | CacheFile,
        count: int,
        wanted: int,
        codes: Callable[[int, int], Codes],
        read: Callable[[Sequence[int]], tuple[Sequence[str], Vectors]],
    ) -> list[tuple[str, int]]:
        """The text and number of the `wanted` nearest. The index proposes, and exact cosines decide."""
        query = self.embedder.embed([text])[0]
        numbers: Sequence[int] = range(count)
        if count > max(FEWEST_INDEXED, 2 * wanted):
            numbers = source.index.search(query, wanted, count, codes, self._cache).tolist()
        found: list[tuple[float, str, int]] = []
        for some in more_itertools.chunked(numbers, _SENTENCES_PER_STEP):
            texts, vectors = read(some)
            # Row by row: a matrix product would round a row according to its place.
            found += zip((-(vectors * query).sum(1)).tolist(), texts, some, strict=True)
        return [(other, number) for _, other, number in itertools.islice(sorted(found), wanted)]

    def _vectors(self, sentences: Sequence[str]) -> Vectors:
        embedder, cache = self.embedder, self._cache
        known = {text: kept.numpy() for text in sentences if (kept := cache.get(text, "vector")) is not None}
        if embedder.file is not None:
            stored = embedder.file.vectors([text for text in sentences if text not in known])
            known.update(zip(stored, expand(b"".join(stored.values()), embedder.width), strict=True))
        if new := [text for text in sentences if text not in known]:
            for text, vector in zip(new, embedder.embed(new), strict=True):
                known[text] = vector
                cache.put(text, torch.from_numpy(vector), "vector")
        return np.stack([known[text] for text in sentences])
