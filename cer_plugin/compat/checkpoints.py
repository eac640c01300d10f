"""Makes `train --recover` work after a kill at any moment, with `torch.load` kept to weights only."""

import collections
import errno
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

from cer_plugin.compat.training import torch_with
from cer_plugin.compat.wrapping import around
from cer_plugin.formats.atomic_write import replacing


def _plain(value: Any) -> Any:
    """Metrics and schedulers put numpy values in the state, and a weights-only load refuses those."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return value.tolist()
    if type(value) in (dict, collections.defaultdict):
        return {key: _plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_plain(item) for item in value)
    return value


def _save(state: Any, path: str) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        try:
            torch.save(_plain(state), file)
        except RuntimeError as error:  # torch hides the OSError of a full disk behind its own.
            cause = error.__context__
            raise cause if isinstance(cause, OSError) else OSError(errno.EIO, str(error)) from None


def save_whole_and_load_safely(checkpointer: ModuleType) -> None:
    vars(checkpointer)["torch"] = torch_with(save=_save)

    @around(checkpointer.Checkpointer, "_find_all_checkpoints")
    def find_whole_checkpoints(original: Callable[..., Any], self: Any) -> set[tuple[int, int]]:
        return {point for point in original(self) if Path(self._training_state_path(*point)).is_file()}


def keep_best_weights(trainer: ModuleType) -> None:
    """AllenNLP writes best.th after the epoch's checkpoint, and that checkpoint does not name it."""
    vars(trainer)["torch"] = torch_with(save=_save)

    @around(trainer.GradientDescentTrainer, "_maybe_restore_checkpoint")
    def restore(original: Callable[..., Any], self: Any) -> None:
        original(self)
        epochs = self._start_after_epochs_completed
        if not epochs or not self._serialization_dir or self._checkpointer.state_is_sharded:
            return
        folder = Path(self._serialization_dir)
        self._best_model_filename = str(folder / "best.th")
        if not self._primary:
            return
        for leftover in folder.glob(".*.partial"):
            leftover.unlink()
        is_at_epoch_end = self._start_after_batches_in_epoch_completed == 0
        if is_at_epoch_end and self._metric_tracker.is_best_so_far() and self._moving_average is None:
            self._save_model_state(self._best_model_filename)
