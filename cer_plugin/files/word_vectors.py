"""Word vectors in GloVe's or word2vec's text format."""

import itertools
from collections.abc import Collection, Iterator

import numpy as np

from cer_plugin.errors import InputError
from cer_plugin.files.row import excerpt
from cer_plugin.files.text import PathLike, read_lines


def vector_width(path: PathLike) -> int:
    number, line = next(_entries(path), (None, ""))
    if not line:
        raise InputError(path, None, "holds no word vectors")
    cells = _numbers(line)
    if not cells or not all(map(_is_number, cells)):
        raise InputError(path, number, f"expected a word and then finite numbers, found {excerpt(line)}")
    return len(cells)


def read_vectors(path: PathLike, words: Collection[str]) -> dict[str, np.ndarray]:
    """The vectors of `words`. A lower-case word that the file lacks takes its first cased form."""
    width = vector_width(path)
    vectors: dict[str, np.ndarray] = {}
    for number, line in _entries(path):
        written = _word(line)
        word = written if written in words else written.lower()
        if word not in words or (word != written and word in vectors):
            continue
        cells = _numbers(line)
        if len(cells) > width and not _is_number(cells[-width - 1]):
            continue  # glove.840B has a few entries of several words, such as ". . ."
        if len(cells) != width:
            raise InputError(path, number, f"has {len(cells)} numbers, but the first vector has {width}")
        if not all(map(_is_number, cells)):
            raise InputError(path, number, "holds something that is not a finite number")
        vectors[word] = np.array(cells, dtype=np.float32)
    # Lines of unwanted words are not parsed, but a cut in the last one means that more are missing.
    if len(_numbers(line)) < width:
        raise InputError(path, number, f"has fewer than {width} numbers; is the file truncated?")
    return vectors


def leading_words(path: PathLike, count: int) -> list[str]:
    """The first `count` words, in lower case. Published files put the most frequent first."""
    return [_word(line).lower() for _, line in itertools.islice(_entries(path), count)]


def _word(line: str) -> str:
    """Only a space or a tab ends a word: GloVe has entries for other white space."""
    return line.partition(" ")[0].partition("\t")[0]


def _numbers(line: str) -> list[str]:
    return line[len(_word(line)) :].split()


def _entries(path: PathLike) -> Iterator[tuple[int, str]]:
    for number, line in read_lines(path):
        is_word2vec_header = number == 1 and len(line.split()) == 2 and all(map(str.isdigit, line.split()))
        if line.strip() and not is_word2vec_header:
            yield number, line.lstrip(" \t")


def _is_number(text: str) -> bool:
    try:
        return abs(float(text)) < 1e38
    except ValueError:
        return False
