"""Keeps what frozen layers made of each input, on disk, so that it is computed once."""

import hashlib
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor

from cer_plugin.errors import UserError

FORMAT_VERSION = 1
"""Part of the file's name, so releases never read each other's states."""

_SECONDS_TO_WAIT_FOR_A_WRITER = 120


def fingerprint(description: str, weights: Iterable[Tensor]) -> str:
    digest = hashlib.sha256(description.encode())
    for tensor in weights:
        digest.update(_as_bytes(tensor))
    return digest.hexdigest()[:32]


def _as_bytes(tensor: Tensor) -> memoryview:
    return tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data


class StateCache:
    """Flat tensors by key. Processes can share a `folder`; without one, the file goes with this object."""

    def __init__(self, folder: Path | None, name: str, dtype: torch.dtype) -> None:
        self._dtype = dtype
        self._path = folder / f"frozen-v{FORMAT_VERSION}-{name}.sqlite" if folder else ""
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        with self._reporting():
            self._database = sqlite3.connect(
                self._path, timeout=_SECONDS_TO_WAIT_FOR_A_WRITER, check_same_thread=False
            )
            weakref.finalize(self, self._database.close)
            self._database.execute("CREATE TABLE IF NOT EXISTS states (key BLOB PRIMARY KEY, value BLOB)")

    def get(self, keys: Iterable[bytes]) -> dict[bytes, Tensor]:
        """The states that are there."""
        with self._reporting():
            return {
                key: torch.frombuffer(bytearray(value), dtype=self._dtype)
                for key in keys
                for (value,) in self._database.execute("SELECT value FROM states WHERE key = ?", (key,))
            }

    def put(self, states: Mapping[bytes, Tensor]) -> None:
        rows = [(key, _as_bytes(state)) for key, state in states.items()]
        with self._reporting(), self._database:
            self._database.executemany("INSERT OR IGNORE INTO states VALUES (?, ?)", rows)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            place = self._path or "the temporary folder"
            raise UserError(f"{place}: cannot keep the frozen layers' states there: {error}") from error
