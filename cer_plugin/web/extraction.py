"""Finds the links in a request's documents, in steps."""

from collections.abc import Sequence

from cer_plugin.files.documents.document import Document
from cer_plugin.graph.extractor import CausalExtractor
from cer_plugin.graph.placed_link import PlacedLink
from cer_plugin.web.limits import Limits, check_size
from cer_plugin.web.turns import Checkpoint


def find_links(
    extractor: CausalExtractor, documents: Sequence[Document], limits: Limits, checkpoint: Checkpoint
) -> list[PlacedLink]:
    pieces = [(document, piece) for document in documents for piece in document.pieces()]
    characters = sum(len(piece.text) for _, piece in pieces)
    links: list[PlacedLink] = []
    done = share = 0.0
    earlier_pairs = pairs = 0

    def after_a_step(scored: int, total: int) -> None:
        nonlocal pairs
        pairs = total
        remedy = "split it, or ask for stated links without scores"
        check_size(earlier_pairs + pairs, limits.document_pairs, "the text", "pairs to score", remedy)
        checkpoint("finding links", done + share * scored / total)

    for document, piece in pieces:
        checkpoint("finding links", done)
        share = len(piece.text) / characters
        found = extractor.extract_document(piece, after_a_step)
        links += (PlacedLink.within(document, link) for link in found)
        check_size(len(links), limits.links, "the text", "links", "split it, or use `cer graph`")
        done, earlier_pairs, pairs = done + share, earlier_pairs + pairs, 0
    return links
