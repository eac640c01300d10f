"""The baseline that reads a pair as one sequence: Transformer-SE, BERT and RoBERTa."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.packing import Indices, Packed, Spans
from cer_plugin.nn.pair_encoder import AttentionMaps, PairEncoder


class CrossEncoder(PairEncoder):
    """`[CLS] S1 [SEP] S2 [SEP]`, with segment embeddings where the backbone has two."""

    def __init__(
        self, backbone: Backbone, *, max_tokens: int = 128, readout: str = "start", frozen_layers: int = 0
    ) -> None:
        super().__init__(
            backbone,
            new_layers=0,
            max_tokens=min(max_tokens, backbone.shape.positions // 2),
            readout=readout,
            frozen_layers=frozen_layers,
        )
        self.output_width = self.shape.width

    def encode(self, sentences: Sequence[Sequence[int]]) -> Packed:
        return Packed.of_ids(sentences, self.device)

    def forward(self, sentences: Packed, first: Indices, second: Indices) -> Tensor:
        _, hidden, spans = self._join(sentences, first, second)
        return self._read_out(self._stack(), hidden, spans, spans)

    def _join(self, sentences: Packed, first: Indices, second: Indices) -> tuple[Tensor, Tensor, Spans]:
        """The pairs' token ids, embeddings and spans."""
        left, right = sentences.spans[first], sentences.spans[second]
        # Three runs a pair: S1 whole, its end token again (or nothing), and S2 without its start token.
        separator = np.full(len(left), int(self.tokenizer.special.doubled_separator))
        starts = np.stack([left.starts, left.starts + left.lengths - 1, right.starts + 1], axis=1)
        lengths = np.stack([left.lengths, separator, right.lengths - 1], axis=1)
        ids = sentences.values.index_select(0, Spans(starts.ravel(), lengths.ravel(), self.device).rows)
        spans = Spans.end_to_end(lengths.sum(1), self.device)
        in_second = spans.positions >= left.lengths.repeat(spans.lengths)
        segments = spans.tensor(in_second.astype(np.int64)) if self.shape.segments > 1 else None
        return ids, self.embeddings(ids, spans, segments), spans

    def attention_maps(self, sentence1: str, sentence2: str) -> AttentionMaps:
        sentences = self.encode(self.tokenizer([sentence1, sentence2]))
        ids, hidden, spans = self._join(sentences, np.array([0]), np.array([1]))
        cut = int(sentences.spans.lengths[0])
        tokens = self.tokenizer.spell(ids.tolist())
        maps = AttentionMaps(tokens[:cut], tokens[cut:], [], [])
        for layer in self._stack():
            weights = layer.attention_weights(hidden, spans, spans)[0]
            maps.first_to_second.append(weights[:, :cut, cut:])
            maps.second_to_first.append(weights[:, cut:, :cut])
            hidden = layer(hidden, spans, spans)
        return maps
