import numpy as np
import pytest

from cer_plugin.metrics.relation_metrics import RelationMetrics

CAUSE, EFFECT, NONE = range(3)
UNKNOWN = [np.nan] * 3
# Probabilities, gold label, whether the row is reversed, and the probabilities of its other order.
ROWS = [
    ([0.7, 0.2, 0.1], CAUSE, False, [0.1, 0.8, 0.1]),  # Right.
    ([0.3, 0.1, 0.6], CAUSE, False, [0.5, 0.2, 0.3]),  # Wrong label, right direction, a contradiction.
    ([0.6, 0.3, 0.1], EFFECT, True, [0.3, 0.6, 0.1]),  # Wrong label and direction.
    ([0.1, 0.8, 0.1], EFFECT, True, [0.7, 0.2, 0.1]),  # Right.
    ([0.2, 0.5, 0.3], EFFECT, True, UNKNOWN),  # Right.
    ([0.1, 0.1, 0.8], NONE, False, UNKNOWN),  # Right.
    ([0.5, 0.1, 0.4], NONE, True, UNKNOWN),  # Wrong.
]


def counted(*batches, **options):
    metrics = RelationMetrics()
    for rows in batches:
        metrics(*map(np.array, zip(*rows, strict=True)), **options)
    return metrics


@pytest.mark.parametrize("batches", [[ROWS], [ROWS[:1], ROWS[1:5], ROWS[5:]]], ids=["whole", "in batches"])
def test_every_figure(batches):
    assert counted(*batches).get_metric(reset=True) == pytest.approx(
        {
            "accuracy": 4 / 7,
            "original_accuracy": 1 / 2,
            "reversed_accuracy": 2 / 3,
            "direction_accuracy": 4 / 5,
            "contradiction_rate": 1 / 4,
            "f1_isCauseOf": 2 / 5,  # Precision 1/3, recall 1/2.
            "f1_isEffectOf": 4 / 5,  # Precision 1, recall 2/3.
            "f1_noRelation": 1 / 2,
            "macro_f1": (2 / 5 + 4 / 5 + 1 / 2) / 3,
            "majority_accuracy": 3 / 7,
            "calibration_error": (0.3 + 1.2 + 0.4 + 0) / 7,  # At confidence 0.7, 0.6, 0.8 and 0.5.
            "rows": 7,
        }
    )


def test_a_one_way_model_is_judged_by_comparing_the_two_orders():
    rows = [
        ([0.9, 0, 0.1], CAUSE, False, [0.6, 0, 0.4]),  # Right, but both orders are called causal.
        ([0.4, 0, 0.6], CAUSE, False, [0.1, 0, 0.9]),  # Right.
        ([0.2, 0, 0.8], CAUSE, False, [0.7, 0, 0.3]),  # Wrong.
    ]
    figures = counted(rows, one_way=True).get_metric(reset=True)
    assert (figures["direction_accuracy"], figures["contradiction_rate"]) == pytest.approx((2 / 3, 1 / 3))


def test_a_tie_is_not_a_right_direction():
    assert counted([([0.4, 0.4, 0.2], CAUSE, False, UNKNOWN)]).get_metric()["direction_accuracy"] == 0


def test_a_figure_with_nothing_to_count_is_left_out():
    figures = counted(ROWS[5:6]).get_metric(reset=True)
    assert set(figures) == {
        "accuracy",
        "macro_f1",
        "f1_noRelation",
        "majority_accuracy",
        "calibration_error",
        "rows",
    }


def test_only_reset_clears_the_counts():
    metrics = counted(ROWS)
    assert metrics.get_metric() == pytest.approx({"accuracy": 4 / 7, "direction_accuracy": 4 / 5})
    assert metrics.get_metric(reset=True)["rows"] == 7
    assert metrics.get_metric(reset=True) == {"accuracy": 0.0}
