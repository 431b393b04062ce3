"""Classes, ids, repeats, features, gold and hierarchies."""

import numpy as np
import pandas as pd
import pytest

from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading.reader import read_table, table_features
from tests.reading.files import file, gold, notes, read, read_sources, votes

WIDE = "item,rater_1,rater_2 / t1,cat,cat / t2,dog,cat / t3,dog,dog"


def with_labels(*labels, **options):
    rows = " / ".join(f'{n},ann,"{label}"' for n, label in enumerate(labels))
    return read(f"item,assessor,label / {rows}", **options)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["None", "NA", "null", ""], ["NA", "None", "null"]),
        (["Cat", "cat", " cat ", "CAT", "cat."], ["cat"]),
        (["cafe\u0301", "café"], ["café"]),
        (["1", "1.0", "2.00", "10"], ["1", "10", "2"]),
        (["2,5", "2.5", "2", "5"], ["2", "2.5", "5"]),
        (["1.1", "1.10", "01", "1"], ["01", "1", "1.1", "1.10"]),
        (["C", "C#", "C++", "Yes, mostly", "Yes"], ["C", "C#", "C++", "Yes", "Yes, mostly"]),
        (["1", "#", "2"], ["1", "2"]),
    ],
)
def test_spellings(labels, classes):
    assert list(with_labels(*labels).classes) == classes


def test_classes_are_merged_renamed_and_dropped_as_asked():
    data = with_labels("cat", "kitten", "Skip", "dog", rename={"Kitten": "cat", "dog": "hound"}, no_vote=("skip",))
    assert votes(data) == ["0 ann cat", "1 ann cat", "3 ann hound"]
    assert '"Skip" as no vote: 1 answer' in notes(data)


@pytest.mark.parametrize("both", ["cat|dog", "cat, dog", "dog;cat", "['cat', 'dog']"])
def test_several_ticks_are_asked_about(both):
    with pytest.raises(AmbiguousInput, match=r"--ticks candidates.*multi-label"):
        with_labels("cat", "dog", both)
    assert votes(with_labels("cat", "dog", both, ticks="candidates"))[2] == "2 ann cat | dog"
    assert len(with_labels("cat", "dog", both, ticks="whole").classes) == 3


def test_free_text_is_refused_but_fine_ratings_are_read():
    with pytest.raises(InputError, match="free text"):
        with_labels(*(f"I would say this is number {n}" for n in range(10)))
    assert len(with_labels(*(f"{n}.5" for n in range(20_000))).classes) == 20_000


def test_ids_stay_as_written():
    ids = ["007", "7", "7.0", "1234567890123456789", "1234567890123456788", "NA", "aB", "Ab"]
    assert list(read("item,rater_1,rater_2 / " + " / ".join(f"{each},a,b" for each in ids)).items) == ids
    assert list(read([{"item": int(each), "worker": 1, "label": "a"} for each in ids[3:5]]).items) == ids[3:5]
    with pytest.raises(InputError, match="spreadsheet has rounded"):
        read("item,rater_1,rater_2 / 1.23457E+18,a,b")


def test_the_gold_and_features_of_an_id_s_rarer_spelling_are_kept():
    data = read("item,rater,label,gold,text / a1,ann,x,, / a1,bob,y,, / A1,cy,x,x,a short text / b2,ann,y,y,one more")
    assert (gold(data), data.content["text"]["a1"]) == ({"a1": "x", "b2": "y"}, "a short text")


def test_a_stray_capital_makes_no_new_assessor_unless_both_voted():
    assert list(read("item,rater,label / 1,ann,a / 2,Ann,a / 3,ann,b").assessors) == ["ann"]
    assert list(read("item,rater,label / 1,ann,a / 1,Ann,b").assessors) == ["ann", "Ann"]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("2025-03-04 10:00", "2025-02-05T10:00:00Z"),
        ("13/03/2025", "14/02/2025"),
        ("3/13/2025 9:00", "2/14/2025 9:00"),
        ("01.03.2025", "02.02.2025"),
        ("1000000000", "999999999"),
        ("Tue Mar 04 09:15:00 PST 2025", "Wed Feb 05 09:15:00 PST 2025"),
        ("2025/03/04 1:00:00 PM GMT+1", "2025/03/04 11:00:00 AM GMT+1"),
    ],
)
def test_a_changed_answer_keeps_the_latest_by_time(later, earlier):
    assert votes(read(f"item,rater,label,time / 1,a,new,{later} / 1,a,old,{earlier}")) == ["1 a new"]


def test_dates_are_asked_about_only_where_they_decide():
    table = "item,rater,label,date / 1,a,x,01/02/2025 / 1,a,y,02/01/2025"
    with pytest.raises(AmbiguousInput, match="--dates"):
        read(table)
    assert (votes(read(table, dates="day-first")), votes(read(table, dates="month-first"))) == (["1 a x"], ["1 a y"])
    assert votes(read(table.replace("02/01", "01/01"))) == ["1 a x"]


def test_repeats_by_row_and_by_file():
    table = "item,rater,label / 1,a,x / 1,a,x / 1,a,y"
    assert votes(read(table)) == ["1 a y"]
    assert "1 exact repeat" in notes(read(table))
    assert votes(read(table, "item,rater,label / 1,a,z")) == ["1 a z"]
    assert votes(read(table, repeats="all")) == ["1 a x", "1 a x", "1 a y"]


def test_features_of_three_kinds_with_gaps_and_what_is_never_one():
    items = (
        "item;weight;coat;text;photo_id;seen;email;country;duration / "
        "t1;1.234,5;Short;sat on the mat;81;2025-01-02;a@example.org;PT;3 / "
        "t2;n/a;short;;82;2025-01-03;b@example.org;ES;4 / t3;0,5;;ran after a ball;83;2025-01-04;c@example.org;PT;5"
    )
    data = read(WIDE, file(items, "about.csv", "items"))
    assert data.features.dtypes.astype(str).to_dict() == {"weight": "float64", "coat": "category", "text": "str"}
    np.testing.assert_array_equal(data.features["weight"], [1234.5, np.nan, 0.5])
    assert (data.features["coat"].nunique(), data.features.isna().sum().tolist()) == (1, [1, 1, 1])
    assert data.content.loc["t1", "country"] == "PT"


def test_a_column_that_changes_from_vote_to_vote_is_no_feature():
    data = read("item,rater,label,size,effort,gold / 1,a,x,5,1,x / 1,b,y,5,2,x / 2,a,x,7,3, / 2,b,x,7,4,")
    assert (data.features.to_dict("list"), gold(data)) == ({"size": [5, 7]}, {"1": "x"})


def test_an_unclear_decimal_mark_is_asked_about():
    items = file("item;size / t1;1,500 / t2;2,250", "items.csv", "items")
    with pytest.raises(AmbiguousInput, match=r'"size".*"1,500".*--decimal'):
        read(WIDE, items)
    assert [read(WIDE, items, decimal=mark).features["size"]["t1"] for mark in ("comma", "point")] == [1.5, 1500]


def test_a_partial_match_is_read_with_a_note():
    data = read(WIDE, file("id,label / t1,Cat / t9,dog / t2,bird", "truth.csv", "gold"))
    assert (gold(data), len(data.items)) == ({"t1": "cat", "t2": "bird"}, 3)
    assert "no row for 1 of 3 items" in notes(data)
    assert "skipped the gold of 1 item" in notes(data)


def test_frames_keep_their_types_and_are_not_edited():
    table = pd.DataFrame({"task": [20, 20, 10], "worker": [7, 8, 7], "label": [10, 2, None]})
    before = table.copy()
    data = read_sources(table, items=pd.DataFrame({"x": [0.1, 0.2]}, index=[10, 20]), gold=pd.Series({10: 2}))
    assert (data.items.tolist(), data.assessors.tolist(), data.classes.tolist()) == ([20, 10], [7, 8], [2, 10])
    assert (data.classes.dtype.kind, data.features["x"].tolist(), gold(data)) == ("i", [0.2, 0.1], {10: 2})
    pd.testing.assert_frame_equal(table, before)


def test_arrays_join_by_position():
    data = read_sources(np.array([[0, 0, 1], [1, np.nan, 1]]), items=np.array([[0.5], [1.5]]), gold=np.array([0, 1]))
    assert (data.counts.tolist(), data.features[0].tolist(), gold(data)) == ([[2, 1], [0, 2]], [0.5, 1.5], {0: 0, 1: 1})


def test_any_file_as_a_table():
    table = read_table(file("My flowers / size;kind;label / 1,5;tall;a / ;low;b"))
    assert table.to_dict("list") == {"size": ["1,5", ""], "kind": ["tall", "low"], "label": ["a", "b"]}
    np.testing.assert_array_equal(table_features(table)["size"], [1.5, np.nan])


def test_a_superclass_stands_for_its_leaves():
    tree = file("parent,child / thing,animal / animal,cat / animal,dog / thing,car", "tree.csv")
    data = read("item,rater_1,rater_2 / 1,Animal,cat / 2,thing,car", tree)
    assert votes(data) == ["1 rater_1 cat | dog", "1 rater_2 cat", "2 rater_1 car | cat | dog", "2 rater_2 car"]
    paths = with_labels("animal", "animal/cat", "animal/dog", "dog", "car", class_separator="/")
    assert list(paths.classes) == ["animal/cat", "animal/dog", "car"]
    assert paths.counts.tolist() == [[1, 1, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("tree", "message"),
    [("cat,dog / dog,cat", 'cycle: "(cat|dog)" → "(dog|cat)" →'), ("animal,cat", 'unknown class, "dog"')],
)
def test_a_bad_hierarchy_is_named(tree, message):
    with pytest.raises(InputError, match=message):
        read(WIDE, file(f"parent,child / {tree}", "tree.csv", "hierarchy"))


@pytest.mark.parametrize(
    ("text", "layout", "number_of"),
    [
        ('item,votes_a,votes_b / p,"1,000",3 / q,4,5', "counts", lambda data: data.counts[0, 0]),
        ('left,right,winner,count / x,y,left,"1,000"', "auto", lambda data: len(data.votes)),
        ('item,coder,start,end,label / p,a,3,"1,000",X / p,a,3,5,Y', "auto", lambda data: data.marks.extent[0, 1]),
    ],
)
def test_grouped_digits_in_counts_and_offsets_are_asked_about_and_then_read(text, layout, number_of):
    with pytest.raises(AmbiguousInput, match="decimal mark"):
        read(text, layout=layout)
    assert number_of(read(text, layout=layout, decimal="point")) == 1000
