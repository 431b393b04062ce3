"""Items that went back to a labelling tool for more votes."""

import pytest

from tests.reading.exports.made import TEXT, csv
from tests.reading.files import file, lines, read, votes, zipped

SENT = {"item": "p7", "text": TEXT, "votes": 2, "suggested_assessors": "a", "expected_gain": 0.4}
RESULT = [{"type": "choices", "from_name": "tone", "value": {"choices": ["x"]}}]


def prefixed(prefix):
    return {prefix + key: value for key, value in SENT.items()}


@pytest.mark.parametrize(
    "export",
    [
        file([{"id": 901, "data": SENT, "annotations": [{"completed_by": "a", "result": RESULT}]}]),
        csv([{"id": 901, "annotator": "a", "annotation_id": 1, "lead_time": 2, "label": "x"} | SENT]),
        csv([{"HITId": "H", "WorkerId": "a", "Answer.tone": "x"} | prefixed("Input.")]),
        csv([{"ASSIGNMENT:task_id": "T", "ASSIGNMENT:worker_id": "a", "OUTPUT:tone": "x"} | prefixed("INPUT:")]),
        lines([{"_input_hash": 5, "_annotator_id": "a", "answer": "accept", "accept": ["x"]} | SENT]),
        lines([{"_input_hash": 5, "_annotator_id": "a", "answer": "accept", "accept": ["x"], "meta": SENT}]),
        zipped(lines([{"id": 901, "label": ["x"]} | SENT], "a.jsonl")),
        csv([SENT | {"assessor": "a", "label": "x"}]),
    ],
)
def test_they_keep_their_ids_and_the_advice_is_not_about_them(export):
    data = read(export)
    assert (votes(data), list(data.content)) == (["p7 a x"], ["text"])


def test_a_second_project_that_numbers_its_tasks_afresh_adds_to_the_first():
    def task(number, data, **said):
        results = {who: [RESULT[0] | {"value": {"choices": [label]}}] for who, label in said.items()}
        return {
            "id": number,
            "data": data,
            "annotations": [{"completed_by": who, "result": results[who]} for who in said],
        }

    first = [
        task(n, {"text": f"{TEXT} {n}"}, a="xy"[n % 2], b="xy"[n % 2 if n <= 60 else 1 - n % 2]) for n in range(1, 81)
    ]
    second = [task(n - 60, SENT | {"item": str(n), "text": f"{TEXT} {n}"}, c="x") for n in range(61, 81)]
    data = read(file(first, "first.json"), file(second, "second.json"))
    assert list(data.items) == [str(n) for n in range(1, 81)]
    assert list(data.votes_per_item) == [2] * 60 + [3] * 20
    assert not data.doubts
