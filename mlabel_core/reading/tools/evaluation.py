"""Tools that record people's and models' verdicts on a language model's output: MLflow, Langfuse and LangSmith."""

from collections import defaultdict
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.nested import as_object, dig, objects, parsed, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.votes import VoteTable

_SUBJECTS = ("subjectid", "observationid", "traceid", "sessionid", "datasetrunid")
_SOURCE = "feedback_source"


def is_mlflow(export: Export) -> bool:
    """Returns whether the table lists MLflow's traces."""
    is_traces = "info" in export.frame and any("trace_id" in as_object(cell) for cell in export.frame["info"][:5])
    return is_traces or export.has("trace_id", "assessments")


def read_mlflow(export: Export, options: ReadOptions) -> Export:
    """Returns the votes in a list of traces. An assessment of one span has that span as its item."""
    table = VoteTable(export, options)
    for record in records(export.frame):
        trace = as_object(record.get("info")) or record
        facts = {part: _shown(trace, part) for part in ("request", "response")}
        if not (assessments := objects(trace.get("assessments"))):
            table.item(trace.get("trace_id"), facts)
        # A verdict that somebody else corrected is still what its author said.
        corrected = {(text_of(each.get("overrides")), _author(each)) for each in assessments if each.get("overrides")}
        overridden = {assessment for assessment, _ in corrected}
        for each in assessments:
            table.item(text_of(each.get("span_id")) or trace.get("trace_id"), facts)
            own, value = text_of(each.get("assessment_id")), dig(each, "feedback", "value")
            is_withdrawn = text_of(each.get("valid")) == "false" and own not in overridden
            if each.get("feedback") is None:
                table.skip("expectation")
            elif dig(each, "feedback", "error") or text_of(value) is None or isinstance(value, dict):
                table.skip("assessment", "with an error or no value")
            elif is_withdrawn or (own, _author(each)) in corrected:
                table.skip("assessment", "that its author replaced")
            else:
                vote = table.vote if dig(each, "source", "source_type") in ("HUMAN", None) else table.model_vote
                time = each.get("last_update_time") or each.get("create_time")
                vote(_author(each), value, each.get("assessment_name") or each.get("name"), time)
    return table.finish()


def _author(assessment: dict[str, Any]) -> str:
    """Returns the name of the assessment's source or, since MLflow calls all unnamed ones "default", its kind."""
    name, kind = (text_of(dig(assessment, "source", key)) for key in ("source_id", "source_type"))
    return name if name and name != "default" else (kind or "default").lower()


def _shown(trace: dict[str, Any], part: str) -> str | None:
    """Returns a trace's request or response as text, unwrapped if it is an object with one value."""
    value = parsed(trace.get(part) or trace.get(f"{part}_preview"))
    return text_of(next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value)


def is_langfuse(export: Export) -> bool:
    """Returns whether the table lists Langfuse's scores."""
    return export.has("name", "source", "dataType") and bool(export.column("value", "stringValue"))


def read_langfuse(export: Export, options: ReadOptions) -> Export:
    """Returns the votes in a list of scores. `userId` is the app's user, and so is never taken for the author."""
    if not export.column("subject", *_SUBJECTS):
        raise InputError(
            f"{export.origin.name} has Langfuse scores that do not say what was scored, or by whom. Ask the API for "
            "them again with fields=subject,annotation."
        )
    table, answers = VoteTable(export, options), dict[tuple[Any, ...], tuple[dict[str, Any], list[str]]]()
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
        time = score.get("updatedat") or score.get("timestamp")
        if author or source == "ANNOTATION":
            table.person_vote(author, ticks, question, time)
        else:
            table.model_vote(source, ticks, question, time)
    return table.finish()


def is_langsmith(export: Export) -> bool:
    """Returns whether the table lists LangSmith's feedback."""
    return export.has("run_id", "key") and bool(export.prefixed(_SOURCE))


def read_langsmith(export: Export, options: ReadOptions) -> Export:
    """Returns the votes in the records of `list_feedback`. A bare score takes the category that others give it."""
    table, dotted, pieces = VoteTable(export, options), export.prefixed(f"{_SOURCE}."), records(export.frame)
    scores = [(text_of(each.get("key")), class_key(text_of(each.get("score")) or "")) for each in pieces]
    categories = defaultdict(set)
    for piece, score in zip(pieces, scores, strict=True):
        if score[1] and (value := text_of(piece.get("value"))):
            categories[score].add(value)
    for piece, score in zip(pieces, scores, strict=True):
        source = as_object(piece.get(_SOURCE)) or {key: piece[column] for key, column in dotted.items()}
        category = min(categories[score]) if len(categories[score]) == 1 else None
        label = text_of(piece.get("value")) or category or text_of(piece.get("score"))
        if label is None or not piece.get("run_id") or as_object(piece.get("value")):
            table.skip("piece", "of feedback with no run, class or score", kind="comments")
            continue
        table.item(piece["run_id"])
        time = piece.get("modified_at") or piece.get("created_at")
        if source.get("type") in ("model", "auto_eval"):
            table.model_vote("model", label, score[0], time)
        else:
            table.person_vote(source.get("user_name") or source.get("user_id"), label, score[0], time)
    return table.finish()
