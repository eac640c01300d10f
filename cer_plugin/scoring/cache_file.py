"""Candidates on disk: an SQLite file that names the weights it was made with, and only grows.

Version 1 has `sentences`, the encoded states. Version 2 adds the candidates with their embeddings, their
tables' other cells, and the vector index in a piece for each step of adding. Every row has a checksum.
"""

import json
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

import more_itertools
import numpy as np

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.outputs import clear_leftovers, replacing
from cer_plugin.files.text import PathLike
from cer_plugin.files.versions import refuse_newer
from cer_plugin.scoring.compact import Vectors, compact
from cer_plugin.scoring.vector_index import Codes, VectorIndex, codes_of

FORMAT_VERSION = 2
EXACT, COMPACT, NO_STATES = "exact", "compact", "none"
"""How a file holds states: as the model computes them, in 16 bits, or not at all."""
MOST_DISCARDED = 10_000
"""Another model's file is kept if starting it afresh would lose more candidates than this."""

Key = str | bytes
"""A sentence. One that is longer than the model's `max_tokens` goes by its UTF-8 bytes, because
under its text a file may hold the encoding of its first `max_tokens` alone."""

_SECONDS_TO_WAIT_FOR_A_WRITER = 120
_VALUES_IN_A_QUERY = 512
_TABLES = (
    "sentences (text TEXT PRIMARY KEY, checksum INTEGER, states BLOB)",
    "candidates (id INTEGER PRIMARY KEY, text TEXT UNIQUE, vector BLOB, checksum INTEGER)",
    "cells (id INTEGER, json TEXT, checksum INTEGER, PRIMARY KEY (id, json)) WITHOUT ROWID",
    "codes (first_id INTEGER PRIMARY KEY, count INTEGER, codes BLOB, checksum INTEGER)",
)


class StaleCacheError(InputError):
    """A sound cache file, made with other weights or another precision."""


class CacheFile:
    """Reads a sentence when it is asked for, so the file may be larger than memory.

    `len` counts its distinct candidates, whose ids are their places in the order of adding.
    """

    def __init__(self, path: PathLike, fingerprint: str | None) -> None:
        """Without a `fingerprint`, any model's file opens."""
        self.path, self._place = path, Path(path).resolve()
        self.index, self._lock = VectorIndex(), threading.RLock()
        if not self._place.is_file():
            raise InputError(path, None, "is not a file" if self._place.exists() else "no such file")
        # Even a reader must be able to undo a write that was killed. A protected file opens read-only.
        address = f"{self._place.as_uri()}?mode=rw"
        with self._reading():
            self._database = sqlite3.connect(
                address, _SECONDS_TO_WAIT_FOR_A_WRITER, uri=True, check_same_thread=False
            )
        weakref.finalize(self, self._database.close)
        header = next(iter(self._all("SELECT * FROM cer_cache")), ())
        if len(header) < 2 or not isinstance(header[0], int) or header[0] < 1:
            raise InputError(path, None, "not a sentence cache, or a damaged one")
        refuse_newer(path, "sentence cache", header[0], FORMAT_VERSION)
        self.fingerprint, self.layout = header[1], header[2] if len(header) > 2 else EXACT
        if self.layout not in (EXACT, COMPACT, NO_STATES):
            raise self._damaged()
        if fingerprint is not None:
            self.require(fingerprint)

    @classmethod
    def open_or_create(cls, path: PathLike, fingerprint: str, layout: str = EXACT, coming: int = 0) -> Self:
        """Another model's cache gives way to the `coming` sentences. Any other file is an error."""
        clear_leftovers(path)
        if Path(path).exists() and (Path(path).stat().st_size or not Path(path).is_file()):
            file = cls(path, None)
            if file.fingerprint == fingerprint:
                return file
            if file.version > 1 and len(file) > coming + MOST_DISCARDED:
                cause = f"holds {len(file):,} candidates for another model or precision"
                raise StaleCacheError(path, None, f"{cause}; delete it, or choose another file")
            file._database.close()
        # If a killed run's file was deleted, SQLite would undo that run's last step in the new one.
        Path(f"{Path(path).resolve()}-journal").unlink(missing_ok=True)
        try:
            with replacing(path) as scratch, closing(sqlite3.connect(scratch)) as database, database:
                database.executescript(
                    "PRAGMA journal_mode = OFF;"
                    "CREATE TABLE cer_cache (format_version INTEGER, fingerprint TEXT, states TEXT);"
                    + "".join(f"CREATE TABLE {table};" for table in _TABLES)
                )
                header = (FORMAT_VERSION, fingerprint, layout)
                database.execute("INSERT INTO cer_cache VALUES (?, ?, ?)", header)
        except sqlite3.Error as error:
            raise UserError(f"{path}: cannot write the sentence cache: {error}") from None
        return cls(path, fingerprint)

    def require(self, fingerprint: str) -> None:
        if fingerprint != self.fingerprint:
            cause = "the sentence cache was made with another model or precision"
            raise StaleCacheError(self.path, None, cause)

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:
        return CacheFile, (self._place, self.fingerprint)

    @property
    def version(self) -> int:
        return self._all("SELECT format_version FROM cer_cache")[0][0]

    def __len__(self) -> int:
        if self.version == 1:
            return self._all("SELECT count(DISTINCT CAST(text AS TEXT)) FROM sentences")[0][0]
        return self._next_id()

    def __contains__(self, sentence: str) -> bool:
        return self.has(sentence) or self.has(sentence.encode()) or bool(self.vectors([sentence]))

    def has(self, key: Key) -> bool:
        """Whether it holds these states."""
        return bool(self._all("SELECT 1 FROM sentences WHERE text = ?", key))

    def get(self, key: Key) -> bytes | None:
        for checksum, states in self._all("SELECT checksum, states FROM sentences WHERE text = ?", key):
            if not isinstance(states, bytes) or zlib.crc32(states) != checksum:
                raise self._damaged()
            return states
        return None

    def texts(self) -> list[str]:
        """Every candidate, by id."""
        if self.version == 1:
            found = self._all("SELECT CAST(text AS TEXT) FROM sentences ORDER BY rowid")
            return list(dict.fromkeys(text for (text,) in found))
        steps = more_itertools.chunked(range(len(self)), _VALUES_IN_A_QUERY)
        return [text for ids in steps for text, _ in self.candidates(ids)]

    def candidates(self, ids: Sequence[int]) -> list[tuple[str, bytes]]:
        """The text and the compact embedding of each of these ascending ids."""
        found = sorted(self._checked_among("candidates", "id", ids))
        if [row[0] for row in found] != list(ids):
            raise self._damaged()
        return [row[1:] for row in found]

    def vectors(self, sentences: Sequence[str]) -> dict[str, bytes]:
        """The compact embeddings of those that are candidates."""
        rows = self._checked_among("candidates", "text", sentences) if self.version > 1 else ()
        return {text: vector for _, text, vector in rows}

    def cells(self, number: int) -> list[dict[str, Any]]:
        """The other cells of each row that gave this candidate, or one empty row."""
        rows = self._checked_among("cells", "id", [number]) if self.version > 1 else ()
        return [json.loads(cells) for _, cells in sorted(rows)] or [{}]

    def codes(self, start: int, stop: int) -> Codes:
        """The index's rows for this range of ids."""
        found = self._all(
            "SELECT * FROM codes WHERE first_id < ? AND first_id >= "
            "(SELECT max(first_id) FROM codes WHERE first_id <= ?) ORDER BY first_id",
            *(stop, start),
        )
        pieces, reached = [], start
        for first, count, codes in map(self._checked, found):
            if first > reached:
                break
            pieces.append(np.frombuffer(codes, np.uint8).reshape(count, -1)[reached - first : stop - first])
            reached = first + count
        if reached < stop:
            raise self._damaged()
        return np.concatenate(pieces)

    def add(
        self,
        states: Iterable[tuple[Key, bytes]],
        vectors: Mapping[str, Vectors] | None = None,
        cells: Iterable[tuple[str, Mapping[str, Any]]] = (),
    ) -> None:
        """In one transaction, so that a run that is killed keeps every earlier call's work."""
        with self._writing() as database:
            rows = ((key, zlib.crc32(content), content) for key, content in states)
            database.executemany("INSERT OR IGNORE INTO sentences VALUES (?, ?, ?)", rows)
            if vectors:
                self._add_candidates(vectors)
            for text, row in cells:
                [(number, *_)] = self._checked_among("candidates", "text", [text])
                database.execute(
                    "INSERT OR IGNORE INTO cells VALUES (?, ?, ?)", _with_checksum(number, json.dumps(row))
                )

    def has_cells(self, sentence: str, cells: Mapping[str, Any]) -> bool:
        query = "SELECT 1 FROM candidates JOIN cells USING (id) WHERE text = ? AND json = ?"
        return bool(self._all(query, sentence, json.dumps(cells)))

    @contextmanager
    def upgrading(self) -> Iterator[None]:
        """The file stays in version 1 until the block has made candidates of all its sentences."""
        with self._writing() as database:
            for table in _TABLES:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        yield
        with self._writing() as database:
            database.execute("UPDATE cer_cache SET format_version = ?", [FORMAT_VERSION])

    def lacking(self, sentences: Sequence[str]) -> list[str]:
        """Those that are not yet candidates."""
        known = {row[1] for row in self._checked_among("candidates", "text", sentences)}
        return [text for text in sentences if text not in known]

    def _add_candidates(self, vectors: Mapping[str, Vectors]) -> None:
        if not (texts := self.lacking(list(vectors))):  # Another process may just have added some.
            return
        first, matrix = self._next_id(), np.stack([vectors[text] for text in texts])
        rows = (
            _with_checksum(first + place, text, record.tobytes())
            for place, (text, record) in enumerate(zip(texts, compact(matrix), strict=True))
        )
        self._database.executemany("INSERT INTO candidates VALUES (?, ?, ?, ?)", rows)
        piece = _with_checksum(first, len(texts), codes_of(matrix).tobytes())
        self._database.execute("INSERT INTO codes VALUES (?, ?, ?, ?)", piece)

    def _next_id(self) -> int:
        return self._all("SELECT coalesce(max(id) + 1, 0) FROM candidates")[0][0]

    def _checked_among(self, table: str, column: str, values: Sequence[int | str]) -> Iterator[tuple]:
        for some in more_itertools.chunked(values, _VALUES_IN_A_QUERY):
            query = f"SELECT * FROM {table} WHERE {column} IN ({','.join('?' * len(some))})"
            yield from map(self._checked, self._all(query, *some))

    def _checked(self, row: tuple) -> tuple:
        if _with_checksum(*row[:-1]) != row:
            raise self._damaged()
        return row[:-1]

    def _damaged(self) -> InputError:
        return InputError(self.path, None, "the sentence cache is damaged; delete it to have it rebuilt")

    def _all(self, query: str, *values: Key | int) -> list[tuple]:
        with self._reading():
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            is_out_of_reach = getattr(error, "sqlite_errorname", "") in ("SQLITE_BUSY", "SQLITE_CANTOPEN")
            cause = "cannot be read" if is_out_of_reach else "not a sentence cache, or a damaged one"
            raise InputError(self.path, None, f"{cause} ({ascii(str(error))[1:-1]:.100})") from None

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                self._database.execute("BEGIN IMMEDIATE")
                yield self._database
        except sqlite3.Error as error:
            raise UserError(f"{self.path}: cannot write the sentence cache: {error}") from None


def _with_checksum(*values: object) -> tuple:
    checksum = 0
    for value in values:
        checksum = zlib.crc32(value if isinstance(value, bytes) else str(value).encode(), checksum)
    return *values, checksum
