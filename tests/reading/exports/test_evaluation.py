"""MLflow, Langfuse and LangSmith."""

import pytest

from tests.reading.exports.made import TEXT, by_question, csv
from tests.reading.files import file, lines, notes, read, votes


def assessment(id, who, kind="HUMAN", **cells):
    return {"assessment_id": id, "assessment_name": "safe", "source": {"source_type": kind, "source_id": who}} | cells


@pytest.mark.parametrize(
    "save", [lambda trace: lines([trace]), lambda trace: csv([trace]), lambda trace: file({"info": trace, "data": {}})]
)
def test_mlflow(save):
    assessments = [
        assessment("1", "ann", feedback={"value": True}, valid=False),
        assessment("2", "ann", feedback={"value": False}, overrides="1"),
        assessment("3", "bot", "LLM_JUDGE", feedback={"value": True}, valid=False),
        assessment("4", "bob", feedback={"value": False}, overrides="3"),
        assessment("5", "down", "LLM_JUDGE", feedback={"error": {"error_code": "TIMEOUT"}}),
        assessment("6", "cy", expectation={"value": "A refund"}),
    ]
    data = read(save({"trace_id": "t", "request": {"question": TEXT}, "assessments": assessments}))
    assert votes(data) == ["t ann false", "t bob false", "t bot true"]
    assert data.content["request"].tolist() == [TEXT]


def score(name, kind, value, text=None, source="ANNOTATION", **cells):
    own = {"id": "s", "traceId": "t", "name": name, "source": source, "dataType": kind}
    return own | {"value": value, "stringValue": text} | cells


@pytest.mark.parametrize("save", [csv, lines, lambda scores: file({"data": scores, "meta": {"page": 1}})])
def test_langfuse(save):
    scores = [
        score("tone", "CATEGORICAL", 0, "curt", authorUserId="ann"),
        score("tone", "CATEGORICAL", 1, "warm", "EVAL"),
        score("stars", "NUMERIC", 4, authorUserId="ann", observationId="o"),
        score("safe", "BOOLEAN", 1, "True", authorUserId="bob"),
    ]
    expected = {"tone": ["t EVAL warm", "t ann curt"], "stars": ["o ann 4"], "safe": ["t bob true"]}
    assert by_question(save(scores)) == expected


def test_langfuse_never_takes_the_apps_user_for_the_author():
    scores = [score("tone", "CATEGORICAL", 0, text, userId="customer") for text in ("curt", "warm")]
    assert votes(read(csv(scores))) == ["t - curt", "t - warm"]
    beside_a_model = read(csv([*scores, score("tone", "CATEGORICAL", 0, "curt", "EVAL")]))
    assert votes(beside_a_model) == ["t EVAL curt", "t unnamed 1 curt", "t unnamed 2 warm"]
    assert "may be several people" in notes(beside_a_model)


@pytest.mark.parametrize("save", [csv, lines])
def test_langsmith(save):
    def feedback(key, source, **cells):
        return {"id": "f", "run_id": "r", "session_id": "project", "key": key, "feedback_source": source} | cells

    pieces = [
        feedback("tone", {"type": "app", "user_id": "u1", "user_name": "ann"}, value="curt", score=0),
        feedback("tone", {"type": "model"}, value="warm", score=1),
        feedback("helpful", {"type": "app", "user_id": "u2"}, score=0),
        feedback("note", {"type": "app", "user_id": "u2"}, comment="Too long"),
    ]
    assert by_question(save(pieces)) == {"tone": ["r ann curt", "r model warm"], "helpful": ["r u2 0"]}
