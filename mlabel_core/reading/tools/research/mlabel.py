"""mlabel's own labels.csv, read as one assessor's labels."""

from dataclasses import replace

from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export, Tool

_ABOUT_LABELS = ("score", "score_low", "score_high", "source", "unusable", "method", "no_vote")


def _matches(export: Export) -> bool:
    return export.has("item", "label", "confidence", "tied") and not export.has("assessor")


def _read(export: Export, options: ReadOptions) -> Export:
    posteriors = [column for column in export.free if column.startswith("p_")]
    about_labels = [column for column in export.free if column in _ABOUT_LABELS]
    export = export.assign_first(item="item", label="label").assign("content", posteriors + about_labels)
    return replace(export, classes=tuple(column.removeprefix("p_") for column in posteriors))


TOOL = Tool("mlabel", "per-assessor", _matches, _read)
