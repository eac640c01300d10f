"""Scores the pairs of all clients on one thread, in short steps that every request has a share of."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from cer_plugin.web.progress import Progress

if TYPE_CHECKING:
    from cer_plugin.scoring.scorer import CausalScorer

TextPair = tuple[str, str]

_SECONDS_IN_A_STEP = 2.0
"""A longer step fills its batches better, but keeps a new request waiting."""
_PAUSE_SHARE, _LONGEST_PAUSE = 0.02, 0.05
_CHARACTERS_IN_THE_FIRST_STEP = 1000
_CHARACTERS_IN_A_WINDOW = 2500
"""About what a model reads of a pair. The rest costs no time."""


class _Request:
    def __init__(self, pairs: Sequence[TextPair], progress: Progress) -> None:
        # Pairs of like length need little padding, and the two orders of a pair are one computation.
        groups: dict[frozenset[str], list[TextPair]] = {}
        for pair in sorted(dict.fromkeys(pairs), key=_characters):
            groups.setdefault(frozenset(pair), []).append(pair)
        self._groups, self._total = deque(groups.values()), len(set(pairs))
        self._progress = progress
        self._scores: dict[TextPair, list[float]] = {}
        self.result: asyncio.Future[dict[TextPair, list[float]]] = asyncio.get_running_loop().create_future()

    def take(self, characters: float) -> Iterator[TextPair]:
        """The next pairs, and at least one."""
        while self._groups and characters > 0:
            group = self._groups.popleft()
            characters -= _characters(group[0])
            yield from group

    def receive(self, scores: dict[TextPair, list[float]]) -> None:
        self._scores |= scores
        self._progress.report("scoring", len(self._scores) / self._total)
        if not self._groups:
            self.result.set_result(self._scores)


class PairBatcher:
    def __init__(self, scorer: "CausalScorer") -> None:
        self._scorer = scorer
        self._thread = ThreadPoolExecutor(1, "pairs")
        self._requests: list[_Request] = []
        self._stepping: asyncio.Task[None] | None = None
        self._characters_in_a_step: float = _CHARACTERS_IN_THE_FIRST_STEP

    async def score(self, pairs: Sequence[TextPair], progress: Progress) -> list[list[float]]:
        """A pair past the model's window is cut. If the caller is cancelled, its pairs are dropped."""
        request = _Request(pairs, progress)
        self._requests.append(request)
        if self._stepping is None or self._stepping.done():
            self._stepping = asyncio.create_task(self._step_until_idle())
        scores = await request.result
        return [scores[pair] for pair in pairs]

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    async def _step_until_idle(self) -> None:
        while requests := [request for request in self._requests if not request.result.done()]:
            self._requests = list(requests)
            shares = [list(request.take(self._characters_in_a_step / len(requests))) for request in requests]
            pairs = [pair for share in shares for pair in share]
            started = time.perf_counter()
            step = asyncio.wrap_future(self._thread.submit(self._step, pairs))
            await asyncio.wait([step])
            error = step.exception()
            for request, share in zip(requests, shares, strict=True):
                if request.result.cancelled():
                    continue
                if error:
                    request.result.set_exception(error)
                else:
                    request.receive({pair: step.result()[pair] for pair in share})
            if any(request.result.done() for request in requests):
                # Lets the answered clients send again. They would otherwise miss every other step.
                await asyncio.sleep(min(_PAUSE_SHARE * (time.perf_counter() - started), _LONGEST_PAUSE))
        self._requests = []

    def _step(self, pairs: list[TextPair]) -> dict[TextPair, list[float]]:
        started = time.perf_counter()
        scores = self._scorer.score(pairs, truncate=True).tolist()
        rate = sum(map(_characters, pairs)) / (time.perf_counter() - started)
        self._characters_in_a_step = rate * _SECONDS_IN_A_STEP
        return dict(zip(pairs, scores, strict=True))


def _characters(pair: TextPair) -> int:
    return min(len(pair[0]) + len(pair[1]), _CHARACTERS_IN_A_WINDOW)
