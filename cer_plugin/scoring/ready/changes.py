"""A tuned pair classifier, stored as its small differences from the public backbone that it began as."""

import json
from dataclasses import replace
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.punctuation import without_closing_stop

_SCALES = ".scales"
# A change is small beside its weight, so few levels do for it, and they compress well.
_LEVELS_OF_A_CHANGE = 7
_LEVELS_OF_A_NEW_MATRIX = 127


def save_changes(network: ClassifierNetwork, backbone: Backbone, file: Path) -> None:
    """Each matrix is rounded to whole steps, with a step for each row. What did not change is left out."""
    start, stored = _starting_weights(backbone), {}
    for name, tensor in network.state_dict().items():
        change = tensor - start[name] if name in start else tensor
        if name in start and not change.any():
            continue
        if change.dim() == 2:
            levels = _LEVELS_OF_A_CHANGE if name in start else _LEVELS_OF_A_NEW_MATRIX
            scales = stored[name + _SCALES] = change.abs().amax(1, keepdim=True).clamp(min=1e-12) / levels
            change = (change / scales).round().to(torch.int8)
        stored[name] = change.contiguous()
    save_file(stored, file, {"settings": json.dumps(network.structure[1])})


def load_changed(backbone: Backbone, file: Path) -> ClassifierNetwork:
    with safe_open(file, "pt") as opened:
        settings = json.loads(opened.metadata()["settings"])
    weights, stored = _starting_weights(backbone), load_file(file)
    for name in [name for name in stored if not name.endswith(_SCALES)]:
        change = stored[name] * stored[name + _SCALES] if name + _SCALES in stored else stored[name]
        weights[name] = weights[name] + change if name in weights else change
    structure = replace(backbone, pieces=without_closing_stop(backbone.pieces), weights=None)
    network = ClassifierNetwork.from_settings(structure, settings)
    network.load_state_dict(weights, assign=True)
    return network


def _starting_weights(backbone: Backbone) -> dict[str, Tensor]:
    return {f"encoder.{name}": tensor for name, tensor in (backbone.weights or {}).items()}
