import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlabel_core as ml
from benchmarks.crowd_sets import scores
from benchmarks.ratings import against_truth, held_out, real_sets, simulated
from mlabel_core.inference.fitting import dataset_from_counts
from mlabel_core.inference.result import ledger
from tests.inference.crowds import crowd, shuffled


@pytest.mark.parametrize("design", [{"seed": 0}, {"seed": 1}, {"seed": 2, "top": 100}])
def test_scores_beat_the_plain_mean_and_their_intervals_cover(design):
    got = against_truth(*simulated(**design))
    assert got["error ratio"] <= 0.8
    assert 0.91 <= got["covered"] <= 0.99


def test_intervals_cover_scores_near_the_ends_of_the_scale():
    assert np.mean([against_truth(*simulated(seed, even=True))["covered"] for seed in range(3)]) > 0.91


@pytest.mark.parametrize(("steps", "noise"), [(3, 0.6), (5, 0.7), (5, 1.1)])
def test_labels_on_a_scale_are_as_good_as_majority_vote_and_no_surer_than_right(steps, noise):
    random = np.random.default_rng(0)
    truth = random.integers(steps, size=1000)
    ratings = (truth[:, None] + random.normal(0, noise, (1000, 3))).round().clip(0, steps - 1)
    data = dataset_from_counts((ratings[:, :, None] == np.arange(steps)).sum(axis=1), gold=truth)
    got, majority = (scores(ml.fit(data, how, level="ordinal").probabilities, data) for how in ("auto", "majority"))
    assert got["accuracy"] > majority["accuracy"] - 2
    assert got["too sure"] < 10


def test_scores_predict_real_held_out_ratings_as_well_as_the_mean(shared):
    for name, votes in real_sets(shared / "data"):
        errors = held_out(votes, 0)
        assert errors["score"] <= errors["mean of the others"], name


def test_a_harsh_raters_three_counts_as_a_kind_raters_four():
    truth = np.random.default_rng(0).integers(2, 6, 200)
    rows = [(item, who, score + more) for item, score in enumerate(truth) for who, more in (("harsh", 0), ("kind", 1))]
    votes = pd.DataFrame([*rows, (200, "harsh", 3), (201, "kind", 4)], columns=["item", "assessor", "label"])
    result = ml.fit(ml.read(votes), level="interval")
    assert result.scores["score"][200] == pytest.approx(result.scores["score"][201], abs=0.05)
    assert result.raters["leniency"].to_dict() == pytest.approx({"harsh": -0.5, "kind": 0.5}, abs=0.03)


def test_the_noisy_rater_is_found():
    random = np.random.default_rng(0)
    noise, truth = np.array([0.5, 0.5, 0.5, 0.5, 1.5]), random.normal(10, 2, (300, 1))
    wide = pd.DataFrame((truth + random.normal(0, noise, (300, 5))).round().astype(int))
    votes = wide.rename_axis(index="item", columns="assessor").stack().rename("label").reset_index()
    found = ml.fit(ml.read(votes), level="interval").raters["noise"].sort_index()
    # Each is shrunk a little towards the crowd's.
    np.testing.assert_allclose(found, np.hypot(noise, 12**-0.5), rtol=0.2)


@pytest.mark.parametrize("top", [7, 100])
def test_features_count_only_where_they_predict_the_score(top):
    votes, truth = simulated(0, items=300, each=2, top=top)
    random, ids = np.random.default_rng(99), np.arange(300)
    useful = pd.DataFrame({"item": ids, "x": truth / truth.std() + random.normal(0, 0.4, 300)})
    alone = against_truth(votes, truth)
    helped = against_truth(votes, truth, useful)
    assert helped["error ratio"] < 0.85 * alone["error ratio"]
    assert helped["covered"] > 0.9
    assert against_truth(votes, truth, useful.assign(x=random.normal(size=300))) == alone


def test_words_score_from_one_and_a_class_off_the_scale_has_no_score():
    said = {"a": "low low low", "b": "high high mid", "c": "skip skip low", "d": "low high skip", "e": "mid mid mid"}
    rows = [(item, who, label) for item, labels in said.items() for who, label in enumerate(labels.split())]
    data = ml.read(pd.DataFrame(rows, columns=["item", "assessor", "label"]))
    result = ml.fit(data, level="ordinal", order=["low", "mid", "high"])
    score = result.scores["score"]
    assert result.labels["c"] == "skip" and np.isnan(score["c"])
    assert 1 <= score["a"] < score["e"] < score["b"] <= 3


def test_a_trusted_item_scores_its_class():
    data = ml.read(simulated(0, items=40)[0])
    result = ml.fit(replace(data, trusted=np.where(np.arange(40) == 3, 0, -1)), level="interval")
    assert result.scores.iloc[3].tolist() == [data.classes[0]] * 3


def test_counts_get_scores_and_no_raters():
    result = ml.fit(dataset_from_counts(np.array([[9, 1, 0], [2, 6, 2], [0, 1, 9], [0, 1, 0]])), level="interval")
    width = result.scores["score_high"] - result.scores["score_low"]
    assert result.scores["score"][:3].is_monotonic_increasing and result.raters is None
    assert width[3] > width[1]


def test_a_named_method_summarises_its_posterior_and_says_so():
    votes = simulated(0, items=30)[0]
    result = ml.fit(ml.read(votes), "majority", level="interval")
    np.testing.assert_allclose(result.scores["score"].sort_index(), votes.groupby("item")["label"].mean())
    assert [note.code for note in result.notes] == ["scale-not-modelled"]


def test_without_a_level_there_are_no_scores_and_words_need_an_order():
    assert ml.fit(crowd()).scores is None
    with pytest.raises(ml.InputError, match="order of the classes"):
        ml.fit(crowd(), level="ordinal")


def test_one_rating_an_item_says_what_is_assumed():
    result = ml.fit(ml.read(simulated(0, items=100, each=1)[0]), level="interval")
    assert [note.code for note in result.notes] == ["assumed-accuracy"]
    assert not result.raters["leniency"].any()


@given(
    st.builds(
        crowd,
        st.integers(0, 10**6),
        items=st.integers(1, 40),
        classes=st.integers(2, 6),
        skills=st.lists(st.floats(0.2, 1), min_size=1, max_size=5),
        features=st.sampled_from([0, 2]),
        gaps=st.sampled_from([0, 0.6]),
    )
)
def test_scores_lie_within_their_intervals_whatever_the_order_of_the_rows(data):
    result, other = (ml.fit(each, level="ordinal", order=data.classes, max_iter=8) for each in (data, shuffled(data)))
    score, low, high = result.scores.to_numpy().T
    assert ((low >= 1) & (low <= score + 1e-9) & (score <= high + 1e-9) & (high <= len(data.classes))).all()
    np.testing.assert_allclose(other.scores.loc[data.items], result.scores, atol=1e-4)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).scores, result.scores)


def test_the_ledger_of_a_rating_adds_up():
    result = ml.fit(ml.read(simulated(0, items=60)[0]), level="interval")
    reasons = ledger(result, 0, iteration=result.history[-1])
    favoured, rival = np.log(result.history[-1].posterior[0, [reasons.favoured, reasons.rival]])
    assert len(reasons.lines) == 4
    assert sum(line.log_odds for line in reasons.lines) == pytest.approx(favoured - rival)


def long(ratings):
    item, assessor = np.indices(ratings.shape).reshape(2, -1)
    return pd.DataFrame({"item": item, "assessor": assessor, "label": ratings.ravel()})


def stars(assessors=3, items=100):
    random = np.random.default_rng(0)
    truth = random.uniform(1, 5, items)
    return truth, (truth[:, None] + random.normal(0, 0.5, (items, assessors))).round().clip(1, 5).astype(int)


def score_of(ratings, level="interval"):
    result = ml.fit(ml.read(long(ratings), layout="long", accept="all"), level=level)
    return result, result.scores["score"].sort_index().to_numpy()


@pytest.mark.parametrize(("wild", "level"), [(99, "interval"), (-999, "interval"), (99, "ordinal")])
def test_a_wild_value_is_named_and_moves_no_other_score(wild, level):
    ratings = stars()[1]
    clean = score_of(ratings)[1]
    ratings[0, 0] = wild
    result, score = score_of(ratings, level)
    assert np.abs(score - clean)[1:].max() < 0.1 and abs(score[0] - ratings[0, 1:].mean()) < 0.5
    assert [str(wild) in note.message for note in result.notes if note.code == "wild-rating"] == [True]


def test_guessers_are_found_and_not_taken_for_lenient():
    truth, ratings = stars(assessors=7, items=200)
    ratings[:, 3:] = np.random.default_rng(1).choice([1, 4, 5], (200, 4), p=[0.15, 0.15, 0.7])
    result, score = score_of(ratings)
    guessing = result.raters["guessing"].sort_index().to_numpy()
    assert guessing[:3].max() < 0.1 and guessing[3:].min() > 0.8
    assert np.sqrt(np.mean((score - truth) ** 2)) < 1.1 * np.sqrt(np.mean((ratings[:, :3].mean(axis=1) - truth) ** 2))


@pytest.mark.parametrize("noise", [5, 0.01])
def test_ratings_with_decimals_are_numbers_as_exact_as_their_mean(noise):
    random = np.random.default_rng(0)
    truth = random.normal(50, 15, 800)
    ratings = (truth[:, None] + random.normal(0, noise, (800, 3))).round(4)
    result, score = score_of(ratings)
    assert len(result.data.classes) <= 101
    assert np.median(np.abs(score - truth)) < 1.1 * np.median(np.abs(ratings.mean(axis=1) - truth))


def test_iterate_takes_ratings_with_decimals_for_numbers_as_fit_does():
    random = np.random.default_rng(0)
    data = ml.read(long(random.normal(50, 15, (100, 1)) + random.normal(0, 2, (100, 3))), layout="long", accept="all")
    *_, last = ml.iterate(data, max_iter=3)
    np.testing.assert_array_equal(last.posterior, ml.fit(data, max_iter=3).history[-1].posterior)


def test_decimal_gold_is_scored_in_steps_and_kept_exactly_when_trusted():
    ratings = np.random.default_rng(0).normal(50, 15, (200, 1)) + np.array([0, 0.1])
    data = ml.read(long(ratings.round(3)), gold=pd.DataFrame({"item": [0], "label": [12.3456]}), accept="all")
    assert ml.fit(data, level="interval", trust_gold=True).scores["score"][0] == pytest.approx(12.3456)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_the_unit_of_the_ratings_changes_nothing(unit):
    ratings = stars(items=20)[1]
    np.testing.assert_allclose(score_of(ratings * unit)[1] / unit, score_of(ratings)[1], rtol=1e-6)
