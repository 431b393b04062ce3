"""Labelbox, CVAT and Potato, and the ticks and models' answers of the other annotation tools."""

import pytest

from mlabel_core.errors import InputError
from tests.reading.exports.made import TEXT, by_question
from tests.reading.files import Upload, file, lines, read, votes, zipped


def cvat(name, *images):
    listed = "".join(f'<image id="{n}" name="{n}.jpg">{inside}</image>' for n, inside in enumerate(images))
    xml = f'<?xml version="1.0"?>\n<annotations><meta><task><owner>boss</owner></task></meta>{listed}</annotations>'
    return Upload(name, zipped(file(xml.encode(), "annotations.xml")).content)


def test_cvat():
    fox, hare = '<tag label="fox" source="manual"/>', '<tag label="hare" source="auto"/>'
    exports = cvat("ann.zip", fox + '<box label="ear"/>', fox), cvat("bob.zip", fox, hare)
    assert votes(read(*exports)) == votes(read(zipped(*exports))) == ["0.jpg ann fox", "0.jpg bob fox", "1.jpg ann fox"]
    with pytest.raises(InputError, match=r"no classification.*box"):
        read(cvat("ann.zip", '<box label="ear"/>'))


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
        zipped(state("ann", ("tone", "curt", True), ("stars", "4", "4")), state("bob", ("tone", "warm", "warm"))),
    ],
)
def test_potato(export):
    assert by_question(export) == {"tone": ["1 ann curt", "1 bob warm"], "stars": ["1 ann 4"]}
