"""A notebook shows a fit step by step, and says why where there is nothing to plot."""

import pandas as pd
import pytest

import mlabel_core as ml
from tests.charts.odd_data import dataset


def test_the_player_of_a_small_fit_has_steps_between_its_ends():
    result = ml.fit(dataset("gaps"), "em-prior", max_iter=5, tol=0)
    assert [iteration.number for iteration in result.history] == [0, 1, 2, 3, 4, 5]
    assert "Iteration 3" in result.play().html


def test_the_player_tells_of_an_item_when_only_the_gold_names_another_class():
    votes = pd.DataFrame({"item": "a", "assessor": ["ann", "bob"], "label": "cat"})
    data = ml.read(votes, gold=pd.DataFrame({"item": ["a"], "label": ["dog"]}), accept="all")
    assert "is the only class that anyone voted for" in ml.fit(data, "em-prior").play().html


def test_a_judge_with_too_few_labels_says_why_it_has_no_plot():
    votes = pd.DataFrame({"item": [*"aabb"], "assessor": ["ann", "model"] * 2, "label": ["cat", "cat", "dog", "cat"]})
    with pytest.raises(ml.InputError, match="Label 50 or more"):
        ml.judge(ml.read(votes), ["model"]).plot()
