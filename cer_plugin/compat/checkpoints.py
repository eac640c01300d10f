"""Makes `train --recover` work after a kill at any moment, with `torch.load` kept to weights only."""

import collections
import errno
import os
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch

from cer_plugin.compat.training import torch_with
from cer_plugin.compat.wrapping import around
from cer_plugin.files.outputs import replacing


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


def take_folder_names_literally(checkpointer: ModuleType) -> None:
    """AllenNLP would find no checkpoint in "run[1]", and would remove batch 10's along with batch 1's."""

    def iglob(pattern: str) -> list[str]:
        folder, name = os.path.split(pattern)
        names = [name]
        if re.search(r"_b\d+\*\.th$", name):
            names = [name.replace("*", ""), name.replace("*", "_w*")]
        return [str(file) for name in names for file in Path(folder).glob(name)]

    vars(checkpointer)["glob"] = SimpleNamespace(iglob=iglob)


def resume_where_it_stopped(trainer: ModuleType) -> None:
    """AllenNLP writes best.th and asks about patience after the epoch's checkpoint, which knows neither."""
    vars(trainer)["torch"] = torch_with(save=_save)

    @around(trainer.GradientDescentTrainer, "_maybe_restore_checkpoint")
    def restore(original: Callable[..., Any], self: Any) -> None:
        original(self)
        if not self._serialization_dir:
            return
        folder = Path(self._serialization_dir)
        if self._primary:
            for leftover in folder.glob(".*.th.*.partial"):
                leftover.unlink()
        epochs = self._start_after_epochs_completed
        if epochs and self._metric_tracker.should_stop_early():
            self._num_epochs = epochs
        if not epochs or self._checkpointer.state_is_sharded:
            return
        best = folder / "best.th"
        is_at_epoch_end = self._start_after_batches_in_epoch_completed == 0
        is_best = is_at_epoch_end and self._metric_tracker.is_best_so_far()
        if is_best and self._primary:
            if self._moving_average is not None:
                self._moving_average.assign_average_value()
            self._save_model_state(str(best))
            if self._moving_average is not None:
                self._moving_average.restore()
        self._best_model_filename = str(best)
