"""The Python interface to a trained pair model."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from allennlp.models.archival import load_archive
from numpy.typing import NDArray
from tqdm.auto import tqdm

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.row import excerpt, text_fault
from cer_plugin.files.text import PathLike
from cer_plugin.models.pair_model import PairModel
from cer_plugin.models.pairs.pair_classifier import PairClassifier
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.nn.packing import Indices
from cer_plugin.records import CAUSE, LABELS
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.cache_file import CacheFile
from cer_plugin.scoring.precision import choose_device, convert
from cer_plugin.scoring.runners import EncoderRunner, PlainRunner
from cer_plugin.scoring.sentence_store import SentenceStore

Scores = NDArray[np.float32]

_BATCH_TOKENS = {"cpu": 1024, "cuda": 32768}
_TILE_SENTENCES = 512
_SECONDS_BEFORE_PROGRESS = 3


@dataclass(frozen=True)
class Ranked:
    index: int
    """The candidate's place in the list that was given."""
    text: str
    score: float


class CausalScorer:
    """Scores ordered sentence pairs. One scorer may be called from several threads at once."""

    labels = LABELS

    def __init__(
        self,
        model: PairModel,
        device: str | torch.device | None = None,
        precision: str = "fp32",
        *,
        cache_megabytes: float = 512,
        batch_tokens: int | None = None,
        progress: bool = True,
    ) -> None:
        """Takes `model` over: it is moved and converted in place."""
        if cache_megabytes < 0 or (batch_tokens is not None and batch_tokens < 1):
            raise UserError("cache_megabytes cannot be below 0, nor batch_tokens below 1")
        self.device, self.precision = choose_device(device, precision), precision
        convert(model.to(self.device).eval(), precision)
        self.trained_labels = model.trained_labels
        self.cache = SentenceCache(int(cache_megabytes * 2**20))
        batch_tokens = batch_tokens or _BATCH_TOKENS.get(self.device.type, _BATCH_TOKENS["cpu"])
        self._runner = (
            EncoderRunner(model, batch_tokens, self.cache)
            if isinstance(model, PairClassifier)
            else PlainRunner(model, batch_tokens)
        )
        self._shows_progress = progress
        reuse_batch_memory()

    @classmethod
    def load(
        cls,
        archive: PathLike,
        device: str | torch.device | None = None,
        precision: str = "fp32",
        *,
        cache_megabytes: float = 512,
        batch_tokens: int | None = None,
        progress: bool = True,
    ) -> "CausalScorer":
        """Without `device`, a GPU is used if there is one."""
        device = choose_device(device, precision)
        try:
            model = load_archive(str(archive)).model
        except FileNotFoundError:
            raise InputError(archive, None, "no such archive") from None
        if not isinstance(model, PairModel):
            cause = f"holds a model for another task ({type(model).__name__}), not a sentence pair model"
            raise InputError(archive, None, cause)
        return cls(
            model,
            device,
            precision,
            cache_megabytes=cache_megabytes,
            batch_tokens=batch_tokens,
            progress=progress,
        )

    def score(self, pairs: Iterable[Sequence[str]]) -> Scores:
        """(pairs, 3): the probability of each of `labels`."""
        sentences, first, second = _number_pairs(pairs)
        with self._progress(len(first)) as bar:
            return self._run(sentences, first, second, bar)

    def embed(self, pairs: Iterable[Sequence[str]]) -> Scores:
        """(pairs, width): the directional embedding that the classifier reads."""
        sentences, first, second = _number_pairs(pairs)
        with self._progress(len(first)) as bar:
            return self._run(sentences, first, second, bar, embed=True)

    def score_all(self, sentences: Iterable[str]) -> Scores:
        """(n, n, 3), where `[i, j]` scores the pair (sentences[i], sentences[j])."""
        texts = _checked(sentences, "sentences")
        scores = np.empty((len(texts), len(texts), len(LABELS)), dtype=np.float32)
        tiles = np.split(np.arange(len(texts)), range(_TILE_SENTENCES, len(texts), _TILE_SENTENCES))
        with self._progress(len(texts) ** 2) as bar:
            for rows, columns in itertools.combinations_with_replacement(tiles, 2):
                places = np.union1d(rows, columns)
                distinct, numbers = _number(texts[place] for place in places)
                grid = np.stack(np.meshgrid(rows, columns)).reshape(2, -1)
                first, second = grid if rows is columns else np.hstack([grid, grid[::-1]])
                left, right = (numbers[np.searchsorted(places, side)] for side in (first, second))
                scores[first, second] = self._run(distinct, left, right, bar)
        return scores

    def rank(
        self, text: str, candidates: Iterable[str], relation: str = "effect", top_k: int | None = None
    ) -> list[Ranked]:
        """The candidates as effects or as causes of `text`, best first. Ties keep their order."""
        if relation not in ("cause", "effect"):
            raise UserError(f"unknown relation {relation!r}; expected cause or effect")
        if top_k is not None and top_k < 0:
            raise UserError("top_k cannot be below 0")
        if fault := text_fault(text):
            raise UserError(f"the text {fault}")
        texts = _checked(candidates, "candidates")
        pairs = ((text, other) if relation == "effect" else (other, text) for other in texts)
        scores = self.score(pairs)[:, LABELS.index(CAUSE)]
        best = np.argsort(-scores, kind="stable")[:top_k].tolist()
        return [Ranked(index, texts[index], float(scores[index])) for index in best]

    def save_cache(self, path: PathLike, sentences: Iterable[str]) -> None:
        """Write these sentences' encodings to a file, for `load_cache`."""
        texts = list(dict.fromkeys(_checked(sentences, "sentences")))

        def chunks(bar: tqdm) -> Iterator[list[str]]:
            for start in range(0, len(texts), _TILE_SENTENCES):
                yield (chunk := texts[start : start + _TILE_SENTENCES])
                bar.update(len(chunk))

        with torch.inference_mode(), self._progress(len(texts), "sentence") as bar:
            self._store().save(path, chunks(bar))

    def load_cache(self, path: PathLike) -> CacheFile:
        """Look sentences up in this file from now on. Raises `StaleCacheError` if other weights made it."""
        return self._store().open(path)

    def _store(self) -> SentenceStore:
        if self._runner.store is None:
            raise UserError("this model has no encoding of a single sentence, so there is nothing to cache")
        return self._runner.store

    @torch.inference_mode()
    def _run(
        self, sentences: list[str], first: Indices, second: Indices, bar: tqdm, *, embed: bool = False
    ) -> Scores:
        result = np.empty((len(first), self._runner.embedding_width if embed else len(LABELS)), np.float32)
        if len(first):
            for places, rows in self._runner.run(sentences, first, second, embed=embed):
                result[places] = rows.float().cpu().numpy()
                bar.update(len(places))
        return result

    def _progress(self, total: int, unit: str = "pair") -> tqdm:
        return tqdm(
            total=total,
            unit=unit,
            delay=_SECONDS_BEFORE_PROGRESS,
            leave=False,
            disable=not self._shows_progress,
        )


def _checked(texts: Iterable[str], name: str) -> list[str]:
    if isinstance(texts, str):
        raise UserError(f"{name} must be a list of sentences, not one string")
    listed = list(texts)
    for index, text in enumerate(listed):
        if fault := text_fault(text):
            raise UserError(f"{name}[{index}] {fault}")
    return listed


def _number(texts: Iterable[str]) -> tuple[list[str], Indices]:
    """The distinct texts, and each text's place among them."""
    places: dict[str, int] = {}
    numbers = np.fromiter((places.setdefault(text, len(places)) for text in texts), dtype=np.int64)
    return list(places), numbers


def _number_pairs(pairs: Iterable[Sequence[str]]) -> tuple[list[str], Indices, Indices]:
    def sentences() -> Iterator[str]:
        for index, pair in enumerate(pairs):
            if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
                raise UserError(f"pairs[{index}] must be two sentences, not {excerpt(repr(pair))}")
            yield from _checked(pair, f"pairs[{index}]")

    distinct, numbers = _number(sentences())
    return distinct, numbers[0::2], numbers[1::2]
