"""Encoded sentences on disk: an SQLite file that names the weights it was made with, and only grows."""

import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.outputs import clear_leftovers, replacing
from cer_plugin.files.text import PathLike
from cer_plugin.files.versions import refuse_newer

FORMAT_VERSION = 1

Key = str | bytes
"""A sentence. One that is longer than the model's `max_tokens` goes by its UTF-8 bytes, because
under its text a file may hold the encoding of its first `max_tokens` alone."""

_SECONDS_TO_WAIT_FOR_A_WRITER = 120


class StaleCacheError(InputError):
    """A sound cache file, made with other weights or another precision."""


class CacheFile:
    """Reads a sentence when it is asked for, so the file may be larger than memory."""

    def __init__(self, path: PathLike, fingerprint: str) -> None:
        self._path, self._place, self._fingerprint = path, Path(path).resolve(), fingerprint
        self._lock = threading.Lock()
        if not self._place.is_file():
            raise InputError(path, None, "no such file")
        # Even a reader must be able to undo a write that was killed. A protected file opens read-only.
        address = f"{self._place.as_uri()}?mode=rw"
        self._database = sqlite3.connect(
            address, _SECONDS_TO_WAIT_FOR_A_WRITER, uri=True, check_same_thread=False
        )
        weakref.finalize(self, self._database.close)
        version, made_with = self._one("SELECT format_version, fingerprint FROM cer_cache") or (None, None)
        if not isinstance(version, int):
            raise InputError(path, None, "not a sentence cache, or a damaged one")
        refuse_newer(path, "sentence cache", version, FORMAT_VERSION)
        if made_with != fingerprint:
            raise StaleCacheError(path, None, "the sentence cache was made with another model or precision")

    @classmethod
    def open_or_create(cls, path: PathLike, fingerprint: str) -> Self:
        """Another model's cache is replaced. A file that is no cache is an error."""
        clear_leftovers(path)
        if Path(path).exists() and Path(path).stat().st_size:
            with suppress(StaleCacheError):
                return cls(path, fingerprint)
        try:
            with replacing(path) as scratch, closing(sqlite3.connect(scratch)) as database, database:
                database.executescript(
                    "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                    "CREATE TABLE cer_cache (format_version INTEGER, fingerprint TEXT);"
                    "CREATE TABLE sentences (text TEXT PRIMARY KEY, checksum INTEGER, states BLOB);"
                )
                database.execute("INSERT INTO cer_cache VALUES (?, ?)", (FORMAT_VERSION, fingerprint))
        except sqlite3.Error as error:
            raise UserError(f"{path}: cannot write the sentence cache: {error}") from None
        return cls(path, fingerprint)

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:
        return CacheFile, (self._place, self._fingerprint)

    def __contains__(self, sentence: str) -> bool:
        return self.has(sentence) or self.has(sentence.encode())

    def has(self, key: Key) -> bool:
        return self._one("SELECT 1 FROM sentences WHERE text = ?", key) is not None

    def get(self, key: Key) -> bytes | None:
        found = self._one("SELECT checksum, states FROM sentences WHERE text = ?", key)
        if found is None:
            return None
        checksum, states = found
        if not isinstance(states, bytes) or zlib.crc32(states) != checksum:
            raise InputError(self._path, None, "the sentence cache is damaged; delete it to have it rebuilt")
        return states

    def add(self, entries: Iterable[tuple[Key, bytes]]) -> None:
        """In one transaction, so that a run that is killed keeps every earlier call's work."""
        rows = ((key, zlib.crc32(states), states) for key, states in entries)
        try:
            with self._lock, self._database:
                self._database.executemany("INSERT OR IGNORE INTO sentences VALUES (?, ?, ?)", rows)
        except sqlite3.Error as error:
            raise UserError(f"{self._path}: cannot write the sentence cache: {error}") from None

    def _one(self, query: str, *values: Key) -> tuple | None:
        try:
            with self._lock:
                return self._database.execute(query, values).fetchone()
        except sqlite3.Error as error:
            raise InputError(self._path, None, f"not a sentence cache, or a damaged one ({error})") from None
