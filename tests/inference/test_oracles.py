"""The loop against independent implementations, hand arithmetic and published figures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from statsmodels.stats.proportion import proportion_confint

import mlabel_core as ml
from mlabel_core.data.dataset import Votes
from mlabel_core.inference import blocks
from mlabel_core.inference.classifiers import features, maxent
from mlabel_core.inference.classifiers.features import TEXT_SCALE, encoded
from mlabel_core.inference.scoring import accuracy, reliability, wilson
from mlabel_core.inference.votes.priors import prior_from_counts
from tests.inference.crowds import crowd


def scikit_learn_loop(data, C, iterations):
    rows = StandardScaler().fit_transform(data.features)
    prior = posterior = data.counts / data.counts.sum(axis=1, keepdims=True)
    item, candidate = np.nonzero(prior)
    for _ in range(iterations):
        model = LogisticRegression(C=C, tol=1e-9, max_iter=2000)
        product = prior * model.fit(rows[item], candidate, sample_weight=posterior[item, candidate]).predict_proba(rows)
        posterior = product / product.sum(axis=1, keepdims=True)
    return posterior


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("C", [0.05, 1.0])
def test_em_prior_matches_a_loop_around_logistic_regression(classes, C):
    data = crowd(classes=classes, features=4)
    result = ml.fit(data, "em-prior", C=C)
    assert result.converged
    np.testing.assert_allclose(result.probabilities, scikit_learn_loop(data, C, result.iterations), atol=1e-3)


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_single_iterations_match_too(steps):
    data = crowd()
    result = ml.fit(data, "em-prior", C=1, max_iter=steps)
    np.testing.assert_allclose(result.probabilities, scikit_learn_loop(data, 1, steps), atol=5e-3)


def test_the_path_for_large_data_gives_the_same_answers(monkeypatch):
    data = crowd(items=900, features=5)
    dawid_skene = ml.fit(data, "dawid-skene").probabilities
    monkeypatch.setattr(features, "SINGLE_PRECISION_CELLS", 0)
    monkeypatch.setattr(maxent, "MOST_PRODUCTS_FOR_FINE", 0)
    monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 1)
    monkeypatch.setattr(blocks, "MIN_ITEMS_PER_BLOCK", 200)
    np.testing.assert_allclose(ml.fit(data, "em-prior", C=1).probabilities, scikit_learn_loop(data, 1, 40), atol=1e-3)
    np.testing.assert_allclose(ml.fit(data, "dawid-skene").probabilities, dawid_skene, atol=1e-12)


def test_a_scikit_learn_classifier_can_stand_in_for_the_default():
    data = crowd()
    theirs = ml.fit(data, "em-prior", classifier=LogisticRegression(tol=1e-8))
    np.testing.assert_allclose(theirs.probabilities, ml.fit(data, "em-prior", C=1).probabilities, atol=1e-3)


def test_naive_fits_once_to_equal_candidates_and_keeps_the_prior():
    data = crowd()
    result = ml.fit(data, "naive", C=1)
    equal = (data.counts > 0) / (data.counts > 0).sum(axis=1, keepdims=True)
    rows, (item, candidate) = StandardScaler().fit_transform(data.features), np.nonzero(equal)
    model = LogisticRegression(tol=1e-9).fit(rows[item], candidate, sample_weight=equal[item, candidate])
    assert result.iterations == 1
    np.testing.assert_allclose(result.probabilities, equal)
    np.testing.assert_allclose(result.predict(data.features), model.predict_proba(rows), atol=1e-4)


def test_dawid_skene_matches_the_equations_written_out_with_sets_and_objective():
    plain = crowd(items=40, gaps=0.3, features=0)
    choice = np.where(np.arange(len(plain.votes)) % 7 == 3, 3, plain.votes.choice)
    data = replace(plain, votes=replace(plain.votes, choice=choice, class_sets=((0, 2),)))
    votes = list(zip(data.votes.item, data.votes.assessor, choice, strict=True))
    voted = data.counts.sum(axis=1) > 0
    posterior = prior_from_counts(data.counts)
    for _ in range(4):
        confusion = np.zeros((4, 3, 3))
        for item, assessor, said in votes:
            if said < 3:
                confusion[assessor, :, said] += posterior[item]
        confusion /= confusion.sum(axis=2, keepdims=True)
        joint = np.tile(posterior[voted].mean(axis=0), (40, 1))
        for item, assessor, said in votes:
            joint[item] *= confusion[assessor][:, [said] if said < 3 else [0, 2]].sum(axis=1)
        posterior = joint / joint.sum(axis=1, keepdims=True)

    result = ml.fit(data, "dawid-skene", shrinkage=0, max_iter=4, tol=0)
    np.testing.assert_allclose(result.probabilities, posterior, atol=1e-10)
    assert result.objective[-1] == pytest.approx(np.log(joint.sum(axis=1)).sum())
    assert "set-votes" in [note.code for note in result.notes]


def test_unshrunk_dawid_skene_reproduces_the_1979_figures(shared):
    data = ml.read(shared / "data/reference/dawid_skene1979.csv", repeats="all")
    result = ml.fit(data, "dawid-skene", shrinkage=0)
    np.testing.assert_allclose(result.history[-1].prediction[0], [0.40, 0.42, 0.11, 0.07], atol=0.006)
    assert list(result.labels[["1", "2", "3", "4", "5", "6"]]) == ["1", "4", "2", "2", "2", "2"]
    first = data.votes.where(data.votes.assessor == data.assessors.get_loc("1"))
    seen = result.probabilities[first.item].T @ np.eye(4)[first.choice]
    published = [[0.89, 0.11, 0, 0], [0.07, 0.88, 0.05, 0], [0, 0.34, 0.66, 0], [0, 0, 0.56, 0.44]]
    np.testing.assert_allclose(seen / seen.sum(axis=1, keepdims=True), published, atol=0.006)


def test_em_prior_beats_the_majority_on_real_music_votes(shared):
    folder = shared / "data/crowd/music_genre"
    data = ml.read(folder / "votes.csv", items=folder / "items.csv", gold=folder / "gold.csv")
    assert accuracy(ml.fit(data, "majority").probabilities, data).value == pytest.approx(0.704, abs=0.001)
    assert accuracy(ml.fit(data, "em-prior").probabilities, data).value >= 0.76


@pytest.mark.parametrize(
    ("smoothing", "sharpness", "expected"),
    [(0, 1, [2 / 3, 1 / 3, 0]), (1, 1, [3 / 6, 2 / 6, 1 / 6]), (0, 2, [0.8, 0.2, 0]), (0, 0, [0.5, 0.5, 0]),
     (1, 0, [1 / 3] * 3), (0, 5000, [1, 0, 0])],
)  # fmt: skip
def test_two_votes_against_one(smoothing, sharpness, expected):
    prior = prior_from_counts(np.array([[2.0, 1, 0], [0, 0, 0]]), smoothing, sharpness)
    np.testing.assert_allclose(prior, [expected, [1 / 3] * 3], atol=1e-12)


def test_a_vote_for_a_set_counts_for_each_of_its_classes():
    votes = Votes(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([3, 0, 1]), np.ones(3), ((0, 2),))
    data = replace(crowd(items=2, features=0), votes=votes)
    np.testing.assert_array_equal(data.counts, [[2, 0, 1], [0, 1, 0]])


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (3, 10), (10, 10), (731, 1000)])
def test_wilson_interval(successes, trials):
    assert wilson(successes, trials) == pytest.approx(proportion_confint(successes, trials, method="wilson"), abs=1e-6)


def test_scoring_splits_ties_and_skips_unknown_and_pinned_items():
    data = replace(crowd(items=5, classes=2), gold=np.array([0, 0, 1, -1, 0]), trusted=np.array([-1, -1, -1, -1, 0]))
    probabilities = np.array([[0.5, 0.5], [0.97, 0.03], [0.99, 0.01], [0, 1], [1, 0]])
    score = accuracy(probabilities, data)
    assert (score.value, score.items) == (0.5, 3)
    expected = pd.DataFrame({"confidence": [0.5, 0.98], "accuracy": [0.5, 0.5], "items": [1, 2]})
    pd.testing.assert_frame_equal(reliability(probabilities, data)[expected.columns], expected)


def test_texts_are_weighed_as_by_scikit_learns_tf_idf():
    random = np.random.default_rng(0)
    texts = pd.DataFrame({"text": [" ".join(random.choice([*"abcdefgh!"], size)) for size in range(40)]}, dtype=str)
    theirs = TfidfVectorizer(tokenizer=str.split, token_pattern=None, ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    theirs.fit(texts["text"][:30])
    ours, expected = encoded(texts[:30])[0](texts).words, TEXT_SCALE * theirs.transform(texts["text"])
    np.testing.assert_allclose((ours @ ours.T).toarray(), (expected @ expected.T).toarray())
