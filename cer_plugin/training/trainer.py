"""AllenNLP's trainer, with bf16, exact resumption, and validation that scores every row."""

import inspect
from typing import Any

import torch
from allennlp.common.util import is_distributed
from allennlp.training import GradientDescentTrainer, Trainer
from overrides import overrides

from cer_plugin.errors import UserError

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
        self._bf16 = precision == "bf16"
        self._run_seed = torch.initial_seed()
        self._seeded_step: int | None = None

    @overrides(check_signature=False)
    def batch_outputs(self, batch: Any, for_training: bool) -> dict[str, torch.Tensor]:
        if for_training and self._seeded_step != self._total_batches_completed:
            # Dropout and negatives then depend on the step alone, and a recovered run repeats them.
            self._seeded_step = self._total_batches_completed
            torch.manual_seed(hash((self._run_seed, self._rank, self._seeded_step)) % 2**32)
        if not self._bf16:
            return super().batch_outputs(batch, for_training)
        with torch.autocast(self.cuda_device.type, dtype=torch.bfloat16):
            return super().batch_outputs(batch, for_training)

    @overrides(check_signature=False)
    def _validation_loss(self, epoch: int) -> tuple[float, float | None, int]:
        """AllenNLP stops every worker when the first runs out of rows, so the last rows go unscored.

        This plugin's metrics meet only at the end, so each worker can finish its share alone.
        """
        if not is_distributed() or not getattr(self.model, "reduces_metrics_at_end", False):
            return super()._validation_loss(epoch)
        self._pytorch_model.eval()
        wrapped = self._ddp_wrapped_model  # type: ignore[has-type]
        self._distributed, self._ddp_wrapped_model = False, None
        try:
            return super()._validation_loss(epoch)
        finally:
            self._distributed, self._ddp_wrapped_model = True, wrapped
