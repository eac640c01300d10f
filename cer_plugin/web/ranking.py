"""Ranks the sentences of documents as causes, or effects, of a symptom."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cer_plugin.errors import UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.web.limits import MAX_SENTENCE_CHARACTERS, Limits, check_size
from cer_plugin.web.schemas import RankAnswer, RankedSentence, RankRequest
from cer_plugin.web.sentences import Sentence, sentences_of
from cer_plugin.web.turns import Checkpoint

if TYPE_CHECKING:
    from cer_plugin.scoring.scorer import CausalScorer

_CONTEXT_CHARACTERS = 120
_PARAGRAPH_END = re.compile(r"\n\s*\n")
# Context is cut at a space, and so never inside an emoji or between a letter and its accent.
_CUT_WORD_BEFORE, _CUT_WORD_AFTER = re.compile(r"\A\S*"), re.compile(r"\S*\Z")


def rank_sentences(
    scorer: "CausalScorer",
    documents: Sequence[Document],
    asked: RankRequest,
    limits: Limits,
    checkpoint: Checkpoint,
) -> RankAnswer:
    sentences: list[Sentence] = []
    for document in documents:
        checkpoint("finding sentences", 0)
        for sentence in sentences_of(document):
            if sentence.clean != asked.symptom:
                sentences.append(sentence)
                check_size(len(sentences), limits.sentences, "the text", "sentences")
    if not sentences:
        raise UserError("the text has no sentence to rank, other than the symptom")
    checkpoint("ranking", 0)
    ranked = scorer.rank(
        asked.symptom,
        [sentence.clean[:MAX_SENTENCE_CHARACTERS] for sentence in sentences],
        asked.relation,
        asked.top_k,
        shortlist=asked.shortlist,
        # The client did not write these sentences, so one that is too long is cut and marked.
        truncate=True,
        progress=lambda done, total: checkpoint("ranking", done / total),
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


def _placed(sentence: Sentence) -> dict[str, Any]:
    _, document, start, end = sentence
    text, first, last = document.text, max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    before = _CUT_WORD_BEFORE.sub("…", text[first:start]) if first else text[:start]
    after = _CUT_WORD_AFTER.sub("…", text[end:last], count=1) if last < len(text) else text[end:]
    return {
        "document": document.name,
        **document.place(start),
        "text": text[start:end],
        "start": start,
        "end": end,
        "before": _PARAGRAPH_END.split(before)[-1].lstrip(),
        "after": _PARAGRAPH_END.split(after)[0].rstrip(),
    }
