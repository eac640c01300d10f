"""Fixes to distributed training."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch

from cer_plugin.compat.wrapping import around


def score_whole_test_file(train: ModuleType) -> None:
    """`evaluate_on_test` runs in one worker, which would score its share and wait for the others."""

    @around(train.TrainModel, "from_partial_objects")
    def from_partial_objects(original: Callable[..., Any], cls: type, *args: Any, **settings: Any) -> Any:
        loop = original(cls, *args, **settings)
        loop.batch_weight_key = loop.batch_weight_key or getattr(loop.model, "batch_weight_key", "")
        loop._settings = settings
        return loop

    @around(train.TrainModel, "finish")
    def finish(original: Callable[..., Any], self: Any, metrics: dict[str, Any]) -> None:
        is_tested = self.evaluate_on_test and self.evaluation_data_loader is not None
        if is_tested and train.common_util.is_distributed() and _holds_whole_model(self.trainer):
            torch.distributed.destroy_process_group()
            self.evaluation_data_loader = _whole_test_data(**self._settings)
            self.evaluation_data_loader.index_with(self.model.vocab)
        original(self, metrics)


def _holds_whole_model(trainer: Any) -> bool:
    return not getattr(getattr(trainer, "_ddp_wrapped_model", None), "is_sharded", False)


def _whole_test_data(**settings: Any) -> Any:
    reader = settings.get("validation_dataset_reader") or settings["dataset_reader"]
    for part in (reader, *getattr(reader, "readers", {}).values()):
        part._set_distributed_info(None)
    loader = settings.get("validation_data_loader") or settings["data_loader"]
    return loader.construct(reader=reader, data_path=settings["test_data_path"])


def keep_step_counts_equal(trainer: ModuleType) -> None:
    """A worker with a batch to spare drops it, but counts it when `--recover` skips the epoch.

    The workers' learning rates would then differ, and their weights would drift apart.
    """

    @around(trainer.GradientDescentTrainer, "_train_epoch")
    def train_epoch(original: Callable[..., Any], self: Any, epoch: int) -> Any:
        metrics = original(self, epoch)
        if self._distributed:
            steps = torch.tensor(self._total_batches_completed, device=self.cuda_device)
            torch.distributed.all_reduce(steps, torch.distributed.ReduceOp.MIN)
            self._total_batches_completed = int(steps)
        return metrics
