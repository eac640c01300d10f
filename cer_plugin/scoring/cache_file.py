"""Encoded sentences on disk: an SQLite file that names the weights it was made with."""

import sqlite3
import threading
import zlib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.outputs import replacing
from cer_plugin.files.text import PathLike
from cer_plugin.files.versions import refuse_newer

FORMAT_VERSION = 1


class StaleCacheError(InputError):
    """A sound cache file, made with other weights or another precision."""


def write_cache_file(path: PathLike, fingerprint: str, entries: Iterable[tuple[str, bytes]]) -> None:
    try:
        with replacing(path) as scratch, closing(sqlite3.connect(scratch)) as database, database:
            database.executescript(
                "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                "CREATE TABLE cer_cache (format_version INTEGER, fingerprint TEXT);"
                "CREATE TABLE sentences (text TEXT PRIMARY KEY, checksum INTEGER, states BLOB);"
            )
            database.execute("INSERT INTO cer_cache VALUES (?, ?)", (FORMAT_VERSION, fingerprint))
            rows = ((text, zlib.crc32(states), states) for text, states in entries)
            database.executemany("INSERT INTO sentences VALUES (?, ?, ?)", rows)
    except sqlite3.Error as error:
        raise UserError(f"{path}: cannot write the sentence cache: {error}") from None


class CacheFile:
    """Reads a sentence when it is asked for, so the file may be larger than memory."""

    def __init__(self, path: PathLike, fingerprint: str) -> None:
        self._path = path
        self._lock = threading.Lock()
        if not Path(path).is_file():
            raise InputError(path, None, "no such file")
        address = f"{Path(path).resolve().as_uri()}?mode=ro"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        version, made_with = self._one("SELECT format_version, fingerprint FROM cer_cache") or (None, None)
        if not isinstance(version, int):
            raise InputError(path, None, "not a sentence cache, or a damaged one")
        refuse_newer(path, "sentence cache", version, FORMAT_VERSION)
        if made_with != fingerprint:
            raise StaleCacheError(path, None, "the sentence cache was made with another model or precision")

    def __contains__(self, sentence: str) -> bool:
        return self._one("SELECT 1 FROM sentences WHERE text = ?", sentence) is not None

    def get(self, sentence: str) -> bytes | None:
        found = self._one("SELECT checksum, states FROM sentences WHERE text = ?", sentence)
        if found is None:
            return None
        checksum, states = found
        if not isinstance(states, bytes) or zlib.crc32(states) != checksum:
            raise InputError(self._path, None, "the sentence cache is damaged; delete it to have it rebuilt")
        return states

    def _one(self, query: str, *values: str) -> tuple | None:
        try:
            with self._lock:
                return self._database.execute(query, values).fetchone()
        except sqlite3.Error as error:
            raise InputError(self._path, None, f"not a sentence cache, or a damaged one ({error})") from None
