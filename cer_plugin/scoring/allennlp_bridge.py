"""The one place where scoring calls on AllenNLP: for ESIM, the probe, ensembles and users' own models."""

import importlib.util
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.text import PathLike
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.packing import Indices


class _ModelAsNetwork(PairNetwork):
    makes_own_batches = False

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    @property
    def trained_labels(self) -> tuple[str, ...]:
        return self.model.trained_labels

    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        return self.model.pair_logits(sentences, first, second)

    def probabilities(self, logits: Tensor) -> Tensor:
        return self.model.probabilities(logits)

    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        return self.model.length_faults(sentences, first, second)


def network_of(model: Any) -> PairNetwork:
    """The network that a `PairModel` wraps, or else the whole model as one."""
    if not hasattr(model, "pair_logits"):
        raise UserError(f"a {type(model).__name__} is a model for another task, not a sentence pair model")
    wrapped = getattr(model, "network", None)
    network = wrapped if isinstance(wrapped, PairNetwork) else _ModelAsNetwork(model)
    network.trained_on_sample = model.trained_on_sample
    return network


def load_network(folder: Path, shown_as: PathLike) -> PairNetwork:
    if importlib.util.find_spec("allennlp") is None:
        raise InputError(shown_as, None, "holds a model that needs AllenNLP; install it with `cer setup`")
    # Importing AllenNLP adds warning filters, and its modules draw weights before they load them.
    with warnings.catch_warnings(), torch.random.fork_rng(devices=[]):
        from allennlp.models.archival import load_archive

        model = load_archive(str(folder)).model
    try:
        return network_of(model)
    except UserError as error:
        raise InputError(shown_as, None, str(error)) from None
