"""BERT and MiniLM. The other families are described by how they differ from this one."""

import re
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.layers import ACTIVATIONS, TransformerShape
from cer_plugin.nn.pretrained.loading import Checkpoint
from cer_plugin.nn.tokenizer import SpecialTokens

LOAD_OPTIONS = {"add_pooling_layer": False}

_PROJECTIONS = ("attention.self.query", "attention.self.key", "attention.self.value")
_UPDATE_NAMES = {
    "merge": "attention.output.dense",
    "merge_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "contract_norm": "output.LayerNorm",
}


def faults(config: Any) -> Iterator[str]:
    """What this model has that our layers cannot run."""
    if (positions := getattr(config, "position_embedding_type", "absolute")) != "absolute":
        yield f"{positions} positions"
    yield from activation_faults(config.hidden_act)


def activation_faults(activation: str) -> Iterator[str]:
    if activation not in ACTIVATIONS:
        yield f"the activation {activation} (not one of {', '.join(ACTIVATIONS)})"


def convert(checkpoint: Checkpoint, weights: dict[str, Tensor] | None = None, config: Any = None) -> Backbone:
    """`weights` and `config` stand in for the model's own, under BERT's names."""
    config, theirs = config or checkpoint.model.config, weights or checkpoint.model.state_dict()
    positions, segments = (
        theirs[f"embeddings.{name}_embeddings.weight"] for name in ("position", "token_type")
    )
    ours = renamed(theirs, config.num_hidden_layers)
    ours |= {"embeddings.positions.weight": positions, "embeddings.segments.weight": segments}
    return backbone_of(checkpoint, shape_of(config, len(positions), len(segments)), ours)


def shape_of(config: Any, positions: int, segments: int) -> TransformerShape:
    return TransformerShape(
        vocabulary=config.vocab_size,
        positions=positions,
        segments=segments,
        width=config.hidden_size,
        layers=config.num_hidden_layers,
        heads=config.num_attention_heads,
        feedforward_width=config.intermediate_size,
        activation=config.hidden_act,
        norm_epsilon=config.layer_norm_eps,
        dropout=config.hidden_dropout_prob,
        attention_dropout=config.attention_probs_dropout_prob,
    )


def backbone_of(checkpoint: Checkpoint, shape: TransformerShape, weights: dict[str, Tensor]) -> Backbone:
    special = SpecialTokens(start=checkpoint.tokenizer.cls_token_id, end=checkpoint.tokenizer.sep_token_id)
    return Backbone(shape, checkpoint.pieces, special, weights)


def classifier_layers(model: Any) -> tuple[nn.Linear, nn.Linear]:
    """The hidden and the output layer of a model for sequence classification."""
    return model.bert.pooler.dense, model.classifier


def under_bert_names(weights: dict[str, Tensor], names: dict[str, str]) -> dict[str, Tensor]:
    """`names` maps parts of a family's own names to BERT's."""
    own = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")
    return {own.sub(lambda found: names[found[0]], name): tensor for name, tensor in weights.items()}


def renamed(theirs: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    """All but the embeddings of positions and segments, under our names."""
    ours = {"embeddings.words.weight": theirs["embeddings.word_embeddings.weight"]}
    for kind in ("weight", "bias"):
        ours[f"embeddings.norm.{kind}"] = theirs[f"embeddings.LayerNorm.{kind}"]
        for index in range(layers):
            layer = f"encoder.layer.{index}"
            parts = [theirs[f"{layer}.{part}.{kind}"] for part in _PROJECTIONS]
            ours[f"layers.{index}.project.{kind}"] = torch.cat(parts)
            for our_name, their_name in _UPDATE_NAMES.items():
                ours[f"layers.{index}.update.{our_name}.{kind}"] = theirs[f"{layer}.{their_name}.{kind}"]
    return ours
