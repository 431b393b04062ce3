"""Verdicts on language models' output: MLflow, Langfuse and LangSmith, and the data sets LeWiDi and JUDGE-BENCH."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.nested import as_list, as_object, dig, objects, parsed, records
from mlabel_core.reading.tools.export import Export, VoteTable

_SUBJECTS = ("subjectid", "observationid", "traceid", "sessionid", "datasetrunid")
_SCORES = "individual_human_scores"


def is_mlflow(export: Export) -> bool:
    """Returns whether the table lists MLflow's traces."""
    is_traces = "info" in export.frame and any("trace_id" in as_object(cell) for cell in export.frame["info"][:5])
    return is_traces or export.has("trace_id assessments")


def read_mlflow(export: Export) -> Export:
    """Returns an `Export` with a row for each vote in MLflow's traces.

    An assessment of one span has that span as its item.
    """
    table = VoteTable(export)
    for record in records(export.frame):
        trace = as_object(record.get("info")) or record
        facts = {part: _trace_text(trace, part) for part in ("request", "response")}
        if not (assessments := objects(trace.get("assessments"))):
            table.item(trace.get("trace_id"), facts)
        # A verdict that somebody else corrected is still what its author said.
        corrections = [each for each in assessments if each.get("overrides")]
        corrected = {(text_of(each["overrides"]), _mlflow_author(each)) for each in corrections}
        overridden = {assessment for assessment, _ in corrected}
        for each in assessments:
            table.item(text_of(each.get("span_id")) or trace.get("trace_id"), facts)
            own, value = text_of(each.get("assessment_id")), dig(each, "feedback", "value")
            is_withdrawn = text_of(each.get("valid")) == "false" and own not in overridden
            if each.get("feedback") is None:
                table.skip("expectation")
            elif dig(each, "feedback", "error") or text_of(value) is None or isinstance(value, dict):
                table.skip("assessment", "with an error or no value")
            elif is_withdrawn or (own, _mlflow_author(each)) in corrected:
                table.skip("assessment", "that its author replaced")
            else:
                is_model = dig(each, "source", "source_type") not in ("HUMAN", None)
                time = each.get("last_update_time") or each.get("create_time")
                question = each.get("assessment_name") or each.get("name")
                table.verdict(_mlflow_author(each), value, question, time, is_model=is_model)
    return table.finish()


def _mlflow_author(assessment: dict[str, Any]) -> str:
    """Returns the name of an MLflow assessment's source or, if it has the name "default", its kind, such as "human"."""
    name, kind = (text_of(dig(assessment, "source", key)) for key in ("source_id", "source_type"))
    return name if name and name != "default" else (kind or "default").lower()


def _trace_text(trace: dict[str, Any], part: str) -> str | None:
    """Returns a trace's request or response as text, unwrapped if it is an object with one value."""
    value = parsed(trace.get(part) or trace.get(f"{part}_preview"))
    return text_of(next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value)


def read_langfuse(export: Export) -> Export:
    """Returns an `Export` with a row for each vote in Langfuse's scores.

    `userId` is the app's user, and never the author.
    """
    if not export.column("subject", *_SUBJECTS):
        fault = f"{export.origin.name} has Langfuse scores that do not say what was scored, or by whom."
        raise InputError(f"{fault} Ask the API for them again with fields=subject,annotation.")
    table, answers = VoteTable(export), dict[tuple[Any, ...], tuple[dict[str, Any], list[str]]]()
    for number, score in enumerate(records(export.frame.rename(columns=names.key))):
        kind = str(score.get("datatype")).upper()
        label = text_of(None if kind == "NUMERIC" else score.get("stringvalue")) or text_of(score.get("value"))
        if kind in ("TEXT", "CORRECTION") or label is None:
            table.skip("score", "with no class or number", kind="text")
            continue
        item = text_of(dig(score, "subject", "id") or next(filter(None, map(score.get, _SUBJECTS)), None))
        # An evaluator that allows several matches writes a score for each, in one job.
        job = text_of(dig(score, "metadata", "job_execution_id") or score.get("metadatajobexecutionid"))
        _, ticks = answers.setdefault((item, text_of(score.get("name")), job or number), (score, []))
        ticks.append({"1": "true", "0": "false"}.get(class_key(label), label.lower()) if kind == "BOOLEAN" else label)
    for (item, question, _), (score, ticks) in answers.items():
        table.item(item)
        author, source = score.get("authorusername") or score.get("authoruserid"), str(score.get("source")).upper()
        is_model = not author and source != "ANNOTATION"
        time = score.get("updatedat") or score.get("timestamp")
        table.verdict(source if is_model else author, ticks, question, time, is_model=is_model)
    return table.finish()


def read_langsmith(export: Export) -> Export:
    """Returns an `Export` with a row for each vote in LangSmith's feedback.

    A bare score takes the category that others give it.
    """
    table, dotted, pieces = VoteTable(export), export.prefixed("feedback_source."), records(export.frame)
    scores = [(text_of(each.get("key")), class_key(text_of(each.get("score")) or "")) for each in pieces]
    categories = defaultdict(set)
    for piece, score in zip(pieces, scores, strict=True):
        if score[1] and (value := text_of(piece.get("value"))):
            categories[score].add(value)
    for piece, score in zip(pieces, scores, strict=True):
        source = as_object(piece.get("feedback_source")) or {key: piece[column] for key, column in dotted.items()}
        category = min(categories[score]) if len(categories[score]) == 1 else None
        label = text_of(piece.get("value")) or category or text_of(piece.get("score"))
        if label is None or not piece.get("run_id") or as_object(piece.get("value")):
            table.skip("piece", "of feedback with no run, class or score", kind="comments")
            continue
        table.item(piece["run_id"])
        is_model = source.get("type") in ("model", "auto_eval")
        who = "model" if is_model else source.get("user_name") or source.get("user_id")
        table.verdict(who, label, score[0], piece.get("modified_at") or piece.get("created_at"), is_model=is_model)
    return table.finish()


def read_lewidi(export: Export) -> Export:
    """Returns an `Export` with a row for each vote in a LeWiDi task, and any classes of its soft labels."""
    table, voted, listed = VoteTable(export), set(), dict[str, str]()
    for number, record in enumerate(records(export.frame), 1):
        item = record.get("item") or record.get("id") or number
        table.item(item, as_object(record.get("text")) or {"text": record.get("text")})
        people, labels = _split(record.get("annotators")), _split(record.get("annotations"))
        if by_person := as_object(record.get("annotations")):
            people, labels = list(by_person), [_split(label) for label in by_person.values()]
        if labels and len(people) != len(labels):
            fault = f"it has {len(people)} annotators but {len(labels)} annotations, so they cannot be paired"
            raise InputError(f'{export.origin.name}, item "{item}": {fault}. Mend or remove that item.')
        for person, label in zip(people, labels, strict=False):
            table.vote(person, label)
            voted.add(class_key(text_of(label) or ""))
        listed |= {class_key(key): key for key in as_object(record.get("soft_label"))}
    # Some sets' soft labels are over coarser classes than their votes.
    unvoted = [listed[key].removesuffix(".0") for key in listed if key not in voted and voted <= set(listed)]
    return replace(table.finish(), classes=tuple(unvoted))


def _split(cell: Any) -> list[Any]:
    """Returns a cell's values as a list: the elements of a list, or the parts of a text between its commas."""
    value = parsed(cell)
    return value.split(",") if isinstance(value, str) else as_list(value)


def is_judge_bench(export: Export) -> bool:
    """Returns whether the records have JUDGE-BENCH's individual human scores."""
    first = as_object(export.frame["annotations"].iloc[0]) if "annotations" in export.frame else {}
    return any(_SCORES in as_object(each) for each in first.values())


def read_judge_bench(export: Export) -> Export:
    """Returns JUDGE-BENCH's scores as an `Export` with a row for each vote, whose assessors are not named."""
    table = VoteTable(export)
    for number, record in enumerate(records(export.frame), 1):
        instance = record.get("instance")
        table.item(record.get("id") or number, as_object(instance) or {"text": instance})
        for question, scores in as_object(record["annotations"]).items():
            for score in as_list(dig(scores, _SCORES)):
                table.vote(None, score, question)
    return table.finish()
