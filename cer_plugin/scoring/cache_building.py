"""Adds candidates to a cache file in steps. A step is kept whole or not at all, and is never done twice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import more_itertools

from cer_plugin.scoring.cache_file import CacheFile
from cer_plugin.scoring.embedders import Embedder
from cer_plugin.scoring.progress import Progress

STEP = 512

Row = tuple[str, Mapping[str, Any]]
"""A candidate, and the other cells of its row."""


def add_candidates(
    file: CacheFile,
    embedder: Embedder,
    rows: Iterable[Row],
    check: Callable[[Sequence[str], int], None],
    bar: Progress,
    *,
    states: bool,
) -> None:
    """`check` is given each step's texts, and the place of the first, before they are added."""
    for number, step in enumerate(more_itertools.chunked(rows, STEP)):
        texts = [text for text, _ in step]
        check(texts, number * STEP)
        if file.version == 1 and any(cells or text not in file for text, cells in step):
            with file.upgrading():
                for old in more_itertools.chunked(file.texts(), STEP):
                    _add(file, embedder, old, [], states=True)
        if file.version > 1:
            cells = [row for row in step if row[1] and not file.has_cells(*row)]
            _add(file, embedder, texts, cells, states=states)
        bar.update(len(step))


def _add(file: CacheFile, embedder: Embedder, texts: list[str], cells: list[Row], *, states: bool) -> None:
    if new := file.lacking(list(dict.fromkeys(texts))):
        vectors, encoded = embedder.entries(new, file, states=states)
        file.add(encoded, dict(zip(new, vectors, strict=True)), cells)
    elif cells:
        file.add([], {}, cells)
