"""A cross-encoder that Hugging Face runs itself: slower than ours, but of many more families."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from cer_plugin.errors import UserError
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pretrained.entailment import nli_labels
from cer_plugin.nn.pretrained.loading import load_checkpoint, load_config, window_of
from cer_plugin.nn.pretrained.structure import read_structure, write_structure
from cer_plugin.nn.tokenizer import check_max_tokens, faults_past, joined_to_fit, literal_pieces


class HuggingFaceClassifier(nn.Module):
    """An NLI model scores entailment minus contradiction, and any other gets a new head with one output."""

    def __init__(self, model: Any, pieces: Tokenizer, max_tokens: int) -> None:
        super().__init__()
        check_max_tokens(max_tokens)
        self.model, self._given, self._pieces = model.train(), pieces, literal_pieces(pieces)
        self._training_room = min(max_tokens, model.config.max_position_embeddings // 2 - 1) - 2
        self._window = window_of(model)
        self._special_count = pieces.num_special_tokens_to_add(is_pair=True)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._pieces.encode_special_tokens = True

    @classmethod
    def from_pretrained(cls, name: str, max_tokens: int) -> Self:
        config = load_config(name)
        if getattr(config, "max_position_embeddings", 0) < 1:
            raise _unsupported(name, config, "states no limit on its input's length")
        if nli_labels(config) is None:
            config.num_labels = 1
        checkpoint = load_checkpoint(name, "AutoModelForSequenceClassification", config=config)
        config = checkpoint.model.config
        if getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = checkpoint.tokenizer.pad_token_id
        if config.pad_token_id is None:
            raise _unsupported(name, config, "has no padding token")
        return cls(checkpoint.model, checkpoint.pieces, max_tokens)

    def save_structure(self, folder: Path) -> None:
        """Everything but the weights, which a model keeps with its own."""
        write_structure(folder, self.model.config, self._given)

    @classmethod
    def load(cls, folder: Path, max_tokens: int) -> Self:
        from transformers import AutoModelForSequenceClassification

        config, pieces = read_structure(folder)
        return cls(AutoModelForSequenceClassification.from_config(config), pieces, max_tokens)

    def freeze(self, layers: int) -> None:
        """The embeddings and this many lower layers are not trained."""
        if not layers:
            return
        depth = self.model.config.num_hidden_layers
        stacks = (part for part in self.model.modules() if isinstance(part, nn.ModuleList))
        stack = next((part for part in stacks if len(part) == depth), nn.ModuleList())
        if not 0 < layers <= len(stack):
            raise UserError(f"frozen_layers is {layers}, but the backbone has {len(stack)} separate layers")
        self.model.base_model.requires_grad_(False)
        stack[layers:].requires_grad_(True)

    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        lengths = np.array([len(self._pieces.encode(text, add_special_tokens=False)) for text in sentences])
        return faults_past(self._window, lengths[first] + lengths[second] + self._special_count)

    def forward(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        config = self.model.config
        each = self._training_room if self.training else None
        rows = [joined_to_fit(self._pieces, *pair, self._window, each) for pair in pairs]
        width = max(map(len, rows))
        for row in rows:
            row.pad(width, pad_id=config.pad_token_id or 0)
        inputs = {
            "input_ids": [row.ids for row in rows],
            "attention_mask": [row.attention_mask for row in rows],
        }
        if getattr(config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = [row.type_ids for row in rows]
        tensors = {name: torch.tensor(values, device=self.model.device) for name, values in inputs.items()}
        logits = self.model(**tensors).logits.float()
        labels = nli_labels(config)
        return logits[:, 0] if labels is None else logits[:, labels[0]] - logits[:, labels[1]]


def _unsupported(name: str, config: Any, cause: str) -> UserError:
    return UserError(
        f"the backbone '{name}' is a {config.model_type} model that {cause}; "
        "choose an encoder such as BERT, RoBERTa or DeBERTa"
    )
