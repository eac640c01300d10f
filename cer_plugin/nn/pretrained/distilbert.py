"""DistilBERT is BERT under other names, without segments."""

from collections.abc import Iterator
from typing import Any

import torch

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.pretrained import bert
from cer_plugin.nn.pretrained.loading import Checkpoint

LOAD_OPTIONS: dict[str, Any] = {}
classifier_layers = None

_BERT_NAMES = {
    "transformer": "encoder",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}


def faults(config: Any) -> Iterator[str]:
    return bert.activation_faults(config.activation)


def convert(checkpoint: Checkpoint) -> Backbone:
    from transformers import BertConfig

    own = checkpoint.model.config
    weights = bert.under_bert_names(checkpoint.model.state_dict(), _BERT_NAMES)
    weights["embeddings.token_type_embeddings.weight"] = torch.zeros(1, own.dim)
    config = BertConfig(
        vocab_size=own.vocab_size,
        hidden_size=own.dim,
        num_hidden_layers=own.n_layers,
        num_attention_heads=own.n_heads,
        intermediate_size=own.hidden_dim,
        hidden_act=own.activation,
        hidden_dropout_prob=own.dropout,
        attention_probs_dropout_prob=own.attention_dropout,
    )
    return bert.convert(checkpoint, weights, config)
