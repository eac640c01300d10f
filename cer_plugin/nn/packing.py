"""Sequences laid end to end, so that linear layers never see padding. Only attention pads."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from more_itertools import constrained_batches
from numpy.typing import NDArray
from torch import Tensor

Indices = NDArray[np.int64]

_CPU_VECTOR = 16


@dataclass(frozen=True)
class Spans:
    """Runs of rows in a (tokens, width) tensor. The bookkeeping stays on the CPU."""

    starts: Indices
    lengths: Indices
    device: torch.device
    pad_to_multiple: int = 1

    @classmethod
    def end_to_end(cls, lengths: Sequence[int] | Indices, device: torch.device) -> "Spans":
        sizes = np.asarray(lengths, dtype=np.int64)
        return cls(sizes.cumsum() - sizes, sizes, device)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, which: Indices | slice) -> "Spans":
        return Spans(self.starts[which], self.lengths[which], self.device)

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self.device)

    @cached_property
    def as_keys(self) -> "Spans":
        """Padded to whole CPU vectors: softmax takes a row's remainder one number at a time."""
        return replace(self, pad_to_multiple=_CPU_VECTOR) if self.device.type == "cpu" else self

    @cached_property
    def shelved(self) -> "Shelves":
        """For spans that lie end to end, each attending to itself."""
        room = -(-self.lengths.max() // _CPU_VECTOR) * _CPU_VECTOR
        lengths = np.array([sum(row) for row in constrained_batches(self.lengths, room, get_len=int)])
        owners = np.arange(len(self)).repeat(self.lengths)
        return Shelves(lengths.cumsum() - lengths, lengths, self.device, _CPU_VECTOR, owners=owners)

    @cached_property
    def _slots(self) -> Indices:
        return np.arange(-(-self.lengths.max() // self.pad_to_multiple) * self.pad_to_multiple)

    @cached_property
    def _occupied(self) -> NDArray[np.bool_]:
        return self._slots < self.lengths[:, None]

    @cached_property
    def positions(self) -> Indices:
        """Each token's place in its own span."""
        return self._occupied.nonzero()[1]

    @cached_property
    def rows(self) -> Tensor:
        """Every token's row, span after span."""
        return self.tensor(self.starts.repeat(self.lengths) + self.positions)

    @cached_property
    def mask(self) -> Tensor | None:
        """(spans, 1, 1, longest), true at tokens; None when no span needs padding."""
        return None if self._occupied.all() else self.tensor(self._occupied[:, None, None, :])

    @cached_property
    def _padded_rows(self) -> Tensor:
        steps = np.minimum(self._slots, self.lengths[:, None] - 1)
        return self.tensor((self.starts[:, None] + steps).ravel())

    @cached_property
    def _is_one_block(self) -> bool:
        return self.mask is None and bool((self.starts == np.arange(len(self)) * self.lengths[0]).all())

    @cached_property
    def _token_slots(self) -> Tensor:
        return self.tensor(np.flatnonzero(self._occupied))

    def pad(self, values: Tensor) -> Tensor:
        """(tokens, width) -> (spans, longest, width). Padding repeats a span's last token."""
        if self._is_one_block:
            picked = values[: int(self.lengths.sum())]
        else:
            picked = values.index_select(0, self._padded_rows)
        return picked.unflatten(0, (len(self), -1))

    def unpad(self, padded: Tensor) -> Tensor:
        """(spans, longest, width) -> (tokens, width), span after span."""
        flat = padded.flatten(0, 1)
        return flat if self.mask is None else flat.index_select(0, self._token_slots)

    def first(self, values: Tensor) -> Tensor:
        """(tokens, width) -> (spans, width)."""
        return values.index_select(0, self.tensor(self.starts))

    def mean(self, values: Tensor) -> Tensor:
        """(tokens, width) -> (spans, width)."""
        weights = self.tensor(self._occupied / self.lengths[:, None].astype(np.float32)).to(values.dtype)
        return (weights[:, None, :] @ self.pad(values))[:, 0]


@dataclass(frozen=True, kw_only=True)
class Shelves(Spans):
    """Short neighbours share a padded row, so that one long sentence does not make a whole batch long."""

    owners: Indices
    """Which sentence each token belongs to."""

    @cached_property
    def as_keys(self) -> Spans:
        return self

    @cached_property
    def mask(self) -> Tensor:
        """(rows, 1, longest, longest), true between the tokens of one sentence."""
        owners = self.tensor(self.owners)[self._padded_rows].view(len(self), 1, -1, 1)
        return (owners == owners.mT) & self.tensor(self._occupied[:, None, None, :])


@dataclass(frozen=True)
class Packed:
    """What an encoder knows about some sentences before it sees their partners."""

    values: Tensor
    spans: Spans
    projected: Tensor | None = None
    """The next layer's queries, keys and values, (tokens, 3 * width), where they are reused."""

    @classmethod
    def of_ids(cls, sequences: Sequence[Sequence[int]], device: torch.device) -> "Packed":
        spans = Spans.end_to_end([len(ids) for ids in sequences], device)
        return cls(spans.tensor(np.fromiter(itertools.chain(*sequences), dtype=np.int64)), spans)

    @classmethod
    def of_tensors(cls, sequences: Sequence[Tensor]) -> "Packed":
        values = torch.cat(list(sequences))
        return cls(values, Spans.end_to_end([len(sequence) for sequence in sequences], values.device))

    def split(self) -> tuple[Tensor, ...]:
        return self.values.split(self.spans.lengths.tolist())
