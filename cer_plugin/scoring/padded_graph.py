"""A pair classifier as plain tensor operations on padded ids, which is what an ONNX graph can hold.

It runs the network's own layers. Only their bookkeeping, which is otherwise in NumPy, is replaced.
"""

from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.siamese import side_by_side
from cer_plugin.records import LABELS


@dataclass(frozen=True, eq=False)
class _PaddedSpans:
    """Stands in for `Spans`. A tensor's rows come in blocks of `tokens`, and a span is one or two blocks."""

    occupied: Tensor
    """(blocks, tokens)"""
    blocks: Tensor | None = None
    """(spans, 1 or 2). Without it, each block is a span."""

    @property
    def as_keys(self) -> Self:
        return self

    @property
    def positions(self) -> Tensor:
        return torch.arange(self.occupied.shape[1]).expand_as(self.occupied).flatten()

    @property
    def mask(self) -> Tensor:
        return self._spans(self.occupied)[:, None, None]

    def tensor(self, values: Tensor) -> Tensor:
        return values

    def pad(self, values: Tensor) -> Tensor:
        return self._spans(values.reshape(*self.occupied.shape, values.shape[-1]))

    def unpad(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1)

    def first(self, values: Tensor) -> Tensor:
        return self.pad(values)[:, 0]

    def mean(self, values: Tensor) -> Tensor:
        weights = self._spans(self.occupied)[..., None].float()
        return (self.pad(values) * weights).sum(1) / weights.sum(1)

    def _spans(self, by_block: Tensor) -> Tensor:
        return by_block if self.blocks is None else by_block[self.blocks].flatten(1, 2)


class PaddedClassifier(nn.Module):
    def __init__(self, network: ClassifierNetwork) -> None:
        super().__init__()
        self.encoder: Any = network.encoder
        self.head = network.head
        self.unknown: Tensor
        self.register_buffer("unknown", torch.tensor([name not in network.trained_labels for name in LABELS]))

    def forward(self, input_ids: Tensor, attention_mask: Tensor, pairs: Tensor) -> Tensor:
        """(sentences, tokens) twice, and (pairs, 2) places among the sentences -> (pairs, labels)."""
        encoder, head, sentences = self.encoder, self.head, _PaddedSpans(attention_mask != 0)
        hidden = encoder.embeddings(input_ids.flatten(), sentences)
        if encoder.pair_layers:
            hidden = encoder._run(encoder._stack(stop=encoder.single_layers), hidden, sentences, sentences)
            u, v = self._side_vectors(hidden, sentences, pairs).unbind(1)
            means = sentences.mean(hidden)
        else:
            means = encoder._read_out(encoder._stack(), hidden, sentences, sentences)
            u, v = means[pairs].unbind(1)
        views = [head.mlp(side_by_side(*order)) for order in [(u, v), (v, u)][: 1 + head.consistent]]
        cosines = torch.mul(*functional.normalize(means)[pairs].unbind(1)).sum(1)
        return head.combine(views, cosines).masked_fill(self.unknown, -torch.inf).softmax(1)

    def _side_vectors(self, hidden: Tensor, sentences: _PaddedSpans, pairs: Tensor) -> Tensor:
        """(pairs, 2, width)."""
        encoder, sides = self.encoder, _PaddedSpans(sentences.occupied, pairs.reshape(-1, 1))
        own = torch.arange(2 * pairs.shape[0])[:, None]
        partner = own + 1 - 2 * (own % 2)
        queries = _PaddedSpans(sides.mask[:, 0, 0])
        keys = _PaddedSpans(
            queries.occupied, torch.cat([own, partner], 1) if encoder.fully_connected else partner
        )
        vectors = encoder._read_out(
            encoder._stack(encoder.single_layers), sides.unpad(sides.pad(hidden)), queries, keys
        )
        return vectors.reshape(-1, 2, vectors.shape[-1])
