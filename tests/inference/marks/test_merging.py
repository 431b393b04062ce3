import numpy as np
import pandas as pd
import pytest

from mlabel_core.analysis.marks import f1_against_gold
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import iou, overlapping
from mlabel_core.inference.marks import Alignment, merge
from tests.inference.marks.simulation import dataset, simulate

HEADER = "item,assessor,start,end,label\n"


def kept(votes):
    return merge(dataset(HEADER + votes)).to_frame()[["start", "end", "label"]].to_numpy().tolist()


@pytest.mark.parametrize("sides", [1, 2])
def test_the_sweep_finds_the_pairs_that_comparing_all_does(sides):
    rng = np.random.default_rng(0)
    low, item = rng.integers(0, 30, (200, sides)), rng.integers(0, 3, 200)
    extent = np.c_[low, low + rng.integers(0, 9, (200, sides))].astype(float)
    first, second, _ = overlapping(item, extent)
    expected = np.argwhere(np.triu((iou(extent[:, None], extent) > 0) & (item[:, None] == item), 1))
    assert sorted(map(sorted, np.c_[first, second].tolist())) == expected.tolist()


def test_a_cluster_has_one_mark_from_an_assessor():
    aligned = Alignment(dataset(simulate("box", [0.9] * 5, items=20, false=3)[0]).marks)
    assert len(np.unique(np.c_[aligned.cluster, aligned.marks.assessor], axis=0)) == len(aligned.marks)


@pytest.mark.parametrize("kind", ["text", "time", "box"])
def test_the_merge_beats_a_majority_and_its_confidence_is_not_too_high(kind):
    votes, gold = simulate(kind, [0.9, 0.6, 0.4, 0.3, 0.3])
    data = dataset(votes, gold=gold)
    merged = merge(data)
    ours, majority = (
        f1_against_gold(merged.best.where(k), data.marks.gold) for k in (merged.kept, merged.aligned.size > 2)
    )
    assert data.marks.kind == kind
    assert ours.low > majority.high
    precision = ours.value * (merged.kept.sum() + len(gold)) / 2 / merged.kept.sum()
    assert merged.confidence[merged.kept].mean() < precision + 0.03


def test_neither_the_gold_nor_the_order_of_rows_changes_the_merge():
    votes, gold = simulate("box", [0.9, 0.6, 0.7], items=30)
    one, other = merge(dataset(votes, gold=gold)), merge(dataset(votes.sample(frac=1, random_state=0)))
    tables = [each.to_frame().sort_values(["item", "x"], ignore_index=True) for each in (one, other)]
    pd.testing.assert_frame_equal(*tables, atol=1e-4)


def test_the_commoner_extent_and_class_win_and_a_stray_mark_goes():
    votes = "1,a,0,5,X\n1,b,0,5,X\n1,c,0,9,Y\n1,c,20,25,X\n1,d,0,5,X\n1,e,0,5,X\n"
    assert kept(votes) == [[0, 5, "X"]]


def test_spans_nest_only_where_an_assessor_nested_them():
    assert kept("".join(f"1,{who},0,20,ORG\n1,{who},14,20,LOC\n" for who in "abc")) == [[0, 20, "ORG"], [14, 20, "LOC"]]
    split = kept("1,a,0,20,X\n1,b,0,20,X\n1,c,0,20,X\n1,d,0,9,X\n1,d,10,20,X\n1,e,0,9,X\n1,e,10,20,X\n")
    assert split == [[0, 20, "X"]]


def test_a_lone_assessor_keeps_every_mark_without_certainty():
    table = merge(dataset(HEADER + "1,a,0,5,X\n1,a,8,9,Y\n2,a,1,4,X\n")).to_frame()
    assert len(table) == 3
    assert table["confidence"].max() < 0.8


def test_a_setting_for_whole_items_is_refused():
    with pytest.raises(InputError, match="makes no sense for spans"):
        merge(dataset(HEADER + "1,a,0,5,X\n1,a,8,9,Y\n"), method="majority")
