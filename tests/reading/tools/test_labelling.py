"""Labelbox, CVAT and Potato, and the ticks and models' answers of the other annotation tools."""

import pytest

from mlabel_core.data.errors import InputError
from tests.reading.exports.made import TEXT, by_question, csv
from tests.reading.files import Upload, file, lines, notes, read, votes, zipped


def data_row(*labels):
    row = {"id": "c1", "global_key": "k", "row_data": TEXT, "details": {"created_by": "owner"}}
    return lines([{"data_row": row, "projects": {"p": {"labels": list(labels)}}}])


def label(who, *classifications, **others):
    return {"label_details": {"created_by": who}, "annotations": {"classifications": list(classifications)}} | others


def test_labelbox():
    curt = {"name": "tone", "radio_answer": {"name": "curt"}}
    faults = {"name": "faults", "checklist_answers": [{"name": "late"}, {"name": "torn"}]}
    skipped = label("cy", curt, performance_details={"skipped": True})
    assert by_question(data_row(label("ann", curt, faults), label("bob", curt), skipped), ticks="each") == {
        "tone": ["k ann curt", "k bob curt"],
        "faults: late": ["k ann yes", "k bob no"],
        "faults: torn": ["k ann yes", "k bob no"],
    }
    unsigned = read(data_row(label(None, curt), label(None, curt)))
    assert (votes(unsigned), "does not say who" in notes(unsigned)) == (["k - curt"] * 2, True)
    with pytest.raises(InputError, match="no classification"):
        read(data_row(label("ann", annotations={"objects": [{"classifications": [curt]}]})))


def cvat(name, *images):
    listed = "".join(f'<image id="{n}" name="{n}.jpg">{inside}</image>' for n, inside in enumerate(images))
    xml = f'<?xml version="1.0"?>\n<annotations><meta><task><owner>boss</owner></task></meta>{listed}</annotations>'
    return Upload(name, zipped(file(xml.encode(), "annotations.xml")).content)


def test_cvat():
    fox, hare = '<tag label="fox" source="manual"/>', '<tag label="hare" source="auto"/>'
    exports = cvat("ann.zip", fox + '<box label="ear"/>', fox), cvat("bob.zip", fox, hare)
    assert votes(read(*exports)) == votes(read(zipped(*exports))) == ["0.jpg ann fox", "0.jpg bob fox", "1.jpg ann fox"]
    with pytest.raises(InputError, match=r"no classification.*polygon"):
        read(cvat("ann.zip", '<polygon label="ear"/>'))


def test_cvat_attributes_and_untagged_images():
    def leaf(health):
        return f'<tag label="leaf"><attribute name="health">{health}</attribute></tag>'

    exports = cvat("ann.zip", leaf("sound"), ""), cvat("bob.zip", leaf("__undefined__"), leaf("sound"))
    assert by_question(*exports)["leaf: health"] == ["0.jpg ann sound", "1.jpg bob sound"]
    assert "1.jpg ann no" in by_question(*exports, empty="no")["tag"]


def test_labelbox_keeps_apart_the_questions_that_two_ticks_open():
    ticks = [
        {"name": fault, "classifications": [{"name": "extent", "radio_answer": {"name": extent}}]}
        for fault, extent in (("late", "slight"), ("torn", "grave"))
    ]
    read = by_question(data_row(label("ann", {"name": "faults", "checklist_answers": ticks})), ticks="each")
    assert (read["late: extent"], read["torn: extent"]) == (["k ann slight"], ["k ann grave"])


@pytest.mark.parametrize(("status", "is_asked"), [({}, True), ({"status": "submitted"}, False)])
def test_argilla_says_when_drafts_cannot_be_told_from_votes(status, is_asked):
    record = {"id": 1, "fields": {}, "responses": {"q": [{"user_id": "a", "value": "late"} | status]}}
    assert ("drafts" in [doubt.code for doubt in read([record]).doubts]) == is_asked


def instance(id, labels, key="id", **others):
    return {key: id, "displayed_text": TEXT, "label_annotations": labels, "span_annotations": []} | others


def state(user, *fields):
    entries = [[{"schema": schema, "name": name}, value] for schema, name, value in fields]
    return file({"user_id": user, "instance_id_to_label_to_value": {"1": entries}}, f"out/{user}/user_state.json")


ANN, BOB = {"tone": {"curt": "true"}, "stars": {"scale_4": "4"}}, {"tone": {"warm": "2"}}


@pytest.mark.parametrize(
    "export",
    [
        zipped(
            lines(
                [instance("1", ANN), instance("consent.html", {"ok": {"Yes": "1"}})], "ann/annotated_instances.jsonl"
            ),
            lines([instance("1", BOB)], "bob/annotated_instances.jsonl"),
            file("1", "bob/annotation_order.txt"),
        ),
        lines([instance("1", ANN, "instance_id", user_id="ann"), instance("1", BOB, "instance_id", user_id="bob")]),
        file("user,instance_id,tone:::curt,tone:::warm,stars:::scale_4 / ann,1,1,,4 / bob,1,,2,"),
        file("instance_id,user_id,tone.curt,tone.warm,stars.4 / 1,ann,curt,,4 / 1,bob,,warm,"),
        zipped(state("ann", ("tone", "curt", True), ("stars", "4", "4")), state("bob", ("tone", "warm", "warm"))),
    ],
)
def test_potato(export):
    assert by_question(export) == {"tone": ["1 ann curt", "1 bob warm"], "stars": ["1 ann 4"]}


def choices(*classes):
    return [{"type": "choices", "from_name": "faults", "value": {"choices": list(classes)}}] if classes else []


TICKS = {"a": ["late", "torn"], "b": ["torn"], "c": []}
OPTIONS = [{"id": "late"}, {"id": "torn"}]


@pytest.mark.parametrize(
    "export",
    [
        file(
            [
                {
                    "id": 1,
                    "data": {"text": TEXT},
                    "annotations": [{"completed_by": who, "result": choices(*ticks)} for who, ticks in TICKS.items()],
                }
            ]
        ),
        lines(
            {"_input_hash": 1, "_annotator_id": who, "answer": "accept", "options": OPTIONS, "accept": ticks}
            for who, ticks in TICKS.items()
        ),
        file(
            [
                {
                    "id": 1,
                    "fields": {},
                    "responses": {"faults": [{"user_id": who, "value": ticks} for who, ticks in TICKS.items()]},
                }
            ]
        ),
        csv(
            {"HITId": 1, "WorkerId": who, "Input.text": TEXT, "Answer.faults": "|".join(ticks)}
            for who, ticks in TICKS.items()
        ),
    ],
    ids=["Label Studio", "Prodigy", "Argilla", "Mechanical Turk"],
)
def test_whoever_ticked_nothing_said_no(export):
    expected = {"late": ["1 a yes", "1 b no", "1 c no"], "torn": ["1 a yes", "1 b yes", "1 c no"]}
    assert by_question(export, ticks="each") == expected


@pytest.mark.parametrize(
    "export",
    [
        file(
            [
                {
                    "id": 1,
                    "data": {"text": TEXT},
                    "annotations": [{"completed_by": "a", "result": choices("late")}],
                    "predictions": [{"model_version": "v2", "result": choices("torn")}],
                }
            ]
        ),
        file(
            [
                {
                    "id": 1,
                    "fields": {},
                    "responses": {"q": [{"user_id": "a", "value": "late"}]},
                    "suggestions": {"q": {"value": "torn", "agent": "v2"}},
                }
            ]
        ),
    ],
    ids=["Label Studio", "Argilla"],
)
def test_a_models_suggestions_vote_only_when_asked(export):
    assert (votes(read(export)), read(export).models) == (["1 a late"], ("v2",))
    assert votes(read(export, predictions="votes")) == ["1 a late", "1 v2 torn"]


def test_a_table_with_the_columns_of_cvats_xml_is_no_export_of_cvat():
    table = file("image,width,height,tags,shapes / a.jpg,4,3,cat,none / b.jpg,4,3,dog,none")
    assert not read(table, columns={"tags": "label"}, accept="all").origin.tool
