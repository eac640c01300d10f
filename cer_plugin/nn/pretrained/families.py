"""Converts a pretrained model to a backbone. A new family is a module and a line of this table."""

from typing import Any

from cer_plugin.errors import UserError
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.pretrained import bert, deberta, distilbert, modernbert, mpnet, roberta
from cer_plugin.nn.pretrained.loading import load_checkpoint, load_config

FAMILIES: dict[str, Any] = {
    "bert": bert,
    "roberta": roberta,
    "xlm-roberta": roberta,
    "camembert": roberta,
    "mpnet": mpnet,
    "distilbert": distilbert,
    "deberta-v2": deberta,
    "modernbert": modernbert,
}


def load_pretrained(name: str) -> Backbone:
    """`name` is a model on the Hugging Face hub, or a folder. Only its config is fetched to refuse it."""
    config = load_config(name)
    if config.model_type not in FAMILIES:
        raise UserError(
            f"the backbone '{name}' is a {config.model_type} model; the families that work are BERT, "
            f"RoBERTa, MPNet, DistilBERT, DeBERTa-v3 and ModernBERT (model types {', '.join(FAMILIES)}), "
            "which include MiniLM and distilroberta"
        )
    family = FAMILIES[config.model_type]
    if faults := list(family.faults(config)):
        raise UserError(f"the backbone '{name}' has {' and '.join(faults)}, which our encoders cannot run")
    return family.convert(load_checkpoint(name, **family.LOAD_OPTIONS))
