import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mlabel_core.teaching.bayes.figures import decimal, percent, percent_from_log_odds
from mlabel_core.teaching.bayes.medical import MedicalTest, Reasoning
from mlabel_core.teaching.bayes.table import CLOUDY, RAIN, Diary, either

chances = st.sampled_from([0.0, 1.0]) | st.floats(1e-6, 1 - 1e-6)
medical_tests = st.builds(MedicalTest, chances, chances, chances)


def test_the_medical_test_gives_the_lectures_figures():
    test = MedicalTest()
    assert decimal(test.table().evidence) == "0.04186"
    assert percent(test.table().first_posterior) == "4.63%"
    assert test.crowd(100_000) == {True: (194, 3992), False: (6, 95_808)}
    assert test.table(positive=False).first_posterior == pytest.approx(6 / 95_814)


def test_a_small_crowd_knows_that_it_rounds():
    assert MedicalTest().rounds(1000)
    assert not MedicalTest().rounds(100_000)


def test_a_second_positive_counts_for_less_if_it_may_repeat_the_first():
    first, second = MedicalTest().retest([True, True])
    assert second.prior == first.posterior
    assert first.likelihood[0] / first.likelihood[1] == pytest.approx(24.25)
    assert percent(second.first_posterior) == "54.1%"
    assert percent(MedicalTest().retest([True, True], repeats=0.5)[-1].first_posterior) == "8.43%"
    assert percent(MedicalTest().retest([True, True], repeats=1.0)[-1].first_posterior) == "4.63%"


def test_retests_match_simulated_patients():
    rng, patients = np.random.default_rng(0), 400_000
    ill = rng.random(patients) < 0.3
    fresh = rng.random((3, patients)) < np.where(ill, 0.8, 0.25)
    results = np.where(rng.random((3, patients)) < 0.4, fresh[0], fresh)
    matching = results[0] & results[1] & ~results[2]
    tables = MedicalTest(0.3, 0.8, 0.25).retest([True, True, False], repeats=0.4)
    assert tables[-1].first_posterior == pytest.approx(ill[matching].mean(), abs=0.01)


@given(medical_tests, st.lists(st.booleans(), min_size=1, max_size=8), chances)
def test_the_ledger_adds_up_to_the_posterior(test, results, repeats):
    tables = test.retest(results, repeats)
    total = sum(line.log_odds for line in test.ledger(tables, ["test"] * len(results)))
    if tables[-1].posterior is None:
        assert math.isnan(total)
    else:
        assert tables[-1].first_posterior == pytest.approx(stats.logistic.cdf(total), abs=1e-9)


@given(chances, chances, chances)
def test_the_table_matches_exact_fractions(prior, first, second):
    ours, theirs = Fraction(prior) * Fraction(first), (1 - Fraction(prior)) * Fraction(second)
    posterior = either(("a", "b"), prior, (first, second)).first_posterior
    assert posterior == (pytest.approx(float(ours / (ours + theirs))) if ours + theirs else None)


@given(medical_tests, st.sampled_from([1, 10, 1000]))
def test_the_front_of_the_queue_is_part_of_the_crowd(test, people):
    crowd, front = (np.array([*test.crowd(1000, tested).values()]) for tested in (None, people))
    assert (crowd.sum(), front.sum()) == (1000, people)
    assert ((front >= 0) & (front <= crowd)).all()


def test_long_odds_are_not_certainty():
    tables = MedicalTest(0.5, 0.999, 0.0001).retest([True] * 8)
    assert percent(tables[-1].first_posterior) == "over 99.999999%"
    assert percent(MedicalTest(0.5, 0.999, 0.0).table().first_posterior) == "100%"


@pytest.mark.parametrize(
    ("guess", "diagnosis"),
    [
        (97, Reasoning.REVERSED),
        (96, Reasoning.REVERSED),
        (0.2, Reasoning.IGNORED_THE_TEST),
        (0.19, Reasoning.NOT_NORMALISED),
        (0.194, Reasoning.NOT_NORMALISED),
        (5, Reasoning.RIGHT),
        (0.046, Reasoning.FRACTION),
        (50, Reasoning.TOO_HIGH),
        (1, Reasoning.TOO_LOW),
    ],
)
def test_a_guess_is_diagnosed(guess, diagnosis):
    assert MedicalTest().diagnose(guess / 100) is diagnosis


def test_a_guess_about_the_impossible_has_no_diagnosis():
    assert MedicalTest(0.0, 0.9, 0.0).diagnose(0.5) is None


@given(st.builds(Diary, st.tuples(*[st.integers(1, 12)] * 4)))
def test_the_diary_obeys_the_sum_and_product_rules(diary):
    assert diary.table.evidence == pytest.approx(diary.chance(CLOUDY))
    assert diary.chance(RAIN) * diary.chance(CLOUDY, RAIN) == pytest.approx(diary.chance(RAIN & CLOUDY))
    assert diary.table.first_posterior == pytest.approx(diary.chance(RAIN, CLOUDY))
    counts = np.reshape(diary.cells, (2, 2))
    assert diary.is_independent == np.allclose(stats.contingency.expected_freq(counts), counts)


def test_a_share_of_no_days_is_undefined():
    assert Diary((0, 5, 0, 5)).chance(RAIN, CLOUDY) is None
    assert Diary((0, 0, 0, 0)).chance(RAIN) is None


@pytest.mark.parametrize(
    ("chance", "printed"),
    [(0, "0%"), (1, "100%"), (0.002, "0.2%"), (0.9997, "99.97%"), (0.99996, "99.996%"), (0.999, "99.9%")],
)
def test_percentages(chance, printed):
    assert percent(float(chance)) == printed


@given(st.floats(-1e6, 1e6))
def test_finite_odds_never_print_as_certain(log_odds):
    assert percent_from_log_odds(log_odds) not in {"0%", "100%", "undefined"}
