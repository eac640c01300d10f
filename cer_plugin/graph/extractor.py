"""The Python interface to the links in a text."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import more_itertools

from cer_plugin.errors import UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.files.text import PathLike
from cer_plugin.links.link import Link, Span
from cer_plugin.links.passage import Passage
from cer_plugin.links.stated import stated_links
from cer_plugin.records import CAUSE, LABELS

if TYPE_CHECKING:
    from cer_plugin.scoring.scorer import CausalScorer

__all__ = ["CausalExtractor", "Link", "Progress", "Span"]

Progress = Callable[[int, int], object]
"""Is told how many pairs have been scored, and of how many. An exception from it stops the work."""

_PAIRS_IN_A_STEP = 16


class CausalExtractor:
    """Finds causes and their effects in text. It can be called from several threads, and pickled."""

    def __init__(self, scorer: "CausalScorer | None" = None, *, implied: bool = False) -> None:
        """Without a `scorer`, only stated links are found, and their `score` is None."""
        if implied and scorer is None:
            raise UserError("implied links need a model, so they cannot be combined with stated_only")
        self.scorer, self.implied = scorer, implied

    @classmethod
    def load(
        cls,
        model: PathLike = "base",
        *,
        implied: bool = False,
        stated_only: bool = False,
        device: str | None = None,
        precision: str = "fp32",
        progress: bool = True,
    ) -> Self:
        """`model` is anything that `CausalScorer.load` takes. With `stated_only`, none is loaded."""
        if stated_only:
            return cls(implied=implied)
        from cer_plugin.scoring.scorer import CausalScorer  # It imports torch.

        return cls(CausalScorer.load(model, device, precision, progress=progress), implied=implied)

    def extract(self, text: str, progress: Progress | None = None) -> list[Link]:
        """The links in plain text, in the order of the text."""
        if not isinstance(text, str):
            raise UserError(f"the text must be a string, not a {type(text).__name__}")
        return self.extract_document(Document("text", text), progress)

    def extract_document(self, document: Document, progress: Progress | None = None) -> list[Link]:
        """The links in a document from `read_documents`, with offsets into its `text`."""
        links = [
            passage.in_document(link, document)
            for passage in map(Passage, document.prose())
            for link in stated_links(passage)
        ]
        return self.scored(links, progress)

    def scored(self, links: Iterable[Link], progress: Progress | None = None) -> list[Link]:
        """The same links with this model's scores, such as those that other processes found without one."""
        links = list(links)
        if self.scorer is None:
            return links
        done: list[Link] = []
        for step in more_itertools.chunked(links, _PAIRS_IN_A_STEP):
            pairs = [(_as_sentence(link.cause), _as_sentence(link.effect)) for link in step]
            scores = self.scorer.score(pairs, truncate=True)[:, LABELS.index(CAUSE)]
            for link, score, fault in zip(step, scores, self.scorer.length_faults(pairs), strict=True):
                done.append(replace(link, score=float(score), truncated=fault is not None))
            if progress:
                progress(len(done), len(links))
        return done


def _as_sentence(span: Span) -> str:
    text = " ".join(span.text.split())
    return f"{text[0].upper()}{text[1:]}."
