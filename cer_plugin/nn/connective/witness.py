"""A frozen Hugging Face model that gives a row of evidence about each ordered pair."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from cer_plugin.nn.connective.states import watch_states
from cer_plugin.nn.kernels import linear
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pretrained.loading import Checkpoint, load_checkpoint, window_of
from cer_plugin.nn.pretrained.structure import read_structure, write_structure
from cer_plugin.nn.tokenizer import literal_pieces

TextPair = tuple[str, str]

_TOKENS_PER_BATCH, _TOKENS_PER_GPU_BATCH = 1024, 16384


class QuickLinear(nn.Linear):
    def forward(self, values: Tensor) -> Tensor:
        return linear(values.flatten(0, -2), self.weight, self.bias).unflatten(0, values.shape[:-1])


def use_quick_kernels(model: nn.Module) -> None:
    for part in model.modules():
        if type(part) is nn.Linear and part.bias is not None:
            part.__class__ = QuickLinear


class Witness(nn.Module):
    auto_class: ClassVar[str]
    """The class in transformers that builds the model."""
    model_options: ClassVar[dict[str, Any]] = {}

    def __init__(self, model: Any, pieces: Tokenizer) -> None:
        super().__init__()
        self.model = model.requires_grad_(False).eval()
        self._given, self.pieces = pieces, literal_pieces(pieces)
        if model.config.model_type == "deberta-v2":
            from cer_plugin.nn.connective.deberta import shorten_attention  # It imports transformers.

            shorten_attention(model)
        use_quick_kernels(model)
        watch_states(model)
        self.window = window_of(model)
        self.state_width: int = model.config.hidden_size

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.pieces.encode_special_tokens = True

    def train(self, mode: bool = True) -> Self:
        """Dropout stays off, so that evidence can be stored."""
        return super().train(False)

    @classmethod
    def from_pretrained(cls, name: str) -> Self:
        return cls.from_checkpoint(name, load_checkpoint(name, cls.auto_class, **cls.model_options))

    @classmethod
    def from_checkpoint(cls, name: str, checkpoint: Checkpoint) -> Self:
        return cls(checkpoint.model, checkpoint.pieces)

    def save_structure(self, folder: Path) -> None:
        write_structure(folder, self.model.config, self._given)

    @classmethod
    def from_structure(cls, folder: Path) -> Self:
        import transformers
        from transformers.initialization import no_init_weights

        config, pieces = read_structure(folder)
        with torch.random.fork_rng(devices=[]), no_init_weights():
            model = getattr(transformers, cls.auto_class).from_config(
                config, dtype=torch.float32, **cls.model_options
            )
        return cls(model, pieces)

    @property
    def widths(self) -> dict[str, int]:
        """The blocks of a row of evidence, in order."""
        raise NotImplementedError

    def lengths(self, sentences: Sequence[str], first: Indices, second: Indices) -> Indices:
        """The tokens that each pair needs, in the longer of its two orders."""
        raise NotImplementedError

    def forward(self, pairs: Sequence[TextPair]) -> Tensor:
        """(pairs, the sum of `widths`), in float32."""
        raise NotImplementedError

    def ids_of(self, text: str) -> list[int]:
        return self.pieces.encode(text, add_special_tokens=False).ids

    def padded(self, rows: Sequence[Sequence[int]], padding: int = 0) -> Tensor:
        width = max(map(len, rows))
        return torch.tensor(
            [[*row, *[padding] * (width - len(row))] for row in rows], device=self.model.device
        )

    def batches(self, rows: Sequence[Sequence[int]]) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        """Rows of like length together: their places, and the model's inputs."""
        order = np.argsort([-len(row) for row in rows], kind="stable").tolist()
        start, budget = 0, _TOKENS_PER_GPU_BATCH if self.model.device.type == "cuda" else _TOKENS_PER_BATCH
        while start < len(order):
            places = order[start : start + max(1, budget // len(rows[order[start]]))]
            start += len(places)
            yield (
                places,
                {
                    "input_ids": self.padded(
                        [rows[place] for place in places], self.model.config.pad_token_id or 0
                    ),
                    "attention_mask": self.padded([[1] * len(rows[place]) for place in places]),
                },
            )

    def empty_rows(self, count: int, width: int | None = None) -> Tensor:
        return torch.empty(count, width or sum(self.widths.values()), device=self.model.device)


def mean_state(states: Tensor, attention_mask: Tensor) -> Tensor:
    return (states.float() * attention_mask[..., None]).sum(1) / attention_mask.sum(1, keepdim=True)
