"""The classifier of a backbone that was fine-tuned for NLI, which `hugging_face` leaves out."""

from typing import Any

import torch
from torch import Tensor

from cer_plugin.nn.hugging_face import loading


def nli_labels(config: Any) -> tuple[int, int] | None:
    """The outputs for entailment and contradiction, if the model has both."""
    labels = {str(label).lower(): int(index) for index, label in config.id2label.items()}
    if not {"entailment", "contradiction"} <= labels.keys():
        return None
    return labels["entailment"], labels["contradiction"]


def load_entailment_head(name: str) -> dict[str, Tensor] | None:
    """Weights for a `ChoiceHead` that scores entailment minus contradiction; None without those labels."""
    from transformers import AutoConfig, AutoModelForSequenceClassification

    with loading(name):
        config = AutoConfig.from_pretrained(name)
        labels = nli_labels(config)
        if labels is None:
            return None
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True
        )
    if report["missing_keys"]:
        return None
    if config.model_type == "bert":
        hidden, output = model.bert.pooler.dense, model.classifier
    else:
        hidden, output = model.classifier.dense, model.classifier.out_proj
    direction = output.weight[labels[0]] - output.weight[labels[1]]
    return {"hidden.weight": hidden.weight, "hidden.bias": hidden.bias, "output.weight": direction[None]}
