"""Whether something is an English word, for mending hyphens and telling abbreviations."""

from collections.abc import Container
from functools import cache


def is_word(text: str) -> bool:
    return text.lower() in _words()


@cache
def _words() -> Container[str]:
    from spellchecker import SpellChecker  # Its list takes a quarter of a second to load.

    return SpellChecker("en").word_frequency.dictionary
