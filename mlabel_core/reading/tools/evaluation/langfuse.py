"""Langfuse's scores: a record for each. The table's own export has no authors, and its userId is the app's user."""

from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.nested import dig, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool

_SUBJECTS = ("observationid", "traceid", "sessionid", "datasetrunid")
_TRUTH = {"1": "true", "0": "false"}


def _matches(export: Export) -> bool:
    return export.has("name", "source", "dataType") and bool(export.column("subject", *_SUBJECTS))


def _read(export: Export, options: ReadOptions) -> Export:
    ballots = Ballots(export, options)
    for score in records(export.frame.rename(columns=names.key)):
        kind, source = (str(score.get(key)).upper() for key in ("datatype", "source"))
        label = text_of(None if kind == "NUMERIC" else score.get("stringvalue")) or text_of(score.get("value"))
        if kind in ("TEXT", "CORRECTION") or label is None:
            ballots.other_kind("text", "score", "with no class or number")
            continue
        label = _TRUTH.get(label, label.lower()) if kind == "BOOLEAN" else label
        ballots.on(dig(score, "subject", "id") or next(filter(None, map(score.get, _SUBJECTS)), None))
        question, time = score.get("name"), score.get("updatedat") or score.get("timestamp")
        if author := score.get("authorusername") or score.get("authoruserid"):
            ballots.vote(author, label, question, time=time)
        elif source == "ANNOTATION":
            ballots.unsigned_vote(label, question, time=time)
        else:
            ballots.model_vote(source, label, question, time=time)
    return ballots.finish()


TOOL = Tool("Langfuse", "long", _matches, _read)
