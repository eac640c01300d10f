"""Catches two of a model's states as it runs. transformers' own hooks keep all, and cannot be pickled."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from torch import Tensor, nn

from cer_plugin.errors import UserError

_CAUGHT: ContextVar[dict[str, Tensor]] = ContextVar("caught")


def watch_states(model: Any) -> None:
    depth = model.config.num_hidden_layers
    stacks = [part for part in model.modules() if isinstance(part, nn.ModuleList) and len(part) == depth]
    if not stacks:
        raise UserError(f"a {model.config.model_type} model has no separate layers to read")
    # The top layers serve the model's own task, and those just below them transfer better.
    stacks[0][depth * 5 // 6 - 1].register_forward_hook(partial(_catch, "inner"))
    model.base_model.register_forward_hook(partial(_catch, "top"))


@contextmanager
def caught_states() -> Iterator[dict[str, Tensor]]:
    """The "inner" and "top" states of a watched model that runs in this thread."""
    token = _CAUGHT.set({})
    try:
        yield _CAUGHT.get()
    finally:
        _CAUGHT.reset(token)


def _catch(name: str, module: nn.Module, inputs: Any, output: Any) -> None:
    _CAUGHT.get({})[name] = output if isinstance(output, Tensor) else output[0]
