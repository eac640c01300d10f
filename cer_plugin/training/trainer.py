"""AllenNLP's trainer, with bf16, exact resumption, calibration, and validation that scores every row."""

import inspect
import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from allennlp.common.util import is_distributed
from allennlp.training import GradientDescentTrainer, Trainer
from overrides import overrides

from cer_plugin.errors import UserError
from cer_plugin.formats.sample import holds_sample
from cer_plugin.models.pair_model import PairModel
from cer_plugin.nn.memory import reuse_all_memory
from cer_plugin.training.calibration import NO_FIT, UNFITTED, calibrate

logger = logging.getLogger(__name__)

_PRECISIONS = ("fp32", "bf16")


@Trainer.register("cer", constructor="from_partial_objects")
class CerTrainer(GradientDescentTrainer):
    """Takes every setting of `gradient_descent`, and `precision`: "fp32" or "bf16" (mixed)."""

    def __init__(self, *args: Any, precision: str = "fp32", **kwargs: Any) -> None:
        # AllenNLP's trainer would swallow a mistyped key.
        for key in kwargs.keys() - inspect.signature(GradientDescentTrainer.__init__).parameters.keys():
            raise UserError(f"unknown config key 'trainer.{key}'")
        if precision not in _PRECISIONS:
            raise UserError(f"unknown precision '{precision}'; expected {' or '.join(_PRECISIONS)}")
        super().__init__(*args, **kwargs)
        if self._num_epochs < 1:
            raise UserError("trainer.num_epochs must be at least 1")
        reuse_all_memory()
        self._bf16 = precision == "bf16"
        self._run_seed = torch.initial_seed()
        self._shuffle_seed = random.getrandbits(32)
        self._seeded_step: int | None = None
        self._weighted_loss = self._loss_weight = 0.0
        self._on_sample = holds_sample(getattr(self.data_loader, "data_path", None))
        if self._temperature is not None and self._validation_data_loader is None:
            raise UserError(
                "a calibrated model needs a validation_data_path; or set model.calibrated to false"
            )

    @property
    def _temperature(self) -> torch.Tensor | None:
        return self.model.temperature_to_fit() if isinstance(self.model, PairModel) else None

    @overrides(check_signature=False)
    def train(self) -> dict[str, Any]:
        metrics = super().train()
        # The model now has its best epoch's weights. A run on the sample only shows that training works.
        if self._primary and self._temperature == UNFITTED and not self._on_sample:
            raise UserError(
                f"{NO_FIT}. No archive was made, but {self._serialization_dir} holds the weights. "
                "Give it more validation data, or set model.calibrated to false"
            )
        return metrics

    @overrides(check_signature=False)
    def batch_outputs(self, batch: Any, for_training: bool) -> dict[str, torch.Tensor]:
        if for_training and self._seeded_step != self._total_batches_completed:
            # Dropout and negatives then depend on the step alone, and a recovered run repeats them.
            self._seeded_step = self._total_batches_completed
            torch.manual_seed(hash((self._run_seed, self._rank, self._seeded_step)) % 2**32)
        with torch.autocast(self.cuda_device.type, dtype=torch.bfloat16) if self._bf16 else nullcontext():
            outputs = super().batch_outputs(batch, for_training)
        if not for_training and "loss" in outputs:
            weight = float(outputs.get(getattr(self.model, "batch_weight_key", ""), 1))
            self._weighted_loss += weight * float(outputs["loss"])
            self._loss_weight += weight
        return outputs

    @overrides(check_signature=False)
    def _train_epoch(self, epoch: int) -> dict[str, float]:
        # Recovery skips validation, whose loader may draw from the generator that shuffles the rows.
        random.seed(f"{self._shuffle_seed} {self._rank} {epoch}")
        metrics = super()._train_epoch(epoch)
        skipped = self._start_after_batches_in_epoch_completed
        if skipped and epoch == self._start_after_epochs_completed and "loss" in metrics:
            # AllenNLP divides by the batches that recovery skipped as well.
            metrics["loss"] *= self._batches_in_epoch_completed / (self._batches_in_epoch_completed - skipped)
        return metrics

    @overrides(check_signature=False)
    def _validation_loss(self, epoch: int) -> tuple[float, float | None, float]:
        """Weighted as in `allennlp evaluate`, so that batch size and workers do not change the loss."""
        self._weighted_loss = self._loss_weight = 0.0
        if (temperature := self._temperature) is not None:
            # Before the weights are saved, so that every checkpoint that can become the archive is finished.
            calibrate(self.model, temperature, self._validation_data_loader)
            if temperature == UNFITTED:
                logger.warning("After this epoch, %s", NO_FIT)
            else:
                logger.info("Calibrated on the validation data: the temperature is %.2f", temperature)
        with self._validating_alone():
            _, penalty, batches = super()._validation_loss(epoch)
        if penalty and batches:
            penalty *= self._loss_weight / batches
        return self._weighted_loss, penalty, self._loss_weight

    @contextmanager
    def _validating_alone(self) -> Iterator[None]:
        """AllenNLP stops every worker when the first runs out of rows, so the last rows go unscored.

        This plugin's metrics meet only at the end, so each worker can finish its share alone.
        """
        if not is_distributed() or not getattr(self.model, "reduces_metrics_at_end", False):
            yield
            return
        self._pytorch_model.eval()
        wrapped = self._ddp_wrapped_model  # type: ignore[has-type]
        self._distributed, self._ddp_wrapped_model = False, None
        try:
            yield
        finally:
            self._distributed, self._ddp_wrapped_model = True, wrapped
