from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import mlabel_core as ml
from benchmarks.opinions import cross_entropy, plus_half, split, total_variation
from mlabel_core.analysis.opinion.dirichlet import fit_mixture
from mlabel_core.analysis.opinion.estimate import AGREED, DIVIDED, OPEN, estimate_opinions
from mlabel_core.inference.classifiers import features
from mlabel_core.inference.fitting import dataset_from_counts
from mlabel_core.support.paths import SAMPLE_DATA


def drawn(pseudo_counts, items, votes, seed=0):
    random = np.random.default_rng(seed)
    shares = random.dirichlet(pseudo_counts, items)
    return shares, random.multinomial(votes, shares).astype(float)


def from_counts(counts):
    table = pd.DataFrame(np.asarray(counts, int), columns=list("abcd")[: np.shape(counts)[1]])
    return ml.read(table.assign(item=[f"i{n}" for n in table.index]), layout="counts")


def crowd(chance_of_yes, seed=0, items=None):
    """`chance_of_yes` has a row an item and a column an assessor, three of whom vote."""
    random = np.random.default_rng(seed)
    rows = [
        (f"i{item}", f"a{who}", "yes" if random.random() < chances[who] else "no")
        for item, chances in enumerate(chance_of_yes)
        for who in random.choice(len(chances), 3, replace=False)
    ]
    return ml.read(pd.DataFrame(rows, columns=["item", "assessor", "label"]), items=items)


def test_one_component_is_the_maximum_likelihood_dirichlet_multinomial():
    counts = drawn([2.0, 1.0, 0.5], 1500, 8)[1]
    best = optimize.minimize(lambda logs: -stats.dirichlet_multinomial.logpmf(counts, np.exp(logs), 8).sum(), [0, 0, 0])
    fitted = fit_mixture(counts, by_class=False)
    np.testing.assert_allclose(fitted.pseudo_counts[0], np.exp(best.x), rtol=0.01)
    np.testing.assert_allclose(fitted.shares(counts), (counts + np.exp(best.x)) / (8 + np.exp(best.x).sum()), atol=2e-3)


def test_a_left_out_vote_is_predicted_as_if_it_had_never_been_given():
    data = from_counts(drawn([1.0, 1.0, 0.5], 40, 4)[1])
    counts, votes = np.array(data.counts), data.votes
    mixture = fit_mixture(counts, by_class=True)
    without = counts[votes.item] - np.eye(3)[votes.choice]
    expected = mixture.shares(without)[np.arange(len(votes)), votes.choice]
    np.testing.assert_allclose(mixture.left_out_chance(counts, None, votes, np.ones(len(votes))), expected)


def test_intervals_hold_the_true_shares_as_often_as_they_say():
    shares, counts = drawn([1.5, 1.0, 1.0], 1000, 5)
    low, high = estimate_opinions(from_counts(counts)).interval()
    assert np.mean((low <= shares) & (shares <= high)) == pytest.approx(0.95, abs=0.02)


def test_a_divided_item_is_told_from_one_with_few_votes():
    counts = np.vstack([[[20, 20], [1, 1], [40, 0]], drawn([1.0, 1.0], 200, 10)[1]])
    found = estimate_opinions(from_counts(counts))
    assert found.division[:3].tolist() == [DIVIDED, OPEN, AGREED]
    assert found.entropy[0] == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize("are_related", [True, False])
def test_features_are_used_only_where_they_help(are_related):
    truth, noise = np.random.default_rng(1).normal(size=(2, 300))
    items = pd.DataFrame({"item": [f"i{n}" for n in range(300)], "size": truth if are_related else noise})
    data = crowd(np.tile(stats.norm.cdf(truth)[:, None], 8), items=items)
    assert estimate_opinions(data).model.uses_features == are_related


@pytest.mark.parametrize("strictness", [0.0, 1.5])
def test_leanings_are_used_only_where_they_help(strictness):
    truth = np.random.default_rng(2).normal(size=(600, 1))
    found = estimate_opinions(crowd(stats.norm.cdf(truth + strictness * np.linspace(-1, 1, 8))))
    assert found.model.uses_leanings == bool(strictness)


def test_gold_decisions_and_judges_play_no_part():
    data = crowd(np.tile(np.linspace(0, 1, 60)[:, None], 5))
    told = replace(data, gold=np.zeros(60, int), trusted=np.zeros(60, int), judges=frozenset({"a0"}))
    np.testing.assert_allclose(estimate_opinions(told).shares, estimate_opinions(data.without({"a0"})).shares)


def test_the_table_has_a_row_for_an_item_without_votes_and_warns_of_single_votes():
    votes = pd.DataFrame({"item": ["x", "y"], "assessor": ["A", "B"], "label": ["cat", "dog"]})
    data = ml.read(votes, items=pd.DataFrame({"item": ["x", "y", "z"], "size": [1.0, 2.0, 3.0]}))
    with pytest.warns(UserWarning, match="second vote"):
        table = ml.opinions(data)
    assert list(table.columns) == ["item", "votes", "entropy", "p_cat", "p_dog"]
    assert table["votes"].tolist() == [1, 1, 0]
    np.testing.assert_allclose(table["p_cat"], [2 / 3, 1 / 3, 1 / 2], atol=0.01)


def test_five_votes_predict_the_other_118_on_the_shipped_sample():
    counts = ml.read(SAMPLE_DATA / "dices350" / "votes.csv", layout="counts").counts.astype(int)
    random, distances = np.random.default_rng(0), []
    for _ in range(5):
        few = np.array([random.multivariate_hypergeometric(row, 5) for row in counts])
        distances.append(total_variation(estimate_opinions(from_counts(few)).shares, counts - few))
    assert np.mean(distances) <= 0.135


@pytest.mark.parametrize("name", ["dog", "rte", "temporal_order", "weather_amt"])
def test_three_votes_predict_the_rest_better_than_adding_a_half(shared, name):
    few, rest = split(ml.read(shared / "data" / "crowd" / name / "votes.csv"), 3, 0)
    assert cross_entropy(estimate_opinions(few).shares, rest) < cross_entropy(plus_half(few), rest)


def test_continuous_ratings_are_shares_of_steps_and_many_codes_stay_apart():
    random = np.random.default_rng(0)
    ratings = np.repeat(random.uniform(10, 90, 100), 4) + random.normal(0, 3, 400)
    votes = pd.DataFrame({"item": np.repeat(np.arange(100), 4), "assessor": [*"ABCD"] * 100})
    found = estimate_opinions(ml.read(votes.assign(label=ratings.round(3))))
    assert len(found.classes) <= 101
    means = found.counts @ found.classes.to_numpy(float) / 4
    assert means == pytest.approx(ratings.reshape(100, 4).mean(axis=1), abs=0.5)
    codes = (10 * ratings).astype(int)
    assert list(estimate_opinions(ml.read(votes.assign(label=codes))).classes) == sorted(set(codes))


def test_the_cap_on_words_costs_opinions_on_many_classes_next_to_nothing(monkeypatch):
    random, n_classes = np.random.default_rng(0), 12
    topic = random.integers(n_classes, size=300)
    shares = np.array([random.dirichlet(0.05 + 3 * np.eye(n_classes)[each]) for each in topic])
    telling = 3000 + 10 * topic[:, None] + random.integers(10, size=(300, 5))
    words = np.hstack([telling, random.integers(3000, size=(300, 20))])
    texts = pd.DataFrame({"text": [" ".join(map(str, row)) for row in words]}, dtype=str)
    counts = random.multinomial(1, shares)
    whole = estimate_opinions(dataset_from_counts(counts, texts))
    monkeypatch.setattr(features, "MOST_TERM_WEIGHTS", n_classes * features.encoded(texts)[1].width // 3)
    capped = estimate_opinions(dataset_from_counts(counts, texts))
    assert whole.model.uses_features and capped.model.uses_features
    assert np.abs(capped.shares - shares).sum() < 1.03 * np.abs(whole.shares - shares).sum()
