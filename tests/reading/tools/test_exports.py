"""A small made-up export in each tool's shape."""

import json

import pandas as pd
import pytest

from mlabel_core.data.errors import AmbiguousInput, InputError
from tests.reading.files import file, gold, lines, notes, read, votes, workbook, zipped

TEXT = "The parcel never came"


def csv(rows, name="export.csv", **options):
    return file(pd.DataFrame(rows).to_csv(index=False, **options).encode(), name)


def choice(*classes, question="topic"):
    return {"type": "choices", "from_name": question, "value": {"choices": list(classes)}}


def task(*annotations, id=1):
    return {
        "id": id,
        "data": {"text": TEXT},
        "annotations": list(annotations),
        "predictions": [{"result": [choice("x")]}],
    }


def test_label_studio_json():
    starred = {"completed_by": {"id": 1, "email": "a@example.org"}, "result": [choice("post")], "ground_truth": True}
    cancelled = {"completed_by": 3, "result": [choice("spam")], "was_cancelled": True}
    data = read([task(starred, {"completed_by": 2, "result": [choice("bill")]}, cancelled), task(id=2)])
    assert (votes(data), gold(data)) == (["1 2 bill", "1 a@example.org post"], {"1": "post"})
    assert (data.origin.tool, data.content["text"].tolist()) == ("Label Studio", [TEXT, TEXT])
    assert "1 cancelled annotation" in notes(data)


def test_label_studio_old_files_ratings_and_taxonomies():
    rating = {"type": "rating", "from_name": "stars", "value": {"rating": 4}}
    path = {"type": "taxonomy", "from_name": "kind", "value": {"taxonomy": [["animal", "cat"]]}}
    old = [{"id": 1, "data": {"text": TEXT}, "completions": [{"completed_by": 1, "result": [rating, path]}]}]
    assert (votes(read(old, question="stars")), votes(read(old, question="kind"))) == (["1 1 4"], ["1 1 animal/cat"])


def annotation(id, who, at="2025-01-02T10:00:00Z", **cells):
    return {"id": id, "annotator": who, "annotation_id": id, "created_at": at, "lead_time": 2.5} | cells


@pytest.mark.parametrize("save", [csv, file])
def test_label_studio_flat_exports_where_everyone_agrees(save):
    rows = [annotation(5, who, text=TEXT, mood="sad") for who in (1.0, 2.0)]
    assert votes(read(save(rows))) == ["5 1 sad", "5 2 sad"]


def test_label_studio_with_an_install_each():
    ann = [annotation(1, 1, image="/data/upload/1/0123abcd-a.jpg", pick="x")]
    bob = [annotation(1, 1, image="/data/upload/4/aaaa1111-b.jpg", pick="x")]
    bob += [annotation(2, 1, image="/data/upload/4/bbbb2222-a.jpg", pick="y")]
    assert votes(read(csv(ann, "ann.csv"), csv(bob, "bob.csv"))) == ["a.jpg ann x", "a.jpg bob y", "b.jpg bob x"]
    assert votes(read(csv(bob[:1], "may.csv"), csv(bob, "june.csv"))) == ["1 1 x", "2 1 y"]


def assignment(who, status="Submitted", **cells):
    named = {name.replace("__", "."): cell for name, cell in cells.items()}
    return {"HITId": "H", "WorkerId": who, "AssignmentStatus": status, "Input.text": TEXT} | named


@pytest.mark.parametrize(
    "answer",
    [
        {"Answer__topic__label": "post", "Answer__comments": "Nice task, thank you"},
        {"Answer__post__on": "true", "Answer__bill__on": "false"},
        {"Answer__topic__post": "true", "Answer__topic__bill": "false"},
        {"Answer__taskAnswers": json.dumps([{"topic": {"post": True, "bill": False}}])},
    ],
)
def test_mechanical_turk(answer):
    data = read(csv([assignment("A", **answer), assignment("B", "Rejected", **answer)]))
    assert (votes(data), data.content.to_dict("list")) == (["H A post"], {"text": [TEXT]})


def test_mechanical_turk_with_several_items_in_a_hit():
    data = read(csv([assignment("A", Input__url1="a.jpg", Input__url2="b.jpg", Answer__pick1="x", Answer__pick2="y")]))
    assert (votes(data), data.content["url"].tolist()) == (["H#1 A x", "H#2 A y"], ["a.jpg", "b.jpg"])


def test_prodigy():
    def answer(who, verdict, **cells):
        return {"text": TEXT, "_input_hash": -5, "_annotator_id": who, "answer": verdict} | cells

    options = {"options": [{"id": "x"}, {"id": "y"}]}
    chosen = [answer("a", "accept", accept=["x"], **options), answer("b", "reject", accept=["y"], **options)]
    assert votes(read(lines(chosen))) == ["-5 a x"]
    binary = [
        answer(who, verdict, label="LATE") for who, verdict in zip("abc", ["accept", "reject", "ignore"], strict=True)
    ]
    assert votes(read(lines(binary))) == ["-5 a accept", "-5 b reject"]
    with pytest.raises(AmbiguousInput, match='"LATE" and "RUDE"'):
        read(lines([*binary, answer("a", "reject", label="RUDE")]))


def test_a_respelled_prodigy_option_or_label_is_the_same_question():
    def answer(who, *options, **cells):
        chosen = {"options": [{"id": each} for each in options], "accept": list(options[:1])}
        return {"text": TEXT, "_input_hash": 1, "_annotator_id": who, "answer": "accept"} | chosen | cells

    topic = [answer("a", "post", "bill"), answer("b", "post", "bill"), answer("c", "Post", "bill")]
    assert votes(read(lines(topic))) == ["1 a post", "1 b post", "1 c post"]
    assert len(votes(read(lines([answer("a", label="LATE"), answer("b", label="Late")])))) == 2
    both = lines([*topic, answer("a", "calm", "rude")])
    with pytest.raises(AmbiguousInput, match='"bill/post" and "calm/rude"'):
        read(both)
    assert len(votes(read(lines([*topic, answer("a", "calm", "rude")]), question="bill/post"))) == 3


def test_doccano():
    def member(name, *labels):
        return lines([{"id": n, "text": TEXT, "label": each, "Comments": []} for n, each in enumerate(labels)], name)

    export = zipped(member("admin.jsonl", [], []), member("a.b.jsonl", ["x"], []), member("c.jsonl", ["y"], ["x"]))
    assert votes(read(export)) == ["0 a.b x", "0 c y", "1 c x"]
    ticked = zipped(file(f"id,text,label,Comments / 1,{TEXT},x#y,", "a.csv"))
    assert votes(read(ticked, ticks="candidates")) == ["1 a x | y"]
    with pytest.raises(InputError, match="which assessor"):
        read(zipped(member("all.jsonl", ["x"])))


def test_argilla():
    nested = {"id": "r", "fields": {"text": TEXT}, "responses": {"topic": [{"value": "x", "user_id": "a"}]}}
    flat = {"id": "r", "text": TEXT, "topic.responses": ["x", "y"], "topic.responses.users": ["a", "b"]}
    flat |= {"topic.responses.status": ["submitted", "draft"], "topic.suggestion": "z"}
    for export in (file([nested]), lines([flat]), csv([flat]), file(pd.DataFrame([flat]).to_parquet())):
        assert (votes(read(export)), read(export).content.to_dict("list")) == (["r a x"], {"text": [TEXT]})
    with pytest.raises(InputError, match="suggestions"):
        read([nested | {"responses": {}, "suggestions": {"topic": {"value": "z"}}}])


def test_toloka():
    header = "INPUT:left;INPUT:right;OUTPUT:same;GOLDEN:same;ASSIGNMENT:worker_id;ASSIGNMENT:status"
    data = read(f"{header} / mug;cup;1;1;a;APPROVED / mug;cup;0;1;b;REJECTED / mug;pan;0;;a;SUBMITTED")
    assert (votes(data), gold(data)) == (["mug | cup a 1", "mug | pan a 0"], {"mug | cup": "1"})


def test_appen():
    header = "_unit_id,_id,_tainted,_worker_id,_country,topic,text,topic_gold"
    data = read(f"{header} / 9,1,false,a,PT,x,{TEXT},x / 9,2,true,b,PT,y,{TEXT},x / 9,3,false,c,ES,x,{TEXT},x")
    assert (votes(data), gold(data), list(data.content)) == (["9 a x", "9 c x"], {"9": "x"}, ["text"])
    unit = {
        "id": 9,
        "job_id": 1,
        "data": {"text": TEXT},
        "results": {"judgments": [{"worker_id": 4, "data": {"topic": "x"}}]},
    }
    assert votes(read(lines([unit]))) == ["9 4 x"]
    with pytest.raises(InputError, match="full report"):
        read("_unit_id,_trusted_judgments,topic,topic:confidence / 9,3,x,1")


def test_zooniverse():
    def row(who, value, minute):
        answers = json.dumps([{"task": "T0", "value": value}, {"task": "T1", "value": [{"tool": 0, "x": 1}]}])
        when = f"2025-01-02 10:0{minute}:00 UTC"
        return {"user_name": who, "created_at": when, "annotations": answers, "subject_ids": 8}

    rows = [row("a", "Fox", 2), row("a", "Hare", 1), row("b", [{"choice": "Hare"}], 1), row("c", None, 1)]
    assert votes(read(csv(rows))) == ["8 a Fox", "8 b Hare"]


def test_google_forms():
    form = "Zeitstempel,Your name,Photo 1,Photo 2,Your age,Any comments?"
    form += " / 1.2.2025,Ann,cat,dog,31,Fun / 1.2.2025,,cat,dog,19,"
    assert votes(read(form)) == ["Photo 1 Ann cat", "Photo 1 row 3 cat", "Photo 2 Ann dog", "Photo 2 row 3 dog"]
    quiz = read("Timestamp,Score,Response 1,Response 2 / 1/2/2025 9:00,1,a,b / 1/2/2025 9:01,2,a,a")
    assert (list(quiz.items), quiz.counts.tolist()) == (["Response 1", "Response 2"], [[2, 0], [1, 1]])
    same_title = read("Timestamp,Which one?,Which one? / 1/2/2025 9:00,a,b / 1/2/2025 9:00,a,a")
    assert same_title.counts.tolist() == [[2, 0], [1, 1]]


def test_qualtrics():
    names = ["StartDate", "Status", "ResponseId", "Q1", "Q2", "Q2_3_TEXT"]
    wording = [
        "Start Date",
        "Response Type",
        "Response ID",
        f"Topic? - {TEXT}",
        "Topic? - I paid for it twice",
        "Other",
    ]
    imports = [json.dumps({"ImportId": id}) for id in ("startDate", "status", "_recordId", "QID1", "QID2", "QID2_TEXT")]
    answers = [
        ["2025-01-02", "Survey Preview", "R_0", "x", "x", ""],
        ["2025-01-02", "IP Address", "R_1", "x", "y", "hm"],
    ]
    for export in (csv([names, wording, imports, *answers], header=False), workbook(S=[names, wording, *answers])):
        assert (votes(read(export)), read(export).content["text"]["Q1"]) == (["Q1 R_1 x", "Q2 R_1 y"], TEXT)
    old = "V1,V2,Q1,Q2 / ResponseID,ResponseSet,First,Second / R_1,Default,1,2 / R_2,Default,1,-99"
    assert votes(read(old)) == ["Q1 R_1 1", "Q1 R_2 1", "Q2 R_1 2"]


@pytest.mark.parametrize(
    ("table", "counts"),
    [
        pytest.param(",a, / a,a,b /  / b,,b", [[1, 0], [2, 1], [0, 2]], id="MACE"),
        pytest.param("#;1;2 / 2;2;2 / 1;1;#", [[1, 1], [0, 3], [2, 0]], id="ReCal"),
        pytest.param(",A1,A2 / 0,0.0, / 1,1.0,1.0 / 2,0.0,1.0", [[1, 0], [0, 2], [1, 1]], id="cleanlab"),
        pytest.param("task,worker,label / t,a,0 / t,b,1", [[1, 1]], id="crowd-kit"),
    ],
)
def test_other_programs_tables(table, counts):
    assert read(table).counts.tolist() == counts


@pytest.mark.parametrize(
    "export",
    [
        file([task({"completed_by": 1, "result": [{"type": "textarea", "value": {"text": ["Fine"]}}]})]),
        csv([annotation(1, 1, text=TEXT, label=json.dumps([{"points": [[1, 2], [3, 4]], "polygonlabels": ["X"]}]))]),
        lines([{"text": TEXT, "_input_hash": 1, "_view_id": "text_input", "answer": "accept"}]),
    ],
)
def test_an_export_with_neither_classes_nor_marks_is_refused(export):
    with pytest.raises(InputError, match="no classification"):
        read(export)


def test_a_task_s_data_may_have_a_field_named_as_another_is_renamed():
    result = [{"from_name": "topic", "type": "choices", "value": {"choices": ["a"]}}]
    data = read(
        [{"id": 1, "data": {"item": "p", "item (data)": "q"}, "annotations": [{"completed_by": 1, "result": result}]}]
    )
    assert sorted(data.content.iloc[0]) == ["p", "q"]
