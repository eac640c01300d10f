"""A link with the document that it came from: one row of links.jsonl."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from cer_plugin.files.documents.document import Document
from cer_plugin.links.link import Link, Span


@dataclass(frozen=True, slots=True)
class PlacedLink:
    document: str
    link: Link
    unit: str
    """Either "line" or "page"."""
    number: int
    """The line or the page of the source file on which the earlier span begins."""

    @classmethod
    def within(cls, document: Document, link: Link) -> Self:
        [(unit, number)] = document.place(min(link.cause.start, link.effect.start)).items()
        return cls(document.name, link, unit, number)

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self:
        cause, effect = Span(**row["cause"]), Span(**row["effect"])
        link = Link(cause, effect, row["kind"], row["marker"], row["score"], row["truncated"])
        unit = "page" if "page" in row else "line"
        return cls(row["document"], link, unit, row[unit])

    def to_json(self) -> dict[str, Any]:
        return {"document": self.document, **self.link.to_json(), self.unit: self.number}
