"""What the findings say, and in which order."""

import numpy as np
import pytest

from mlabel_core.analysis.disagreement.summary import Summary
from tests.analysis.disagreement.opinions import crowd
from tests.analysis.disagreement.tables import from_table, honest
from tests.analysis.disagreement.test_groups import compared, with_facts


def one_harsh_rater(seed=0):
    rng = np.random.default_rng(seed)
    exact = rng.uniform(1, 4, (120, 1)) + rng.normal([0, 0, 0, 0, 0, -1], 0.5, (120, 6))
    return from_table(exact.round().clip(0, 4).astype(int), list("12345"))


def test_a_dominant_pair_comes_first_and_is_not_called_noise():
    rng = np.random.default_rng(0)
    table = honest(rng, rng.integers(5, size=300), [0.94] * 8, 5)
    summary = Summary.of(from_table(np.where((table < 2) & (rng.random(table.shape) < 0.3), 1 - table, table)))
    assert summary.classes.pairs[0].share > 0.5 and summary.cause.kind == "classes"
    assert summary.findings[0].headline == '"c0" and "c1" are confused most' and summary.findings[0].advice
    assert not any("noise" in finding.headline for finding in summary.findings)


def test_a_flag_comes_before_the_grade_and_without_a_fault_the_grade_leads():
    rng = np.random.default_rng(0)
    table = honest(rng, rng.integers(4, size=200), [0.8] * 5 + [0.25], 4)
    assert Summary.of(from_table(table)).findings[0].assessor == "a5"
    assert Summary.of(from_table(table[:, :5])).findings[0].view == "overall"


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_a_harsh_rater_is_named_with_their_mean_and_the_others(level):
    data = one_harsh_rater()
    (finding,) = (each for each in Summary.of(data, level).findings if each.assessor)
    means = [data.votes.choice[(data.votes.assessor == 5) == is_them].mean() + 1 for is_them in (True, False)]
    assert finding.headline == '"a5" rates lower than the others'
    assert "is {:.2f}, against {:.2f}".format(*means) in finding.detail


def test_equal_assessors_are_seldom_said_to_lean():
    rng = np.random.default_rng(0)
    summaries = (Summary.of(from_table(honest(rng, rng.integers(3, size=60), [0.7] * 5, 3))) for _ in range(200))
    assert sum(each.assessors.strongest_leaning(None) is not None for each in summaries) <= 4


def test_a_small_p_on_pure_noise_comes_with_its_verdict():
    crowds = (crowd(np.random.default_rng(seed), strictness=0) for seed in range(200))
    comparisons = (compared(Summary.of(with_facts(data, team=team))) for data, team in crowds)
    lucky = next(each for each in comparisons if each.is_significant and not each.difference)
    assert lucky.verdict.startswith("No difference in views or strictness shows")
