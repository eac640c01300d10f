"""RoBERTa is BERT with positions that start after the padding token's, and two separators in a pair."""

from dataclasses import replace
from typing import Any

from torch import Tensor, nn

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.pretrained import bert
from cer_plugin.nn.pretrained.loading import Checkpoint

_POSITIONS = "embeddings.position_embeddings.weight"

LOAD_OPTIONS, faults = bert.LOAD_OPTIONS, bert.faults


def convert(checkpoint: Checkpoint, weights: dict[str, Tensor] | None = None) -> Backbone:
    weights = weights or checkpoint.model.state_dict()
    positions = weights[_POSITIONS][checkpoint.model.config.pad_token_id + 1 :]
    backbone = bert.convert(checkpoint, {**weights, _POSITIONS: positions})
    return replace(backbone, special=replace(backbone.special, doubled_separator=True))


def classifier_layers(model: Any) -> tuple[nn.Linear, nn.Linear]:
    return model.classifier.dense, model.classifier.out_proj
