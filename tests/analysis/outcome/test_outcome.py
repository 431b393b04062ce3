"""What a fit came to, for one item and for all."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from mlabel_core.analysis.outcome.items import find_item, tally, telling_item, varied_items
from mlabel_core.analysis.outcome.summary import MethodComparison, Outcome, confidence_verdict
from mlabel_core.inference.fitting import dataset_from_counts, fit, run
from mlabel_core.inference.settings import Settings
from mlabel_core.support.progress import Stopped
from tests.charts.odd_data import dataset


@pytest.mark.parametrize(
    ("right", "verdict"),
    [(0.6, "70.0% right: too sure"), (0.84, "88.0% right: a gap"), (0.92, "94.0% right: too cautious")],
)
def test_confidence_is_faulted_only_beyond_chance(right, verdict):
    bands = pd.DataFrame({"confidence": [0.8, 1], "accuracy": [right, 1], "items": [150, 50]})
    assert f"On 200 gold items the labels are 85.0% sure on average and {verdict}" in confidence_verdict(bands)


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
