"""Asks an NLI model how two sentences bear on each other. This is the main evidence for a link."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.nn.connective.states import caught_states
from cer_plugin.nn.connective.witness import TextPair, Witness, mean_state
from cer_plugin.nn.connective.wording import as_sentence
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pair_encoder import AttentionMaps
from cer_plugin.nn.pretrained.entailment import nli_labels
from cer_plugin.nn.pretrained.loading import Checkpoint
from cer_plugin.nn.tokenizer import joined_to_fit


class InferenceWitness(Witness):
    auto_class = "AutoModelForSequenceClassification"
    # The fused kernel gives no attention maps, and DeBERTa cannot use it anyway.
    model_options: ClassVar[dict[str, Any]] = {"attn_implementation": "eager"}

    @classmethod
    def from_checkpoint(cls, name: str, checkpoint: Checkpoint) -> Self:
        if checkpoint.new_weights or nli_labels(checkpoint.model.config) is None:
            raise UserError(
                f"'{name}' is not an NLI model: it has no outputs for entailment and contradiction"
            )
        return cls(checkpoint.model, checkpoint.pieces)

    @property
    def widths(self) -> dict[str, int]:
        states = dict.fromkeys(("start_state", "top_mean", "inner_mean"), self.state_width)
        return {"verdict": self.model.config.num_labels, **states}

    def lengths(self, sentences: Sequence[str], first: Indices, second: Indices) -> Indices:
        lengths = np.array([len(self.ids_of(as_sentence(text))) for text in sentences])
        return lengths[first] + lengths[second] + self.pieces.num_special_tokens_to_add(is_pair=True)

    def forward(self, pairs: Sequence[TextPair]) -> Tensor:
        rows = [self._joined(*pair) for pair in pairs]
        evidence = self.empty_rows(len(pairs))
        for places, inputs in self.batches([row.ids for row in rows]):
            with caught_states() as states:
                verdict = self.model(
                    **inputs, **self._sides([rows[place] for place in places])
                ).logits.float()
            means = [mean_state(states[name], inputs["attention_mask"]) for name in ("top", "inner")]
            evidence[places] = torch.cat([verdict.log_softmax(-1), states["top"][:, 0].float(), *means], 1)
        return evidence

    def attention_maps(self, sentence1: str, sentence2: str) -> AttentionMaps:
        row = self._joined(sentence1, sentence2)
        layers = self.model(self.padded([row.ids]), **self._sides([row]), output_attentions=True).attentions
        words = [place for place, special in enumerate(row.special_tokens_mask) if not special]
        count = next(index for index, place in enumerate(words) if place != words[0] + index)
        first, second = words[:count], words[count:]
        return AttentionMaps(
            [row.tokens[place] for place in first],
            [row.tokens[place] for place in second],
            [layer[0][:, first][:, :, second].float() for layer in layers],
            [layer[0][:, second][:, :, first].float() for layer in layers],
        )

    def _joined(self, first: str, second: str) -> Encoding:
        return joined_to_fit(self.pieces, as_sentence(first), as_sentence(second), self.window)

    def _sides(self, rows: Sequence[Encoding]) -> dict[str, Tensor]:
        if getattr(self.model.config, "type_vocab_size", 0) > 1:
            return {"token_type_ids": self.padded([row.type_ids for row in rows])}
        return {}
