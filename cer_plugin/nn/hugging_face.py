"""Loads a pretrained backbone. Only the `hugging_face` modules know Hugging Face's attribute names."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.layers import ACTIVATIONS, TransformerShape
from cer_plugin.nn.tokenizer import SpecialTokens

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "mpnet")
_MPNET_REACH = 128
_MPNET_NAMES = {
    "attention.attn.q": "attention.self.query",
    "attention.attn.k": "attention.self.key",
    "attention.attn.v": "attention.self.value",
    "attention.attn.o": "attention.output.dense",
    "attention.LayerNorm": "attention.output.LayerNorm",
}
_UPDATE_NAMES = {
    "merge": "attention.output.dense",
    "merge_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "contract_norm": "output.LayerNorm",
}


def load_pretrained(name: str) -> Backbone:
    """`name` is a model on the Hugging Face hub, or a folder."""
    from transformers import AutoConfig, AutoModel, AutoTokenizer  # Slow, and archives do not need it.

    with loading(name):
        config = AutoConfig.from_pretrained(name)
        _check_supported(name, config)
        tokenizer = AutoTokenizer.from_pretrained(name)
        model, report = AutoModel.from_pretrained(
            name, add_pooling_layer=False, dtype=torch.float32, output_loading_info=True
        )
    refuse_missing(name, report["missing_keys"])
    pieces = checked_pieces(name, tokenizer)

    is_mpnet = config.model_type == "mpnet"
    is_roberta = config.model_type != "bert"  # MPNet has RoBERTa's positions and separators.
    first_position = config.pad_token_id + 1 if is_roberta else 0
    shape = TransformerShape(
        vocabulary=config.vocab_size,
        positions=config.max_position_embeddings - first_position,
        segments=1 if is_mpnet else config.type_vocab_size,
        width=config.hidden_size,
        layers=config.num_hidden_layers,
        heads=config.num_attention_heads,
        feedforward_width=config.intermediate_size,
        activation=config.hidden_act,
        norm_epsilon=config.layer_norm_eps,
        dropout=config.hidden_dropout_prob,
        attention_dropout=config.attention_probs_dropout_prob,
        bias_reach=_MPNET_REACH if is_mpnet else 0,
    )
    special = SpecialTokens(
        start=tokenizer.cls_token_id, end=tokenizer.sep_token_id, doubled_separator=is_roberta
    )
    if is_mpnet:
        return Backbone(shape, pieces, special, _mpnet_weights(model, shape, first_position))
    return Backbone(shape, pieces, special, _rename(model.state_dict(), shape.layers, first_position))


def refuse_missing(name: str, weights: Iterable[str]) -> None:
    if missing := sorted(weights):
        raise UserError(f"the backbone '{name}' lacks {len(missing)} weights, such as {missing[0]}")


def checked_pieces(name: str, tokenizer: Any) -> Tokenizer:
    pieces = tokenizer.backend_tokenizer
    if pieces.get_vocab_size() <= len(tokenizer.all_special_ids):
        raise UserError(f"the backbone '{name}' has no tokenizer files")
    return pieces


def _check_supported(name: str, config: Any) -> None:
    if config.model_type not in _FAMILIES:
        raise UserError(
            f"the backbone '{name}' is a {config.model_type} model; only the BERT and RoBERTa families "
            f"and MPNet are supported ({', '.join(_FAMILIES)}), which include MiniLM and distilroberta"
        )
    positions = getattr(config, "position_embedding_type", "absolute")
    if positions != "absolute" or config.hidden_act not in ACTIVATIONS:
        raise UserError(
            f"the backbone '{name}' has {positions} positions and the activation {config.hidden_act}; "
            f"supported are absolute positions and {', '.join(ACTIVATIONS)}"
        )


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Gives one message for a failure, and hides the report about the heads that are left unused."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # The hub, its HTTP client and safetensors share no narrower base.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"cannot load the backbone '{name}' from a folder, the cache or the model hub: {reason}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)


def _mpnet_weights(model: Any, shape: TransformerShape, first_position: int) -> dict[str, Tensor]:
    """MPNet is RoBERTa under other names, without segments, and with one table of biases for all layers."""
    theirs = {"embeddings.token_type_embeddings.weight": torch.zeros(1, shape.width)}
    for name, tensor in model.state_dict().items():
        module, _, kind = name.rpartition(".")
        own = next((own for own in _MPNET_NAMES if module.endswith(own)), None)
        theirs[f"{module.replace(own, _MPNET_NAMES[own])}.{kind}" if own else name] = tensor
    buckets = model.encoder.relative_position_bucket(torch.arange(-shape.bias_reach, shape.bias_reach + 1))
    bias = model.encoder.relative_attention_bias.weight.detach()[buckets].T
    biases = {f"layers.{index}.distance_bias": bias for index in range(shape.layers)}
    return _rename(theirs, shape.layers, first_position) | biases


def _rename(theirs: dict[str, Tensor], layers: int, first_position: int) -> dict[str, Tensor]:
    ours = {
        "embeddings.words.weight": theirs["embeddings.word_embeddings.weight"],
        "embeddings.positions.weight": theirs["embeddings.position_embeddings.weight"][first_position:],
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
