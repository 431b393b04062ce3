"""MLflow's traces, each with a list of assessments."""

from typing import Any

from mlabel_core.reading.cells import text_of
from mlabel_core.reading.nested import as_object, dig, objects, parsed, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool


def _matches(export: Export) -> bool:
    is_traces = "info" in export.frame and any("trace_id" in as_object(cell) for cell in export.frame["info"][:5])
    return is_traces or export.has("trace_id", "assessments")


def _read(export: Export, options: ReadOptions) -> Export:
    ballots = Ballots(export, options)
    for record in records(export.frame):
        trace = as_object(record.get("info")) or record
        ballots.item(trace.get("trace_id"), {part: _shown(trace, part) for part in ("request", "response")})
        assessments = objects(trace.get("assessments"))
        # A verdict that somebody else corrected is still what its author said.
        corrected = {(text_of(each.get("overrides")), _author(each)) for each in assessments if each.get("overrides")}
        overridden = {assessment for assessment, _ in corrected}
        for each in assessments:
            own, value = text_of(each.get("assessment_id")), dig(each, "feedback", "value")
            is_withdrawn = text_of(each.get("valid")) == "false" and own not in overridden
            if "feedback" not in each or each["feedback"] is None:
                ballots.skip("expectation")
            elif dig(each, "feedback", "error") or text_of(value) is None or isinstance(value, dict):
                ballots.skip("assessment", "with an error or no value")
            elif is_withdrawn or (own, _author(each)) in corrected:
                ballots.skip("assessment", "that its author replaced")
            else:
                is_person = dig(each, "source", "source_type") in ("HUMAN", None)
                vote = ballots.vote if is_person else ballots.model_vote
                vote(
                    _author(each),
                    value,
                    each.get("assessment_name") or each.get("name"),
                    time=each.get("last_update_time"),
                )
    return ballots.finish()


def _author(assessment: dict[str, Any]) -> str:
    """A source that was given no name is "default", be it a person or a model."""
    name, kind = (text_of(dig(assessment, "source", key)) for key in ("source_id", "source_type"))
    return name if name and name != "default" else (kind or "default").lower()


def _shown(trace: dict[str, Any], part: str) -> str | None:
    value = parsed(trace.get(part) or trace.get(f"{part}_preview"))
    return text_of(next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value)


TOOL = Tool("MLflow", "long", _matches, _read)
