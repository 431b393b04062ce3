"""A notebook's player shows a fit step by step."""

import mlabel_core as ml
from tests.charts.odd_data import dataset


def test_the_player_of_a_small_fit_has_steps_between_its_ends():
    result = ml.fit(dataset("gaps"), "em-prior", max_iter=5, tol=0)
    assert [iteration.number for iteration in result.history] == [0, 1, 2, 3, 4, 5]
    assert "Iteration 3" in result.play().html
