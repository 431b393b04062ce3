import numpy as np
import pytest

from mlabel_core.analysis.allocation.gain import Beliefs, spend


def beliefs(log_odds, votes, information=2.0, correlation=0.2):
    log_odds = np.array([log_odds], float)
    others = (np.broadcast_to(each, log_odds.shape) for each in (votes, information, correlation))
    return Beliefs(1 / (1 + np.exp(log_odds)), log_odds, *others)


@pytest.mark.parametrize(("log_odds", "more"), [(0, 1), (1, 1), (2, 4)])
def test_the_gain_is_that_of_drawing_the_votes(log_odds, more):
    rng, right = np.random.default_rng(0), 1 / (1 + np.exp(-log_odds))
    side = np.where(rng.random(400_000) < right, 1, -1)
    after = log_odds + rng.normal(side[:, None], np.sqrt(2), (len(side), more)).sum(axis=1)
    expected = np.mean(np.sign(after) == side) - right
    assert beliefs([log_odds], 3, correlation=0).gain(more)[0] == pytest.approx(expected, abs=0.002)


def test_simulated_votes_remove_the_error_that_the_gain_promises():
    before, more = beliefs(np.full(200_000, 0.7), 2), np.full(200_000, 2)
    after = before.simulated(more, np.random.default_rng(0))
    assert before.error.mean() - after.error.mean() == pytest.approx(before.gain(2)[0], abs=0.002)


def test_more_votes_never_lose_and_never_gain_more_than_the_error():
    rng = np.random.default_rng(0)
    found = beliefs(rng.exponential(2, 200), rng.integers(300, size=200), rng.exponential(4, 200))
    gains = np.array([found.gain(more) for more in range(40)])
    assert (np.diff(gains, axis=0) >= -1e-12).all()
    assert (gains[0] == 0).all()
    assert (gains[-1] <= found.error[0]).all()


@pytest.mark.parametrize("budget", [0, 1, 50, 10_000])
def test_a_round_keeps_to_the_budget_and_to_each_items_room(budget):
    rng = np.random.default_rng(budget)
    found, room = beliefs(rng.uniform(0, 1, 60), 2), rng.integers(5, size=60)
    bought = spend(found, budget, room).per_item(60)
    assert (bought <= room).all()
    assert bought.sum() == min(budget, room.sum())
