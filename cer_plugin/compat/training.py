"""Where torch's training utilities have changed under AllenNLP."""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

import torch


def clip_grad_norm_(parameters: Iterable[torch.Tensor], max_norm: float) -> torch.Tensor:
    """Like torch's, which no longer takes the norm of a sparse gradient."""
    parameters = [parameter for parameter in parameters if parameter.grad is not None]
    gradients: list[torch.Tensor] = [parameter.grad for parameter in parameters]  # type: ignore[misc]
    if not any(gradient.is_sparse for gradient in gradients):
        return torch.nn.utils.clip_grad_norm_(parameters, max_norm)
    values = [gradient.coalesce().values() if gradient.is_sparse else gradient for gradient in gradients]
    norm = torch.nn.utils.get_total_norm(values)
    for gradient in gradients:
        gradient.mul_((max_norm / (norm + 1e-6)).clamp(max=1))
    return norm


class _Overlay:
    """A module with some attributes replaced, for one importer's eyes only."""

    def __init__(self, module: ModuleType, **replaced: Any) -> None:
        vars(self).update(replaced, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def torch_with(**replaced: Any) -> Any:
    return _Overlay(torch, **replaced)


def drop_verbose_argument(schedulers: ModuleType) -> None:
    def reduce_on_plateau(*, verbose: bool, **settings: Any) -> Any:
        return torch.optim.lr_scheduler.ReduceLROnPlateau(**settings)

    lr_scheduler = _Overlay(torch.optim.lr_scheduler, ReduceLROnPlateau=reduce_on_plateau)
    vars(schedulers)["torch"] = torch_with(optim=_Overlay(torch.optim, lr_scheduler=lr_scheduler))


def cache_tensors_readably(file_utils: ModuleType) -> None:
    """A weights-only load cannot read the newest pickle protocol, which `TensorCache` asks for."""

    def save(tensor: torch.Tensor, file: Any, pickle_protocol: int) -> None:
        torch.save(tensor, file)

    vars(file_utils)["torch"] = torch_with(save=save)
