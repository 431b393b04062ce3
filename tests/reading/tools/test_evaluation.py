"""MLflow, Langfuse and LangSmith."""

import pytest

from mlabel_core.data.errors import InputError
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


def test_mlflow_feedback_on_a_span_is_about_that_span():
    assessments = [assessment(span, "ann", span_id=span, feedback={"value": span == "s1"}) for span in ("s1", "s2")]
    data = read(lines([{"trace_id": "t", "assessments": assessments}]))
    assert (votes(data), len(data.items)) == (["s1 ann true", "s2 ann false"], 2)


def test_langfuse_scores_of_one_job_are_ticks():
    job = {"metadata": {"job_execution_id": "j"}}
    scores = [score("topic", "CATEGORICAL", 0, text, "EVAL", **job) for text in ("late", "torn")]
    assert by_question(lines(scores), ticks="each") == {"late": ["t EVAL yes"], "torn": ["t EVAL yes"]}


def test_langfuse_v3_needs_its_subject():
    bare = {"id": "s", "name": "safe", "source": "ANNOTATION", "dataType": "BOOLEAN", "value": True}
    assert votes(read(csv([bare | {"authorUserId": "ann", "subject.id": "t"}]))) == ["t ann true"]
    with pytest.raises(InputError, match="fields=subject,annotation"):
        read(lines([bare, bare]))


def test_a_bare_langsmith_score_is_the_category_that_people_gave_it():
    shared = {"run_id": "r", "key": "correct"}
    person = shared | {"score": 1.0, "value": "pass", "feedback_source": {"type": "app", "user_id": "ann"}}
    model = shared | {"score": 1, "feedback_source": {"type": "model"}}
    assert votes(read(lines([model, person]))) == ["r ann pass", "r model pass"]
