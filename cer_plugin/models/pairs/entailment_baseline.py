"""Gives a stock allennlp-models classifier the same pairs, negatives and metrics as the other models."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Embedding
from overrides import overrides
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cer_plugin.dataset_readers.pair_field import WORD_NAMESPACE
from cer_plugin.models.backbones import NO_VECTORS
from cer_plugin.models.pair_model import PairModel
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.tokenizer import LSTM_WINDOW, sentence_faults, split_words
from cer_plugin.records import LABELS

logger = logging.getLogger(__name__)


@Model.register("entailment_baseline")
class EntailmentBaseline(PairModel):
    """`model` reads word ids as `premise` and `hypothesis`, and returns `label_logits`, as ESIM does.

    Training cuts a sentence at `max_tokens` words. At any other time it is read whole.
    """

    def __init__(self, vocab: Vocabulary, model: Lazy[Model], max_tokens: int = 128, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        vocab.add_tokens_to_namespace(list(LABELS), "labels")
        self.model = model.construct(vocab=vocab)
        self._max_tokens, self._window = max_tokens, max(max_tokens, LSTM_WINDOW)
        tables = [module for module in self.model.modules() if isinstance(module, Embedding)]
        if not self._restoring and any(table._pretrained_file is None for table in tables):
            logger.warning(NO_VECTORS)

    @overrides
    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        ids = [torch.tensor(self._word_ids(sentence)) for sentence in sentences]
        premise, hypothesis = (
            pad_sequence([ids[index] for index in side], batch_first=True).to(self.seen_labels.device)
            for side in (first, second)
        )
        # ESIM is made of LSTMs, for which many CPUs have no bf16 kernel.
        with torch.autocast(premise.device.type, enabled=False):
            output = self.model({"tokens": {"tokens": premise}}, {"tokens": {"tokens": hypothesis}})
        return output["label_logits"]

    def _word_ids(self, sentence: str) -> list[int]:
        room = self._max_tokens if self.training else self._window
        words = split_words(sentence)[:room] or [self.vocab._oov_token]
        return [self.vocab.get_token_index(word, WORD_NAMESPACE) for word in words]

    @overrides
    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        lengths = np.array([len(split_words(sentence)) for sentence in sentences])
        return sentence_faults(self._window, lengths, first, second)
