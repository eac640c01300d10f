"""Encoded sentences in memory, up to a size limit."""

import threading

from cachetools import LRUCache
from torch import Tensor

# What Python and torch keep for each entry, beside its text and numbers.
_ENTRY_BYTES = 600


class SentenceCache:
    """When full, it forgets the sentence that has gone unused the longest. A pickled copy starts empty."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[str, tuple[Tensor, int]] = LRUCache(max_bytes, lambda entry: entry[1])
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[float]]:
        return SentenceCache, (self._entries.maxsize,)

    @property
    def bytes(self) -> int:
        return int(self._entries.currsize)

    def get(self, sentence: str) -> Tensor | None:
        with self._lock:
            return self._entries.get(sentence, (None,))[0]

    def put(self, sentence: str, states: Tensor) -> None:
        size = _ENTRY_BYTES + 4 * len(sentence) + states.nbytes
        if size <= self._entries.maxsize:
            with self._lock:
                self._entries[sentence] = states.clone(), size  # A view would keep its whole batch alive.

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
