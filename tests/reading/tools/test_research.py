"""Research tools, and the shapes in which data sets are published."""

import numpy as np
import pandas as pd
import pytest

from mlabel_core.data.errors import InputError
from tests.reading.exports.made import TEXT, by_question, csv
from tests.reading.files import file, lines, read, read_sources, votes


def test_rayyan():
    decided = 'Seen twice | RAYYAN-INCLUSION: {"Ann Lee"=>"Included", "Bob"=>"Maybe"} | RAYYAN-LABELS: trial'
    data = read(csv([{"key": "k1", "title": TEXT, "year": 2020, "notes": decided}, {"key": "k2", "title": "Unread"}]))
    assert (votes(data), list(data.items)) == (["k1 Ann Lee Included", "k1 Bob Maybe"], ["k1", "k2"])


@pytest.mark.parametrize(
    "table",
    [
        "record_id,redcap_event_name,grade,film_complete / 1,a,3,2 / 1,b,1,2 / 2,a,1,2 / 2,b,,0",
        "Record ID,Event Name,grade,Complete? / 1,a,3,Complete / 1,b,1,Complete / 2,a,1,Complete / 2,b,,Incomplete",
        "record_id,redcap_repeat_instance,reader,grade,film_complete / 1,1,a,3,2 / 1,2,b,1,1 / 2,1,a,1,2",
        "record_id,case_id,reader,grade,film_complete / 7,1,a,3,2 / 8,1,b,1,1 / 9,2,a,1,2",
    ],
)
def test_redcap(table):
    assert votes(read(table)) == ["1 a 3", "1 b 1", "2 a 1"]


def test_redcap_checkboxes():
    table = "record_id,redcap_event_name,sign___mass,sign___fluid,film_complete"
    table += " / 1,a,1,1,2 / 1,b,0,0,2 / 2,a,0,1,2 / 2,b,0,0,0"
    expected = {"mass": ["1 a yes", "1 b no", "2 a no"], "fluid": ["1 a yes", "1 b no", "2 a yes"]}
    assert by_question(file(table), ticks="each") == expected


@pytest.mark.parametrize("annotations", ["0,1,1", {"A1": "0", "A2": "1", "A3": "1"}])
def test_lewidi(annotations):
    item = {"text": TEXT, "annotators": "A1,A2,A3", "annotations": annotations, "hard_label": "1"}
    data = read({"5": item | {"soft_label": {"0.0": 0.3, "1.0": 0.7, "2.0": 0}}})
    assert (votes(data), list(data.classes)) == (["5 A1 0", "5 A2 1", "5 A3 1"], ["0", "1", "2"])
    assert list(data.content) == ["text"]


def test_lewidi_refuses_lists_that_do_not_pair_up():
    with pytest.raises(InputError, match=r'item "5".*2 annotators but 3'):
        read({"5": {"text": TEXT, "annotators": "A1,A2", "annotations": "0,1,1", "soft_label": {}}})


def test_judge_bench():
    scores = {"fluent": {"mean_human": 2, "individual_human_scores": [1, 3]}, "true": {"individual_human_scores": [2]}}
    about = [{"metric": "fluent"}, {"metric": "true"}]
    export = file({"annotations": about, "instances": [{"id": 1, "instance": TEXT, "annotations": scores}]})
    assert by_question(export) == {"fluent": ["1 - 1", "1 - 3"], "true": ["1 - 2"]}


def parallel(make=list):
    lists = {"label": make([0, 2]), "annotator_id": make([58, 9])}
    return [{"id": "p", "annotators": lists, "text": TEXT}]


@pytest.mark.parametrize(
    "export",
    [
        lines(parallel()),
        csv(parallel()),
        csv(parallel(np.array)),
        file(pd.DataFrame(parallel()).to_parquet()),
        lines([{"id": "p", "annotators": {"label": [0, 2], "annotator_id": [58, 9], "target": [["x"], []]}}]),
        lines([{"id": "p", "annotators": [{"label": 0, "annotator_id": 58}, {"label": 2, "annotator_id": 9}]}]),
        lines([{"id": "p", "text": TEXT, "label": [0, 2], "annotators": [58, 9]}]),
        lines([{"id": "p", "annotations": {"58": {"label": 0}, "9": {"label": 2}}}]),
        csv([{"id": "p", "labels": "0;2", "annotators": "58;9"}]),
    ],
)
def test_votes_in_parallel_lists(export):
    assert votes(read(export)) == ["p 58 0", "p 9 2"]


def test_parallel_lists_in_a_dataframe():
    assert votes(read_sources(pd.DataFrame(parallel(np.array)))) == ["p 58 0", "p 9 2"]


def by_assessor(people, items):
    return {who: {item: "xy"[(n + len(who)) % 2] for n, item in enumerate(items)} for who in people}


def turned(nested):
    return pd.DataFrame(nested).T.to_dict()


def cast(*nested):
    return sorted(
        f"{item} {who} {label}" for each in nested for who, own in each.items() for item, label in own.items()
    )


@pytest.mark.parametrize("arrange", [dict, turned])
@pytest.mark.parametrize(
    ("people", "items"),
    [
        (["ann", "carl"], [f"{n}f" for n in range(9)]),
        (["ann", "carl", "dee"], ["t1", "t2"]),
        ([f"rater_{n}" for n in range(12)], ["fox", "hare"]),
    ],
)
def test_json_in_either_nesting(arrange, people, items):
    given = by_assessor(people, items)
    data = read(arrange(given))
    assert (votes(data), data.doubts) == (cast(given), ())


@pytest.mark.parametrize("arrange", [dict, turned])
def test_a_pair_of_json_files_is_read_one_way(arrange):
    items = [str(n) for n in range(5)]
    people, models = by_assessor(["annotator1", "annotator22"], items), by_assessor(["small"], items)
    assert votes(read(file(arrange(people), "a.json"), file(arrange(models), "b.json"))) == cast(people, models)


def test_json_whose_nesting_is_unclear_offers_the_other():
    given = by_assessor(["ann", "carl"], ["fox", "hare", "stoat"])
    (doubt,) = [each for each in read(given).doubts if each.code == "nesting"]
    assert votes(read(given)) == cast(given)
    assert votes(read(given, **doubt.options)) == cast(turned(given))


def test_json_by_assessor_with_several_questions():
    given = {who: {f"t{n}": {"tone": "x", "topic": who} for n in (1, 2)} for who in ("ann", "bob")}
    assert by_question(file(given))["topic"] == ["t1 ann ann", "t1 bob bob", "t2 ann ann", "t2 bob bob"]


def test_votes_nested_under_keys():
    def step(*labels):
        return {"output": TEXT, "reviews": [{"worker": f"w{n}", "label": each} for n, each in enumerate(labels)]}

    data = read(lines([{"id": n, "steps": {"0": {"a": step("x", "y"), "b": step("y")}}} for n in (7, 8)]))
    assert votes(data)[:3] == ["7 | 0 | a w0 x", "7 | 0 | a w1 y", "7 | 0 | b w0 y"]
    assert (len(data.items), [doubt.code for doubt in data.doubts]) == (4, ["nested-keys"])
