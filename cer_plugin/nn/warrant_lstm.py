"""The network of ITNLP-ARC (Liu, Sun, Lin and Liu 2018), with that paper's equation numbers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from cer_plugin.errors import UserError
from cer_plugin.nn.kernels import Dropout
from cer_plugin.nn.packing import Packed, Spans

POOLINGS = ("last", "max", "mean")

_SENTENCES_IN_GROUP = 32


class SentenceLstm(nn.Module):
    """Eq. 1-6, with dropout on the inputs and the outputs."""

    def __init__(self, input_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(input_width, width, batch_first=True)
        self.dropout = Dropout(dropout)

    def forward(self, vectors: Tensor, spans: Spans) -> Tensor:
        """(tokens, input width) -> (tokens, width).

        The fused CPU kernel takes only padded batches, so sentences of similar length run together.
        Padding comes last, and so cannot reach a real token.
        """
        vectors = self.dropout(vectors)
        order = np.argsort(spans.lengths, kind="stable")
        groups = [spans[part] for part in np.array_split(order, -(-len(order) // _SENTENCES_IN_GROUP))]
        states = torch.cat([group.unpad(self.lstm(group.pad(vectors))[0]) for group in groups])
        return self.dropout(states.index_select(0, spans[order].rows.argsort()))


def pool(states: Tensor, spans: Spans, pooling: str) -> Tensor:
    """(tokens, width) -> (spans, width)."""
    if pooling == "last":
        return states.index_select(0, spans.tensor(spans.starts + spans.lengths - 1))
    if pooling == "max":
        return spans.pad(states).max(1).values  # Padding repeats a real token.
    return spans.mean(states)


def _attend(energies: Tensor, reason: Tensor, spans: Spans) -> tuple[Tensor, Tensor]:
    """Eq. 8-9 and 11-12: the weighted sum of `reason`, (spans, longest, width), and the weights."""
    if spans.mask is not None:
        energies = energies.masked_fill(~spans.mask[:, 0, 0], -torch.inf)
    weights = energies.softmax(1)
    return (weights[:, :, None] * reason).sum(1), weights


class SeqAttention(nn.Module):
    """Eq. 7-9."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, states: Tensor, reasons: Spans, claim: Tensor) -> tuple[Tensor, Tensor]:
        reason = reasons.pad(states)
        return _attend((reason * claim[:, None]).sum(2), reason, reasons)


class MatrixAttention(nn.Module):
    """Eq. 10-13. The attributes are the paper's W_y, W_h, w, W_p and W_x."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w_y, self.w_h, self.w_p, self.w_x = (nn.Linear(width, width, bias=False) for _ in range(4))
        self.w = nn.Linear(width, 1, bias=False)

    def forward(self, states: Tensor, reasons: Spans, claim: Tensor) -> tuple[Tensor, Tensor]:
        reason = reasons.pad(states)
        mixed = (self.w_y(reason) + self.w_h(claim)[:, None]).tanh()
        attended, weights = _attend(self.w(mixed)[:, :, 0], reason, reasons)
        return (self.w_p(attended) + self.w_x(claim)).tanh(), weights


ATTENTIONS = {"seq": SeqAttention, "matrix": MatrixAttention}


class WarrantLstm(nn.Module):
    def __init__(
        self,
        vectors: Tensor,
        *,
        width: int,
        pooling: str,
        attention: str,
        dropout: float,
        train_vectors: bool = False,
    ) -> None:
        super().__init__()
        if pooling not in POOLINGS:
            raise UserError(f"unknown pooling '{pooling}'; expected one of {', '.join(POOLINGS)}")
        if attention not in ATTENTIONS:
            raise UserError(f"unknown attention '{attention}'; expected {' or '.join(ATTENTIONS)}")
        if width < 1 or not 0 <= dropout < 1:
            raise UserError("the LSTM's width must be at least 1, and its dropout from 0 to below 1")
        self.pooling = pooling
        self.words = nn.Embedding.from_pretrained(vectors, freeze=not train_vectors)
        self.premise_lstm = SentenceLstm(vectors.shape[1], width, dropout)
        self.warrant_lstm = SentenceLstm(vectors.shape[1], width, dropout)
        self.attention = ATTENTIONS[attention](width)
        self.w_m = nn.Linear(width, width, bias=False)

    def forward(
        self,
        reasons: Sequence[Sequence[int]],
        claims: Sequence[Sequence[int]],
        warrants: Sequence[Sequence[int]],
    ) -> tuple[Tensor, Tensor]:
        """Scores, (arguments, warrants of each), and attention over the reasons, (arguments, longest).

        `warrants` lists each argument's warrants in turn. They share one pass over the reason and claim.
        """
        count = len(reasons)
        # Many CPUs have no LSTM kernel for bf16, and on a GPU autocast would choose fp16.
        with torch.autocast(self.words.weight.device.type, enabled=False):
            states, spans = self._read(self.premise_lstm, [*reasons, *claims])
            claim = pool(states, spans[count:], self.pooling)
            premise, weights = self.attention(states, spans[:count], claim)
            warrant = pool(*self._read(self.warrant_lstm, warrants), self.pooling).unflatten(0, (count, -1))
            return (self.w_m(premise)[:, None] * warrant).sum(2), weights  # Eq. 14.

    def _read(self, lstm: SentenceLstm, sentences: Sequence[Sequence[int]]) -> tuple[Tensor, Spans]:
        ids = Packed.of_ids(sentences, self.words.weight.device)
        return lstm(self.words(ids.values), ids.spans), ids.spans
