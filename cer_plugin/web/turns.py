"""Jobs on documents take turns, a step at a time, so that a short one need not wait for a long one to end."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from cer_plugin.web.progress import Progress

T = TypeVar("T")

_SECONDS_IN_A_TURN = 0.25
_TURNS_IN_A_ROUND = 4

Checkpoint = Callable[[str, float], None]
"""A job calls it between steps, with its stage and the fraction done. It may wait, or end the job."""


@dataclass(eq=False)
class _Job:
    progress: Progress
    seconds: float = 0
    """Of work so far."""
    is_cancelled: bool = False
    woken: threading.Event = field(default_factory=threading.Event)


class Turns:
    """One job works at a time, which bounds memory, and suits spaCy's tagger.

    The turn goes to the job that has had least time. Every fourth goes to the oldest job instead, so that a
    stream of short jobs cannot starve a long one.
    """

    def __init__(self, most_jobs: int) -> None:
        self._threads = ThreadPoolExecutor(most_jobs, "documents")
        self._lock = threading.Lock()
        self._jobs: list[_Job] = []
        self._working: _Job | None = None
        self._turns = 0
        self._turn_began = 0.0

    async def run(self, work: Callable[[Checkpoint], T], progress: Progress) -> T:
        """If the caller is cancelled, `work` ends at its next checkpoint."""
        job = _Job(progress)
        try:
            return await asyncio.wrap_future(self._threads.submit(self._run, job, work))
        finally:
            job.is_cancelled = True
            job.woken.set()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _run(self, job: _Job, work: Callable[[Checkpoint], T]) -> T:
        def checkpoint(stage: str, fraction: float) -> None:
            job.progress.report(stage, fraction)
            if job.is_cancelled:
                raise CancelledError
            # A job with little done in this turn, or nothing left to do, would wait out another's whole step.
            if fraction < 1 and time.monotonic() - self._turn_began >= _SECONDS_IN_A_TURN:
                self._await_turn(job)

        with self._lock:
            self._jobs.append(job)
        try:
            self._await_turn(job)
            return work(checkpoint)
        finally:
            with self._lock:
                self._jobs.remove(job)
                self._offer_turn(job)

    def _await_turn(self, job: _Job) -> None:
        with self._lock:
            job.woken.clear()
            self._offer_turn(job)
        if not job.is_cancelled:
            job.woken.wait()
        if job.is_cancelled:
            raise CancelledError

    def _offer_turn(self, job: _Job) -> None:
        """Does nothing while another job has the turn."""
        if self._working not in (None, job):
            return
        now = time.monotonic()
        if self._working:
            job.seconds += now - self._turn_began
        self._turns, self._turn_began = self._turns + 1, now
        choice = self._jobs if self._turns % _TURNS_IN_A_ROUND else self._jobs[:1]
        self._working = min(choice, key=lambda each: each.seconds, default=None)
        if self._working:
            self._working.woken.set()
