"""Tells of long work: with a bar on the terminal, and through a caller's function."""

from collections.abc import Callable
from typing import Self

from tqdm.auto import tqdm
from tqdm.std import TqdmDefaultWriteLock

Report = Callable[[int, int], object]
"""Is told how much is done, and the total. An exception from it stops the work."""

_SECONDS_BEFORE_BAR = 3


class _Bar(tqdm):
    """tqdm's own starts a thread, and makes a lock that fixes multiprocessing's start method."""

    monitor_interval = 0
    _lock = TqdmDefaultWriteLock.th_lock


class Progress:
    def __init__(self, total: int | None, unit: str, *, shown: bool, report: Report | None = None) -> None:
        self.total, self._done, self._report = total, 0, report
        self._bar = _Bar(total=total, unit=unit, delay=_SECONDS_BEFORE_BAR, leave=False, disable=not shown)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._bar.close()

    def update(self, count: int) -> None:
        count = count if self.total is None else min(count, self.total - self._done)
        self._done += count
        self._bar.total = self.total
        self._bar.update(count)
        if self._report is not None:
            self._report(self._done, self.total or self._done)
