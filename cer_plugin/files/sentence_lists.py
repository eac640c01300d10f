"""A plain list of sentences, one on each line."""

from collections.abc import Iterator

from cer_plugin.errors import InputError
from cer_plugin.files.row import text_fault
from cer_plugin.files.text import PathLike, read_lines


def read_sentences(path: PathLike) -> Iterator[tuple[int, str]]:
    """Yield (line number, sentence) for every line that is not blank."""
    is_empty = True
    for number, line in read_lines(path):
        if sentence := line.strip():
            if fault := text_fault(sentence):
                raise InputError(path, number, f"the sentence {fault}")
            is_empty = False
            yield number, sentence
    if is_empty:
        raise InputError(path, None, "the file holds no sentences")
