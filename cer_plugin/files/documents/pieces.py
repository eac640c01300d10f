"""Text in pieces of bounded size, however long its lines are."""

import re
from collections.abc import Iterable, Iterator

from cer_plugin.errors import InputError

PIECE_CHARACTERS = 2**17

# From best to worst. A sentence that opens with a pronoun or article is not tied to the last by a marker.
_CUTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r".*\n[ \t\r]*\n",
        r".*[.!?] ?\r?\n(?= ?(?i:the|he|she|it|they|we|i)\b)",
        r".*[.!?]\s(?=(?:The|He|She|It|They|We|I) )",
        r".*[.!?][^\S\r]",
        r".*[^\S\r]",
        r".*\r(?=.)",
    )
]


def in_pieces(texts: Iterable[str]) -> Iterator[str]:
    """A piece ends with a paragraph where it can. The whole lines before a fault are still given."""
    held = ""
    try:
        for text in texts:
            held += text
            start = 0
            while len(held) - start > PIECE_CHARACTERS:
                limit = start + PIECE_CHARACTERS
                cuts = (cut.match(held, limit - PIECE_CHARACTERS // 4, limit) for cut in _CUTS)
                end = next((cut.end() for cut in cuts if cut), limit)
                yield held[start:end]
                start = end
            held = held[start:]
    except InputError:
        if "\n" in held:
            yield held[: held.rfind("\n") + 1]
        raise
    if held:
        yield held
