"""Adds candidates to a cache file in steps. A step is kept whole or not at all, and is never done twice."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import more_itertools
import torch

from cer_plugin.files.row import excerpt
from cer_plugin.files.sentence_lists import Listed, read_sentences
from cer_plugin.files.text import PathLike
from cer_plugin.nn.tokenizer import faults_past
from cer_plugin.scoring.cache_file import NO_STATES, CacheFile
from cer_plugin.scoring.embedders import Embedder
from cer_plugin.scoring.inputs import TextTooLongError, checked_texts, refuse_other_than_texts
from cer_plugin.scoring.progress import Progress

STEP = 512

Row = tuple[str, Mapping[str, Any]]
"""A candidate, and the other cells of its row."""


def save(
    path: PathLike,
    sentences: Iterable[str] | Iterable[Listed] | os.PathLike[str],
    embedder: Embedder,
    progress: Callable[[int | None, str], Progress],
    *,
    states: bool,
    truncate: bool,
) -> None:
    if isinstance(sentences, os.PathLike):
        sentences = read_sentences(sentences)
    refuse_other_than_texts(sentences, "sentences")
    count = operator.length_hint(sentences)
    rows = ((row.text, row.columns) if isinstance(row, Listed) else (row, {}) for row in sentences)
    # Input that is bad from its start must not cost an earlier file, so one step is checked now.
    _, steps = more_itertools.spy(_checked_steps(rows, embedder, truncate=truncate))
    layout = embedder.layout if states else NO_STATES
    file = CacheFile.open_or_create(path, embedder.fingerprint, layout, count)
    with torch.inference_mode(), progress(count or None, "sentence") as bar:
        for step in steps:
            _add_step(file, embedder, step, states=states)
            bar.update(len(step))


def _checked_steps(rows: Iterable[Row], embedder: Embedder, *, truncate: bool) -> Iterator[list[Row]]:
    for number, step in enumerate(more_itertools.chunked(rows, STEP)):
        texts = checked_texts([text for text, _ in step], "sentences", number * STEP)
        if not truncate and (long := embedder.too_long(texts)):
            text, place = texts[long[0]], number * STEP + long[0]
            [fault] = faults_past(embedder.window, embedder.lengths([text]))
            raise TextTooLongError(f"sentences[{place}] ({excerpt(text)})", place, str(fault))
        yield step


def _add_step(file: CacheFile, embedder: Embedder, step: list[Row], *, states: bool) -> None:
    if file.version == 1 and any(cells or text not in file for text, cells in step):
        with file.upgrading():
            for old in more_itertools.chunked(file.texts(), STEP):
                _add(file, embedder, old, [], states=True)
    if file.version > 1:
        cells = [row for row in step if row[1] and not file.has_cells(*row)]
        _add(file, embedder, [text for text, _ in step], cells, states=states)


def _add(file: CacheFile, embedder: Embedder, texts: list[str], cells: list[Row], *, states: bool) -> None:
    if new := file.lacking(list(dict.fromkeys(texts))):
        vectors, encoded = embedder.entries(new, file, states=states)
        file.add(encoded, dict(zip(new, vectors, strict=True)), cells)
    elif cells:
        file.add([], {}, cells)
