import json
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from mlabel_core.analysis.marks import MarkAgreement
from tests.inference.marks.simulation import dataset, simulate


def is_match(a, b):
    if "start" in a:
        return all(a[key] == b[key] for key in ("start", "end", "label"))
    sides = [
        min(a[at] + a[size], b[at] + b[size]) - max(a[at], b[at]) for at, size in (("x", "width"), ("y", "height"))
    ]
    shared = max(sides[0], 0) * max(sides[1], 0)
    return a["label"] == b["label"] and 3 * shared >= a["width"] * a["height"] + b["width"] * b["height"]


def pair_by_pair(votes, only=None):
    matched = total = 0
    for _, rows in votes.groupby("item"):
        people = {who: own.dropna().to_dict("records") for who, own in rows.groupby("assessor")}
        for pair in (pair for pair in combinations(people, 2) if only is None or only in pair):
            first, second = map(people.get, pair)
            table = np.reshape([is_match(a, b) for a in first for b in second], (len(first), len(second)))
            matched += table[linear_sum_assignment(table, maximize=True)].sum()
            total += len(first) + len(second)
    return 2 * matched / total


@pytest.mark.parametrize("kind", ["text", "box"])
def test_f1_equals_an_assignment_for_each_pair(kind):
    votes = simulate(kind, [0.9, 0.6, 0.3], items=12, false=3)[0]
    found = MarkAgreement(dataset(votes))
    assert found.f1.value == pytest.approx(pair_by_pair(votes))
    assert found.assessors.set_index("Assessor").loc["sim-1", "F1"] == pytest.approx(pair_by_pair(votes, "sim-1"))
    assert found.classes.set_index("Class").loc["a", "F1"] == pytest.approx(
        pair_by_pair(votes.assign(label=votes["label"].where(votes["label"] == "a")))
    )


def test_the_interval_is_as_wide_as_the_spread_between_samples():
    found = [MarkAgreement(dataset(simulate("text", [0.8, 0.6], items=30, seed=seed)[0])).f1 for seed in range(25)]
    assert np.mean([each.error for each in found]) == pytest.approx(np.std([each.value for each in found]), rel=0.3)


def test_the_split_tells_misses_boundaries_and_classes_apart():
    rows = "1,a,0,5,X 1,b,0,5,X 2,a,0,5,X 2,b,0,9,X 3,a,0,5,X 3,b,0,5,Y 4,a,0,5,X 4,b,,,"
    found = MarkAgreement(dataset("item,assessor,start,end,label\n" + rows.replace(" ", "\n")))
    assert (found.f1.value, found.f1_overlap.value) == pytest.approx((2 / 7, 4 / 7))
    assert found.split == pytest.approx({"missed marks": 0.2, "boundaries": 0.4, "classes": 0.4})
    assert found.assessors.set_index("Assessor").loc["b", ["Missed", "Extra"]].tolist() == [0.25, 0]
    assert found.items["Item"].tolist() == [2, 3, 4, 1]


def test_one_assessor_gives_a_reason_and_no_figure():
    found = MarkAgreement(dataset("item,assessor,start,end,label\n1,a,0,5,X\n1,a,7,9,X\n")).to_json()
    assert found["f1"]["value"] is None
    assert "two assessors" in json.dumps(found, allow_nan=False)
