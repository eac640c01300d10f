"""Asks a masked language model which word joins two sentences. This is the evidence for direction."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.nn.connective.states import caught_states
from cer_plugin.nn.connective.witness import TextPair, Witness
from cer_plugin.nn.connective.wording import as_clause, as_continuation
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pretrained.loading import Checkpoint
from cer_plugin.nn.tokenizer import share_room

_WORDS = (
    "so because but and then as since therefore thus hence although though while when if after before or yet "
    "however until whereas also meaning"
)
CONNECTIVES = (*(f" {word}" for word in _WORDS.split()), ",", ".", ";", ":")
"""A stored head has a weight for each of these, in this order."""

# The layers from a state to the vocabulary. They are run at the mask alone.
_VOCABULARY_LAYERS = {"roberta": ("lm_head",), "bert": ("cls",), "modernbert": ("head", "decoder")}


class MaskedWordWitness(Witness):
    auto_class = "AutoModelForMaskedLM"

    def __init__(self, model: Any, pieces: Tokenizer) -> None:
        super().__init__(model, pieces)
        self._connectives = [self.ids_of(word)[0] for word in CONNECTIVES]
        self._start, self._end = self.pieces.encode("").ids

    @classmethod
    def from_checkpoint(cls, name: str, checkpoint: Checkpoint) -> Self:
        config = checkpoint.model.config
        if config.model_type not in _VOCABULARY_LAYERS:
            families = ", ".join(_VOCABULARY_LAYERS)
            raise UserError(
                f"'{name}' is a {config.model_type} model; the language model must be one of {families}"
            )
        if checkpoint.new_weights:
            raise UserError(f"'{name}' is not a masked language model: it has no weights that predict words")
        config.mask_token_id = checkpoint.tokenizer.mask_token_id
        return cls(checkpoint.model, checkpoint.pieces)

    @property
    def widths(self) -> dict[str, int]:
        return {"connectives": len(CONNECTIVES), "mask_state": self.state_width}

    def lengths(self, sentences: Sequence[str], first: Indices, second: Indices) -> Indices:
        before, after = (
            np.array([len(side(text)) for text in sentences]) for side in (self._before, self._after)
        )
        return np.maximum(before[first] + after[second], before[second] + after[first]) + 3

    def forward(self, pairs: Sequence[TextPair]) -> Tensor:
        rows, masks = zip(*(self._joined(*pair) for pair in pairs), strict=True)
        evidence = self.empty_rows(len(pairs))
        for places, inputs in self.batches(rows):
            with caught_states() as states:
                self.model.base_model(**inputs)
            at_mask = list(range(len(places))), [masks[place] for place in places]
            scores = states["top"][at_mask]
            for name in _VOCABULARY_LAYERS[self.model.config.model_type]:
                scores = getattr(self.model, name)(scores)
            words = scores.float().log_softmax(-1)[:, self._connectives]
            evidence[places] = torch.cat([words, states["inner"][at_mask].float()], 1)
        return evidence

    def so_and_because(self, pairs: Sequence[TextPair]) -> Tensor:
        """(pairs, 2): the share of each among the words that could join the pair, in its given order."""
        shares = self(pairs)[:, : len(_WORDS.split())].softmax(1)
        return shares[:, [CONNECTIVES.index(" so"), CONNECTIVES.index(" because")]]

    def _before(self, text: str) -> list[int]:
        return self.ids_of(as_clause(text))

    def _after(self, text: str) -> list[int]:
        return self.ids_of(f" {as_continuation(text, self.pieces)}")

    def _joined(self, first: str, second: str) -> tuple[list[int], int]:
        """The ids of "First <mask> second.", and the mask's place."""
        before, after = self._before(first), self._after(second)
        left, right = map(int, share_room(self.window - 3, np.array(len(before)), np.array(len(after))))
        return [
            self._start,
            *before[:left],
            self.model.config.mask_token_id,
            *after[:right],
            self._end,
        ], left + 1
