import pytest

from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading.options import LAYOUTS
from mlabel_core.reading.templates import template
from tests.reading.files import file, gold, notes, read, votes, workbook

ROWS = "t1,ann,cat / t1,bob,cat / t2,ann,dog / t2,bob,cat / t3,ann,dog / t3,bob,dog"
LONG = f"item,assessor,label / {ROWS}"
VOTES = [row.replace(",", " ") for row in ROWS.split(" / ")]


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        f"Task ID,Worker_Id,Answer / {ROWS}",
        f"question,worker,answer / {ROWS}",
        f"tweet_id,Annotator Name,sentiment / {ROWS}",
        f"Aufgabe,Bewerter,Urteil / {ROWS}",
        ROWS,
        "id,task,rater,label / " + " / ".join(f"{n},{row}" for n, row in enumerate(ROWS.split(" / "))),
        "id,ann,bob / t1,cat,cat / t2,dog,cat / t3,dog,dog",
        ",ann,bob / t1,cat,cat / t2,dog,cat / t3,dog,dog",
        "ann,bob / t1,cat,cat / t2,dog,cat / t3,dog,dog",
        "id,ann,bob,majority,label / t1,cat,cat,cat,cat / t2,dog,cat,dog,dog / t3,dog,dog,dog,dog",
        "rater,t1,t2,t3 / ann,cat,dog,dog / bob,cat,cat,dog",
        {"t1": {"ann": "cat", "bob": "cat"}, "t2": {"ann": "dog", "bob": "cat"}, "t3": {"ann": "dog", "bob": "dog"}},
        {"data": [dict(zip(["item", "rater", "label"], vote.split(), strict=True)) for vote in VOTES], "version": 1},
        [
            {"id": "t1", "annotations": [{"user": "ann", "label": "cat"}, {"user": "bob", "label": "cat"}]},
            {"id": "t2", "annotations": [{"user": "ann", "label": "dog"}, {"user": "bob", "label": "cat"}]},
            {"id": "t3", "annotations": [{"user": "ann", "label": "dog"}, {"user": "bob", "label": "dog"}]},
        ],
    ],
)
def test_the_same_votes_in_any_shape(table):
    data = read(table)
    assert votes(data) == VOTES
    assert not data.has_features


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_template_reads_as_its_layout(layout):
    data = read(template(layout))
    assert (data.origin.layout, list(data.classes)) == (layout, ["cat", "dog"])


@pytest.mark.parametrize(
    ("table", "layout", "classes"),
    [
        ("item,a,b,c / 1,3,0,0 / 2,1,2,0 / 3,0,1,2", "counts", "abc"),
        ("item,a,b,c,length / 1,3,0,0,40 / 2,1,2,0,52 / 3,0,1,2,9", "counts", "abc"),
        ("item,votes_a,votes_b / 1,3,1 / 2,1,7", "counts", "ab"),
        ("item,a,b,total / 1,3,1,4 / 2,1,2,3", "counts", "ab"),
        ("item,a,b,c / 1,2,0,0 / 2,1,2,0 / 3,0,1,2", "wide", "012"),
        ("item,a,b / 1,1,2 / 2,2,1 / 3,1,2", "wide", "12"),
        ("item,rater_1,rater_2 / 1,2,0 / 2,1,1 / 3,0,2", "wide", "012"),
    ],
)
def test_small_numbers_are_counts_or_codes_and_a_note_says_which(table, layout, classes):
    data = read(table)
    assert (data.origin.layout, list(data.classes)) == (layout, list(classes))
    assert {"counts", "codes"} & {note.code for note in data.notes} == {"counts" if layout == "counts" else "codes"}


@pytest.mark.parametrize("name", ["score", "category"])
def test_a_feature_named_like_a_label_does_not_hide_the_assessors(name):
    data = read(f"id,{name},ann,bob / t1,0.3,cat,cat / t2,0.5,dog,cat / t3,0.9,dog,dog")
    assert (votes(data), list(data.features)) == (VOTES, [name])


def test_a_named_layout_replaces_the_guess():
    table = "item,a,b / x,3,0 / y,1,3"
    assert read(table, layout="counts").counts.tolist() == [[3, 0], [1, 3]]
    assert votes(read(table, layout="survey")) == ["a x 3", "a y 1", "b x 0", "b y 3"]
    with pytest.raises(InputError, match=r'row 2, column "b": "-1" is not a number of votes'):
        read("item,a,b / x,3,-1", layout="counts")


def test_candidates_are_one_vote_for_a_set():
    data = read("id,candidates,size,gold / 1,cat|dog,0.5,cat / 2,dog,0.7, / 3,,0.1,dog")
    assert votes(data) == ["1 - cat | dog", "2 - dog"]
    assert (gold(data), data.features["size"].tolist()) == ({"1": "cat", "3": "dog"}, [0.5, 0.7, 0.1])


def test_a_cross_table_becomes_two_assessors_votes():
    expected = ["1 columns a", "1 rows a", "2 columns b", "2 rows a", "3 columns b", "3 rows b"]
    assert votes(read(",a,b / a,1,1 / b,0,1")) == expected


def test_files_and_sheets_are_named_after_their_assessor():
    ann, bob = "id,label / t1,cat / t2,dog / t3,dog", "ID,Label / t3,dog / t2,cat / t1,cat"
    assert votes(read(file(ann, "ann.csv"), file(bob, "bob.csv"))) == VOTES
    assert votes(read(workbook(ann=ann, bob=bob))) == VOTES


def test_items_and_gold_are_recognised_by_shape():
    items = file("item,size,indoor,furry / t3,2,yes,yes / t1,1,yes,no / t2,5,no,no / t4,9,no,no", "b.csv")
    data = read(items, file("item,label / t1,cat / t2,dog", "c.csv"), LONG)
    assert (votes(data), gold(data)) == (VOTES, {"t1": "cat", "t2": "dog"})
    assert data.features["size"].to_dict() == {"t1": 1, "t2": 5, "t3": 2, "t4": 9}


@pytest.mark.parametrize(
    "table",
    [
        "item,rater,topic,urgency / 1,a,x,hi / 1,b,y,lo / 2,a,x,hi / 2,b,x,hi",
        "item,rater,question,answer / 1,a,topic,x / 1,a,urgency,hi / 1,b,topic,y / 1,b,urgency,lo",
        "item,rater1_topic,rater1_urgency,rater2_topic,rater2_urgency / 1,x,hi,x,lo / 2,y,lo,y,lo",
        "item,ann_topic,ann_urgency,bob_topic,bob_urgency / 1,x,hi,x,lo / 2,y,lo,y,lo / 3,x,hi,y,hi",
        "item,ann_topic,ann_urgency,bob_topic,bob_urgency / 1,lo,hi,lo,hi / 2,hi,lo,hi,lo / 3,hi,hi,hi,hi",
    ],
)
def test_two_questions_are_never_pooled(table):
    with pytest.raises(AmbiguousInput, match=r'"topic" and "urgency".*--question') as refusal:
        read(table)
    assert refusal.value.option == "question"
    data = read(table, question="urgency")
    assert (list(data.classes), len(data.assessors), data.has_features) == (["hi", "lo"], 2, False)


def test_sheets_of_votes_are_asked_about_and_others_are_not():
    assert (
        votes(read(workbook(Notes="About / Made in May", Data=LONG, Key="code,meaning / cat,a small feline"))) == VOTES
    )
    book = workbook(May=LONG, June="item,assessor,label / t9,ann,cat")
    assert [(doubt.code, doubt.options) for doubt in read(book).doubts] == [("several-sheets", {"sheet": "May"})]
    assert (votes(read(book, sheet="may")), len(read(book, sheet="*").votes)) == (VOTES, 7)


def test_a_column_can_be_given_any_role():
    table = "a,b,c,d / x,cat,cat,7 / y,dog,cat,8"
    data = read(table, columns={"a": "item", "b": "label", "c": "gold", "d": "category"})
    assert (data.counts.tolist(), gold(data)) == ([[1, 0], [0, 1]], {"x": "cat", "y": "cat"})
    assert data.features["d"].dtype == "category"
    with pytest.raises(InputError, match='no column "z"'):
        read(table, columns={"z": "item"})


def test_a_second_batch_without_ids_is_numbered_on():
    first, second = "ann,bob / cat,dog / dog,dog", "ann,bob / cat,cat / dog,cat"
    assert read(first, second).counts.tolist() == [[1, 1], [0, 2], [2, 0], [1, 1]]
    assert read(first, f"{first} / cat,cat").counts.tolist() == [[1, 1], [0, 2], [2, 0]]


def test_counts_that_a_later_file_repeats_count_once():
    files = "item,cat,dog / a,2,1 / b,0,3", "item,cat,dog / b,0,3 / a,3,0"
    assert read(*files).counts.tolist() == [[5, 1], [0, 3]]
    assert "Counted once the votes on 1 item" in notes(read(*files))
    assert read(*files, repeats="all").counts.tolist() == [[5, 1], [0, 6]]


@pytest.mark.parametrize("heading", ["Ticket", "Ref"])
@pytest.mark.parametrize("code", ["T{}", "10{}"])
@pytest.mark.parametrize("is_long", [False, True])
def test_codes_of_no_usual_name_are_the_id_rather_than_the_text_beside_them(heading, code, is_long):
    items = [(code.format(n), f"Parcel number {n} has not come", "xy"[n % 2]) for n in range(20)]
    rows = [f"{heading},Text,Maria,Jonas", *(f"{item},{text},{vote},{vote}" for item, text, vote in items)]
    if is_long:
        cast = [f"{item},{text},{who},{vote}" for item, text, vote in items for who in ("Maria", "Jonas")]
        rows = [f"{heading},Text,coder,label", *cast]
    data = read(" / ".join(rows))
    assert (list(data.items), list(data.content)) == ([item for item, _, _ in items], ["Text"])
