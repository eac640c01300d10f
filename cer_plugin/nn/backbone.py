"""What a pair encoder is built from: a Transformer's shape, its tokenizer and its starting weights."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.files.outputs import open_atomic
from cer_plugin.nn.layers import INITIAL_SPREAD, TransformerShape
from cer_plugin.nn.tokenizer import SpecialTokens, word_pieces

_SCRATCH_POSITIONS = 512
_ONLY_FOR_OTHER_BLOCKS = ("block", "distance_vectors", "local_reaches")


@dataclass(frozen=True)
class Backbone:
    shape: TransformerShape
    pieces: Tokenizer
    special: SpecialTokens
    weights: Mapping[str, Tensor] | None = field(default_factory=dict)
    """Keyed like a pair encoder's parameters; the rest start random. None: the caller will load them all."""

    @classmethod
    def from_scratch(
        cls,
        words: Iterable[str],
        *,
        width: int = 300,
        layers: int = 12,
        heads: int = 5,
        feedforward_width: int | None = None,
        vectors: Mapping[str, np.ndarray] | None = None,
        attention_dropout: float = 0.1,
        new_word_spread: float = INITIAL_SPREAD,
    ) -> "Backbone":
        if min(width, layers, heads) < 1 or width % heads:
            raise UserError(f"cannot build {layers} layers of width {width} with {heads} heads of equal size")
        pieces, special = word_pieces(words)
        shape = TransformerShape(
            vocabulary=pieces.get_vocab_size(),
            positions=_SCRATCH_POSITIONS,
            segments=2,
            width=width,
            layers=layers,
            heads=heads,
            feedforward_width=feedforward_width or 4 * width,
            attention_dropout=attention_dropout,
        )
        table = torch.randn(shape.vocabulary, width) * new_word_spread
        if vectors:
            known = torch.from_numpy(np.stack(list(vectors.values())))
            known = torch.nn.functional.pad(known, (0, width - known.shape[1]))
            # Scaled to the other embeddings' spread, or positions and segments would be drowned in the sum.
            table[[pieces.token_to_id(word) for word in vectors]] = known * (INITIAL_SPREAD / known.std())
        return cls(shape, pieces, special, {"embeddings.words.weight": table})

    def without_weights(self) -> "Backbone":
        return replace(self, weights=None)

    def save_structure(self, folder: Path) -> None:
        """Everything but the weights, which a model keeps with its own."""
        shape = asdict(self.shape)
        if self.shape.block == "bert":
            shape = {key: value for key, value in shape.items() if key not in _ONLY_FOR_OTHER_BLOCKS}
        with open_atomic(folder / "backbone.json") as file:
            json.dump({"shape": shape, "special": asdict(self.special)}, file, indent=2)
        with open_atomic(folder / "tokenizer.json") as file:
            file.write(self.pieces.to_str())

    @classmethod
    def load(cls, folder: Path) -> "Backbone":
        saved = json.loads((folder / "backbone.json").read_text(encoding="utf-8"))
        pieces = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
        return cls(TransformerShape(**saved["shape"]), pieces, SpecialTokens(**saved["special"]), None)
