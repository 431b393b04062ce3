"""Rayyan's screening export: a row per article, with the reviewers' decisions inside its notes."""

import re

from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool

_DECISIONS = re.compile(r"RAYYAN-INCLUSION:\s*\{([^{}]*)\}", re.IGNORECASE)
_DECISION = re.compile(r'"([^"]+)"\s*(?:=>|:)\s*"?([^",]+)')


def _matches(export: Export) -> bool:
    return export.has("notes") and bool(export.cells("notes").str.contains("RAYYAN-INCLUSION", case=False).any())


def _read(export: Export, options: ReadOptions) -> Export:
    ballots = Ballots(export, options)
    columns = (export.cells(name).fillna("") for name in ("key", "title", "abstract", "notes"))
    for row, key, title, abstract, notes in zip(export.frame.index, *columns, strict=True):
        ballots.item(key or row, {"title": title, "abstract": abstract})
        # An article that was imported from an earlier round keeps that round's decisions before its own.
        for reviewer, decision in _DECISION.findall("".join(_DECISIONS.findall(notes)[-1:])):
            ballots.vote(reviewer, decision)
    return ballots.finish()


TOOL = Tool("Rayyan", "long", _matches, _read)
