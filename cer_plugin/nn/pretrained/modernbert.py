"""ModernBERT's names. Where it has no bias, ours starts at zero."""

from collections.abc import Iterator
from typing import Any

import torch

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.layers import TransformerShape
from cer_plugin.nn.pretrained import bert
from cer_plugin.nn.pretrained.loading import Checkpoint

LOAD_OPTIONS: dict[str, Any] = {}
classifier_layers = None

_LAYER_NAMES = {
    "project.norm": "attn_norm",
    "project.linear": "attn.Wqkv",
    "update.merge": "attn.Wo",
    "update.expand_norm": "mlp_norm",
    "update.expand": "mlp.Wi",
    "update.contract": "mlp.Wo",
}


def faults(config: Any) -> Iterator[str]:
    for kind in sorted({config.rope_parameters[layer]["rope_type"] for layer in config.layer_types}):
        if kind != "default":
            yield f"{kind} scaling of its rotary positions"
    yield from bert.activation_faults(config.hidden_activation)


def convert(checkpoint: Checkpoint) -> Backbone:
    model = checkpoint.model
    config, theirs = model.config, model.state_dict()
    depth = config.num_hidden_layers
    names = {
        "embeddings.norm": "embeddings.norm",
        f"layers.{depth - 1}.update.final_norm": "final_norm",
        **{
            f"layers.{n}.{our}": f"layers.{n}.{own}"
            for n in range(depth)
            for our, own in _LAYER_NAMES.items()
        },
    }
    del names["layers.0.project.norm"]  # The embeddings have just been normalised.
    ours = {"embeddings.words.weight": theirs["embeddings.tok_embeddings.weight"]}
    for our_name, their_name in names.items():
        weight = ours[f"{our_name}.weight"] = theirs[f"{their_name}.weight"]
        ours[f"{our_name}.bias"] = theirs.get(f"{their_name}.bias", torch.zeros(len(weight)))
    for index, kind in enumerate(config.layer_types):
        ours[f"layers.{index}.frequencies"] = getattr(model.rotary_emb, f"{kind}_inv_freq")
    shape = TransformerShape(
        vocabulary=config.vocab_size,
        positions=config.max_position_embeddings,
        segments=0,
        width=config.hidden_size,
        layers=depth,
        heads=config.num_attention_heads,
        feedforward_width=config.intermediate_size,
        activation=config.hidden_activation,
        norm_epsilon=config.norm_eps,
        dropout=config.mlp_dropout,
        attention_dropout=config.attention_dropout,
        block="modernbert",
        local_reaches=[config.sliding_window * (kind == "sliding_attention") for kind in config.layer_types],
    )
    return bert.backbone_of(checkpoint, shape, ours)
