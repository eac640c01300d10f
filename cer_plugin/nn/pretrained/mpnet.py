"""MPNet is RoBERTa under other names, without segments, and with one table of biases for all layers."""

from dataclasses import replace

import torch

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.pretrained import bert, roberta
from cer_plugin.nn.pretrained.loading import Checkpoint

_REACH = 128
_BERT_NAMES = {
    "attention.attn.q": "attention.self.query",
    "attention.attn.k": "attention.self.key",
    "attention.attn.v": "attention.self.value",
    "attention.attn.o": "attention.output.dense",
    "attention.LayerNorm": "attention.output.LayerNorm",
}

LOAD_OPTIONS, faults, classifier_layers = bert.LOAD_OPTIONS, bert.faults, roberta.classifier_layers


def convert(checkpoint: Checkpoint) -> Backbone:
    model = checkpoint.model
    weights = bert.under_bert_names(model.state_dict(), _BERT_NAMES)
    weights["embeddings.token_type_embeddings.weight"] = torch.zeros(1, model.config.hidden_size)
    backbone = roberta.convert(checkpoint, weights)
    buckets = model.encoder.relative_position_bucket(torch.arange(-_REACH, _REACH + 1))
    bias = model.encoder.relative_attention_bias.weight.detach()[buckets].T
    biases = {f"layers.{index}.distance_bias": bias for index in range(backbone.shape.layers)}
    shape = replace(backbone.shape, bias_reach=_REACH)
    return replace(backbone, shape=shape, weights={**(backbone.weights or {}), **biases})
