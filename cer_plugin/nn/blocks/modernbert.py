"""ModernBERT's block: it normalises first, rotates by position, gates, and mostly attends nearby."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from cer_plugin.nn.kernels import Dropout
from cer_plugin.nn.layers import ACTIVATIONS, Layer, Linear, TransformerShape
from cer_plugin.nn.packing import Spans


def _norm(shape: TransformerShape, is_there: bool = True) -> nn.Module:
    return nn.LayerNorm(shape.width, eps=shape.norm_epsilon) if is_there else nn.Identity()


class GatedUpdate(nn.Module):
    """The top layer's update ends with the model's final norm."""

    def __init__(self, shape: TransformerShape, is_top: bool) -> None:
        super().__init__()
        self.merge = Linear(shape.width, shape.width)
        self.expand_norm = _norm(shape)
        self.expand = Linear(shape.width, 2 * shape.feedforward_width)
        self.activation = ACTIVATIONS[shape.activation]()
        self.contract = Linear(shape.feedforward_width, shape.width)
        self.final_norm = _norm(shape, is_top)
        self.merge_dropout, self.dropout = Dropout(shape.attention_dropout), Dropout(shape.dropout)

    def forward(self, attended: Tensor, hidden: Tensor) -> Tensor:
        hidden = hidden + self.merge_dropout(self.merge(attended))
        values, gates = self.expand(self.expand_norm(hidden)).chunk(2, dim=-1)
        return self.final_norm(hidden + self.contract(self.dropout(self.activation(values) * gates)))


class ModernBertLayer(Layer):
    def __init__(self, shape: TransformerShape, index: int) -> None:
        super().__init__(shape)
        normalised = OrderedDict(norm=_norm(shape, index > 0), linear=self.project)
        self.project = nn.Sequential(normalised)  # type: ignore[assignment]
        self.update = GatedUpdate(shape, index == shape.layers - 1)  # type: ignore[assignment]
        self._reach = shape.local_reaches[index]
        self.frequencies: Tensor
        self.register_buffer("frequencies", torch.zeros(shape.width // shape.heads // 2))

    def read_start(self, hidden: Tensor, queries: Spans, keys: Spans) -> Tensor:
        return self._read_start_unfolded(hidden, queries, keys)

    def _by_head(self, projected: Tensor, queries: Spans, keys: Spans, is_self: bool) -> list[Tensor]:
        query, key, value = super()._by_head(projected, queries, keys, is_self)
        return [self._rotated(query), self._rotated(key), value] if is_self else [query, key, value]

    def _rotated(self, vectors: Tensor) -> Tensor:
        """Turns numbers i and i + half of each vector together, by its place times frequency i."""
        angles = torch.arange(vectors.shape[2], device=vectors.device)[:, None] * self.frequencies
        cos, sin = angles.cos(), angles.sin()
        x, y = vectors.chunk(2, dim=-1)
        return torch.cat([x * cos - y * sin, x * sin + y * cos], dim=-1).to(vectors.dtype)

    def _mask(self, keys: Spans, is_self: bool, query: Tensor, key: Tensor) -> Tensor | None:
        longest = query.shape[2]
        if not (is_self and 0 < self._reach < longest - 1):
            return keys.mask
        near = torch.ones(1, 1, longest, key.shape[2], dtype=torch.bool, device=key.device)
        near = near.triu_(-self._reach).tril_(self._reach)
        # Padding may have no token near it, and a softmax over nothing would spoil the gradients.
        return near if keys.mask is None else keys.mask & (near | ~keys.mask[..., :longest].mT)
