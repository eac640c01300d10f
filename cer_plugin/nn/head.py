"""From a pair's embedding to the three relations' logits."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cer_plugin.errors import UserError
from cer_plugin.nn.kernels import Dropout
from cer_plugin.nn.layers import Linear
from cer_plugin.nn.packing import Indices, Packed
from cer_plugin.nn.pair_encoder import PairEncoder
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.records import CAUSE, LABELS, MIRROR_COLUMNS, NO_RELATION

HEAD_SETTINGS = ("consistent", "similarity", "calibrated")

# About halfway between unrelated and related sentences, for a sentence-transformers model.
_NEUTRAL_COSINE = 0.3


class RelationHead(nn.Module):
    """The paper's MLP. If `consistent`, it is averaged with its own label-swapped view of (S2, S1).

    `similarity` times the cosine of the sentences' mean states counts against noRelation, which keeps what
    a sentence-embedding backbone knows. If `calibrated`, logits are divided by a stored temperature.
    """

    def __init__(
        self,
        encoder: PairEncoder,
        *,
        consistent: bool = False,
        similarity: float = 0.0,
        calibrated: bool = False,
    ) -> None:
        super().__init__()
        if similarity and not isinstance(encoder, SiameseEncoder):
            raise UserError("similarity needs an encoder that reads each sentence alone, not segment")
        self.consistent, self.similarity, self.calibrated = consistent, similarity, calibrated
        self.temperature: Tensor
        self.register_buffer("temperature", torch.ones((), device="cpu"), persistent=calibrated)
        hidden = Linear(encoder.output_width, encoder.shape.width)
        nn.Linear.reset_parameters(hidden)
        self.mlp = nn.Sequential(
            Dropout(encoder.shape.dropout), hidden, nn.GELU(), nn.Linear(encoder.shape.width, len(LABELS))
        )

    def forward(self, encoder: PairEncoder, sentences: Packed, first: Indices, second: Indices) -> Tensor:
        """(pairs, labels). A pair that is asked for twice is computed once."""
        cosines = _cosines(sentences, first, second) if self.similarity else None
        return self.combine(self._mlp_logits(encoder, sentences, first, second), cosines)

    def combine(self, views: Sequence[Tensor], cosines: Tensor | None) -> Tensor:
        """`views` are the MLP's logits for the pairs and, if `consistent`, for their mirrors."""
        logits = (views[0] + views[1][:, MIRROR_COLUMNS]) / 2 if self.consistent else views[0]
        if cosines is not None:
            against = logits.new_tensor([self.similarity * (label == NO_RELATION) for label in LABELS])
            logits = logits - against * (cosines[:, None] - _NEUTRAL_COSINE)
        return logits / self.temperature if self.calibrated and not self.training else logits

    def _mlp_logits(
        self, encoder: PairEncoder, sentences: Packed, first: Indices, second: Indices
    ) -> Sequence[Tensor]:
        if self.consistent:
            first, second = np.concatenate([first, second]), np.concatenate([second, first])
        count = len(sentences.spans)
        distinct, place = np.unique(first * count + second, return_inverse=True)
        logits = self.mlp(encoder(sentences, *np.divmod(distinct, count))).float()
        return logits.index_select(0, sentences.spans.tensor(place)).chunk(2 if self.consistent else 1)


def _cosines(sentences: Packed, first: Indices, second: Indices) -> Tensor:
    used, places = np.unique(np.concatenate([first, second]), return_inverse=True)
    means = functional.normalize(sentences.spans[used].mean(sentences.values).float())
    left, right = means.index_select(0, sentences.spans.tensor(places)).chunk(2)
    return (left * right).sum(1)


def cause_log_odds(logits: Tensor) -> Tensor:
    """(pairs, labels) -> (pairs,). Orders pairs as P(isCauseOf) does, but does not flatten out near 1."""
    others = [column for column, label in enumerate(LABELS) if label != CAUSE]
    return logits[:, LABELS.index(CAUSE)] - logits[:, others].logsumexp(1)
