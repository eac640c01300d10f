"""How much one server takes on, and how it says no."""

from dataclasses import dataclass

from cer_plugin.errors import UserError

MAX_JSON_VALUES = 20_000
MAX_PAIRS = 1000
MAX_SENTENCE_CHARACTERS = 10_000
MAX_UPLOADS = 100


@dataclass(frozen=True, kw_only=True)
class Limits:
    json_bytes: int = 4 * 2**20
    file_bytes: int = 20 * 2**20
    unpacked_bytes: int = 64 * 2**20
    characters: int = 1_000_000
    """Of all the documents in a request."""
    documents: int = 10_000
    links: int = 20_000
    document_pairs: int = 5000
    """That the model may be asked about, to find a request's links."""
    sentences: int = 20_000
    """To rank."""
    queue: int = 32
    """Requests under way on each route."""
    sending_seconds: float = 60
    reading_seconds: float = 120
    reading_memory_bytes: int = 2 * 2**30
    stored_bytes: int = 128 * 2**20
    """Of uploads, and again of graphs."""
    stored_seconds: float = 3600


class RefusedError(UserError):
    """Has its own HTTP status. Any other `UserError` gets 422."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return self.message


def check_size(size: int, limit: int, subject: str, unit: str, remedy: str = "split it") -> None:
    if size > limit:
        raise RefusedError(413, f"{subject} has more than {limit:,} {unit}; {remedy}")
