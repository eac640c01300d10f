"""DeBERTa-v3, whose model type is deberta-v2, is BERT with vectors for distances in place of positions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from torch import nn

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.pretrained import bert
from cer_plugin.nn.pretrained.loading import Checkpoint

LOAD_OPTIONS: dict[str, Any] = {}

_BERT_NAMES = {"query_proj": "query", "key_proj": "key", "value_proj": "value"}


def faults(config: Any) -> Iterator[str]:
    width, heads = config.hidden_size, config.num_attention_heads
    unlike_v3 = {
        "no relative attention": not config.relative_attention,
        "absolute positions": config.position_biased_input,
        "segments": config.type_vocab_size,
        "a convolution": getattr(config, "conv_kernel_size", 0),
        "separate projections for distances": not getattr(config, "share_att_key", False),
        "a pos_att_type other than c2p and p2c": set(config.pos_att_type or ()) != {"c2p", "p2c"},
        "embeddings of another width": getattr(config, "embedding_size", width) != width,
        "heads of another width": getattr(config, "attention_head_size", width // heads) * heads != width,
    }
    yield from (f"{fault} (unlike DeBERTa-v3)" for fault, is_so in unlike_v3.items() if is_so)
    yield from bert.activation_faults(config.hidden_act)


def convert(checkpoint: Checkpoint) -> Backbone:
    model = checkpoint.model
    config, positions = model.config, model.config.max_position_embeddings
    ours = bert.renamed(bert.under_bert_names(model.state_dict(), _BERT_NAMES), config.num_hidden_layers)
    vectors = model.encoder.get_rel_embedding().detach()
    # From every place back to the first. The other direction is its mirror image.
    back = model.encoder.get_rel_pos(torch.empty(1, 0), torch.empty(positions, 0))[0, :, 0]
    buckets = (torch.cat([-back[1:].flip(0), back]) + len(vectors) // 2).clamp(0, len(vectors) - 1)
    for index in range(config.num_hidden_layers):
        ours |= {f"layers.{index}.distance_vectors": vectors, f"layers.{index}.distance_buckets": buckets}
    shape = replace(bert.shape_of(config, positions, 0), block="deberta", distance_vectors=len(vectors))
    return bert.backbone_of(checkpoint, shape, ours)


def classifier_layers(model: Any) -> tuple[nn.Linear, nn.Linear]:
    return model.pooler.dense, model.classifier
