"""Narrows a search by cosine to a few candidates, with Faiss over vectors of one byte a number.

The index is flat and untrained. A graph or trained cells would search less, but would make the result
depend on the order in which candidates were added, and could not be read a block at a time.
"""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cer_plugin.nn.packing import Indices
from cer_plugin.scoring.cache import SentenceCache
from cer_plugin.scoring.compact import Vectors

Codes = NDArray[np.uint8]

BLOCK_ROWS = 8192
_LEVELS = 127
# Rounding moves the gap between two cosines by 0.0045 (one standard deviation), whatever the width.
_MARGIN = 0.015 * _LEVELS**2
# This bounds the work when many candidates are almost alike.
_MOST_FOUND_FOR_EACH_WANTED = 20
_FIRST_TRIES = (64, 512)


def codes_of(vectors: Vectors) -> Codes:
    """For vectors of length one. This is Faiss's code `QT_8bit_direct_signed`."""
    return (np.rint(vectors * _LEVELS) + 128).astype(np.uint8)


class VectorIndex:
    """Its blocks stay in the scorer's memory cache as far as they fit. The others are read for each query."""

    def __init__(self) -> None:
        self._name = uuid.uuid4()

    def search(
        self, query: Vectors, wanted: int, rows: int, read: Callable[[int, int], Codes], cache: SentenceCache
    ) -> Indices:
        """The rows that may be among the `wanted` nearest. `read(start, stop)` gives those rows' codes."""
        levels = np.rint(query * _LEVELS)[None]
        found, scores, floor = np.empty(0, np.int64), np.empty(0, np.float32), -np.inf
        with _faiss_on_one_thread() as faiss:
            for start in range(0, rows, BLOCK_ROWS):
                stop = min(start + BLOCK_ROWS, rows)
                block = cache.get_block(self._name, start)
                if block is None or block.ntotal != stop - start:
                    block = faiss.IndexScalarQuantizer(
                        len(query), faiss.ScalarQuantizer.QT_8bit_direct_signed, faiss.METRIC_INNER_PRODUCT
                    )
                    block.add_sa_codes(codes := read(start, stop))
                    cache.put_block(self._name, start, block, codes.nbytes)
                # Scores are whole numbers, and all that tie are kept, so a row's place cannot matter.
                new_scores, places = _down_to(floor, block, levels)
                found, scores = np.append(found, places + start), np.append(scores, new_scores)
                most = wanted * _MOST_FOUND_FOR_EACH_WANTED
                floor = max(np.ceil(_nth_best(scores, wanted) - _MARGIN), _nth_best(scores, most))
                found, scores = found[scores >= floor], scores[scores >= floor]
        return np.sort(found)


def _down_to(floor: float, block: Any, levels: Vectors) -> tuple[Vectors, Indices]:
    """The scores and places of the best rows, past all that reach `floor`.

    Faiss's own range search has no vector kernel for these codes, and takes 40 times as long.
    """
    for count in (*_FIRST_TRIES, block.ntotal):
        [scores], [places] = block.search(levels, min(count, block.ntotal))
        if scores[-1] < floor:
            break
    return scores, places


def _nth_best(scores: Vectors, place: int) -> float:
    return float(np.partition(scores, -place)[-place]) if len(scores) >= place else -np.inf


@contextmanager
def _faiss_on_one_thread() -> Iterator[Any]:
    """It gives a query only one thread, and the others would spin on the cores that torch needs next."""
    import faiss

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(threads)
