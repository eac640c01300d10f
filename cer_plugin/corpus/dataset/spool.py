"""Holds the pairs' text on disk and a few numbers about each in memory."""

import json
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, NamedTuple

import numpy as np

from cer_plugin.records import LABELS, MIRROR, Pair, sentence_key
from cer_plugin.sampling.held_out import whole_document
from cer_plugin.sampling.keys import digest, pair_key

UNASSIGNED = -1

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_OPTIONAL_FIELDS = ("id", "marker", "document", "source", "distractor")
_FIELDS = ("sentence1", "sentence2", "label", *_OPTIONAL_FIELDS)
_ROWS_AT_ONCE = 2**16


class Kind(NamedTuple):
    source: str | None
    label: str
    marker: str | None


@dataclass(frozen=True)
class Index:
    """One entry a spooled pair in each array."""

    key: np.ndarray
    """Shared by a pair's copies and mirrors."""
    relation: np.ndarray
    """The label with the sentences in sorted order, on which a pair and its mirror agree."""
    document: np.ndarray
    checksum: np.ndarray
    kind: np.ndarray
    """A place in `kinds`."""
    named_split: np.ndarray
    kinds: list[Kind]


class Spool:
    def __init__(self, file: IO[bytes], *, join_parts: bool) -> None:
        """With `join_parts`, the parts that mining made of one long text are one document."""
        self._file, self._join_parts = file, join_parts
        self._offsets = array("q", [0])
        self._keys, self._documents = array("Q"), array("Q")
        self._checksums, self._kinds = array("I"), array("I")
        self._relations, self._splits = array("b"), array("b")
        self._kind_numbers: dict[tuple[str | None, str, str | None], int] = {}

    def add(self, pairs: Iterable[Pair], named_split: int, left_out: Counter[str]) -> int:
        """Store labelled pairs in the order they were written in; return how many came."""
        count = 0
        for pair in pairs:
            count += 1
            if pair.reversed:
                pair = pair.mirrored()
            first, second = sentence_key(pair.sentence1), sentence_key(pair.sentence2)
            if first == second:
                left_out["pair of one sentence with itself"] += 1
                continue
            label, line = str(pair.label), json_line(pair)
            self._offsets.append(self._offsets[-1] + self._file.write(line))
            self._keys.append(pair_key(first, second))
            self._relations.append(LABELS.index(label if first < second else MIRROR[label]))
            self._documents.append(
                _document_key(pair.document, self._join_parts) if pair.document else digest(first)
            )
            self._checksums.append(zlib.crc32(line))
            self._splits.append(named_split)
            kind = (pair.source, label, pair.marker)
            self._kinds.append(self._kind_numbers.setdefault(kind, len(self._kind_numbers)))
        return count

    def finish(self) -> Index:
        self._file.flush()
        return Index(
            key=np.asarray(self._keys),
            relation=np.asarray(self._relations),
            document=np.asarray(self._documents),
            checksum=np.asarray(self._checksums),
            kind=np.asarray(self._kinds),
            named_split=np.asarray(self._splits),
            kinds=[Kind(*kind) for kind in self._kind_numbers],
        )

    def lines(self, rows: np.ndarray) -> Iterator[bytes]:
        offsets = np.asarray(self._offsets)
        # A buffer would be refilled for every row, since they are read in shuffled order.
        with open(self._file.fileno(), "rb", buffering=0, closefd=False) as file:
            for at in range(0, len(rows), _ROWS_AT_ONCE):
                some = rows[at : at + _ROWS_AT_ONCE]
                for start, end in zip(offsets[some].tolist(), offsets[some + 1].tolist(), strict=True):
                    file.seek(start)
                    yield file.read(end - start)

    def pairs(self, rows: np.ndarray) -> list[Pair]:
        return [
            Pair(**{name: cells.pop(name, None) for name in _FIELDS}, columns=cells)
            for cells in map(json.loads, self.lines(rows))
        ]


def json_line(pair: Pair) -> bytes:
    fields: dict[str, object] = {
        "sentence1": pair.sentence1,
        "sentence2": pair.sentence2,
        "label": pair.label,
    }
    for name in _OPTIONAL_FIELDS:
        if (value := getattr(pair, name)) is not None:
            fields[name] = value
    if pair.reversed:
        fields["reversed"] = True
    for name, value in pair.columns.items():
        fields.setdefault(name, value)
    # A file name that is not valid Unicode becomes a JSON escape.
    return _ENCODER.encode(fields).encode("utf-8", "backslashreplace") + b"\n"


@lru_cache(maxsize=1024)
def _document_key(document: str, join_parts: bool) -> int:
    return digest(whole_document(document) if join_parts else document)
