"""What every pair encoder offers: work on single sentences first, then work on pairs of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cer_plugin.errors import UserError
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.blocks import build_embeddings, build_layers
from cer_plugin.nn.layers import Layer, randomise
from cer_plugin.nn.packing import Indices, Packed, Spans
from cer_plugin.nn.tokenizer import SentenceTokenizer, check_max_tokens, sentence_faults

READOUTS = ("start", "mean")


@dataclass(frozen=True)
class AttentionMaps:
    """How each sentence attends to the other, in every layer that sees both."""

    tokens1: list[str]
    tokens2: list[str]
    first_to_second: list[Tensor]
    """A (heads, tokens1, tokens2) tensor for each layer."""
    second_to_first: list[Tensor]
    """A (heads, tokens2, tokens1) tensor for each layer."""


class PairEncoder(nn.Module):
    """`max_tokens` is where training cuts a sentence, and `window` is the most that is read at other times.

    By default each sentence gets half of the backbone's positions, which is safe however the two are joined.
    """

    output_width: int

    def __init__(
        self,
        backbone: Backbone,
        *,
        new_layers: int,
        max_tokens: int,
        readout: str,
        frozen_layers: int,
        window: int | None = None,
    ) -> None:
        super().__init__()
        shape = self.shape = backbone.shape
        depth = shape.layers + new_layers
        if readout not in READOUTS:
            raise UserError(f"unknown readout '{readout}'; expected {' or '.join(READOUTS)}")
        check_max_tokens(max_tokens)
        if not 0 <= frozen_layers <= depth:
            raise UserError(f"frozen_layers is {frozen_layers}, but the encoder has {depth} layers")
        self.readout = readout
        max_tokens = min(max_tokens, shape.positions)
        window = window or max(max_tokens, shape.positions // 2)
        self.tokenizer = SentenceTokenizer(backbone.pieces, backbone.special, max_tokens, window)
        self.embeddings = build_embeddings(shape)
        self.layers = nn.ModuleList(build_layers(shape, new_layers))
        if backbone.weights is not None:
            for name, part in self.named_modules():
                if isinstance(part, nn.Linear | nn.Embedding) and f"{name}.weight" not in backbone.weights:
                    randomise(part)
            self.load_state_dict(backbone.weights, strict=False)
        if frozen_layers:
            self.embeddings.requires_grad_(False)
            self.layers[:frozen_layers].requires_grad_(False)

    @property
    def device(self) -> torch.device:
        return self.embeddings.norm.weight.device

    def encode(self, sentences: Sequence[Sequence[int]]) -> Packed:
        """All that can be computed from each sentence's token ids alone. The result may be cached."""
        raise NotImplementedError

    def prepare(self, sentences: Packed) -> Packed:
        """Add what is worth reusing between calls of `forward`, but too large to cache."""
        return sentences

    def forward(self, sentences: Packed, first: Indices, second: Indices) -> Tensor:
        """The directional embedding of each ordered pair of `sentences`, (pairs, output_width)."""
        raise NotImplementedError

    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        """For each pair, None if it is read whole, or else by how much it is too long."""
        return sentence_faults(self.tokenizer.window, self.tokenizer.lengths(sentences), first, second)

    def attention_maps(self, sentence1: str, sentence2: str) -> AttentionMaps:
        raise NotImplementedError

    def _read_out(self, layers: Sequence[Layer], hidden: Tensor, queries: Spans, keys: Spans) -> Tensor:
        """Run `layers`, then give one vector for each query span. The last runs only where it is read."""
        if self.readout == "mean":
            return queries.mean(self._run(layers, hidden, queries, keys))
        if not layers:
            return queries.first(hidden)
        return layers[-1].read_start(self._run(layers[:-1], hidden, queries, keys), queries, keys)

    @staticmethod
    def _run(layers: Sequence[Layer], hidden: Tensor, queries: Spans, keys: Spans) -> Tensor:
        for layer in layers:
            hidden = layer(hidden, queries, keys)
        return hidden

    def _stack(self, start: int = 0, stop: int | None = None) -> list[Layer]:
        return list(self.layers)[start:stop]  # type: ignore[return-value]
