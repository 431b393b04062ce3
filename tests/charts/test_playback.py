"""The arithmetic behind the player."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from mlabel_core.charts.player.plane import CLEAR_ODDS, Plane
from mlabel_core.charts.player.recording import MOST_ITERATIONS, Recording, plotted_items
from mlabel_core.inference.fitting import run
from mlabel_core.inference.settings import Settings
from tests.charts.odd_data import dataset


def encloses(outlines, points):
    """The even-odd rule. An edge that touches a gap compares false, so it is never crossed."""
    (x0, y0), (x1, y1) = outlines[:-1].T, outlines[1:].T
    x, y = points[:, :1], points[:, 1:]
    with np.errstate(all="ignore"):
        return (((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))).sum(axis=1) % 2 == 1


@pytest.mark.parametrize(
    "scores",
    [lambda x, y: [x, y, 0.5 - x - y], lambda x, y: [3 * (x**2 + y**2), np.full(len(x), 4.0)]],
    ids=["straight", "ring"],
)
def test_regions_enclose_what_the_classifier_predicts(scores):
    points = np.random.default_rng(0).uniform(-3, 3, (500, 2))
    table = pd.DataFrame(points, columns=["x", "y"])

    def predict(features):
        return softmax(np.column_stack(scores(features["x"], features["y"])), axis=1)

    regions = Plane(table, np.arange(500)).regions(predict)
    predicted = predict(table)
    odds = predicted.max(axis=1) / np.sort(predicted, axis=1)[:, -2]
    assert set(regions) == set(range(predicted.shape[1]))
    for position, (clear, whole) in regions.items():
        wins = predicted.argmax(axis=1) == position
        assert np.mean(encloses(whole, points) == wins) > 0.99
        assert np.mean(encloses(clear, points) == (wins & (odds > CLEAR_ODDS[0]))) > 0.99


def test_the_projection_is_the_principal_components():
    values = np.random.default_rng(1).normal(size=(80, 5)) @ np.random.default_rng(2).normal(size=(5, 5))
    ours = Plane(pd.DataFrame(values), np.arange(80)).locate(np.arange(80))
    theirs = PCA(2).fit_transform(scale(values))
    assert [abs(np.corrcoef(ours[:, at], theirs[:, at])[0, 1]) for at in (0, 1)] == pytest.approx([1, 1])


@given(st.lists(st.booleans(), min_size=1, max_size=80), st.integers(5, 40))
def test_a_sample_is_full_and_favours_the_overturned(flags, most):
    overturned = np.array(flags)
    items = plotted_items(overturned, most)
    assert len(set(items)) == len(items) == min(most, len(flags))
    assert overturned[items].sum() >= min(overturned.sum(), most // 2)


def test_a_long_run_is_thinned_but_keeps_its_beginning_and_end():
    result = run(dataset("unvoted items"), Settings(method="em", C=1.0, tol=0, max_iter=80))
    numbers = Recording([result]).clock.numbers
    assert result.iterations > MOST_ITERATIONS
    assert len(numbers) == MOST_ITERATIONS + 1
    assert numbers[:6] == [0, 1, 2, 3, 4, 5]
    assert numbers[-1] == result.iterations


def test_a_run_that_ends_first_waits_for_the_others():
    data = dataset("gaps")
    naive, em = (run(data, Settings(method=method, C=1.0)) for method in ("naive", "em"))
    short, long = Recording([naive, em]).runs
    assert [state.number for state in short.iterations] == [0] + [1] * (len(long.iterations) - 1)
    assert long.stages[-1] is em.history[-1].posterior
