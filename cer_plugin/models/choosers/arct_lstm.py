"""ITNLP-ARC. The paper's twelve variants are its `pooling`, `attention` and `loss`."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor

from cer_plugin.dataset_readers.pair_field import WORD_NAMESPACE
from cer_plugin.dataset_readers.question_field import spacy_words
from cer_plugin.errors import UserError
from cer_plugin.files.outputs import open_atomic
from cer_plugin.files.word_vectors import leading_words, vector_width
from cer_plugin.models.backbones import NO_VECTORS, training_vectors
from cer_plugin.models.choosers.choice_model import ChoiceModel, Choices
from cer_plugin.nn.tokenizer import LSTM_WINDOW, faults_past
from cer_plugin.nn.warrant_lstm import WarrantLstm

logger = logging.getLogger(__name__)

_PAPER_VECTOR_WIDTH = 300
_GLOVE_SPREAD = 0.4
_UNKNOWN = 0


@dataclass(frozen=True)
class _WordTable:
    words: list[str]
    vectors: Tensor
    """Row 0 is for unknown words, and the rest follow `words`."""

    def save_structure(self, folder: Path) -> None:
        with open_atomic(folder / "words.json") as file:
            json.dump({"width": self.vectors.shape[1], "words": self.words}, file)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "words.json").read_text(encoding="utf-8"))
        return cls(stored["words"], torch.empty(len(stored["words"]) + 1, stored["width"]))


@Model.register("arct_lstm")
class ArctLstm(ChoiceModel):
    """Knows the training words and the first `extra_words` of `vectors_file`, for text on new topics.

    A training word without a vector gets a random one, and any other word zeros.
    `dropout` is the share that is dropped. Only training cuts a text at `max_tokens`.
    """

    default_predictor = "arct"

    def __init__(
        self,
        vocab: Vocabulary,
        vectors_file: str | None = None,
        pooling: str = "mean",
        attention: str = "seq",
        width: int = 200,
        dropout: float = 0.4,
        max_tokens: int = 30,
        extra_words: int = 50_000,
        train_vectors: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if max_tokens < 1 or extra_words < 0:
            raise UserError("max_tokens must be at least 1, and extra_words at least 0")
        self._max_tokens, self._window = max_tokens, max(max_tokens, LSTM_WINDOW)
        table = self._stored(lambda: self._words(vectors_file, extra_words), _WordTable.load)
        self._ids = {word: index for index, word in enumerate(table.words, _UNKNOWN + 1)}
        self.network = WarrantLstm(
            table.vectors,
            width=width,
            pooling=pooling,
            attention=attention,
            dropout=dropout,
            train_vectors=train_vectors,
        )

    def _words(self, vectors_file: str | None, extra_words: int) -> _WordTable:
        special = self.vocab._padding_token, self.vocab._oov_token
        seen = sorted(self.vocab.get_token_to_index_vocabulary(WORD_NAMESPACE).keys() - special)
        width, found = _PAPER_VECTOR_WIDTH, {}
        if vectors_file is None:
            logger.warning(NO_VECTORS)
        else:
            width = vector_width(vectors_file)
            found = training_vectors(vectors_file, seen, leading_words(vectors_file, extra_words))
        words = [*found, *(word for word in seen if word not in found)]
        known = torch.from_numpy(np.array(list(found.values()), dtype=np.float32)).view(-1, width)
        drawn = torch.randn(len(words) - len(found), width) * (known.std() if found else _GLOVE_SPREAD)
        return _WordTable(words, torch.cat([torch.zeros(1, width), known, drawn]))

    @overrides
    def choice_scores(self, questions: Sequence[Choices]) -> Tensor:
        return self._run(questions)[0]

    @overrides
    def length_fault(self, choices: Choices) -> str | None:
        longest = max(len(spacy_words(text)) for choice in choices for text in choice.values())
        return faults_past(self._window, np.array([longest]), "has a text of")[0]

    def reason_attention(self, questions: Sequence[Choices]) -> list[dict[str, list]]:
        """The reason's tokens and their weights; both are empty if the reason is withheld."""
        reasons = [list(self._read(row[0]["reason"])) for row in questions]
        weights = self._run(questions)[1].tolist()
        return [
            {"tokens": tokens, "weights": row[: len(tokens)]}
            for tokens, row in zip(reasons, weights, strict=True)
        ]

    def _run(self, questions: Sequence[Choices]) -> tuple[Tensor, Tensor]:
        # Seq-attention passes on nothing but the reason, so the claim stands in for a withheld one.
        return self.network(
            [self._token_ids(row[0]["reason"] or row[0]["claim"]) for row in questions],
            [self._token_ids(row[0]["claim"]) for row in questions],
            [self._token_ids(choice["warrant"]) for row in questions for choice in row],
        )

    def _token_ids(self, text: str) -> list[int]:
        return [self._ids.get(word, _UNKNOWN) for word in self._read(text)] or [_UNKNOWN]

    def _read(self, text: str) -> tuple[str, ...]:
        return spacy_words(text)[: self._max_tokens if self.training else self._window]
