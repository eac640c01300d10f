"""Accuracy over questions, from counts that add up across distributed workers."""

from allennlp.nn.util import dist_reduce_sum
from allennlp.training.metrics import Metric
from overrides import overrides
from torch import Tensor


@Metric.register("choice_accuracy")
class ChoiceAccuracy(Metric):
    def __init__(self) -> None:
        self.reset()

    @overrides
    def reset(self) -> None:
        self._correct = self._rows = 0

    def __call__(self, probabilities: Tensor, answers: Tensor) -> None:
        """`probabilities` is (rows, choices). A tie goes to the first choice, as in predictions."""
        self._correct += int((probabilities.argmax(1) == answers).sum())
        self._rows += len(answers)

    @overrides
    def get_metric(self, reset: bool = False) -> dict[str, float]:
        """With `reset`, over all workers; without, this worker's own for the progress bar."""
        if not reset:
            return {"accuracy": self._correct / max(self._rows, 1)}
        correct, rows = dist_reduce_sum(self._correct), dist_reduce_sum(self._rows)
        self.reset()
        return {"accuracy": correct / max(rows, 1), "rows": rows}
