"""SageMaker, and the less common forms of the crowdsourcing platforms."""

import json

import pytest

from mlabel_core.data.errors import InputError
from tests.reading.exports.made import TEXT, by_question, csv
from tests.reading.files import file, lines, read, votes, zipped


def response(line, **by_worker):
    answers = [{"workerId": who, "answerContent": content} for who, content in by_worker.items()]
    return file({"answers": answers}, f"job/annotations/worker-response/iteration-1/{line}/2025-01-02_09:00:00.json")


def test_sagemaker():
    x, y = ({"crowd-classifier": {"label": label}} for label in "xy")
    manifest = lines([{"source": f"{TEXT} {n}", "job": 0} for n in range(11)], "job/manifests/output/output.manifest")
    consolidated = file([{"label": "x"}], "job/annotations/consolidated-annotation/iteration-1/a.json")
    data = read(zipped(response(0, a=x, b=y), response(10, a=y), manifest, consolidated))
    assert (votes(data), data.content["text"].tolist()) == (["0 a x", "0 b y", "10 a y"], [f"{TEXT} 0", f"{TEXT} 10"])


def test_sagemaker_ticks_and_boxes():
    both, none = ({"crowd-classifier-multi-select": {"labels": labels}} for labels in (["x", "y"], []))
    expected = {"x": ["3 a yes", "3 b no"], "y": ["3 a yes", "3 b no"]}
    assert by_question(zipped(response(3, a=both, b=none)), ticks="each") == expected
    with pytest.raises(InputError, match="no classification"):
        read(zipped(response(0, a={"annotatedResult": {"boundingBoxes": [{"left": 1}]}})))


def test_an_empty_box_on_mechanical_turk_loses_no_other_answer():
    rows = [{"HITId": "H", "WorkerId": who, "Input.text": TEXT, "Answer.topic": x} for who, x in ["Ax", ("B", "{}")]]
    assert votes(read(csv(rows))) == ["H A x"]


@pytest.mark.parametrize("join", ["\n".join, json.dumps])
def test_appen_checkboxes(join):
    ticks = {"a": ["The bed was hard", "No view at all"], "b": ["No view at all"], "c": ["The bed was hard"]}
    rows = [{"_unit_id": 1, "_worker_id": w, "tone": "xyy"[n], "faults": join(ticks[w])} for n, w in enumerate(ticks)]
    assert by_question(csv(rows), ticks="each") == {
        "tone": ["1 a x", "1 b y", "1 c y"],
        "faults: The bed was hard": ["1 a yes", "1 b no", "1 c yes"],
        "faults: No view at all": ["1 a yes", "1 b yes", "1 c no"],
    }
    assert votes(read(csv(rows))) == ["1 a x", "1 b y", "1 c y"]


def classified(**by_volunteer):
    return csv({"user_name": who, "subject_ids": 8, "annotations": json.dumps(t)} for who, t in by_volunteer.items())


def task(key, value, wording="Which animal?", **others):
    return {"task": key, "task_label": wording, "value": value} | others


def test_a_zooniverse_shortcut_is_one_more_class():
    export = classified(a=[task("T0", "Fox")], b=[task("T0", None), task("T1", ["Nothing here"])])
    assert votes(read(export)) == ["8 a Fox", "8 b Nothing here"]


def test_zooniverse_answers_about_marks_are_not_votes():
    marks = task("T1", [{"toolIndex": 0, "toolType": "circle", "r": 3}])
    assert votes(read(classified(a=[task("T0", "Fox"), marks, task("T1.0.0", 1, markIndex=0)]))) == ["8 a Fox"]


def test_a_zooniverse_key_with_two_wordings_is_two_questions():
    export = classified(a=[task("T0", "Fox")], b=[task("T0", "Two", "How many?")], c=[task("T0", "One", "how many")])
    assert by_question(export) == {"Which animal?": ["8 a Fox"], "How many?": ["8 b Two", "8 c One"]}


def test_ticks_that_each_worker_always_gives_are_still_answers():
    ticked = ["bed\nview", "bed", "view\nfood", "food"]
    rows = [
        {"_unit_id": unit, "_worker_id": worker, "tone": "xy"[(unit + worker) % 2], "faults": ticked[worker]}
        for unit in range(12)
        for worker in range(4)
    ]
    assert set(by_question(csv(rows), ticks="each")) == {"tone", "faults: bed", "faults: view", "faults: food"}
