"""The classifier of a backbone that was fine-tuned for NLI."""

from typing import Any

from torch import Tensor

from cer_plugin.nn.pretrained.families import FAMILIES
from cer_plugin.nn.pretrained.loading import load_checkpoint, load_config


def nli_labels(config: Any) -> tuple[int, int] | None:
    """The outputs for entailment and contradiction, if the model has both."""
    labels = {str(label).lower(): int(index) for index, label in config.id2label.items()}
    if not {"entailment", "contradiction"} <= labels.keys():
        return None
    return labels["entailment"], labels["contradiction"]


def load_entailment_head(name: str) -> dict[str, Tensor] | None:
    """Weights for a `ChoiceHead` that scores entailment minus contradiction; None without those labels.

    It is None too for DistilBERT and ModernBERT, whose classifiers have another form.
    """
    config = load_config(name)
    labels = nli_labels(config)
    classifier_layers = FAMILIES[config.model_type].classifier_layers
    if labels is None or classifier_layers is None:
        return None
    checkpoint = load_checkpoint(name, "AutoModelForSequenceClassification")
    if checkpoint.new_weights:
        return None
    hidden, output = classifier_layers(checkpoint.model)
    direction = output.weight[labels[0]] - output.weight[labels[1]]
    return {"hidden.weight": hidden.weight, "hidden.bias": hidden.bias, "output.weight": direction[None]}
