"""From a pair's embedding to the three relations' logits."""

import numpy as np
from torch import Tensor, nn

from cer_plugin.labels import CAUSE, LABELS, MIRROR_COLUMNS
from cer_plugin.nn.kernels import Dropout
from cer_plugin.nn.layers import Linear
from cer_plugin.nn.packing import Indices, Packed
from cer_plugin.nn.pair_encoder import PairEncoder


class RelationHead(nn.Module):
    """The paper's MLP. If `consistent`, it is averaged with its own label-swapped view of (S2, S1)."""

    def __init__(self, encoder: PairEncoder, *, consistent: bool) -> None:
        super().__init__()
        self.consistent = consistent
        hidden = Linear(encoder.output_width, encoder.shape.width)
        nn.Linear.reset_parameters(hidden)
        self.mlp = nn.Sequential(
            Dropout(encoder.shape.dropout), hidden, nn.GELU(), nn.Linear(encoder.shape.width, len(LABELS))
        )

    def forward(self, encoder: PairEncoder, sentences: Packed, first: Indices, second: Indices) -> Tensor:
        """(pairs, labels). A pair that is asked for twice is computed once."""
        if self.consistent:
            first, second = np.concatenate([first, second]), np.concatenate([second, first])
        count = len(sentences.spans)
        distinct, place = np.unique(first * count + second, return_inverse=True)
        logits = self.mlp(encoder(sentences, *np.divmod(distinct, count))).float()
        logits = logits.index_select(0, sentences.spans.tensor(place))
        if not self.consistent:
            return logits
        given, swapped = logits.chunk(2)
        return (given + swapped[:, MIRROR_COLUMNS]) / 2


def cause_log_odds(logits: Tensor) -> Tensor:
    """(pairs, labels) -> (pairs,). Orders pairs as P(isCauseOf) does, but does not flatten out near 1."""
    others = [column for column, label in enumerate(LABELS) if label != CAUSE]
    return logits[:, LABELS.index(CAUSE)] - logits[:, others].logsumexp(1)
