import json
from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

import mlabel_core as ml
from mlabel_core.data.dataset import Votes
from tests.analysis.disagreement.tables import GAP, from_table, honest, with_gaps

seeds = st.integers(0, 2**32 - 1)


def published(shared, name):
    return pd.read_csv(shared / "data" / "reference" / name, index_col=0)


def from_codes(frame):
    return from_table(frame.fillna(0).to_numpy(int) - 1, [str(code) for code in range(1, 6)])


def from_counts(frame):
    data = from_table(np.zeros((len(frame), 1), int), list(frame.columns), is_counts=True)
    item, choice = np.nonzero(frame.to_numpy())
    return replace(data, assessors=None, votes=Votes(item, None, choice, frame.to_numpy(float)[item, choice]))


def check(found, value, error, digits):
    assert (found.value, found.error) == pytest.approx((value, error), abs=0.6 * 10**-digits)


@pytest.mark.parametrize(
    ("level", "alpha"),
    [("nominal", 0.7434211), ("ordinal", 0.8153875), ("interval", 0.8491071), ("ratio", 0.7974028)],
)
def test_krippendorffs_example(shared, level, alpha):
    found = ml.agreement(from_codes(published(shared, "krippendorff2011.csv")), level)
    assert found.krippendorff_alpha.value == pytest.approx(alpha, abs=1e-7)
    assert found.percent_agreement.value == pytest.approx(0.8181818, abs=1e-7)
    check(found.gwet_ac1, 0.77544, 0.14295, 5)
    check(found.fleiss_kappa, 0.76117, 0.15302, 5)
    assert 0.95 < found.gwet_ac1.high <= 1


def test_fleisss_diagnoses(shared):
    kappa = ml.agreement(from_codes(published(shared, "fleiss1971_diagnoses.csv"))).fleiss_kappa
    check(kappa, 0.4302445, 0.0541989, 7)
    low, high = stats.t.interval(0.95, 29, 0.4302445, 0.0541989)
    assert low - 0.04 < kappa.low < low and high < kappa.high < high + 0.04


def test_published_counts(shared):
    found = ml.agreement(from_counts(published(shared, "fleiss_10x14x5_counts.csv")))
    assert found.fleiss_kappa.value == pytest.approx(0.2099307, abs=1e-7)
    found = ml.agreement(from_counts(published(shared, "gwet_distrib6raters_counts.csv")))
    check(found.gwet_ac1, 0.4448007, 0.0841876, 7)
    check(found.fleiss_kappa, 0.4139265, 0.0811929, 7)
    check(found.krippendorff_alpha, 0.4204384, 0.0824323, 7)


def test_gwets_cross_table(shared):
    cross = published(shared, "gwet_abstractors_table.csv").to_numpy()
    found = ml.agreement(from_table(np.repeat(list(np.ndindex(cross.shape)), cross.ravel(), axis=0)))
    check(found.cohen_kappa, 0.7964094, 0.0589107 * np.sqrt(100 / 99), 7)
    check(found.gwet_ac1, 0.8493305, 0.0432175 * np.sqrt(100 / 99), 7)


def random_table(seed, assessors, gaps):
    rng = np.random.default_rng(seed)
    n_classes = rng.integers(2, 7)
    truth = np.arange(rng.integers(15, 60)) % n_classes
    return with_gaps(rng, honest(rng, truth, rng.uniform(0.3, 0.95, assessors), n_classes), gaps)


@given(seeds, st.integers(2, 7), st.sampled_from(["nominal", "ordinal", "interval", "ratio"]))
def test_alpha_matches_the_krippendorff_package(seed, assessors, level):
    table = random_table(seed, assessors, gaps=0.25)
    values = np.array([10, 0, 2.5, 7, 300, 1])
    expected = krippendorff.alpha(np.where(table == GAP, np.nan, values[table]).T, level_of_measurement=level)
    found = ml.agreement(from_table(table, [f"{value:g}" for value in values]), level)
    assert found.krippendorff_alpha.value == pytest.approx(expected, abs=1e-9)


@given(seeds, st.integers(2, 7))
def test_fleiss_matches_statsmodels(seed, assessors):
    table = random_table(seed, assessors, gaps=0)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table)[0])
    assert ml.agreement(from_table(table)).fleiss_kappa.value == pytest.approx(expected)


@given(seeds)
def test_cohen_matches_scikit_learn_and_statsmodels_on_the_shared_items(seed):
    table = random_table(seed, 2, gaps=0.15)
    both = table[(table != GAP).all(axis=1)]
    cross = np.zeros((table.max() + 1,) * 2)
    np.add.at(cross, tuple(both.T), 1)
    found = ml.agreement(from_table(table)).cohen_kappa
    assert found.value == pytest.approx(cohen_kappa_score(*both.T), abs=1e-12)
    variance = inter_rater.cohens_kappa(cross).var_kappa * len(both) / (len(both) - 1)
    assert found.error**2 == pytest.approx(variance, abs=1e-12)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alphas_error_matches_the_jackknife(level):
    rng = np.random.default_rng(0)
    truth = rng.choice(5, 400, p=[0.6, 0.2, 0.1, 0.05, 0.05])
    table = with_gaps(rng, np.clip(truth[:, None] + rng.integers(-1, 2, (400, 4)), 0, 4), 0.2)
    table = table[(table != GAP).sum(axis=1) >= 2]
    ratings = np.where(table == GAP, np.nan, table + 1.0)
    left_out = [krippendorff.alpha(np.delete(ratings, i, 0).T, level_of_measurement=level) for i in range(len(table))]
    found = ml.agreement(from_table(table, list("12345")), level).krippendorff_alpha
    assert found.error == pytest.approx(np.std(left_out) * np.sqrt(len(table) - 1), rel=0.02)


@pytest.mark.parametrize("level", ["ordinal", "interval", "ratio"])
def test_thousands_of_distinct_values(level):
    rng = np.random.default_rng(1)
    ratings = rng.lognormal(3, 1, (1500, 1)) * rng.lognormal(0, 0.4, (1500, 2))
    values, codes = np.unique(ratings, return_inverse=True)
    x = stats.rankdata(ratings).reshape(ratings.shape) if level == "ordinal" else ratings

    def distance(a, b):
        return ((a - b) / (a + b if level == "ratio" else 1)) ** 2

    expected = distance(x.reshape(-1, 1), x.reshape(1, -1)).sum() / (x.size * (x.size - 1))
    found = ml.agreement(from_table(codes, [str(value) for value in values]), level).krippendorff_alpha
    assert found.value == pytest.approx(1 - distance(*x.T).mean() / expected, abs=1e-9)


@pytest.mark.parametrize(("assessors", "gaps"), [(5, 0.3), (2, 0.1)])
def test_intervals_cover_the_truth(assessors, gaps):
    prevalence, accuracy = np.array([0.5, 0.3, 0.2]), 0.8
    agree = accuracy**2 + (1 - accuracy) ** 2 / 2
    shares = prevalence * accuracy + (1 - prevalence) * (1 - accuracy) / 2
    kappa, ac1 = ((agree - chance) / (1 - chance) for chance in (shares @ shares, shares @ (1 - shares) / 2))
    truths = {"percent_agreement": agree, "gwet_ac1": ac1}
    covered = []
    for seed in range(600):
        rng = np.random.default_rng(seed)
        table = with_gaps(rng, honest(rng, rng.choice(3, 120, p=prevalence), [accuracy] * assessors, 3), gaps)
        found = ml.agreement(from_table(table)).coefficients
        covered.append({key: c.low <= truths.get(key, kappa) <= c.high for key, c in found.items()})
    coverage = pd.DataFrame(covered).mean()
    print(coverage.to_dict())
    assert coverage.between(0.93, 0.99).all(), coverage


def test_undefined_coefficients_give_their_reason():
    unanimous = ml.agreement(from_table([[0, 0]] * 5)).to_json()
    assert unanimous["percent_agreement"]["value"] == 1
    for key in ("krippendorff_alpha", "fleiss_kappa", "gwet_ac1", "cohen_kappa"):
        assert unanimous[key]["value"] is None
        assert "same class" in unanimous[key]["reason"]
    apart = ml.agreement(from_table([[0, GAP], [GAP, 1]]))
    assert all(found.value is None and found.reason for found in apart.coefficients.values())
    assert "nan" not in repr(apart) + json.dumps(apart.to_json(), allow_nan=False)


def test_one_item_has_a_value_but_no_interval():
    found = ml.agreement(from_table([[0, 0, 1]]))
    assert found.percent_agreement.value == pytest.approx(1 / 3)
    assert found.percent_agreement.low is None
    assert [note.code for note in found.notes] == ["few-items"]


def test_votes_for_several_classes_are_left_out_and_counted():
    data = from_table([[0, 0, 2], [1, 1, 2], [0, 1, GAP]], ["a", "b"])
    found = ml.agreement(replace(data, votes=replace(data.votes, class_sets=((0, 1),))))
    assert found.percent_agreement.value == pytest.approx(2 / 3)
    assert "2 votes" in {note.code: note.message for note in found.notes}["set-votes"]


class TestOrder:
    table = random_table(3, 4, gaps=0.2) % 3

    def alpha(self, classes, level="interval", order=None):
        return ml.agreement(from_table(self.table, classes), level, order).krippendorff_alpha.value

    @pytest.mark.parametrize("level", ["ordinal", "interval"])
    def test_words_follow_the_users_order(self, level):
        found = self.alpha(["high", "low", "mid"], level, ["Low", " mid", "HIGH"])
        assert found == pytest.approx(self.alpha(["3", "1", "2"], level))

    def test_a_step_that_nobody_chose_keeps_its_place(self):
        assert self.alpha(list("abd"), order=list("abcd")) == pytest.approx(self.alpha(["1", "2", "4"]))

    @pytest.mark.parametrize(
        "classes", [["1 - poor", "2", "10 (best)"], ["1 star", "2 stars", "10 stars"], ["0,1", "0,2", "1"], [1, 2, 10]]
    )
    def test_numbers_as_people_write_them(self, classes):
        assert self.alpha(classes) == pytest.approx(self.alpha(["1", "2", "10"]))

    def test_a_class_left_out_is_a_gap(self):
        found = ml.agreement(from_table(self.table, ["1", "2", "unsure"]), "interval", [1, 2])
        expected = krippendorff.alpha(np.where(np.isin(self.table, [0, 1]), self.table, np.nan).T)
        assert found.krippendorff_alpha.value == pytest.approx(expected)
        assert "classes-not-in-order" in [note.code for note in found.notes]

    @pytest.mark.parametrize(
        ("classes", "level", "order", "words"),
        [
            (["high", "low", "mid"], "ordinal", None, "--order"),
            (["1 week", "2 days", "3 days"], "interval", None, "--order"),
            (["1,000", "2", "3"], "interval", None, "1,000"),
            (["high", "low", "mid"], "ordinal", ["low", "med", "high"], "spelling"),
            (["high", "low", "mid"], "ordinal", ["low", "low", "high"], "more than once"),
            (["high", "low", "mid"], "nominal", ["low", "mid", "high"], "no effect"),
            (["-1", "0", "1"], "ratio", None, '"-1"'),
            (["1", "2", "3"], "metric", None, "no level"),
        ],
    )
    def test_refusals(self, classes, level, order, words):
        with pytest.raises(ml.InputError, match=words):
            self.alpha(classes, level, order)
