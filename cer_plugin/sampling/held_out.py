"""A dev part for a corpus that comes without one."""

import hashlib

PARTS = ("train", "dev")
_DEV_PERCENT = 5


def is_held_out(document: str) -> bool:
    """Depends on the name alone, so a document stays in its part whatever else the file holds."""
    digest = hashlib.blake2b(document.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) % 100 < _DEV_PERCENT
