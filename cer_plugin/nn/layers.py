"""BERT's embeddings and Transformer block, over packed tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from cer_plugin.nn.kernels import Dropout, attention, linear
from cer_plugin.nn.packing import Spans

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "gelu": nn.GELU,
    "gelu_new": lambda: nn.GELU(approximate="tanh"),
    "gelu_pytorch_tanh": lambda: nn.GELU(approximate="tanh"),
    "relu": nn.ReLU,
    "silu": nn.SiLU,
}
INITIAL_SPREAD = 0.02


@dataclass(frozen=True, kw_only=True)
class TransformerShape:
    vocabulary: int
    positions: int
    segments: int
    width: int
    layers: int
    heads: int
    feedforward_width: int
    activation: str = "gelu"
    norm_epsilon: float = 1e-12
    dropout: float = 0.1
    attention_dropout: float = 0.1
    bias_reach: int = field(default=0, repr=False)  # The repr names caches of frozen states.
    """MPNet adds to a token's attention a number for each distance. Beyond this one, it stays the same."""
    block: str = field(default="bert", repr=False)
    """Which of `blocks.BLOCKS` the layers are. Only BERT's have embeddings for positions and segments."""
    distance_vectors: int = field(default=0, repr=False)
    """How many DeBERTa has. Long distances share one."""
    local_reaches: Sequence[int] = field(default=(), repr=False)
    """How far a token sees in each of ModernBERT's layers. 0 is no limit."""


class Linear(nn.Linear):
    """Starts unset: most weights are about to be loaded, and drawing them first takes seconds."""

    def reset_parameters(self) -> None:
        pass

    def forward(self, rows: Tensor) -> Tensor:
        return linear(rows, self.weight, self.bias)


def randomise(module: nn.Module) -> None:
    """BERT's initialisation, for the weights that nothing is loaded into."""
    for part in module.modules():
        if isinstance(part, nn.Linear | nn.Embedding):
            nn.init.normal_(part.weight, std=INITIAL_SPREAD)
        if isinstance(part, nn.Linear):
            nn.init.zeros_(part.bias)


def _unset_embedding(rows: int, width: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.empty(rows, width), freeze=False)


class Embeddings(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.words = _unset_embedding(shape.vocabulary, shape.width)
        self.positions = _unset_embedding(shape.positions, shape.width)
        self.segments = _unset_embedding(shape.segments, shape.width)
        self.norm = nn.LayerNorm(shape.width, eps=shape.norm_epsilon)
        self.dropout = Dropout(shape.dropout)

    def forward(self, ids: Tensor, spans: Spans, segments: Tensor | None = None) -> Tensor:
        """(tokens,) -> (tokens, width). Positions start again in every span."""
        segment = self.segments.weight[0] if segments is None else self.segments(segments)
        return self.dropout(
            self.norm(self.words(ids) + segment + self.positions(spans.tensor(spans.positions)))
        )


class WordEmbeddings(nn.Module):
    """For the families whose attention knows the positions."""

    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.words = _unset_embedding(shape.vocabulary, shape.width)
        self.norm = nn.LayerNorm(shape.width, eps=shape.norm_epsilon)
        self.dropout = Dropout(shape.dropout)

    def forward(self, ids: Tensor, spans: Spans, segments: Tensor | None = None) -> Tensor:
        return self.dropout(self.norm(self.words(ids)))


class Update(nn.Module):
    """All that follows attention in a block. It treats each token alone."""

    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.merge = Linear(shape.width, shape.width)
        self.merge_norm = nn.LayerNorm(shape.width, eps=shape.norm_epsilon)
        self.expand = Linear(shape.width, shape.feedforward_width)
        self.activation = ACTIVATIONS[shape.activation]()
        self.contract = Linear(shape.feedforward_width, shape.width)
        self.contract_norm = nn.LayerNorm(shape.width, eps=shape.norm_epsilon)
        self.dropout = Dropout(shape.dropout)

    def forward(self, attended: Tensor, hidden: Tensor) -> Tensor:
        hidden = self.merge_norm(self.dropout(self.merge(attended)) + hidden)
        return self.contract_norm(self.dropout(self.contract(self.activation(self.expand(hidden)))) + hidden)


class Layer(nn.Module):
    """A block in which span i of `queries` attends to span i of `keys`.

    The same spans give Eq. 1, and each sentence's partner as its keys gives Eq. 2.
    """

    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.scale: float = (shape.width // shape.heads) ** -0.5
        self.attention_dropout = shape.attention_dropout
        self.project = Linear(shape.width, 3 * shape.width)
        self.update = Update(shape)
        self.bias_reach = shape.bias_reach
        self.distance_bias: Tensor
        if shape.bias_reach:
            # Not trained: a mutual layer has no use for it, and would leave it without a gradient.
            self.register_buffer("distance_bias", torch.zeros(shape.heads, 2 * shape.bias_reach + 1))

    def forward(self, hidden: Tensor, queries: Spans, keys: Spans) -> Tensor:
        """(tokens, width) -> (tokens, width). `queries` must cover `hidden` in order."""
        return self.update(self.attend(self.project(hidden), queries, keys), hidden)

    def attend(self, projected: Tensor, queries: Spans, keys: Spans) -> Tensor:
        """(tokens, 3 * width) -> (query tokens, width)."""
        if queries is keys and self.training and projected.is_cpu:  # Scoring sorts by length instead.
            queries = keys = queries.shelved
        is_self, keys = queries is keys, keys.as_keys
        query, key, value = self._by_head(projected, queries, keys, is_self)
        attended = self._attention(query, key, value, self._mask(keys, is_self, query, key))
        return queries.unpad(attended.transpose(1, 2).flatten(2))

    def attention_weights(self, hidden: Tensor, queries: Spans, keys: Spans) -> Tensor:
        """(spans, heads, queries, keys): the softmax that the fused kernel does not return."""
        query, key, _ = self._by_head(self.project(hidden), queries, keys, queries is keys)
        scores = query @ key.transpose(-1, -2) * self.scale
        if (mask := self._mask(keys, queries is keys, query, key)) is not None:
            scores = scores + mask if mask.is_floating_point() else scores.masked_fill(~mask, -torch.inf)
        return scores.softmax(-1)

    def read_start(self, hidden: Tensor, queries: Spans, keys: Spans) -> Tensor:
        """The block's output at each query span's first token alone, (spans, width).

        With one query, the key and value projections can be applied to it, and not to every token.
        The key bias adds the same to all of a query's scores, so it drops out.
        """
        start = queries.first(hidden)
        query_weight, key_weight, value_weight = self.project.weight.chunk(3)
        query_bias, _, value_bias = self.project.bias.chunk(3)
        query = linear(start, query_weight, query_bias).unflatten(1, (self.heads, -1))
        folded = query.transpose(0, 1) @ key_weight.unflatten(0, (self.heads, -1))  # (heads, spans, width)
        is_self, keys = queries is keys, keys.as_keys
        tokens = keys.pad(hidden)[:, None]
        mask = self._mask(keys, is_self, query[:, :, None], tokens)
        mask = mask if mask is None else mask.transpose(1, 2)  # Here the heads stand where queries do.
        mixed = self._attention(folded.transpose(0, 1)[:, None], tokens, tokens, mask)[:, 0]
        attended = mixed.transpose(0, 1) @ value_weight.unflatten(0, (self.heads, -1)).transpose(1, 2)
        return self.update(attended.transpose(0, 1).flatten(1) + value_bias, start)

    def _read_start_unfolded(self, hidden: Tensor, queries: Spans, keys: Spans) -> Tensor:
        """For a block whose keys depend on their positions. Only the update is spared."""
        attended = self.attend(self.project(hidden), queries, keys)
        return self.update(queries.first(attended), queries.first(hidden))

    def _by_head(self, projected: Tensor, queries: Spans, keys: Spans, is_self: bool) -> list[Tensor]:
        """Queries, keys and values, each (spans, heads, longest, head width)."""
        width = projected.shape[1] // 3
        if queries is keys:
            parts = queries.pad(projected).chunk(3, dim=-1)
        else:
            query, key_and_value = projected.split([width, 2 * width], dim=1)
            parts = (queries.pad(query), *keys.pad(key_and_value).chunk(2, dim=-1))
        return [part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts]

    def _mask(self, keys: Spans, is_self: bool, query: Tensor, key: Tensor) -> Tensor | None:
        """Distances mean something only within one span."""
        if not (self.bias_reach and is_self):
            return keys.mask
        bias = self._bias(query.shape[2], key.shape[2]).to(query.dtype)
        return bias if keys.mask is None else bias.masked_fill(~keys.mask, -torch.inf)

    def _bias(self, queries: int, keys: int) -> Tensor:
        """(1, heads, queries, keys)."""
        places = torch.arange(max(queries, keys), device=self.distance_bias.device)
        distances = (places[:keys] - places[:queries, None]).clamp(-self.bias_reach, self.bias_reach)
        return self.distance_bias[None, :, distances + self.bias_reach]

    def _attention(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        dropout = self.attention_dropout if self.training else 0.0
        return attention(query, key, value, mask, dropout, self.scale)
