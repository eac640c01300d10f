"""The Python interface to a pair model."""

import itertools
import os
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import more_itertools
import numpy as np
import torch
from numpy.typing import NDArray

from cer_plugin.errors import UserError
from cer_plugin.files.row import excerpt, text_fault
from cer_plugin.files.sentence_lists import Listed, read_sentences
from cer_plugin.files.text import PathLike
from cer_plugin.formats.sample import warn_if_trained_on_sample
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.network import PairNetwork
from cer_plugin.records import CAUSE, LABELS
from cer_plugin.scoring import cache_building
from cer_plugin.scoring.allennlp_bridge import network_of
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.cache_file import CacheFile
from cer_plugin.scoring.embedders import Embedder
from cer_plugin.scoring.inputs import (
    Numbered,
    TextTooLongError,
    checked_texts,
    make_room,
    number_pairs,
    number_table,
    number_texts,
)
from cer_plugin.scoring.loading import DEFAULT_MODEL, load_network
from cer_plugin.scoring.precision import choose_device, convert
from cer_plugin.scoring.progress import Progress, Report
from cer_plugin.scoring.rarity import among
from cer_plugin.scoring.runners import EncoderRunner, PlainRunner
from cer_plugin.scoring.shortlist import Candidate, NearestSentences
from cer_plugin.scoring.traits import is_like_fast

Scores = NDArray[np.float32]

_BATCH_TOKENS = {"cpu": 1024, "cuda": 32768}
_TILE_SENTENCES = 512
_CANDIDATES_PER_STEP = 8192
_WHOLE_PAIRS_PER_REPORT = 16


@dataclass(frozen=True)
class Ranked:
    index: int
    """The candidate's place in the list that was given, or among a cache file's distinct candidates."""
    text: str
    score: float
    truncated: bool = False
    scored: bool = True
    """False outside the shortlist, where `score` is 0."""
    columns: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The other cells of the candidate's row, if the candidates came from a file."""


class CausalScorer:
    """Scores ordered sentence pairs. It may be called from several threads at once, and can be pickled.

    Text is read whole. A pair past the model's window is an error, unless `truncate` is true, either
    for the scorer or for one call.
    """

    labels = LABELS

    def __init__(
        self,
        model: PairNetwork | torch.nn.Module,
        device: str | torch.device | None = None,
        precision: str = "fp32",
        *,
        cache_megabytes: float = 512,
        batch_tokens: int | None = None,
        progress: bool = True,
        truncate: bool = False,
    ) -> None:
        """Takes over `model`, a network or a `PairModel`: it is moved and converted in place."""
        if cache_megabytes < 0 or (batch_tokens is not None and batch_tokens < 1):
            raise UserError("cache_megabytes cannot be below 0, nor batch_tokens below 1")
        self.device, self.precision = choose_device(device, precision), precision
        model.to(self.device).eval()
        self.network = network = model if isinstance(model, PairNetwork) else network_of(model)
        convert(network, precision)
        self.trained_labels, self.trained_on_sample = network.trained_labels, network.trained_on_sample
        self.cache = SentenceCache(int(cache_megabytes * 2**20))
        batch_tokens = batch_tokens or _BATCH_TOKENS.get(self.device.type, _BATCH_TOKENS["cpu"])
        self._runner = (
            EncoderRunner(network, batch_tokens, precision, self.cache)
            if isinstance(network, ClassifierNetwork)
            else PlainRunner(network, batch_tokens, precision)
        )
        self._nearest = NearestSentences(self._runner, self.cache, self.device, precision, progress)
        self.shows_progress, self._truncates = progress, truncate
        warn_if_trained_on_sample(self.trained_on_sample)

    @classmethod
    def load(
        cls,
        archive: PathLike = DEFAULT_MODEL,
        device: str | torch.device | None = None,
        precision: str = "fp32",
        *,
        cache_megabytes: float = 512,
        batch_tokens: int | None = None,
        progress: bool = True,
        truncate: bool = False,
    ) -> Self:
        """`archive` is a ready model's name, an archive, a training folder or an exported folder.

        Without `device`, a GPU is used if there is one.
        """
        device = choose_device(device, precision)
        return cls(
            load_network(archive, progress),
            device,
            precision,
            cache_megabytes=cache_megabytes,
            batch_tokens=batch_tokens,
            progress=progress,
            truncate=truncate,
        )

    def __getstate__(self) -> bytes:
        """As bytes, or multiprocessing would move each tensor to shared memory, which is often too small."""
        return pickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))

    def score(self, pairs: Iterable[Sequence[str]], *, truncate: bool | None = None) -> Scores:
        """(pairs, 3): the probability of each of `labels`."""
        return self._checked_run(number_pairs(pairs), "pairs[{}]".format, truncate)[0]

    def embed(self, pairs: Iterable[Sequence[str]], *, truncate: bool | None = None) -> Scores:
        """(pairs, width): the directional embedding that a pair classifier reads."""
        return self._checked_run(number_pairs(pairs), "pairs[{}]".format, truncate, embed=True)[0]

    def length_faults(self, pairs: Iterable[Sequence[str]]) -> list[str | None]:
        """For each pair, None if the model reads it whole, or else words that give its length and limit."""
        return self._faults(number_pairs(pairs))

    def score_table(
        self, frame: Any, first: str = "sentence1", second: str = "sentence2", *, truncate: bool | None = None
    ) -> Any:
        """A copy of a pandas DataFrame, with `label`, a column for each of `labels`, and `truncated`.

        A column of the user's that has one of those names is kept, as `input_label` for example.
        """
        pairs = number_table(frame, first, second)
        scores, cut = self._checked_run(pairs, lambda index: f"row {frame.index.tolist()[index]!r}", truncate)
        added = {
            "label": np.array(LABELS)[scores.argmax(1)],
            **dict(zip(LABELS, scores.T, strict=True)),
            "truncated": np.array(cut, dtype=bool),
        }
        return frame.rename(columns=make_room(frame.columns, added)).assign(**added)

    def score_all(self, sentences: Iterable[str], *, truncate: bool | None = None) -> Scores:
        """(n, n, 3), where `[i, j]` scores the pair (sentences[i], sentences[j])."""
        texts = checked_texts(sentences, "sentences")
        places = np.arange(len(texts))
        # No pair is longer than the longest sentence with itself.
        self._check_lengths((texts, places, places), "sentences[{}] with itself".format, truncate)
        scores = np.empty((len(texts), len(texts), len(LABELS)), dtype=np.float32)
        tiles = np.split(places, range(_TILE_SENTENCES, len(texts), _TILE_SENTENCES))
        with self._progress(len(texts) ** 2) as bar:
            for rows, columns in itertools.combinations_with_replacement(tiles, 2):
                places = np.union1d(rows, columns)
                distinct, numbers = number_texts(texts[place] for place in places)
                grid = np.stack(np.meshgrid(rows, columns)).reshape(2, -1)
                first, second = grid if rows is columns else np.hstack([grid, grid[::-1]])
                left, right = (numbers[np.searchsorted(places, side)] for side in (first, second))
                scores[first, second] = self._run((distinct, left, right), bar)
        return scores

    def rank(
        self,
        text: str,
        candidates: Iterable[str] | os.PathLike[str] | CacheFile,
        relation: str = "effect",
        top_k: int | None = None,
        *,
        shortlist: int | None = None,
        truncate: bool | None = None,
        progress: Report | None = None,
    ) -> list[Ranked]:
        """The candidates as effects or as causes of `text`, best first.

        A `Path` is read as a file of them, and what `load_cache` returns stands for all that it holds.
        Only the `shortlist` candidates nearest to `text` are scored, and the others follow them, nearest
        first. 0 scores all. By default a ready model scores 50, or `top_k`, of a long list.
        `progress(done, total)` is called after each step of the search, and then of the scoring.
        """
        if relation not in ("cause", "effect"):
            raise UserError(f"unknown relation {relation!r}; expected cause or effect")
        for name, count in (("top_k", top_k), ("shortlist", shortlist)):
            if count is not None and count < 0:
                raise UserError(f"{name} cannot be below 0")
        if fault := text_fault(text):
            raise UserError(f"the text {fault}")
        candidates, cells = self._with_cells(candidates)
        with torch.inference_mode(), self._progress(None, "sentence", progress) as bar:
            (chosen, others), count = self._nearest.split(text, candidates, shortlist, top_k, bar)
        rows, cut = self._score_candidates(text, chosen, relation, truncate, progress)
        scores = among(count, rows) if is_like_fast(self.network) else rows[:, LABELS.index(CAUSE)]
        results = itertools.chain(
            ((chosen[at], float(scores[at]), cut[at], True) for at in np.argsort(-scores, kind="stable")),
            ((other, 0.0, False, False) for other in others),
        )
        ranked = (
            Ranked(index, candidate.text, score, is_cut, is_scored, columns)
            for candidate, score, is_cut, is_scored in results
            for index in candidate.places
            for columns in cells(index)
        )
        return list(itertools.islice(ranked, top_k))

    @property
    def can_cache(self) -> bool:
        """Whether the model has something to keep of a single sentence, which a cache file needs."""
        return (self._runner.store or self._nearest.own) is not None

    def save_cache(
        self,
        path: PathLike,
        sentences: Iterable[str] | Iterable[Listed] | os.PathLike[str],
        *,
        states: bool = True,
        truncate: bool | None = None,
    ) -> None:
        """Add these candidates to a file, for `load_cache`. Another model's cache is replaced.

        A `Path` is read as a file of them, and a table's other columns are kept. Without `states`, only
        embeddings are kept: the file is a tenth of the size, and each query encodes its shortlist.
        """
        cache_building.save(
            path,
            sentences,
            self._cached_embedder(),
            self._progress,
            states=states,
            truncate=self._truncates if truncate is None else truncate,
        )

    def load_cache(self, path: PathLike) -> CacheFile:
        """Look sentences up in this file from now on. Raises `StaleCacheError` if other weights made it."""
        embedder = self._cached_embedder()
        embedder.file = file = CacheFile(path, embedder.fingerprint)
        return file

    def _cached_embedder(self) -> Embedder:
        if (embedder := self._runner.store or self._nearest.own) is None:
            raise UserError("this model has no encoding of a single sentence, so there is nothing to cache")
        return embedder

    def _with_cells(
        self, candidates: Iterable[str] | os.PathLike[str] | CacheFile
    ) -> tuple[Iterable[str] | CacheFile, Callable[[int], Sequence[Mapping[str, Any]]]]:
        """The candidates, and what gives the other cells of each row that holds the one at an index."""
        if isinstance(candidates, CacheFile):
            embedder = self._cached_embedder()
            candidates.require(embedder.fingerprint)
            embedder.file = candidates
            return candidates, candidates.cells
        if isinstance(candidates, os.PathLike):
            rows = list(read_sentences(candidates))
            return [row.text for row in rows], lambda index: [rows[index].columns]
        return candidates, lambda _: [{}]

    def _score_candidates(
        self,
        text: str,
        chosen: Sequence[Candidate],
        relation: str,
        truncate: bool | None,
        report: Report | None,
    ) -> tuple[Scores, list[bool]]:
        """In steps, so that the tokens of only so many are held. All are checked before any is scored."""
        size = _WHOLE_PAIRS_PER_REPORT if report and self._runner.store is None else _CANDIDATES_PER_STEP
        steps = list(more_itertools.sliced(chosen, size))

        def pairs(step: Sequence[Candidate]) -> Numbered:
            texts = (other.text for other in step)
            return number_pairs((text, other) if relation == "effect" else (other, text) for other in texts)

        name, cut = "the text with candidates[{}]".format, []
        scores = [np.empty((0, len(LABELS)), np.float32)]
        for step in steps:
            cut += self._check_lengths(pairs(step), name, truncate, [other.places[0] for other in step])
        with self._progress(len(chosen), report=report) as bar:
            scores += [self._run(pairs(step), bar) for step in steps]
        return np.concatenate(scores), cut

    def _faults(self, pairs: Numbered) -> list[str | None]:
        return self.network.length_faults(*pairs) if pairs[0] else []

    def _check_lengths(
        self, pairs: Numbered, name: Callable[[int], str], truncate: bool | None, indices: Sequence[int] = ()
    ) -> list[bool]:
        """Whether each pair will be cut. `indices` are their places in the caller's list, if that differs."""
        faults = self._faults(pairs)
        if not (self._truncates if truncate is None else truncate):
            for index, fault in enumerate(faults):
                if fault:
                    longer = max((pairs[0][side[index]] for side in pairs[1:]), key=len)
                    place = indices[index] if indices else index
                    raise TextTooLongError(f"{name(place)} ({excerpt(longer)})", place, fault)
        return [fault is not None for fault in faults]

    def _checked_run(
        self, pairs: Numbered, name: Callable[[int], str], truncate: bool | None, *, embed: bool = False
    ) -> tuple[Scores, list[bool]]:
        cut = self._check_lengths(pairs, name, truncate)
        with self._progress(len(cut)) as bar:
            return self._run(pairs, bar, embed=embed), cut

    def _run(self, pairs: Numbered, bar: Progress, *, embed: bool = False) -> Scores:
        result = np.empty((len(pairs[1]), self._runner.embedding_width if embed else len(LABELS)), np.float32)
        with torch.inference_mode():
            for places, rows in self._runner.run(*pairs, embed=embed) if len(result) else ():
                result[places] = rows.float().cpu().numpy()
                bar.update(len(places))
        return result

    def _progress(self, total: int | None, unit: str = "pair", report: Report | None = None) -> Progress:
        return Progress(total, unit, shown=self.shows_progress, report=report)
