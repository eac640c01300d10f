"""What transformers has removed and AllenNLP still uses."""

from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from cer_plugin.compat.wrapping import around


class AdamW(torch.optim.AdamW):
    """torch's AdamW, with the `correct_bias` switch that `huggingface_adamw` passes."""

    def __init__(self, params: Any, *, correct_bias: bool = True, **settings: Any) -> None:
        super().__init__(params, **settings)
        if not correct_bias:
            self.register_step_pre_hook(_cancel_bias_correction)


def _cancel_bias_correction(optimizer: torch.optim.Optimizer, *_: Any) -> None:
    """The correction is 1 - beta ** step, so it vanishes from a step count that starts huge."""
    for group in optimizer.param_groups:
        for parameter in group["params"]:
            if parameter.grad is not None and not optimizer.state[parameter]:
                optimizer.state[parameter].update(
                    step=torch.tensor(1e9),
                    exp_avg=torch.zeros_like(parameter),
                    exp_avg_sq=torch.zeros_like(parameter),
                )


def optimizers() -> SimpleNamespace:
    """Stands in for `transformers` in AllenNLP's optimizers module."""
    from transformers.optimization import Adafactor

    return SimpleNamespace(AdamW=AdamW, Adafactor=Adafactor)


def restore_tokenizer_methods(cached_transformers: ModuleType) -> None:
    @around(cached_transformers, "get_tokenizer")
    def get_tokenizer(original: Callable[..., Any], model_name: str, **options: Any) -> Any:
        # It is refused as a constructor argument now, and AllenNLP passes it to every call anyway.
        options.pop("add_special_tokens", None)
        tokenizer = original(model_name, **options)
        if not hasattr(tokenizer, "encode_plus"):
            tokenizer.encode_plus = tokenizer.batch_encode_plus = tokenizer.__call__
        if not hasattr(tokenizer, "build_inputs_with_special_tokens"):
            tokenizer.build_inputs_with_special_tokens = _SpecialTokenWrapper(tokenizer)
        return tokenizer


class _SpecialTokenWrapper:
    """Puts a tokenizer's special tokens around one sequence of ids."""

    def __init__(self, tokenizer: Any) -> None:
        probe = tokenizer("a", return_special_tokens_mask=True)
        ordinary = [place for place, special in enumerate(probe["special_tokens_mask"]) if not special]
        self._before = probe["input_ids"][: ordinary[0]]
        self._after = probe["input_ids"][ordinary[-1] + 1 :]

    def __call__(self, ids: list[int]) -> list[int]:
        return [*self._before, *ids, *self._after]
