"""DeBERTa's attention, without the work on distances that a short pair does not have."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention


class ShortAttention(DisentangledSelfAttention):
    """transformers projects all 512 distances and copies them for each row, a third of a pair's time."""

    def disentangled_attention_bias(
        self,
        query_layer: Tensor,
        key_layer: Tensor,
        relative_pos: Tensor,
        rel_embeddings: Tensor,
        scale_factor: int,
    ) -> Tensor:
        heads, (_, tokens, head_width) = self.num_attention_heads, query_layer.shape
        reach = min(tokens, self.pos_ebd_size)
        near = rel_embeddings[self.pos_ebd_size - reach : self.pos_ebd_size + reach]

        def scores(content: Tensor, project: nn.Module, distances: Tensor) -> Tensor:
            by_distance = project(near).view(-1, heads, head_width).permute(1, 2, 0)
            table = (content.unflatten(0, (-1, heads)) @ by_distance).flatten(0, 1)
            places = torch.clamp(distances.view(1, tokens, tokens) + reach, 0, 2 * reach - 1)
            return table.gather(-1, places.expand(len(table), -1, -1))

        to_position = scores(query_layer, self.key_proj, relative_pos)
        from_position = scores(key_layer, self.query_proj, -relative_pos).transpose(1, 2)
        return (to_position + from_position) / (head_width * scale_factor) ** 0.5


def shorten_attention(model: Any) -> None:
    """For the layout of DeBERTa-v3. Any other is left as it is."""
    for part in model.modules():
        if (
            type(part) is DisentangledSelfAttention
            and part.share_att_key
            and set(part.pos_att_type) == {"c2p", "p2c"}
        ):
            part.__class__ = ShortAttention
