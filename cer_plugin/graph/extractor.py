"""The Python interface to the links in a text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

import more_itertools

from cer_plugin.errors import UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.files.text import PathLike
from cer_plugin.graph.implied import Shares, as_scored, as_worded, shares_of
from cer_plugin.links.link import Link, Span
from cer_plugin.links.neighbours import neighbours
from cer_plugin.links.passage import Passage, PassageLink
from cer_plugin.links.stated import stated_links
from cer_plugin.records import CAUSE, EFFECT, LABELS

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
        links: list[Link] = []
        for passage in map(Passage, document.prose()):
            found = stated_links(passage)
            if self.implied:
                found += [PassageLink(*pair, "implied") for pair in neighbours(passage, found)]
            links += (passage.in_document(link, document) for link in found)
        links.sort(key=lambda link: max(link.cause.start, link.effect.start))
        return self.scored(links, progress)

    def scored(self, links: Iterable[Link], progress: Progress | None = None) -> list[Link]:
        """The links with this model's scores. An implied link that the model does not bear out is dropped."""
        links = list(links)
        if self.scorer is None:
            return links
        if shares := self.implied and shares_of(self.scorer):
            links = _worded(links, shares, progress)
        judge = partial(_judged, is_worded=bool(shares))
        return list(filter(None, map(judge, links, _answers(self.scorer, links, progress))))


class _Answer(NamedTuple):
    forwards: float
    backwards: float
    truncated: bool


def _answers(scorer: "CausalScorer", links: Sequence[Link], progress: Progress | None) -> list[_Answer]:
    pairs = list(map(_as_pair, links))
    # Pairs of like length go together, so that little of a batch is padding.
    distinct = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair[0]) + len(pair[1]))
    answers: dict[tuple[str, str], _Answer] = {}
    for step in more_itertools.chunked(distinct, _PAIRS_IN_A_STEP):
        rows, faults = scorer.score(step, truncate=True).tolist(), scorer.length_faults(step)
        for pair, row, fault in zip(step, rows, faults, strict=True):
            answers[pair] = _Answer(row[LABELS.index(CAUSE)], row[LABELS.index(EFFECT)], fault is not None)
        if progress:
            progress(len(answers), len(distinct))
    return [answers[pair] for pair in pairs]


def _worded(links: Sequence[Link], shares: Shares, progress: Progress | None) -> list[Link]:
    """It takes a sixth of a score's time, and rules out three in four of the implied links."""
    places = [at for at, link in enumerate(links) if link.kind == "implied"]
    places.sort(key=lambda at: len(links[at].cause.text) + len(links[at].effect.text))
    kept: list[Link | None] = list(links)
    for step in more_itertools.chunked(places, 4 * _PAIRS_IN_A_STEP):
        for at, row in zip(step, shares([_as_pair(links[at]) for at in step]), strict=True):
            kept[at] = as_worded(links[at], *row)
        if progress:
            progress(0, len(links))
    return list(filter(None, kept))


def _judged(link: Link, answer: _Answer, *, is_worded: bool) -> Link | None:
    """The text decides a stated link, and the model an implied one."""
    link = replace(link, score=answer.forwards, truncated=answer.truncated)
    if link.kind != "implied":
        return link
    return as_scored(link, answer.forwards, answer.backwards, is_worded=is_worded)


def _as_pair(link: Link) -> tuple[str, str]:
    return _as_sentence(link.cause), _as_sentence(link.effect)


def _as_sentence(span: Span) -> str:
    text = " ".join(span.text.encode(errors="replace").decode().split())
    return f"{text[0].upper()}{text[1:]}."
