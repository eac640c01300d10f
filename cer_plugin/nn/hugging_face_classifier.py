"""A cross-encoder that Hugging Face runs itself: slower than ours, but of any family."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn

from cer_plugin.errors import UserError
from cer_plugin.files.outputs import open_atomic
from cer_plugin.nn.hugging_face import checked_pieces, loading, refuse_missing
from cer_plugin.nn.hugging_face_nli import nli_labels
from cer_plugin.nn.tokenizer import check_max_tokens, plain_pieces


class HuggingFaceClassifier(nn.Module):
    """An NLI model scores entailment minus contradiction, and any other gets a new head with one output."""

    def __init__(self, model: Any, pieces: Tokenizer, max_tokens: int) -> None:
        super().__init__()
        check_max_tokens(max_tokens)
        self.model, self._pieces = model.train(), plain_pieces(pieces)
        self._room = min(max_tokens, model.config.max_position_embeddings // 2 - 1) - 2

    @classmethod
    def from_pretrained(cls, name: str, max_tokens: int) -> Self:
        from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

        with loading(name):
            config = AutoConfig.from_pretrained(name)
            if nli_labels(config) is None:
                config.num_labels = 1
            pieces = checked_pieces(name, AutoTokenizer.from_pretrained(name))
            model, report = AutoModelForSequenceClassification.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
        unloaded = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
        body = f"{model.base_model_prefix}."
        refuse_missing(name, (key for key in unloaded if key.startswith(body) and ".pooler." not in key))
        return cls(model, pieces, max_tokens)

    def save(self, folder: Path) -> None:
        """Everything but the weights, which a model keeps with its own."""
        with open_atomic(folder / "hugging_face.json") as file:
            file.write(self.model.config.to_json_string())
        with open_atomic(folder / "tokenizer.json") as file:
            file.write(self._pieces.to_str())

    @classmethod
    def load(cls, folder: Path, max_tokens: int) -> Self:
        from transformers import AutoConfig, AutoModelForSequenceClassification

        config = AutoConfig.for_model(
            **json.loads((folder / "hugging_face.json").read_text(encoding="utf-8"))
        )
        pieces = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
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

    def cuts_any(self, sentences: Sequence[str]) -> bool:
        return any(len(self._encoded(text)) > self._room for text in sentences)

    def forward(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        config = self.model.config
        rows = [self._pieces.post_process(self._cut(first), self._cut(second)) for first, second in pairs]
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

    def _encoded(self, text: str) -> Encoding:
        return self._pieces.encode(text, add_special_tokens=False)

    def _cut(self, text: str) -> Encoding:
        encoding = self._encoded(text)
        # Only the last cut's overflow is kept, and joining a pair multiplies the two overflows.
        encoding.truncate(self._room + 1)
        encoding.truncate(self._room)
        return encoding
