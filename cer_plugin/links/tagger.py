"""spaCy's part-of-speech tagger, loaded once in each process."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from cer_plugin.errors import UserError

MODEL = "en_core_web_sm"
_UNUSED = ["parser", "senter", "attribute_ruler", "lemmatizer", "ner"]
_BATCH_SIZE = 32  # Larger batches leave the processor's cache and run slower.
_MAX_REMEMBERED_STRINGS = 500_000


class Word(NamedTuple):
    text: str
    """In lower case, with a straight apostrophe."""
    tag: str
    start: int
    end: int


def require_tagger() -> None:
    if find_spec(MODEL) is None:
        raise UserError(f"mining needs spaCy's {MODEL}, which is not installed; run `cer setup`")


def tag(texts: Iterable[str]) -> Iterator[list[Word]]:
    """The words of each text, with Penn Treebank tags."""
    if len(_pipeline().vocab.strings) > _MAX_REMEMBERED_STRINGS:
        _pipeline.cache_clear()  # spaCy keeps every word that it has seen.
    straightened = (text.replace("’", "'") for text in texts)
    for doc in _pipeline().pipe(straightened, batch_size=_BATCH_SIZE):
        yield [Word(token.lower_, token.tag_, token.idx, token.idx + len(token)) for token in doc]


@cache
def _pipeline() -> Any:
    require_tagger()
    import spacy  # It takes seconds, which a process that only plans the work need not spend.
    from thinc.api import NumpyOps

    pipeline = spacy.load(MODEL, exclude=_UNUSED)
    for _, component in pipeline.pipeline:
        for layer in component.model.walk():
            layer.ops = NumpyOps(use_blis=False)  # NumPy's own matrix product is about twice as fast.
    return pipeline
