"""Intervals and tests. All are two-sided, at 95%."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

LEVEL = 0.05
_ROUNDING = 1e-12


@dataclass(frozen=True)
class TTest:
    kind: str
    low: float
    high: float
    p: float


def mean_interval(values: Sequence[float]) -> tuple[float, float]:
    """Student's interval for the mean of two or more values."""
    margin = stats.t.ppf(1 - LEVEL / 2, len(values) - 1) * np.std(values, ddof=1) / math.sqrt(len(values))
    return float(np.mean(values) - margin), float(np.mean(values) + margin)


def share_interval(share: float, trials: int) -> tuple[float, float]:
    """Wilson's interval. scipy's wants a whole number of hits, which grouped items do not give."""
    z = stats.norm.ppf(1 - LEVEL / 2)
    centre = share + z**2 / (2 * trials)
    margin = z * math.sqrt(share * (1 - share) / trials + z**2 / (4 * trials**2))
    return (centre - margin) / (1 + z**2 / trials), (centre + margin) / (1 + z**2 / trials)


def t_test(differences: Sequence[float], kind: str = "paired") -> TTest | None:
    """Whether the mean is 0. None if there is no spread to judge it by."""
    if len(differences) < 2:
        return None
    if np.ptp(differences) < _ROUNDING:
        return TTest(kind, 0.0, 0.0, 1.0) if abs(differences[0]) < _ROUNDING else None
    return _summary(kind, stats.ttest_1samp(differences, 0))


def _summary(kind: str, result: Any) -> TTest:
    low, high = result.confidence_interval(1 - LEVEL)
    return TTest(kind, float(low), float(high), float(result.pvalue))


def over_seeds(first: Mapping[int | None, float], second: Mapping[int | None, float]) -> TTest | None:
    """Paired where the seeds are the same. A system with one run, such as a rule, counts as a constant."""
    a, b = list(first.values()), list(second.values())
    if first.keys() == second.keys():
        return t_test([first[seed] - second[seed] for seed in first])
    if min(len(a), len(b)) == 1:
        return t_test([x - y for x in a for y in b], "one-sample")
    if np.ptp(a) < _ROUNDING:
        return t_test([a[0] - y for y in b], "Welch")
    if np.ptp(b) < _ROUNDING:
        return t_test([x - b[0] for x in a], "Welch")
    return _summary("Welch", stats.ttest_ind(a, b, equal_var=False))


def over_items(differences: Sequence[float], groups: Sequence[Hashable]) -> TTest | None:
    """A paired t-test in which each group, such as a pair and its reverse, is one observation."""
    numbers: dict[Hashable, int] = {}
    members = [numbers.setdefault(group, len(numbers)) for group in groups]
    totals, sizes, mean = np.bincount(members, differences), np.bincount(members), np.mean(differences)
    # These have the items' mean, and the cluster-robust standard error of that mean.
    return t_test((mean + (totals - mean * sizes) / sizes.mean()).tolist())
