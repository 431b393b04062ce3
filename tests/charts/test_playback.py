"""The arithmetic behind the player."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from mlabel_core.charts.playback.items import find_item, tally, telling_item, varied_items
from mlabel_core.charts.playback.summary import MethodComparison, Outcome, confidence_verdict
from mlabel_core.charts.player.plane import CLEAR_ODDS, Plane
from mlabel_core.charts.player.recording import MOST_ITERATIONS, Recording, plotted_items
from mlabel_core.inference.fitting import dataset_from_counts, fit, run
from mlabel_core.inference.settings import Settings
from mlabel_core.support.progress import Stopped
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


@pytest.mark.parametrize(
    ("right", "verdict"),
    [(0.6, "70.0% right: too sure"), (0.84, "88.0% right: a gap"), (0.92, "94.0% right: too cautious")],
)
def test_confidence_is_faulted_only_beyond_chance(right, verdict):
    bands = pd.DataFrame({"confidence": [0.8, 1], "accuracy": [right, 1], "items": [150, 50]})
    assert f"On 200 gold items the labels are 85.0% sure on average and {verdict}" in confidence_verdict(bands)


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


def test_the_summary_counts_what_can_be_counted_by_hand():
    # The features are plain to read. Item 0 is outvoted, item 1 is tied and item 2 has no votes.
    truth = np.array([0, 0, 1] + [0, 1] * 10)
    counts = 3 * np.eye(2)[truth]
    counts[:3] = [[1, 2], [1, 1], [0, 0]]
    data = dataset_from_counts(counts, truth[:, None] * 1.0, gold=truth)
    result = run(data, Settings(method="em-prior", C=10.0))
    summary = Outcome(result)
    assert (summary.overturned, summary.settled, summary.filled, summary.unsure, summary.tied) == (1, 1, 1, 0, 0)
    assert summary.accuracy.value == 1
    assert summary.majority_accuracy.value == pytest.approx(21 / 23)
    assert telling_item(result) == 0

    by_votes = Outcome(fit(data, "majority"))
    assert (by_votes.overturned, by_votes.settled, by_votes.filled, by_votes.unsure, by_votes.tied) == (0, 0, 0, 3, 2)


def test_items_are_found_and_described():
    data = dataset_from_counts(np.array([[1, 2], [3, 0], [0, 3], [0, 0]]), classes=["cat", "dog"])
    assert [tally(data, item) for item in (0, 1, 3)] == ["dog ×2, cat ×1", "cat ×3", "none"]
    assert tally(dataset_from_counts(np.array([[1, 2]])), 0) == "1 ×2, 0 ×1"
    assert varied_items(data, 0) == [0, 1, 3]
    assert [find_item(data, name) for name in ("2", " 2 ", "9")] == [2, 2, None]
    assert find_item(dataset("ties"), "C-ITEM 4") == 4


def test_a_comparison_agrees_with_separate_fits():
    data = dataset("one feature")
    comparison = MethodComparison(data, Settings(C=1.0))
    labels = pd.DataFrame(
        {method: (own := fit(data, method, C=1.0)).labels.mask(own.tied, "(tie)") for method in comparison.labels}
    )
    assert len(labels.columns) == 6
    assert comparison.differences.loc["majority", "em-prior"] == (labels["majority"] != labels["em-prior"]).sum() > 0
    table = comparison.table(comparison.contested).set_index("Item")
    assert set(table.index) == set(labels.index[labels.nunique(axis=1) > 1])
    assert table["Majority vote"].to_dict() == labels["majority"][table.index].to_dict()


def test_a_comparison_leaves_out_what_the_data_cannot_support_and_what_was_stopped():
    assert list(MethodComparison(dataset("counts only"), Settings()).labels) == ["majority", "auto"]
    stopped = MethodComparison(dataset("one feature"), Settings(), on_progress=Mock(side_effect=Stopped))
    assert stopped.stopped
    assert "auto" not in stopped.labels
