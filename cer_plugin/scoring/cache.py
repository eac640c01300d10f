"""Encoded sentences and their vector index in memory, up to one size limit."""

import threading
from collections.abc import Hashable
from typing import Any

from cachetools import LRUCache
from torch import Tensor

# What Python and torch keep for each entry, beside its text and numbers.
_ENTRY_BYTES = 600
_LARGEST_SHARE_OF_INDEX = 7 / 8


class SentenceCache:
    """When full, it forgets the sentence that has gone unused the longest. A pickled copy starts empty.

    The index that was searched last comes before any sentence, because every query reads all of it.
    """

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[tuple[str, str], tuple[Tensor, int]] = LRUCache(max_bytes, _size)
        self._indexed: Hashable = None
        self._blocks: dict[int, tuple[Any, int]] = {}
        self._index_bytes = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[float]]:
        return SentenceCache, (self._entries.maxsize,)

    @property
    def bytes(self) -> int:
        return int(self._entries.currsize) + self._index_bytes

    def get(self, sentence: str, kind: str = "states") -> Tensor | None:
        with self._lock:
            return self._entries.get((kind, sentence), (None,))[0]

    def put(self, sentence: str, values: Tensor, kind: str = "states") -> None:
        size = _ENTRY_BYTES + 4 * len(sentence) + values.nbytes
        with self._lock:
            if size <= self._entries.maxsize - self._index_bytes:
                self._entries[kind, sentence] = values.clone(), size  # A view would keep its batch alive.
                self._shrink()

    def get_block(self, indexed: Hashable, number: int) -> Any:
        with self._lock:
            return self._blocks.get(number, (None,))[0] if indexed == self._indexed else None

    def put_block(self, indexed: Hashable, number: int, block: Any, size: int) -> None:
        """A block that does not fit is not kept, since it would push out one that the next query needs."""
        with self._lock:
            if indexed != self._indexed:
                self._indexed, self._blocks = indexed, {}
            self._blocks.pop(number, None)
            if (
                sum(map(_size, self._blocks.values())) + size
                <= self._entries.maxsize * _LARGEST_SHARE_OF_INDEX
            ):
                self._blocks[number] = block, size
            self._index_bytes = sum(map(_size, self._blocks.values()))
            self._shrink()

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._indexed, self._blocks, self._index_bytes = None, {}, 0

    def _shrink(self) -> None:
        while self.bytes > self._entries.maxsize:
            self._entries.popitem()


def _size(entry: tuple[Any, int]) -> int:
    return entry[1]
