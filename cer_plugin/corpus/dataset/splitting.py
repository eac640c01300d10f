"""Deals whole documents into train, dev and test, so that the splits get their shares of the pairs."""

from collections.abc import Sequence

import numpy as np

from cer_plugin.corpus.dataset.spool import UNASSIGNED, Index
from cer_plugin.sampling.keys import digest

Shares = tuple[float, ...]
"""The fractions of the pairs for train, dev and test."""

TRAIN, DEV, TEST = range(3)

_USUAL_SHARES = (0.9, 0.05, 0.05)
_ATOMIC_SHARES = (0.8, 0.1, 0.1)
_FEWEST_DOCUMENTS_TO_SPLIT_ALONE = 20


def seeded_order(keys: np.ndarray, seed: int) -> np.ndarray:
    """Indices that shuffle distinct keys, to the same sequence in whatever order they came."""
    # Unlike NumPy's generators, this gives the same order in every release.
    return np.argsort(keys * np.uint64(digest(str(seed)) | 1), kind="stable")


def assign_splits(
    index: Index, rows: np.ndarray, groups: np.ndarray, shares: Shares | None, seed: int
) -> np.ndarray:
    """The split of each of `rows`. Rows with one key in `groups`, such as a document's, stay together.

    A group that is in files of two splits goes to the later one. A train file gives up groups only to a split
    that has no file of its own.
    """
    keys, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    splits = np.full(len(keys), UNASSIGNED, dtype=np.int8)
    np.maximum.at(splits, group_of_row, index.named_split[rows])

    sources = sorted({kind.source or "" for kind in index.kinds})
    numbers = {source: number for number, source in enumerate(sources)}
    source_of_kind = np.array([numbers[kind.source or ""] for kind in index.kinds], dtype=np.int32)
    source_of_group = np.zeros(len(keys), dtype=np.int32)
    np.maximum.at(source_of_group, group_of_row, source_of_kind[index.kind[rows]])

    named = splits.copy()
    splits[named == UNASSIGNED] = TRAIN
    may_go = {
        split: named == UNASSIGNED if split in index.named_split else named <= TRAIN
        for split in (TEST, DEV, TRAIN)
    }
    order = seeded_order(keys, seed)
    order = order[named[order] <= TRAIN]
    for stratum, usual in _strata(order, source_of_group[order], sources):
        for split in (TEST, DEV):
            eligible = stratum[may_go[split][stratum]]
            free = eligible[splits[eligible] == TRAIN]
            splits[free[_fill(sizes[free], sizes[eligible].sum() * (shares or usual)[split])]] = split
    for split, eligible in may_go.items():
        _ensure_not_empty(split, splits, sizes, order[eligible[order]])
    return splits[group_of_row]


def _strata(
    groups: np.ndarray, numbers: np.ndarray, sources: Sequence[str]
) -> list[tuple[np.ndarray, Shares]]:
    """Each source is split by itself, so that every split has the same mix. Small ones are pooled."""
    strata: list[tuple[np.ndarray, Shares]] = []
    pooled = np.ones(len(groups), dtype=bool)
    for number, count in enumerate(np.bincount(numbers)):
        is_atomic = sources[number] == "atomic"
        if is_atomic or count >= _FEWEST_DOCUMENTS_TO_SPLIT_ALONE:
            members = numbers == number
            strata.append((groups[members], _ATOMIC_SHARES if is_atomic else _USUAL_SHARES))
            pooled &= ~members
    return [*strata, (groups[pooled], _USUAL_SHARES)]


def _fill(sizes: np.ndarray, wanted: float) -> list[int]:
    """Take documents in turn, passing over each that would leave the total further from `wanted`."""
    taken = []
    for place, size in enumerate(map(int, sizes)):
        if wanted <= 0.5:
            break
        if size < 2 * wanted:
            taken.append(place)
            wanted -= size
    return taken


def _ensure_not_empty(split: int, splits: np.ndarray, sizes: np.ndarray, movable: np.ndarray) -> None:
    """With few and large documents, none may fit a share; the smallest that can be spared then goes."""
    counts = np.bincount(splits, minlength=3)
    if not counts[split] and len(spare := movable[counts[splits[movable]] > 1]):
        splits[spare[sizes[spare].argmin()]] = split
