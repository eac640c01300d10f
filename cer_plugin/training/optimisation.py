"""A fused optimiser, and a schedule that fits a data set of any size."""

import logging
from typing import Any

import torch
from allennlp.nn.util import dist_reduce
from allennlp.training.learning_rate_schedulers import LearningRateScheduler, PolynomialDecay
from allennlp.training.optimizers import Optimizer, make_parameter_groups

logger = logging.getLogger(__name__)

_WARMUP_STEPS_IF_UNKNOWN = 100


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, torch.optim.AdamW):
    """AdamW in one kernel, on the CPU or a GPU. With the default `weight_decay` of 0 it is Adam."""

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: list[tuple[list[str], dict[str, Any]]] | None = None,
        lr: float = 2e-5,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(groups, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, fused=True)


@LearningRateScheduler.register("warmup_then_linear")
class WarmupThenLinear(PolynomialDecay):
    """Rises over the first `warmup_fraction` of the steps, then falls to zero just after the last."""

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        num_epochs: int,
        num_steps_per_epoch: int | None = None,
        warmup_fraction: float = 0.1,
    ) -> None:
        if num_steps_per_epoch is None:
            logger.warning("the number of batches is unknown, so the learning rate will not decay")
            super().__init__(optimizer, 1, 2**62, warmup_steps=_WARMUP_STEPS_IF_UNKNOWN)
            return
        # Workers' shares can differ by a batch, and different rates would pull their weights apart.
        steps = num_epochs * dist_reduce(num_steps_per_epoch, torch.distributed.ReduceOp.MIN)
        super().__init__(optimizer, 1, steps + 1, warmup_steps=int(steps * warmup_fraction))
