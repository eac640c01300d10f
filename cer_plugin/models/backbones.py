"""Where a config's `backbone` comes from."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
from allennlp.common import Registrable
from allennlp.data import Vocabulary
from overrides import overrides

from cer_plugin.dataset_readers.pair_field import WORD_NAMESPACE
from cer_plugin.errors import InputError, UserError
from cer_plugin.files.word_vectors import read_vectors, vector_width
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.layers import INITIAL_SPREAD
from cer_plugin.nn.pretrained.families import load_pretrained
from cer_plugin.nn.punctuation import without_closing_stop

logger = logging.getLogger(__name__)

NO_VECTORS = "no word vectors were given; using random vectors"
_PAPER_WIDTH = 300


def training_vectors(file: str, words: Collection[str], others: Iterable[str] = ()) -> dict[str, np.ndarray]:
    """Those that `file` has for the training `words`, and for `others`."""
    vectors = read_vectors(file, {*words, *others})
    if not (covered := sum(word in vectors for word in words)):
        raise InputError(file, None, "has a vector for no word of the training data, so all would be random")
    logger.info("%s has vectors for %d of %d training words", file, covered, len(words))
    return vectors


class BackboneSource(Registrable):
    default_implementation = "pretrained"

    def build(self, vocab: Vocabulary) -> Backbone:
        raise NotImplementedError


@BackboneSource.register("pretrained")
class Pretrained(BackboneSource):
    """A model of one of the `FAMILIES`, by its name on the Hugging Face hub or its folder.

    `dropout` replaces its own rates. With `without_closing_stop`, a sentence's last punctuation is not read.
    """

    def __init__(
        self, model_name: str, dropout: float | None = None, without_closing_stop: bool = False
    ) -> None:
        self.model_name = model_name
        self._dropout, self._without_closing_stop = dropout, without_closing_stop

    @overrides
    def build(self, vocab: Vocabulary) -> Backbone:
        logger.info("Starting from %s", self.model_name)
        backbone = load_pretrained(self.model_name)
        if self._dropout is not None:
            shape = replace(backbone.shape, dropout=self._dropout, attention_dropout=self._dropout)
            backbone = replace(backbone, shape=shape)
        if self._without_closing_stop:
            backbone = replace(backbone, pieces=without_closing_stop(backbone.pieces))
        return backbone


@BackboneSource.register("scratch")
class Scratch(BackboneSource):
    """A new Transformer over the training data's words.

    The width defaults to that of `vectors_file`, and may be more. The heads default to the paper's five,
    if they divide it. A word without a given vector starts with random numbers of `new_word_spread`.
    """

    def __init__(
        self,
        layers: int = 12,
        width: int | None = None,
        heads: int | None = None,
        feedforward_width: int | None = None,
        vectors_file: str | None = None,
        attention_dropout: float = 0.1,
        new_word_spread: float = INITIAL_SPREAD,
        without_closing_stop: bool = False,
    ) -> None:
        if not 0 <= attention_dropout < 1:
            raise UserError(f"attention_dropout is {attention_dropout}; expected at least 0 and less than 1")
        if new_word_spread < 0:
            raise UserError(f"new_word_spread is {new_word_spread}; expected at least 0")
        self._attention_dropout, self._new_word_spread = attention_dropout, new_word_spread
        self._without_closing_stop = without_closing_stop
        self._layers, self._width, self._heads = layers, width, heads
        self._feedforward_width = feedforward_width
        self._vectors_file = vectors_file

    @overrides
    def build(self, vocab: Vocabulary) -> Backbone:
        words = [
            word
            for word in vocab.get_token_to_index_vocabulary(WORD_NAMESPACE)
            if word not in (vocab._padding_token, vocab._oov_token)
        ]
        width, vectors = self._width or _PAPER_WIDTH, None
        if self._vectors_file is None:
            logger.warning(NO_VECTORS)
        else:
            given = vector_width(self._vectors_file)
            width = self._width or given
            if width < given:
                raise UserError(f"width is {width}, but {self._vectors_file} has vectors of {given}")
            vectors = training_vectors(self._vectors_file, words)
        backbone = Backbone.from_scratch(
            words,
            width=width,
            layers=self._layers,
            heads=self._heads or next(heads for heads in (5, 4, 2, 1) if width % heads == 0),
            feedforward_width=self._feedforward_width,
            vectors=vectors,
            attention_dropout=self._attention_dropout,
            new_word_spread=self._new_word_spread,
        )
        if self._without_closing_stop:
            backbone = replace(backbone, pieces=without_closing_stop(backbone.pieces))
        return backbone
