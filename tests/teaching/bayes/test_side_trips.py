import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats
from sklearn.naive_bayes import CategoricalNB

from mlabel_core.teaching.bayes.side_trips import (
    BIN_WIDTHS,
    DEGREES,
    FEELS,
    NEW_CLIENTS,
    Belief,
    ClientTable,
    Decision,
    binned,
    mixture,
    simulated_days,
    simulated_votes,
)


@given(st.floats(0.05, 0.95), st.integers(1, 20), st.integers(1, 20))
def test_the_boundary_has_the_least_cost(prior, miss, alarm):
    def cost(boundary):
        return miss * prior * stats.norm.cdf(boundary, 60, 10) + alarm * (1 - prior) * stats.norm.sf(boundary, 40, 10)

    decision, best = Decision(prior, miss, alarm), optimize.minimize_scalar(cost, bounds=(10, 90))
    assert decision.boundary == pytest.approx(best.x, abs=0.01)
    assert decision.mistakes(decision.boundary)[2] == pytest.approx(best.fun)
    at_boundary = np.array([decision.boundary])
    assert np.ptp(decision.expected_costs(at_boundary)) == pytest.approx(0, abs=1e-9)
    assert decision.posteriors(at_boundary)[0, 0] == pytest.approx(decision.threshold)


def test_maximum_likelihood_is_map_with_equal_priors():
    assert Decision(0.5).boundary == 50


def test_a_certain_prior_has_no_boundary_and_no_cost():
    for prior, boundary in ((0.0, math.inf), (1.0, -math.inf)):
        assert Decision(prior).boundary == boundary
        assert Decision(prior).mistakes(boundary)[2] == 0


@pytest.mark.parametrize("width", BIN_WIDTHS)
def test_a_bins_posterior_is_its_share_of_days(width):
    low = -10 + (18.5 + 10) // width * width
    days = np.array([((low <= each) & (each < low + width)).sum() for each in simulated_days()])
    assert binned(width).table(18.5).posterior == pytest.approx(days / days.sum())


def test_an_empty_bin_has_no_answer_where_a_mixture_has_one():
    assert binned(0.5).table(-10).posterior is None
    assert FEELS[mixture(2).table(-10).winner] == "cold"


def test_lumpy_densities_give_flat_plateaus():
    densities, cold = mixture(2), (DEGREES > -5) & (DEGREES < 3)
    assert integrate.trapezoid(densities.likelihoods, DEGREES) == pytest.approx([1] * 4, abs=0.01)
    assert densities.likelihoods[0, cold].max() > 3 * densities.likelihoods[0, cold].min()
    assert densities.posteriors[0, cold].min() > 0.99


def test_cells_multiply_and_most_are_empty():
    assert [ClientTable(d, 5, 200).rule_of_thumb for d in (1, 2)] == [20, 400]
    assert [ClientTable(d, 5, 200).models()[1][0] for d in (1, 2, 10)] == [2, 5, 65]
    assert ClientTable(1, 5, 200).empty_cells == 0
    assert ClientTable(10, 10, 200).empty_cells == 10**10 - 200


@given(st.integers(1, 4), st.integers(2, 6), st.sampled_from([20, 400]))
def test_the_picture_holds_every_client(d, bins, clients):
    table = ClientTable(d, bins, clients)
    cells = sum(table.slice(d))
    assert (cells.size, cells.sum(), (cells == 0).sum()) == (table.cells, clients, table.empty_cells)


def test_naive_bayes_matches_scikit_learn_and_outlasts_the_table():
    table = ClientTable(8, 5, 200)
    bins, risky = table.binned, table.is_risk
    oracle = CategoricalNB().fit(bins[NEW_CLIENTS:], risky[NEW_CLIENTS:])
    assert table.models()[2][1] == pytest.approx(oracle.score(bins[:NEW_CLIENTS], risky[:NEW_CLIENTS]), abs=1e-3)
    assert table.models()[0][1] < 0.52


def test_with_plenty_of_clients_the_gaussian_nears_the_best_possible():
    best = stats.norm.cdf(0.9 * math.sqrt(4) / 2)
    assert ClientTable(4, 5, 10_000).models()[1][1] == pytest.approx(best, abs=0.025)


def test_the_posterior_over_a_share_is_bayes_theorem_on_a_grid():
    shares, prior = (np.arange(20_000) + 0.5) / 20_000, Belief.prior(0.3, 10)
    plausibility = shares**2 * (1 - shares) ** 6
    for vote in "yynyy":
        plausibility = plausibility * (shares if vote == "y" else 1 - shares)
    plausibility /= plausibility.sum()
    posterior = prior.after("yynyy")
    np.testing.assert_allclose(posterior.density(shares) / len(shares), plausibility, atol=1e-9)
    assert posterior.mean == pytest.approx(plausibility @ shares)
    assert posterior.chance_of_majority == pytest.approx(plausibility[shares > 0.5].sum())
    assert posterior.interval == pytest.approx(shares[np.searchsorted(plausibility.cumsum(), [0.025, 0.975])], abs=1e-4)


def test_simulated_people_are_the_same_however_many_are_asked():
    assert simulated_votes(0.7, 200).startswith(simulated_votes(0.7, 10))
    assert simulated_votes(0.7, 200).count("y") == pytest.approx(140, abs=15)
