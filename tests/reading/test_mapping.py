"""A mapping decides a reading, the options edit it, and the three questions state one."""

import json

import pytest

import mlabel_core as ml
from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions
from mlabel_core.reading.reader import list_tables, read_files
from mlabel_core.reading.stating import Pointing
from tests.reading import sheets
from tests.reading.files import file, notes, read, read_sources, reading_of, votes

WIDE = "key,ein,zwei,memo / a,1,1,7 / b,2,1,8 / c,2,2,9"


def every_vote(reading):
    return {name: votes(data) for name, data in reading.questions.items()}


@pytest.mark.parametrize("seed", range(16))
def test_a_mapping_saved_as_json_gives_the_same_votes_with_no_doubt(seed):
    uploads = sheets.case(seed).uploads
    reading = read_files(uploads)
    again = read_files(uploads, ReadOptions(mapping=json.loads(reading.mapping.to_bytes())))
    assert (every_vote(again), not again.doubts, again.mapping) == (every_vote(reading), True, reading.mapping)
    assert "--" not in notes(reading.first) + " ".join(doubt.message for doubt in reading.doubts)


@pytest.mark.parametrize("seed", range(16))
def test_the_roles_that_are_shown_state_the_same_reading(seed):
    uploads = sheets.case(seed).uploads
    reading = read_files(uploads)
    shown = {
        view.name: {"role": view.role, "layout": view.layout, "columns": {c.name: c.role for c in view.columns}}
        for view in reading.tables
    }
    assert [*every_vote(read_files(uploads, ReadOptions(files=shown))).values()] == [*every_vote(reading).values()]


def test_a_mapping_reads_next_week_s_export_and_asks_only_about_what_is_new(tmp_path):
    mapping = reading_of(WIDE, layout="wide", columns={"ein": "label", "zwei": "label"}, rename={"1": "one"}).mapping
    (path := tmp_path / "mapping.json").write_bytes(mapping.to_bytes())
    later = reading_of(file("memo,Zwei,ein,key / 3,1,2,z", "week 2.csv"), mapping=path)
    assert (votes(later.first), not later.doubts) == (["z ein 2", "z zwei one"], True)
    grown = reading_of("key,ein,zwei,drei / z,1,2,2", mapping=path)
    assert [doubt.code for doubt in grown.doubts] == ["new-columns"]
    with pytest.raises(InputError, match='no column "zwei", which the mapping names'):
        read("key,ein / z,1", mapping=path)
    with pytest.raises(InputError, match=r"names too few of the columns of wider\.csv"):
        read(file("key,ein,zwei,a,b,c / z,1,2,3,4,5", "wider.csv"), mapping=path)


def test_a_new_file_is_a_new_assessor_under_a_mapping():
    files = [file("id,label / 1,a / 2,b", f"{who}.csv") for who in ("ann", "bob", "cy")]
    reading = reading_of(*files, mapping=reading_of(*files[:2]).mapping)
    assert (list(reading.first.assessors), not reading.doubts) == (["ann", "bob", "cy"], True)


def test_options_edit_a_mapping():
    mapping = reading_of(WIDE, layout="wide", columns={"ein": "label", "zwei": "label"}).mapping
    assert read(WIDE, mapping=mapping, columns={"memo": "category"}).features["memo"].dtype == "category"
    assert list(read(WIDE, mapping=mapping, columns={"memo": "item"}).items) == ["7", "8", "9"]
    assert list(read(WIDE, mapping=mapping, without="zwei").assessors) == ["ein"]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"version": 2, "tables": []}, "version 2"),
        ({"version": 1, "tables": [{"name": "a"}]}, "missing required field `role`"),
        ({"version": 1, "tables": [{"name": "votes.csv", "role": "votes"}]}, "no answer column"),
        ({"version": 1, "tables": [{"name": "votes.csv", "role": "items", "columns": {"key": "id"}}]}, '"id" is not'),
        (b"{", "not a mapping"),
        ("nowhere.json", "Cannot read nowhere.json"),
    ],
)
def test_a_bad_mapping_is_refused_with_its_fault(mapping, message):
    with pytest.raises(InputError, match=message):
        read(WIDE, mapping=mapping)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colums": {}}, '"colums" is not known as a reading option'),
        ({"sheet": 3}, "sheet must be of another type. Expected `str"),
        ({"columns": ["key"]}, "columns must be a mapping"),
        ({"files": {"votes.csv": {"rol": "gold"}}}, '"rol" is not known as a reading option for "votes.csv"'),
        ({"files": {"votes.csv": {"role": "key"}}}, '"key" is not known as role for "votes.csv".*"gold"'),
        ({"files": {"votes.csv": {"questions": ["ein"]}}}, 'questions for "votes.csv" must be a mapping'),
        ({"per_question": {"tone": {"rename": 1}}}, 'rename for the question "tone" must be a mapping'),
    ],
)
def test_a_bad_option_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        ReadOptions.from_json(options)


@pytest.mark.parametrize("decimal", ["auto", "point", "comma"])
def test_a_number_that_starts_with_zero_is_never_taken_for_thousands(decimal):
    table = "item;label;size / a;x;0,125 / b;y;0.250 / c;x;2"
    assert read(table, columns={"size": "number"}, decimal=decimal).features["size"].tolist() == [0.125, 0.25, 2]


def test_a_home_folder_that_does_not_exist_is_a_missing_file():
    with pytest.raises(InputError, match="Cannot read ~nobody-has-this-name"):
        read_sources("~nobody-has-this-name/votes.csv")


@pytest.mark.parametrize(
    ("table", "said", "expected"),
    [
        ("p,q,r / x,1,2", {"item": ["p"], "who": "headings", "answers": ["q", "r"]}, ["x q 1", "x r 2"]),
        ("p,q,r / x,1,2", {"item": "headings", "who": ["p"], "answers": ["q", "r"]}, ["q x 1", "r x 2"]),
        ("p,q,r / x,1,2", {"item": ["p"], "who": "counts", "answers": ["q", "r"]}, ["x - q", "x - r", "x - r"]),
        ("p,q,r / x,1,2", {"item": ["p"], "who": ["q"], "answers": ["r"]}, ["x 1 2"]),
        ("p,q,r / x,1,2", {"item": ["p", "q"], "who": "file", "answers": ["r"]}, ["x | 1 votes 2"]),
        ("p,q,r / x,1,2", {"item": "rows", "who": "nobody", "answers": ["q"]}, ["1 - 1"]),
        ("p,q,r,s / u,1,v,2", {"item": "rows", "who": ["p", "r"], "answers": ["q", "s"]}, ["1 u 1", "1 v 2"]),
    ],
)
def test_the_three_questions_state_any_reading(table, said, expected):
    uploads = [file(table)]
    tables = list(list_tables(uploads, DEFAULT_OPTIONS))
    reading = read_files(uploads, Pointing(**said).options(DEFAULT_OPTIONS, tables, "votes.csv"))
    assert (votes(reading.first), not reading.doubts) == (expected, True)


ROUNDS = "item,coder,round,label / 1,ann,10,b / 1,ann,2,a / 1,bob,2,a / 2,ann,2,b / 2,bob,2,b / 2,bob,10,a"


def test_rounds_are_kept_apart_and_the_latest_vote_counts():
    data = read(ROUNDS)
    assert {name: len(each.votes) for name, each in data.rounds.items()} == {"2": 4, "10": 2}
    assert (votes(data), data.doubts) == (["1 ann b", "1 bob a", "2 ann b", "2 bob a"], ())
    assert "latest vote" in notes(data)
    assert [len(each.votes) for each in data.without("ann").rounds.values()] == [2, 1]


def test_two_coders_by_four_rounds_of_files_are_two_assessors():
    files = [file(f"id,label / 1,a / 2,{n}", f"{who}_round{n}.csv") for who in ("ann", "bob") for n in range(1, 5)]
    data = read(*files)
    assert (list(data.assessors), list(data.rounds), data.doubts) == (["ann", "bob"], list("1234"), ())
    assert votes(data.rounds["3"]) == ["1 ann a", "1 bob a", "2 ann 3", "2 bob 3"]


def test_a_file_can_be_called_a_later_round():
    files = file("item,coder,label / 1,ann,a"), file("item,coder,label / 1,ann,b", "more.csv")
    assert {n: votes(each) for n, each in read(*files, files={"more.csv": {"round": "2"}}).rounds.items()} == {
        "1": ["1 ann a"],
        "2": ["1 ann b"],
    }


@pytest.mark.parametrize(
    ("first", "second"),
    [("1970-01-02 00:00:00", "1970-01-02T00:01:00"), ("02.01.1970 00:00", "02.01.1970 00:01"), ("86400", "86460")],
)
def test_votes_keep_their_times(first, second):
    data = read(f"item,coder,label,timestamp / 1,ann,a,{first} / 1,bob,a,{second}")
    assert data.votes.time.tolist() == [86_400, 86_460]


def test_times_that_could_be_read_in_two_ways_are_not_kept():
    assert read("item,coder,label,date / 1,ann,a,01/02/2025 / 1,bob,a,03/02/2025").votes.time is None


def test_items_and_classes_need_no_votes():
    items = file("item,text / a,one short text / b,a second text", "items.csv", "items")
    data = read(items, classes=("yes", "no"))
    assert (list(data.items), list(data.classes), len(data.votes)) == (["a", "b"], ["no", "yes"], 0)
    asked = reading_of(items, per_question={"tone": {"classes": ["calm", "sad"]}, "topic": {"classes": ["x"]}})
    assert {name: list(each.classes) for name, each in asked.questions.items()} == {
        "tone": ["calm", "sad"],
        "topic": ["x"],
    }


@pytest.mark.parametrize("separator", [",", ";", " / ", " + "])
def test_ticks_are_split_though_no_class_is_ever_ticked_alone(separator, tmp_path):
    rows = [f'{n},ann,"{a}{separator}{b}"' for n, (a, b) in enumerate(["ab", "ac", "bc", "ad"])]
    (path := tmp_path / "votes.csv").write_text("\n".join(["item,coder,label", *rows]))
    assert list(ml.read_questions(path, ticks="each")) == list("abcd")
