"""LangSmith's feedback, as `list_feedback` gives it: a record for each piece."""

from mlabel_core.reading.cells import text_of
from mlabel_core.reading.nested import as_object, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool

_SOURCE = "feedback_source"


def _matches(export: Export) -> bool:
    return export.has("run_id", "key") and any(column.startswith(_SOURCE) for column in export.columns)


def _read(export: Export, options: ReadOptions) -> Export:
    ballots, dotted = Ballots(export, options), export.prefixed(f"{_SOURCE}.")
    for feedback in records(export.frame):
        source = as_object(feedback.get(_SOURCE)) or {key: feedback[column] for key, column in dotted.items()}
        label = text_of(feedback.get("value")) or text_of(feedback.get("score"))
        if label is None or not feedback.get("run_id") or as_object(feedback.get("value")):
            ballots.other_kind("comments", "piece", "of feedback with no run, class or score")
            continue
        ballots.on(feedback["run_id"])
        question, time = feedback.get("key"), feedback.get("modified_at") or feedback.get("created_at")
        if source.get("type") in ("model", "auto_eval"):
            ballots.model_vote("model", label, question, time=time)
        elif author := source.get("user_name") or source.get("user_id"):
            ballots.vote(author, label, question, time=time)
        else:
            ballots.unsigned_vote(label, question, time=time)
    return ballots.finish()


TOOL = Tool("LangSmith", "long", _matches, _read)
