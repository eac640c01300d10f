"""Every figure that a pair model reports, from counts that add up across distributed workers."""

from collections.abc import Sequence

import numpy as np
import torch
from allennlp.common.util import is_distributed
from allennlp.nn.util import dist_reduce_sum
from allennlp.training.metrics import Metric
from overrides import overrides

from cer_plugin.metrics.calibration_error import BINS, calibration_error, gaps_by_bin
from cer_plugin.records import CAUSE, EFFECT, LABELS, NO_RELATION

_CAUSE, _EFFECT, _NO_RELATION = (LABELS.index(label) for label in (CAUSE, EFFECT, NO_RELATION))
_RATES = (
    "original_accuracy",
    "reversed_accuracy",
    "direction_accuracy",
    "contradiction_rate",
    "choice_accuracy",
)
_RUNNING = ("accuracy", "direction_accuracy")


@Metric.register("relations")
class RelationMetrics(Metric):
    """A figure with nothing to count is left out, not given as zero."""

    def __init__(self) -> None:
        self.reset()

    @overrides
    def reset(self) -> None:
        self._confusion = np.zeros((len(LABELS), len(LABELS)), dtype=np.int64)
        self._rates = np.zeros((len(_RATES), 2), dtype=np.int64)  # Hits and tries.
        self._gaps = np.zeros(BINS)

    def __call__(
        self,
        probabilities: np.ndarray,
        gold: np.ndarray,
        is_reversed: np.ndarray,
        mirrored: np.ndarray,
        *,
        one_way: bool = False,
    ) -> None:
        """`probabilities` is (rows, labels), and `mirrored` the same for each row's other order, or NaN.

        A one-way model has no isEffectOf: its direction is the order that it finds more causal.
        """
        predicted = probabilities.argmax(1)
        np.add.at(self._confusion, (gold, predicted), 1)
        self._gaps += gaps_by_bin(probabilities, gold)
        causal = gold != _NO_RELATION
        has_mirror = causal & ~np.isnan(mirrored[:, 0])
        self._count("original_accuracy", predicted == gold, causal & ~is_reversed)
        self._count("reversed_accuracy", predicted == gold, causal & is_reversed)
        if one_way:
            self._count("direction_accuracy", probabilities[:, _CAUSE] > mirrored[:, _CAUSE], has_mirror)
            same = (predicted == _CAUSE) & (mirrored.argmax(1) == _CAUSE)
        else:
            lean = np.sign(probabilities[:, _CAUSE] - probabilities[:, _EFFECT])
            self._count("direction_accuracy", lean == np.where(gold == _CAUSE, 1, -1), causal)
            same = lean * np.sign(mirrored[:, _CAUSE] - mirrored[:, _EFFECT]) > 0
        self._count("contradiction_rate", same, has_mirror)

    def count_choices(self, won: Sequence[bool]) -> None:
        self._rates[_RATES.index("choice_accuracy")] += (sum(won), len(won))

    def _count(self, rate: str, hits: np.ndarray, among: np.ndarray) -> None:
        self._rates[_RATES.index(rate)] += ((hits & among).sum(), among.sum())

    @overrides
    def get_metric(self, reset: bool = False) -> dict[str, float]:
        """With `reset`, all figures over all workers; without, this worker's two for the progress bar."""
        confusion, rates, gaps = self._confusion, self._rates, self._gaps
        if reset:
            confusion, rates, gaps = map(_over_workers, (confusion, rates, gaps))
            self.reset()
        rows = confusion.sum()
        if not rows:
            return {"accuracy": 0.0}
        figures = {"accuracy": confusion.trace() / rows}
        figures |= {name: hits / tries for name, (hits, tries) in zip(_RATES, rates, strict=True) if tries}
        if not reset:
            return {name: float(figures[name]) for name in _RUNNING if name in figures}
        sizes = confusion.sum(0) + confusion.sum(1)
        f1 = {f"f1_{label}": 2 * confusion[i, i] / sizes[i] for i, label in enumerate(LABELS) if sizes[i]}
        figures |= {"macro_f1": sum(f1.values()) / len(f1), **f1}
        figures["majority_accuracy"] = confusion.sum(1).max() / rows
        figures["calibration_error"] = calibration_error(gaps, rows)
        return {name: float(value) for name, value in figures.items()} | {"rows": int(rows)}


def _over_workers(counts: np.ndarray) -> np.ndarray:
    if not is_distributed():
        return counts
    device = "cuda" if torch.distributed.get_backend() == "nccl" else "cpu"
    return dist_reduce_sum(torch.tensor(counts, device=device)).cpu().numpy()
