"""DeBERTa-v3's block: BERT's, with two more terms in each attention score."""

import torch
from torch import Tensor

from cer_plugin.nn.layers import Layer, TransformerShape
from cer_plugin.nn.packing import Spans


class DebertaLayer(Layer):
    """A query also meets the key of the distance, and a key the query of the distance."""

    def __init__(self, shape: TransformerShape) -> None:
        super().__init__(shape)
        self.scale /= 3**0.5
        self._farthest = shape.positions - 1
        # Not trained: a mutual layer has no use for them, and would leave them without a gradient.
        self.distance_vectors: Tensor
        self.distance_buckets: Tensor
        self.register_buffer("distance_vectors", torch.zeros(shape.distance_vectors, shape.width))
        self.register_buffer("distance_buckets", torch.zeros(2 * self._farthest + 1, dtype=torch.int64))

    def read_start(self, hidden: Tensor, queries: Spans, keys: Spans) -> Tensor:
        read = self._read_start_unfolded if queries is keys else super().read_start
        return read(hidden, queries, keys)

    def _mask(self, keys: Spans, is_self: bool, query: Tensor, key: Tensor) -> Tensor | None:
        if not is_self:
            return keys.mask
        # Only the distances that these spans have are projected. Those of padding are cut to fit.
        reach = query.shape[2] - 1
        offsets = torch.arange(-reach, reach + 1, device=key.device).clamp(-self._farthest, self._farthest)
        near = self.distance_vectors[self.distance_buckets[offsets + self._farthest]]
        projected = self.project(near.to(query.dtype)).unflatten(1, (3, self.heads, -1))
        distance_query, distance_key, _ = (
            projected.permute(1, 2, 3, 0) * self.scale
        )  # (heads, width, distances)
        places = torch.arange(key.shape[2], device=key.device)
        distances = (places[: reach + 1, None] - places + reach).clamp(min=0).expand(*query.shape[:2], -1, -1)
        bias = (query @ distance_key).gather(3, distances) + (key @ distance_query).mT.gather(2, distances)
        return bias if keys.mask is None else bias.masked_fill(~keys.mask, -torch.inf)
