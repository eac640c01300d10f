import numpy as np
import pytest
from scipy import stats

from cer_plugin.experiments.report.statistics import mean_interval, over_items, over_seeds, share_interval

A, B = [0.55, 0.58, 0.61], [0.50, 0.55, 0.54]


def test_intervals():
    margin = 4.302653 * 0.03 / 3**0.5
    assert mean_interval(A) == pytest.approx((0.58 - margin, 0.58 + margin))
    assert share_interval(245 / 444, 444) == pytest.approx(
        stats.binomtest(245, 444).proportion_ci(method="wilson")
    )


def test_the_test_over_seeds_fits_the_runs():
    a = dict(enumerate(A))
    assert over_seeds(a, dict(reversed(list(enumerate(B))))).p == pytest.approx(stats.ttest_rel(A, B).pvalue)
    assert over_seeds(a, dict(enumerate(B, 7))).p == pytest.approx(
        stats.ttest_ind(A, B, equal_var=False).pvalue
    )
    against_rule = over_seeds({None: 0.5}, a)
    assert against_rule.p == pytest.approx(stats.ttest_1samp(A, 0.5).pvalue)
    assert (against_rule.low + against_rule.high) / 2 == pytest.approx(-0.08)


def test_no_spread_is_no_evidence():
    assert over_seeds({1: 0.9}, {1: 0.5}) is None
    assert over_seeds({1: 0.9, 2: 0.9}, {1: 0.5, 2: 0.5}) is None
    assert over_seeds({1: 0.5, 2: 0.6}, {1: 0.5, 2: 0.6}).p == 1


def test_repeating_each_item_adds_no_evidence():
    differences = np.random.default_rng(0).choice([-1, 0, 1], 60, p=[0.2, 0.5, 0.3]).tolist()
    once = over_items(differences, range(60))
    assert once.p == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)
    assert over_items(differences * 2, [*range(60)] * 2).p == pytest.approx(once.p)


def test_unequal_groups_keep_the_mean_over_items():
    test = over_items([1, 1, 1, 0, -1], "aaabc")
    assert (test.low + test.high) / 2 == pytest.approx(0.4)
