"""64-bit stand-ins for sentences and documents, so that millions of pairs are compared without their text."""

import hashlib
import re
import unicodedata

import numpy as np

_IGNORED = b" \t\n\r\f\v.,;:!?'\"`()-"
_IGNORED_BEYOND_ASCII = re.compile(r"[\s‘’“”„«»‐–—]")


def plain(sentence: str) -> bytes:
    """A sentence without what differs between editions: case, spacing and punctuation."""
    if not sentence.isascii():
        sentence = _IGNORED_BEYOND_ASCII.sub("", unicodedata.normalize("NFKC", sentence))
    return sentence.casefold().encode().translate(None, _IGNORED)


def digest(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


def pair_key(first: bytes, second: bytes) -> int:
    """The same for two `plain` sentences in either order."""
    return digest(first + b" " + second if first < second else second + b" " + first)


def seeded_order(keys: np.ndarray, seed: int) -> np.ndarray:
    """Indices that shuffle distinct keys, to the same sequence in whatever order they came."""
    # Unlike NumPy's generators, this gives the same order in every release.
    multiplier = np.uint64(digest(str(seed).encode()) | 1)
    return np.argsort(keys * multiplier, kind="stable")
