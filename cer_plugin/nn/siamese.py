"""Encoders that read each sentence alone in their lower layers, and treat both alike above them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.packing import Indices, Packed, Spans
from cer_plugin.nn.pair_encoder import AttentionMaps, PairEncoder

MODES = ("convert", "append")


def side_by_side(u: Tensor, v: Tensor) -> Tensor:
    return torch.cat([u, v, u - v, u * v], dim=1)


class SiameseEncoder(PairEncoder):
    """Mutual attention, Transformer-Full (`fully_connected`) or InferSent (`pair_layers=0`).

    `mode` says whether the pair layers are the backbone's top layers or new ones above it.
    The embedding of (S1, S2) is `[u, v, u - v, u * v]`; one pass gives that of (S2, S1) too.
    """

    def __init__(
        self,
        backbone: Backbone,
        *,
        pair_layers: int = 2,
        mode: str = "convert",
        fully_connected: bool = False,
        max_tokens: int = 128,
        readout: str = "start",
        frozen_layers: int = 0,
    ) -> None:
        if mode not in MODES:
            raise UserError(f"unknown mode '{mode}'; expected {' or '.join(MODES)}")
        if pair_layers < 0 or (mode == "convert" and pair_layers > backbone.shape.layers):
            raise UserError(f"cannot {mode} {pair_layers} layers: the backbone has {backbone.shape.layers}")
        super().__init__(
            backbone,
            new_layers=pair_layers if mode == "append" else 0,
            max_tokens=max_tokens,
            readout=readout,
            frozen_layers=frozen_layers,
            window=backbone.shape.positions,
        )
        self.pair_layers = pair_layers
        self.single_layers = len(self.layers) - pair_layers
        self.fully_connected = fully_connected
        self.output_width = 4 * self.shape.width

    @property
    def _is_read_out_only(self) -> bool:
        return self.pair_layers == 1 and self.readout == "start"

    def encode(self, sentences: Sequence[Sequence[int]]) -> Packed:
        ids = Packed.of_ids(sentences, self.device)
        hidden, spans = self.embeddings(ids.values, ids.spans), ids.spans
        layers = self._stack(stop=self.single_layers)
        if self.pair_layers:
            return Packed(self._run(layers, hidden, spans, spans), spans)
        vectors = self._read_out(layers, hidden, spans, spans)
        return Packed(vectors, Spans.end_to_end([1] * len(spans), self.device))

    def prepare(self, sentences: Packed) -> Packed:
        """The first pair layer's queries, keys and values do not depend on the partner."""
        if not self.pair_layers or self._is_read_out_only or sentences.projected is not None:
            return sentences
        return replace(sentences, projected=self._stack(self.single_layers)[0].project(sentences.values))

    def forward(self, sentences: Packed, first: Indices, second: Indices) -> Tensor:
        count = len(sentences.spans)
        unordered, pair = np.unique(
            np.minimum(first, second) * count + np.maximum(first, second), return_inverse=True
        )
        vectors = self._side_vectors(
            self.prepare(sentences), np.stack(np.divmod(unordered, count), 1).ravel()
        )
        side = 2 * pair + (first > second)
        u = vectors.index_select(0, sentences.spans.tensor(side))
        v = vectors.index_select(0, sentences.spans.tensor(side ^ 1))
        return side_by_side(u, v)

    def _side_vectors(self, sentences: Packed, sides: Indices) -> Tensor:
        """`sides` lists each pair's two sentences in turn; the result is (sides, width)."""
        layers = self._stack(self.single_layers)
        own = sentences.spans[sides]
        if sentences.projected is not None and self._is_read_out_only and not self.fully_connected:
            # The scorer has projected each sentence once, for its many partners.
            starts = Spans(own.starts, np.ones_like(own.lengths), self.device)
            attended = layers[0].attend(sentences.projected, starts, self._keys(own))
            return layers[0].update(attended, own.first(sentences.values))
        queries = Spans.end_to_end(own.lengths, self.device)
        keys = self._keys(queries)
        hidden = sentences.values.index_select(0, own.rows)
        if sentences.projected is not None:
            layer = layers.pop(0)
            if self.fully_connected:
                attended = layer.attend(sentences.projected.index_select(0, own.rows), queries, keys)
            else:
                attended = layer.attend(sentences.projected, own, self._keys(own))
            hidden = layer.update(attended, hidden)
        return self._read_out(layers, hidden, queries, keys)

    def _keys(self, sides: Spans) -> Spans:
        """What each side attends to: its partner (Eq. 2), or the whole pair, which must be contiguous."""
        side = np.arange(len(sides))
        if not self.fully_connected:
            return sides[side ^ 1]
        return Spans(sides.starts[side & ~1], sides.lengths + sides.lengths[side ^ 1], sides.device)

    def attention_maps(self, sentence1: str, sentence2: str) -> AttentionMaps:
        ids1, ids2 = self.tokenizer([sentence1, sentence2])
        maps = AttentionMaps(self.tokenizer.spell(ids1), self.tokenizer.spell(ids2), [], [])
        sentences = self.encode([ids1, ids2])
        hidden, queries, keys = sentences.values, sentences.spans, self._keys(sentences.spans)
        second_starts = len(ids1) if self.fully_connected else 0
        for layer in self._stack(self.single_layers):
            weights = layer.attention_weights(hidden, queries, keys)
            maps.first_to_second.append(weights[0, :, : len(ids1), second_starts : second_starts + len(ids2)])
            maps.second_to_first.append(weights[1, :, : len(ids2), : len(ids1)])
            hidden = layer(hidden, queries, keys)
        return maps
