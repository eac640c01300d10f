"""Temperature scaling: one number that makes a model's confidence match its accuracy on held-out pairs."""

from collections.abc import Iterable
from typing import Any

import torch
from allennlp.nn.util import dist_reduce_sum

from cer_plugin.models.pairs.pair_classifier import PairClassifier

# From 1/8 to 8 in steps of 2%. Sums over a fixed grid need no stored logits, and add up across workers.
_TEMPERATURES = 2 ** torch.linspace(-3, 3, 193)


@torch.no_grad()
def calibrate(model: PairClassifier, batches: Iterable[dict[str, Any]]) -> float:
    """Gives the model the temperature with the least log loss, and returns it."""
    temperature = model.eval().head.temperature
    temperature.fill_(1)
    candidates = _TEMPERATURES.to(temperature.device)
    losses = torch.zeros_like(candidates, dtype=torch.float64)
    for batch in batches:
        logits, gold = model.labelled_logits(batch["pairs"])
        scaled = (logits / candidates[:, None, None]).log_softmax(-1)
        losses -= scaled[:, torch.arange(len(gold)), gold].sum(1)
    return float(temperature.fill_(candidates[dist_reduce_sum(losses).argmin()]))
