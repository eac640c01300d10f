"""Ranks the sentences of documents as causes, or effects, of a symptom."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cer_plugin.errors import UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.links.sentences import sentence_starts
from cer_plugin.web.limits import MAX_SENTENCE_CHARACTERS, Limits, check_size
from cer_plugin.web.schemas import RankAnswer, RankedSentence, RankRequest
from cer_plugin.web.turns import Checkpoint

if TYPE_CHECKING:
    from cer_plugin.scoring.scorer import CausalScorer

_CONTEXT_CHARACTERS = 120
_LETTER = re.compile(r"[^\W\d_]")
# Context begins and ends at a space, and so never inside an emoji or between a letter and its accent.
_CUT_WORD_BEFORE, _CUT_WORD_AFTER = re.compile(r"\A\S*"), re.compile(r"\S*\Z")


class _Sentence(NamedTuple):
    clean: str
    document: Document
    start: int
    end: int


def rank_sentences(
    scorer: "CausalScorer",
    documents: Sequence[Document],
    asked: RankRequest,
    limits: Limits,
    checkpoint: Checkpoint,
) -> RankAnswer:
    sentences: list[_Sentence] = []
    for document in documents:
        checkpoint("finding sentences", 0)
        for sentence in _sentences(document):
            if sentence.clean != asked.symptom:
                sentences.append(sentence)
                check_size(len(sentences), limits.sentences, "the text", "sentences")
    if not sentences:
        raise UserError("the text has no sentence to rank, other than the symptom")
    ranked = scorer.rank(
        asked.symptom,
        [sentence.clean[:MAX_SENTENCE_CHARACTERS] for sentence in sentences],
        asked.relation,
        asked.top_k,
        shortlist=asked.shortlist,
        # The client did not write these sentences, so one that is too long is cut and marked.
        truncate=True,
    )
    return RankAnswer(
        sentences=len(sentences),
        ranked=[
            RankedSentence(
                **_placed(sentences[item.index]),
                score=item.score,
                scored=item.scored,
                truncated=item.truncated or item.text != sentences[item.index].clean,
            )
            for item in ranked
        ],
    )


def _sentences(document: Document) -> Iterator[_Sentence]:
    for prose in document.prose():
        for paragraph in re.finditer(".+", prose.text):
            edges = [paragraph.start(), *sentence_starts(prose.text, *paragraph.span()), paragraph.end()]
            for start, end in itertools.pairwise(edges):
                if _LETTER.search(prose.text, start, end):
                    sentence = prose[start:end].strip()
                    yield _Sentence(sentence.text, document, *sentence.source_span())


def _placed(sentence: _Sentence) -> dict[str, Any]:
    _, document, start, end = sentence
    text, first, last = document.text, max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    return {
        "document": document.name,
        **document.place(start),
        "text": text[start:end],
        "start": start,
        "end": end,
        "before": _CUT_WORD_BEFORE.sub("", text[first:start]) if first else text[:start],
        "after": _CUT_WORD_AFTER.sub("", text[end:last]) if last < len(text) else text[end:],
    }
