"""Gives both sides of a pair the same form, so that case and punctuation cannot tell which was which."""

import re

from cer_plugin.links.sides import MAX_WORDS, MIN_WORDS, Rejected

_INNER_LINK = re.compile(r", (?:however|therefore|you see|you know|of course|then|moreover)(?:,|$)")
_EMPTY_BRACKETS = re.compile(r" ?\([ ,;]*\)")


def as_sentence(clause: str) -> str:
    """The clause with a capital at the start and one full stop at the end."""
    text = _INNER_LINK.sub("", _EMPTY_BRACKETS.sub("", clause))
    text = re.sub(r"[,.;!]+([\"”’'])$", r"\1", text)
    unbalanced = text.count("(") != text.count(")") or text.count("[") != text.count("]")
    if unbalanced or sum(map(text.count, '"“”')) % 2:
        raise Rejected("unbalanced quotes or brackets")
    words = len(text.split())
    if words < MIN_WORDS:
        raise Rejected("fragment")
    if words > MAX_WORDS:
        raise Rejected("too long")
    return re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1) + "."
