"""JUDGE-BENCH: instances with each question's scores, from people who are not named."""

from mlabel_core.reading.nested import as_list, as_object, dig, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool

_SCORES = "individual_human_scores"


def _matches(export: Export) -> bool:
    first = as_object(export.frame["annotations"].iloc[0]) if "annotations" in export.frame else {}
    return any(_SCORES in as_object(each) for each in first.values())


def _read(export: Export, options: ReadOptions) -> Export:
    ballots = Ballots(export, options)
    for number, record in enumerate(records(export.frame), 1):
        instance = record.get("instance")
        ballots.item(record.get("id") or number, as_object(instance) or {"text": instance})
        for question, scores in as_object(record["annotations"]).items():
            for score in as_list(dig(scores, _SCORES)):
                ballots.vote(None, score, question)
    return ballots.finish()


TOOL = Tool("JUDGE-BENCH", "long", _matches, _read)
