"""64-bit stand-ins for sentences and pairs, so that millions are compared without their text."""

import hashlib

from cer_plugin.records import sentence_key


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest())


def pair_key(first: str, second: str) -> int:
    """The same for two sentence keys in either order."""
    return digest(f"{first} {second}" if first < second else f"{second} {first}")


def ordered_key(first: str, second: str) -> int:
    """For two sentences. The key of the other order differs in the last bit alone."""
    first, second = sentence_key(first), sentence_key(second)
    return pair_key(first, second) & ~1 | (first > second)
