"""Encoded sentences in memory, up to a size limit."""

import threading
from collections import OrderedDict

from torch import Tensor

# What Python and torch keep for each entry, beside its text and numbers.
_ENTRY_BYTES = 600


class SentenceCache:
    """When full, it forgets the sentence that has gone unused the longest."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.bytes = 0
        self._states: OrderedDict[str, Tensor] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._states)

    def get(self, sentence: str) -> Tensor | None:
        with self._lock:
            states = self._states.get(sentence)
            if states is not None:
                self._states.move_to_end(sentence)
            return states

    def put(self, sentence: str, states: Tensor) -> None:
        size = _size(sentence, states)
        with self._lock:
            if size > self.max_bytes or sentence in self._states:
                return
            self._states[sentence] = states.clone()  # A view would keep its whole batch alive.
            self.bytes += size
            while self.bytes > self.max_bytes:
                self.bytes -= _size(*self._states.popitem(last=False))

    def clear(self) -> None:
        with self._lock:
            self._states.clear()
            self.bytes = 0


def _size(sentence: str, states: Tensor) -> int:
    return _ENTRY_BYTES + 4 * len(sentence) + states.nbytes
