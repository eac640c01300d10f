"""What the server remembers for a client, in bounded memory and under a key that nobody can guess."""

import secrets
from typing import Generic, TypeVar

from cachetools import TTLCache

from cer_plugin.web.limits import Limits, RefusedError, check_size

T = TypeVar("T")


class Store(Generic[T]):
    """What was used longest ago makes room for what is new. Only the event loop may use it."""

    def __init__(self, kind: str, limits: Limits) -> None:
        self._kind, self._most_bytes = kind, limits.stored_bytes
        self._items: TTLCache[str, tuple[T, int]] = TTLCache(
            limits.stored_bytes, limits.stored_seconds, getsizeof=lambda entry: entry[1]
        )

    def add(self, item: T, size: int) -> str:
        check_size(size, self._most_bytes, f"the {self._kind}", "bytes")
        self._items[key := secrets.token_urlsafe(24)] = item, size
        return key

    def get(self, key: str) -> T:
        try:
            return self._items[key][0]
        except KeyError:
            raise RefusedError(404, f"there is no such {self._kind}, or it has expired") from None
