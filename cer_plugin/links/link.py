"""A cause and its effect, each with its place in a document."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Kind = Literal["clause", "phrase", "implied"]


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    """Exactly `document[start:end]`, with its line breaks."""
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Link:
    cause: Span
    effect: Span
    kind: Kind
    marker: str | None
    """The words that state the link, in lower case. An implied link has none."""
    score: float | None = None
    """The model's probability that `cause` is a cause of `effect`, from the two spans alone."""
    truncated: bool = False
    """Whether the spans were too long for the model, so that `score` is from their first words."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
