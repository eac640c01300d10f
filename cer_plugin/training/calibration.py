"""Temperature scaling: one number that makes a model's confidence match its accuracy on held-out pairs."""

from collections.abc import Iterable
from typing import Any

import torch
from allennlp.nn.util import dist_reduce_sum

from cer_plugin.models.pair_model import PairModel

UNFITTED = 1.0
NO_FIT = (
    "the model cannot be calibrated: no temperature between 1/32 and 32 fits the validation data, "
    "as when it gets all of those pairs right, or does no better than chance"
)

# Steps of 2%, none of them UNFITTED. Sums over a fixed grid need no stored logits, and add up across workers.
_TEMPERATURES = 2 ** torch.linspace(-5, 5, 320)


@torch.no_grad()
def calibrate(model: PairModel, temperature: torch.Tensor, batches: Iterable[dict[str, Any]]) -> None:
    """Sets the temperature with the least log loss. One at an end of the range is no fit, and is not kept."""
    model.eval()
    temperature.fill_(UNFITTED)
    candidates = _TEMPERATURES.to(temperature.device)
    losses = torch.zeros_like(candidates, dtype=torch.float64)
    for batch in batches:
        logits, gold = model.labelled_logits(model.expand(batch["pairs"]).targets)
        scaled = (logits / candidates[:, None, None]).log_softmax(-1)
        losses -= scaled[:, torch.arange(len(gold)), gold].sum(1)
    losses = dist_reduce_sum(losses)
    if losses.min() < losses[[0, -1]].min():
        temperature.fill_(candidates[losses.argmin()])
