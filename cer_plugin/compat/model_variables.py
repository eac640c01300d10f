"""CER_CACHE and CER_STOCK_MATMUL say how this machine runs a model, so no config or archive holds them."""

import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around
from cer_plugin.nn import kernels
from cer_plugin.settings import Settings


def apply_in_training(train: ModuleType) -> None:
    @around(train.TrainModel, "__init__")
    def initialise(original: Callable[..., None], self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        _apply(self.model)


def apply_on_loading(archival: ModuleType) -> None:
    @around(archival, "_load_model")
    def load_model(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        _apply(model := original(*args, **kwargs))
        return model


def _apply(model: Any) -> None:
    settings = Settings(os.environ)
    if settings.get("CER_STOCK_MATMUL"):
        kernels.PREFER_ONEDNN = False
    if folder := settings.get("CER_CACHE"):
        for part in model.modules():
            if hasattr(part, "keep_states_in"):
                part.keep_states_in(Path(folder).expanduser())
