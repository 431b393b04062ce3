from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import dirichlet_multinomial

import mlabel_core as ml
from benchmarks.crowd_sets import scores, thinned
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.fitting import dataset_from_counts
from mlabel_core.inference.votes.priors import Crowd, crowd_of, priors_both_ways
from tests.inference.crowds import crowd


@pytest.mark.parametrize("counts", [[1, 0, 0], [2, 1, 0], [0, 7, 30]])
def test_the_prior_is_scipys_dirichlet_multinomial_mixed_with_misleading_items(counts):
    shares, misleading = np.array([0.5, 0.3, 0.2]), hyperpriors.MISLEADING_SHARE
    chances = 0.6 * np.eye(3) + 0.4 * shares
    likelihood = dirichlet_multinomial.pmf(counts, hyperpriors.ITEM_CONCENTRATION * chances, sum(counts))
    expected = (1 - misleading) * likelihood + misleading * likelihood @ shares
    np.testing.assert_allclose(Crowd(shares, 0.6, 0).prior(np.array([counts], float))[0], expected / expected.sum())


def test_features_correct_lone_votes_where_shares_call_them_certain():
    data = thinned(crowd(items=400, signal=2.0), "one", 0)
    shares, agreement = (ml.fit(data, "em-prior", prior=prior) for prior in ("shares", "agreement"))
    before, after = scores(shares.probabilities, data), scores(agreement.probabilities, data)
    assert before["too sure"] > 25 and abs(after["too sure"]) < 8
    assert after["accuracy"] > before["accuracy"] + 12
    assert "assumes a vote to be right" in agreement.reason


def test_the_fit_uses_the_prior_that_is_shown_and_its_objective_never_falls():
    data = crowd(gaps=0.3)
    result = ml.fit(data, "em-prior", prior="agreement")
    np.testing.assert_allclose(result.priors, priors_both_ways(data, data.counts)["agreement"])
    assert (result.priors > 0).all(axis=None) and (np.diff(result.objective) > -1e-9).all()
    assert "how often the assessors agree" in crowd_of(data).assumption


def test_trusted_items_stay_certain_and_candidates_stay_the_only_choices():
    data = crowd()
    pinned = ml.fit(replace(data, trusted=np.where(np.arange(120) == 0, 2, -1)), "em-prior", prior="agreement")
    assert pinned.probabilities[0].tolist() == [0, 0, 1]
    listed = replace(dataset_from_counts(data.counts > 0, data.features), is_candidates=True)
    assert not ml.fit(listed, "em-prior", prior="agreement").probabilities[data.counts == 0].any()


def test_an_unknown_prior_is_refused_and_an_unused_one_noted():
    with pytest.raises(ml.InputError, match="shares, agreement"):
        ml.fit(crowd(), prior="flat")
    assert "unused-setting" in [note.code for note in ml.fit(crowd(), "majority", prior="agreement").notes]
