"""Intervals in small samples. `python -m benchmarks.coverage` tries many more designs."""

from collections import defaultdict

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

import mlabel_core as ml
from benchmarks.coverage import agreement_trial, judge_trial, raters_trial
from tests.analysis.disagreement.tables import from_table

STARS = np.array([0.06, 0.01, 0.01, 0.07, 0.85])


@pytest.mark.parametrize("matches", [10, 7, 1])
def test_for_two_assessors_percent_agreement_has_the_exact_binomial_interval(matches):
    found = ml.agreement(from_table([[0, 0]] * matches + [[0, 1]] * (10 - matches))).percent_agreement
    assert (found.low, found.high) == pytest.approx(proportion_confint(matches, 10, method="beta"), abs=1e-6)


def test_ten_matches_do_not_prove_perfect_agreement():
    found = ml.agreement(from_table([[0, 0], [1, 1]] * 5))
    least = 2 * proportion_confint(10, 10, method="beta")[0] - 1  # With even classes, kappa is twice the share less 1.
    assert [found.krippendorff_alpha.low, found.cohen_kappa.low] == pytest.approx([least] * 2, abs=1e-6)


@pytest.mark.parametrize(
    ("trial", "design"),
    [
        (agreement_trial, (np.array([0.97, 0.03]), 100, 2, 0.5)),
        (agreement_trial, (np.array([0.5, 0.5]), 10, 2, 0.9)),
        (raters_trial, (30, 2, 0.5)),
        (judge_trial, (STARS, 30, 0.5)),
    ],
)
def test_small_and_skewed_samples_are_covered(trial, design):
    rng, covered = np.random.default_rng(0), defaultdict(list)
    for name, truth, low, high in (figure for _ in range(150) for figure in trial(rng, *design)):
        if low is not None and not np.isnan(low):
            covered[name].append(low <= truth <= high)
    assert covered and min(map(np.mean, covered.values())) >= 0.9
