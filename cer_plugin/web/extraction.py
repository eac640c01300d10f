"""Finds the links in a request's documents, in steps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from more_itertools import ilen

from cer_plugin.files.documents.document import Document
from cer_plugin.graph.extractor import CausalExtractor
from cer_plugin.graph.placed_link import PlacedLink
from cer_plugin.web.limits import Limits, check_size
from cer_plugin.web.sentences import sentences_of
from cer_plugin.web.turns import Checkpoint


def find_links(
    extractor: CausalExtractor, documents: Sequence[Document], limits: Limits, checkpoint: Checkpoint
) -> list[PlacedLink]:
    """The rules go first, so that too much work is refused before the model has spent any time on it."""
    pieces = [piece for document in documents for piece in document.pieces()]
    pairs = sum(ilen(sentences_of(piece)) for piece in pieces) if extractor.implied else 0
    stated = []
    _check_counts(0, pairs, limits)
    for link in _links(CausalExtractor(), pieces, "finding links", checkpoint):
        stated.append(link)
        _check_counts(len(stated), pairs + len(stated) if extractor.scorer else 0, limits)
    if extractor.implied:
        return list(_links(extractor, pieces, "looking for implied links", checkpoint))
    checkpoint("scoring links", 0)
    scored = extractor.scored(
        (placed.link for placed in stated), lambda done, total: checkpoint("scoring links", done / total)
    )
    return [replace(placed, link=link) for placed, link in zip(stated, scored, strict=True)]


def _check_counts(links: int, pairs: int, limits: Limits) -> None:
    check_size(links, limits.links, "the text", "links", "split it, or use `cer graph`")
    remedy = "split it, or ask for stated links without scores"
    check_size(pairs, limits.document_pairs, "the text", "pairs to score", remedy)


def _links(
    extractor: CausalExtractor, pieces: Sequence[Document], stage: str, checkpoint: Checkpoint
) -> Iterator[PlacedLink]:
    characters = sum(len(piece.text) for piece in pieces)
    finished = share = 0.0

    def after_a_step(done: int, total: int) -> None:
        checkpoint(stage, finished + share * done / total)

    for piece in pieces:
        checkpoint(stage, finished)
        share = len(piece.text) / characters
        yield from (
            PlacedLink.within(piece, link) for link in extractor.extract_document(piece, after_a_step)
        )
        finished += share
