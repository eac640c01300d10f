"""BERT and MiniLM. The other families are described by how they differ from this one."""

from typing import Any

import torch
from torch import Tensor, nn

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.layers import TransformerShape
from cer_plugin.nn.pretrained.loading import Checkpoint
from cer_plugin.nn.tokenizer import SpecialTokens

_UPDATE_NAMES = {
    "merge": "attention.output.dense",
    "merge_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "contract_norm": "output.LayerNorm",
}


def convert(checkpoint: Checkpoint, weights: dict[str, Tensor] | None = None) -> Backbone:
    """`weights` stand in for the model's own, under BERT's names."""
    config, tokenizer = checkpoint.model.config, checkpoint.tokenizer
    ours = _renamed(weights or checkpoint.model.state_dict(), config.num_hidden_layers)
    shape = TransformerShape(
        vocabulary=config.vocab_size,
        positions=len(ours["embeddings.positions.weight"]),
        segments=len(ours["embeddings.segments.weight"]),
        width=config.hidden_size,
        layers=config.num_hidden_layers,
        heads=config.num_attention_heads,
        feedforward_width=config.intermediate_size,
        activation=config.hidden_act,
        norm_epsilon=config.layer_norm_eps,
        dropout=config.hidden_dropout_prob,
        attention_dropout=config.attention_probs_dropout_prob,
    )
    special = SpecialTokens(start=tokenizer.cls_token_id, end=tokenizer.sep_token_id)
    return Backbone(shape, checkpoint.pieces, special, ours)


def classifier_layers(model: Any) -> tuple[nn.Linear, nn.Linear]:
    """The hidden and the output layer of a model for sequence classification."""
    return model.bert.pooler.dense, model.classifier


def _renamed(theirs: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    ours = {
        "embeddings.words.weight": theirs["embeddings.word_embeddings.weight"],
        "embeddings.positions.weight": theirs["embeddings.position_embeddings.weight"],
        "embeddings.segments.weight": theirs["embeddings.token_type_embeddings.weight"],
    }
    for kind in ("weight", "bias"):
        ours[f"embeddings.norm.{kind}"] = theirs[f"embeddings.LayerNorm.{kind}"]
        for index in range(layers):
            layer = f"encoder.layer.{index}"
            parts = [theirs[f"{layer}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            ours[f"layers.{index}.project.{kind}"] = torch.cat(parts)
            for our_name, their_name in _UPDATE_NAMES.items():
                ours[f"layers.{index}.update.{our_name}.{kind}"] = theirs[f"{layer}.{their_name}.{kind}"]
    return ours
