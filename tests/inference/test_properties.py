from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlabel_core as ml
from mlabel_core.inference.fitting import dataset_from_counts
from mlabel_core.inference.result import ledger
from mlabel_core.inference.settings import CLASSIFIERS, METHODS
from tests.inference.crowds import crowd, shuffled

crowds = st.builds(
    crowd,
    st.integers(0, 10**6),
    items=st.integers(1, 50),
    classes=st.integers(2, 5),
    skills=st.lists(st.floats(0.2, 1), min_size=1, max_size=6),
    features=st.integers(0, 4),
    gaps=st.sampled_from([0, 0.3, 0.7]),
)
methods = st.sampled_from(list(METHODS))


@given(crowds, methods)
def test_posteriors_sum_to_one_and_are_zero_where_the_prior_is(data, method):
    for iteration in ml.iterate(data, method, max_iter=8):
        np.testing.assert_allclose(iteration.posterior.sum(axis=1), 1)
        assert not iteration.posterior[iteration.prior == 0].any()
        if method != "naive":
            product = iteration.prior * iteration.prediction
            np.testing.assert_allclose(iteration.posterior, product / product.sum(axis=1, keepdims=True), atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
@given(data=crowds)
def test_row_order_and_assessors_names_change_nothing(data, method):
    first, second = (ml.fit(each, method, max_iter=12) for each in (data, shuffled(data)))
    np.testing.assert_allclose(second.posteriors.loc[data.items], first.posteriors, atol=1e-6)
    assert (second.C, second.chosen) == (first.C, first.chosen)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_row_order_changes_nothing_with_any_classifier(classifier):
    data = crowd()
    first, second = (ml.fit(each, "em-prior", classifier=classifier, max_iter=3) for each in (data, shuffled(data)))
    np.testing.assert_allclose(second.posteriors.loc[data.items], first.posteriors, atol=1e-6)


@given(crowds, st.sampled_from(["em", "em-prior", "dawid-skene"]), st.sampled_from([0.01, 1, 100]))
def test_the_objective_never_falls(data, method, C):
    objective = ml.fit(data, method, C=C, shrinkage=0, max_iter=25).objective
    assert (np.diff(objective) >= -1e-9).all()


@given(crowds)
def test_a_prior_that_is_equal_over_the_candidates_gives_em(data):
    em = ml.fit(data, "em", C=1).probabilities
    np.testing.assert_allclose(ml.fit(data, "em-prior", C=1, sharpness=0).probabilities, em)
    equal = dataset_from_counts((data.counts > 0) * 3, data.features)
    np.testing.assert_allclose(ml.fit(equal, "em-prior", C=1).probabilities, em)


@given(crowds, methods)
def test_gold_never_reaches_a_fit_unasked(data, method):
    other_gold = replace(data, gold=(data.gold + 1) % len(data.classes))
    fits = [ml.fit(each, method, max_iter=5).probabilities for each in (data, other_gold)]
    np.testing.assert_array_equal(*fits)


@given(crowds, methods)
def test_trusted_items_stay_pinned_even_against_every_vote(data, method):
    gold = np.where(np.arange(len(data.items)) % 3 == 0, data.counts.argmin(axis=1), -1)
    result = ml.fit(replace(data, gold=gold), method, trust_gold=True, max_iter=5)
    np.testing.assert_array_equal(result.probabilities[gold >= 0], np.eye(len(data.classes))[gold[gold >= 0]])


@given(crowds, methods)
def test_a_ledger_adds_up_to_the_posterior_odds(data, method):
    result = ml.fit(data, method, smoothing=0.5, max_iter=5)
    reasons = ledger(result, 0)
    with np.errstate(divide="ignore"):
        favoured, rival = np.log(result.probabilities[0, [reasons.favoured, reasons.rival]])
    assert sum(line.log_odds for line in reasons.lines) == pytest.approx(favoured - rival, abs=1e-6)


@given(crowds)
def test_calibrating_one_model_changes_none_of_its_labels(data):
    result = ml.fit(data, max_iter=5)
    posterior = result.history[-1].posterior
    labels = result.calibration(posterior, data.votes_per_item).argmax(axis=1)
    np.testing.assert_allclose(posterior[np.arange(len(labels)), labels], posterior.max(axis=1), atol=1e-5)
    np.testing.assert_allclose(result.probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("method", ["dawid-skene", "em-assessors"])
def test_cutting_the_work_into_blocks_changes_nothing(method, monkeypatch):
    data = crowd(items=90, classes=5, gaps=0.3)
    whole = ml.fit(data, method, C=1, max_iter=10)
    monkeypatch.setattr("mlabel_core.inference.blocks.CELLS_PER_BLOCK", 200)
    monkeypatch.setattr("mlabel_core.inference.blocks.MIN_ITEMS_PER_BLOCK", 7)
    cut = ml.fit(data, method, C=1, max_iter=10)
    assert np.allclose(cut.probabilities, whole.probabilities, rtol=0, atol=1e-8)
    assert np.allclose(cut.objective, whole.objective, rtol=1e-9)
