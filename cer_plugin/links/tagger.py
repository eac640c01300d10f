"""spaCy's part-of-speech tagger and its parser, each loaded once in a process."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from cer_plugin.errors import UserError

MODEL = "en_core_web_sm"
_UNUSED = ["senter", "attribute_ruler", "lemmatizer", "ner"]
_BATCH_SIZE = 32  # Larger batches leave the processor's cache and run slower.
_MAX_REMEMBERED_STRINGS = 500_000


class Word(NamedTuple):
    text: str
    """In lower case, with a straight apostrophe."""
    tag: str
    start: int
    end: int
    head: int = -1
    """The index of the word that it depends on, which is its own at the root. Only `parse` sets the rest."""
    role: str = ""
    first: int = -1
    """The index of the first word that depends on it, however indirectly, or its own."""


def require_tagger() -> None:
    if find_spec(MODEL) is None:
        raise UserError(f"finding links needs spaCy's {MODEL}, which is not installed; run `cer setup`")


def tag(texts: Iterable[str]) -> Iterator[list[Word]]:
    """The words of each text, with Penn Treebank tags."""
    straightened = (text.replace("’", "'") for text in texts)
    for doc in _fresh_pipeline(parses=False).pipe(straightened, batch_size=_BATCH_SIZE):
        yield [Word(token.lower_, token.tag_, token.idx, token.idx + len(token)) for token in doc]


def parse(sentences: Iterable[str]) -> Iterator[list[Word]]:
    """The words of each sentence, with their tags and their places in one dependency tree."""
    pipeline = _fresh_pipeline(parses=True)
    docs = (_unsplittable(pipeline.make_doc(text.replace("’", "'"))) for text in sentences)
    for doc in pipeline.pipe(docs, batch_size=_BATCH_SIZE):
        yield [
            Word(one.lower_, one.tag_, one.idx, one.idx + len(one), one.head.i, one.dep_, one.left_edge.i)
            for one in doc
        ]


def _unsplittable(doc: Any) -> Any:
    starts = np.full(len(doc), -1)
    starts[:1] = 1
    return doc.from_array("SENT_START", starts.astype(np.uint64))


def _fresh_pipeline(*, parses: bool) -> Any:
    if len(_pipeline(parses).vocab.strings) > _MAX_REMEMBERED_STRINGS:
        _pipeline.cache_clear()  # spaCy keeps every word that it has seen.
    return _pipeline(parses)


@cache
def _pipeline(parses: bool) -> Any:
    require_tagger()
    import spacy  # It takes seconds, which a process that only plans the work need not spend.
    from thinc.api import NumpyOps

    pipeline = spacy.load(MODEL, exclude=_UNUSED if parses else [*_UNUSED, "parser"])
    for _, component in pipeline.pipeline:
        for layer in component.model.walk():
            layer.ops = NumpyOps(use_blis=False)  # NumPy's own matrix product is about twice as fast.
    return pipeline
