"""Word vectors in GloVe's or word2vec's text format."""

from collections.abc import Collection, Iterator

import numpy as np

from cer_plugin.errors import InputError
from cer_plugin.formats.text import PathLike, read_lines


def vector_width(path: PathLike) -> int:
    _, line = next(_entries(path), (None, ""))
    if len(line.split()) < 2:
        raise InputError(path, None, "holds no word vectors")
    return len(line.split()) - 1


def read_vectors(path: PathLike, words: Collection[str]) -> dict[str, np.ndarray]:
    """The vectors of `words`. A lower-case word that the file lacks takes its first cased form."""
    width = vector_width(path)
    vectors: dict[str, np.ndarray] = {}
    for number, line in _entries(path):
        written = line.split(None, 1)[0]
        word = written if written in words else written.lower()
        if word not in words or (word != written and word in vectors):
            continue
        cells = line.split()[1:]
        if len(cells) > width and not _is_number(cells[-width - 1]):
            continue  # glove.840B has a few entries of several words, such as ". . ."
        if len(cells) != width:
            raise InputError(path, number, f"has {len(cells)} numbers, but the first vector has {width}")
        if not all(map(_is_number, cells)):
            raise InputError(path, number, "holds something that is not a finite number")
        vectors[word] = np.array(cells, dtype=np.float32)
    return vectors


def _entries(path: PathLike) -> Iterator[tuple[int, str]]:
    for number, line in read_lines(path):
        is_word2vec_header = number == 1 and len(line.split()) == 2 and all(map(str.isdigit, line.split()))
        if line.strip() and not is_word2vec_header:
            yield number, line


def _is_number(text: str) -> bool:
    try:
        return abs(float(text)) < 1e38
    except ValueError:
        return False
