"""Gives every sentence one outward form, so that a capital or a full stop cannot mark the cause."""

import re
import unicodedata

from tokenizers import Tokenizer

_FIRST_WORD = re.compile(r"[^\W\d_]+")


def as_clause(text: str) -> str:
    """On one line, with a capital, and without its closing punctuation."""
    clause = " ".join(unicodedata.normalize("NFC", text).split())
    clause = clause.strip(" ,;:").rstrip(" .!,;:") or clause
    word = _FIRST_WORD.match(clause)
    return clause[0].upper() + clause[1:] if word and word[0].islower() else clause


def as_sentence(text: str) -> str:
    clause = as_clause(text)
    return clause if clause.endswith(("?", '."', ".”")) else f"{clause}."


def as_continuation(text: str, pieces: Tokenizer) -> str:
    """A sentence to follow a connective. Its first word loses the capital unless it is a name."""
    sentence = as_sentence(text)
    word = _FIRST_WORD.match(sentence)
    if not word or word[0] == "I" or not word[0].istitle():
        return sentence
    # Tokens are numbered from the most frequent, so the commoner spelling has fewer and earlier ones.
    lower, capital = (
        pieces.encode(f" {form}", add_special_tokens=False).ids for form in (word[0].lower(), word[0])
    )
    return sentence[0].lower() + sentence[1:] if (len(lower), lower) <= (len(capital), capital) else sentence
