"""Unusual data, bad settings, and watching or stopping a fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import mlabel_core as ml
from mlabel_core.inference import fitting
from mlabel_core.inference.fitting import dataset_from_counts, opening_method, run
from mlabel_core.inference.scoring import accuracy
from mlabel_core.inference.settings import CLASSIFIERS, METHODS, Settings
from mlabel_core.support.progress import Stopped
from tests.inference.crowds import crowd


def codes(result):
    return [note.code for note in result.notes]


@pytest.mark.parametrize("method", METHODS)
def test_a_tie_is_reported_and_takes_the_first_class(method):
    votes = pd.DataFrame({"item": [1, 1, 2, 2], "assessor": ["x", "y", "x", "y"], "label": ["b", "a", "a", "b"]})
    result = ml.fit(ml.read(votes), method)
    assert result.tied.all()
    assert result.labels.to_dict() == {1: "a", 2: "a"}


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("method", METHODS)
def test_one_class_is_certain(method, classifier):
    data = dataset_from_counts(np.full((12, 1), 2), np.arange(24.0).reshape(12, 2))
    assert (ml.fit(data, method, classifier=classifier).confidence == 1).all()


@pytest.mark.parametrize("method", ["auto", "majority", "em-prior", "dawid-skene"])
def test_one_assessor_keeps_their_labels(method):
    data = crowd(skills=[0.8], features=0)
    np.testing.assert_array_equal(ml.fit(data, method).label_positions, data.votes.choice)


def described(gold, rng):
    """Each kind of feature, carrying the class, with a fifth of the cells empty."""
    columns = {
        "number": pd.Series(gold * 1e6 + rng.normal(size=len(gold))),
        "category": pd.Series(np.array(["red", "green"])[gold], dtype="category"),
        "text": pd.Series(np.array(["a dull slow film", "a fine warm film"])[gold], dtype="str"),
        "unspaced text": pd.Series(np.array(["这部电影很差", "这部电影很好"])[gold], dtype="str"),
    }
    return {kind: column.mask(np.arange(len(gold)) % 5 == 0) for kind, column in columns.items()}


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("kind", ["number", "category", "text", "unspaced text"])
def test_each_kind_of_feature_labels_the_items_without_votes(kind, classifier):
    rng = np.random.default_rng(0)
    gold = rng.integers(2, size=150)
    counts = np.eye(2)[gold] * (np.arange(150) < 120)[:, None]
    column = described(gold, rng)[kind]
    table = pd.DataFrame({kind: column, "constant": 0.1, "empty": np.nan})
    result = ml.fit(dataset_from_counts(counts, table), "em-prior", classifier=classifier)
    known = column.notna().to_numpy()
    np.testing.assert_array_equal(result.label_positions[known], gold[known])
    np.testing.assert_allclose(result.predict(table)[120:], result.probabilities[120:], atol=1e-6)


def test_the_units_of_a_feature_do_not_matter():
    data = crowd()
    rescaled = replace(data, features=data.features * [1e200, 1e-9] + [0, 1e-3])
    fits = [ml.fit(each, "em-prior", C=1).probabilities for each in (data, rescaled)]
    np.testing.assert_allclose(*fits, atol=1e-6)


def test_an_infinite_feature_is_named():
    with pytest.raises(ml.InputError, match='"size" has an infinite value'):
        ml.fit(dataset_from_counts(np.eye(2), pd.DataFrame({"size": [1, np.inf]})), "em-prior")


def test_new_items_need_the_same_columns():
    data = crowd()
    with pytest.raises(ml.InputError, match='lack the features "1"'):
        ml.fit(data, "em").predict(data.features[[0]])


@pytest.mark.parametrize(
    "setting",
    [{"method": "best"}, {"C": 0}, {"C": "big"}, {"C": np.nan}, {"smoothing": -1}, {"sharpness": np.inf},
     {"max_iter": 0}, {"max_iter": 1.5}, {"tol": "small"}, {"classifier": "svm"}, {"smothing": 1}],
)  # fmt: skip
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ml.InputError, match=next(iter(setting))):
        ml.fit(crowd(), **setting)


def test_too_many_classes_are_refused_with_a_remedy(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_CLASSES", 2)
    with pytest.raises(ml.InputError, match="Merge classes"):
        ml.fit(crowd())


def test_trusting_gold_needs_some():
    with pytest.raises(ml.InputError, match="no gold"):
        ml.fit(dataset_from_counts(np.eye(2)), trust_gold=True)


def test_the_check_of_the_features_says_when_it_predicted_trusted_answers():
    assert "predict held-out votes:" in ml.fit(crowd()).feature_check.message
    trusting = ml.fit(crowd(), trust_gold=True)
    assert "trusted answers" in trusting.feature_check.message and "trusted answers" in trusting.reason


def test_other_scikit_learn_classifiers():
    data = crowd(items=300)
    majority = accuracy(ml.fit(data, "majority").probabilities, data).value
    piped = ml.fit(data, "em-prior", classifier=make_pipeline(StandardScaler(), DecisionTreeClassifier(max_depth=2)))
    unweighted = ml.fit(data, "em-prior", classifier=KNeighborsClassifier(25))
    assert "hard-labels" in codes(unweighted) and "hard-labels" not in codes(piped)
    assert min(accuracy(each.probabilities, data).value for each in (piped, unweighted)) > majority
    with pytest.raises(ml.InputError, match="predict_proba"):
        ml.fit(data, "em-prior", classifier=LinearSVC())


def test_warnings_say_what_is_missing():
    assert "no-features" in codes(ml.fit(crowd(features=0), "em-prior"))
    assert "features-do-not-help" in codes(ml.fit(crowd(signal=0), "em-prior"))
    assert "no-assessors" in codes(ml.fit(dataset_from_counts(crowd().counts), "dawid-skene"))
    assert codes(ml.fit(crowd(), "em-prior", max_iter=1)) == ["not-converged"]


def test_data_opens_on_em_prior_only_where_the_features_help():
    assert [opening_method(crowd(**each)) for each in ({}, {"signal": 0}, {"features": 0})] == [
        "em-prior",
        "auto",
        "auto",
    ]


def test_iterations_are_read_only_and_end_at_the_fit():
    data = crowd()
    iterations = list(ml.iterate(data, "em-prior"))
    np.testing.assert_array_equal(iterations[-1].posterior, ml.fit(data, "em-prior").probabilities)
    with pytest.raises(ValueError, match="read-only"):
        iterations[1].posterior[0] = 0


@pytest.mark.parametrize(("stage", "iterations"), [("Checking the features", 0), ("Iteration 3", 2)])
def test_a_stopped_fit_returns_what_it_has(stage, iterations):
    def stop_there(now, done):
        if now == stage:
            raise Stopped

    result = run(crowd(), Settings(method="em"), on_progress=stop_there)
    assert (result.iterations, result.converged, codes(result)) == (iterations, False, ["stopped"])
    np.testing.assert_allclose(result.probabilities.sum(axis=1), 1)


def test_a_fit_can_be_stopped_while_it_counts_words():
    data, stages = crowd(items=1500), []
    texts = pd.DataFrame({"text": [f"word {number % 9}" for number in range(1500)]}, index=data.items)

    def listen(stage, done):
        stages.append((stage, done))
        if done:
            raise Stopped

    result = run(replace(data, features=texts), Settings(method="em", C=1), on_progress=listen)
    assert result.stopped and stages[-1] == ("Counting the words", 1 / 3)


def test_history_keeps_within_its_budget_and_all_the_summaries():
    data = crowd()
    result = run(data, Settings(method="em", tol=0, max_iter=12), history_bytes=5 * 3 * data.counts.nbytes)
    kept = [iteration.number for iteration in result.history]
    assert (len(kept), kept[:2], kept[-1], len(result.objective)) == (5, [0, 1], 12, 12)


@pytest.mark.parametrize("method", METHODS)
def test_a_class_that_only_the_gold_names_changes_no_fit_unless_trusted(method):
    voted = crowd(classes=2, gaps=0.2)
    said = voted.votes
    votes = pd.DataFrame(
        {"item": voted.items[said.item], "assessor": said.assessor, "label": voted.classes[said.choice]}
    )
    gold = pd.DataFrame({"item": ["i0", "i1"], "label": ["c1", "a rarity"]})
    without, with_gold = (ml.read(votes, items=voted.features, gold=each) for each in (None, gold))
    blind, scored = (ml.fit(data, method, smoothing=0.5) for data in (without, with_gold))
    np.testing.assert_allclose(scored.posteriors[["c0", "c1"]], blind.posteriors, atol=1e-12)
    np.testing.assert_allclose(scored.predict(voted.features)[["c0", "c1"]], blind.predict(voted.features), atol=1e-12)
    assert accuracy(scored.probabilities, with_gold).value <= 0.5
    assert ml.fit(with_gold, method, trust_gold=True).labels["i1"] == "a rarity"
