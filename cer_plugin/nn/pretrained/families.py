"""Converts a pretrained model to a backbone. A new family is a module and a line of this table."""

from cer_plugin.errors import UserError
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.layers import ACTIVATIONS
from cer_plugin.nn.pretrained import bert, mpnet, roberta
from cer_plugin.nn.pretrained.loading import load_checkpoint, load_config

FAMILIES = {"bert": bert, "roberta": roberta, "xlm-roberta": roberta, "camembert": roberta, "mpnet": mpnet}


def load_pretrained(name: str) -> Backbone:
    """`name` is a model on the Hugging Face hub, or a folder."""
    config = load_config(name)
    if config.model_type not in FAMILIES:
        raise UserError(
            f"the backbone '{name}' is a {config.model_type} model; only the BERT and RoBERTa families "
            f"and MPNet are supported ({', '.join(FAMILIES)}), which include MiniLM and distilroberta"
        )
    positions = getattr(config, "position_embedding_type", "absolute")
    if positions != "absolute" or config.hidden_act not in ACTIVATIONS:
        raise UserError(
            f"the backbone '{name}' has {positions} positions and the activation {config.hidden_act}; "
            f"supported are absolute positions and {', '.join(ACTIVATIONS)}"
        )
    return FAMILIES[config.model_type].convert(load_checkpoint(name, add_pooling_layer=False))
