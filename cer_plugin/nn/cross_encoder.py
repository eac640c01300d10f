"""The baseline that reads a pair as one sequence: Transformer-SE, BERT and RoBERTa."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.packing import Indices, Packed, Spans
from cer_plugin.nn.pair_encoder import AttentionMaps, PairEncoder
from cer_plugin.nn.tokenizer import faults_past, share_room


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
            window=backbone.shape.positions,
        )
        # Joining drops the second start token, and may repeat the first end token.
        self._separators = int(backbone.special.doubled_separator)
        self._room = self.shape.positions + 1 - self._separators
        self.output_width = self.shape.width

    def encode(self, sentences: Sequence[Sequence[int]]) -> Packed:
        return Packed.of_ids(sentences, self.device)

    def forward(self, sentences: Packed, first: Indices, second: Indices) -> Tensor:
        _, hidden, spans = self._join(sentences, first, second)
        return self._read_out(self._stack(), hidden, spans, spans)

    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        lengths = self.tokenizer.lengths(sentences)
        return faults_past(self.shape.positions, lengths[first] + lengths[second] - 1 + self._separators)

    def _join(self, sentences: Packed, first: Indices, second: Indices) -> tuple[Tensor, Tensor, Spans]:
        """The pairs' token ids, embeddings and spans."""
        left, right = sentences.spans[first], sentences.spans[second]
        kept1, kept2 = share_room(self._room, left.lengths, right.lengths)
        end1, end2 = left.starts + left.lengths - 1, right.starts + right.lengths - 1
        # Five runs a pair: S1, its end token, that again (or nothing), S2's words, and its end token.
        one = np.ones_like(kept1)
        starts = np.stack([left.starts, end1, end1, right.starts + 1, end2], axis=1)
        lengths = np.stack([kept1 - 1, one, one * self._separators, kept2 - 2, one], axis=1)
        ids = sentences.values.index_select(0, Spans(starts.ravel(), lengths.ravel(), self.device).rows)
        spans = Spans.end_to_end(lengths.sum(1), self.device)
        in_second = spans.positions >= kept1.repeat(spans.lengths)
        segments = spans.tensor(in_second.astype(np.int64)) if self.shape.segments > 1 else None
        return ids, self.embeddings(ids, spans, segments), spans

    def attention_maps(self, sentence1: str, sentence2: str) -> AttentionMaps:
        sentences = self.encode(self.tokenizer([sentence1, sentence2]))
        ids, hidden, spans = self._join(sentences, np.array([0]), np.array([1]))
        cut = ids.tolist().index(self.tokenizer.special.end) + 1
        tokens = self.tokenizer.spell(ids.tolist())
        maps = AttentionMaps(tokens[:cut], tokens[cut:], [], [])
        for layer in self._stack():
            weights = layer.attention_weights(hidden, spans, spans)[0]
            maps.first_to_second.append(weights[:, :cut, cut:])
            maps.second_to_first.append(weights[:, cut:, :cut])
            hidden = layer(hidden, spans, spans)
        return maps
