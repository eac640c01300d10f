"""From documents to pairs of stand-alone sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from cer_plugin.corpus.mining.tidying import as_sentence
from cer_plugin.files.documents.document import Document
from cer_plugin.links.clause_links import find_links
from cer_plugin.links.rules import Rule
from cer_plugin.links.sides import Rejected
from cer_plugin.records import Pair


def mine_documents(
    documents: Iterable[tuple[Document, str]], rules: Sequence[Rule], rejections: Counter[str]
) -> Iterator[Pair]:
    """The pairs of each document and its source, in text order. Each marker without one is a rejection."""
    texts = ((text, item) for item in documents for text in item[0].prose())
    for link, (document, source) in find_links(texts, rules, rejections):
        subject = f"{link.shared_subject.text} " if link.shared_subject else ""
        try:
            sentences = as_sentence(link.first.text), as_sentence(subject + link.second.text)
        except Rejected as rejection:
            rejections[rejection.reason] += 1
        else:
            yield Pair(
                *sentences,
                link.rule.label,
                document=document.name,
                source=source,
                marker=link.rule.marker,
                columns=document.place(link.marker.source_span()[0]),
            )
