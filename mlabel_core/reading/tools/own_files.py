"""Files that mlabel itself wrote: a table of labels, and items that `mlabel next` sent to a labelling tool."""

import re
from dataclasses import replace

from mlabel_core.data.content import CARRIED_ID, CARRIED_PREFIX
from mlabel_core.reading.cells import text_cells
from mlabel_core.reading.tools.export import Export

_ABOUT_LABELS = ("score", "score_low", "score_high", "source", "unusable", "method", "no_vote")
_ADVICE = ("votes", "suggested_assessors", "expected_gain")


def is_own_labels(export: Export) -> bool:
    """Returns whether the table is one of labels that mlabel itself wrote."""
    return export.has("item label confidence tied") and not export.has("assessor")


def read_own_labels(export: Export) -> Export:
    """Returns mlabel's own table of labels as an `Export` of one assessor's votes."""
    posteriors = [column for column in export.free if column.startswith("p_")]
    export = export.assign_first(item="item", label="label").assign("content", [*posteriors, *_ABOUT_LABELS])
    return replace(export, classes=tuple(column.removeprefix("p_") for column in posteriors))


def with_first_ids(export: Export) -> Export:
    """Returns the `Export` with the ids that its items had in the list of next votes, and without that list's advice.

    The labelling tool gave the items new ids, and kept mlabel's among their data.
    """
    theirs = export.having("item")
    carried = _named(export, CARRIED_ID)
    if not (carried or _named(export, "expected_gain")) or any(note.code == "second-round" for note in export.notes):
        return export
    ours = carried or [column for column in _named(export, "item") if column not in theirs]
    advice = _named(export, *_ADVICE, "item") if carried else _named(export, *_ADVICE)
    export = export.assign("ignore", [column for column in advice if column not in theirs])
    export = export.noting("second-round", "took the ids that the items had when they were chosen for more votes.")
    if not ours:
        return export
    ids = text_cells(export.frame[ours[0]]).str.removeprefix(CARRIED_PREFIX if carried else "")
    if not theirs:
        return export.with_cells({ours[0]: ids}).assign("item", ours[:1])
    # An item's data may stand on only one of its rows, and tasks of the first round have none of ours.
    task = [text_cells(export.frame[column]) for column in theirs]
    ids = ids.groupby(task).transform("first").fillna(task[0])
    return export.with_cells({theirs[0]: ids}).assign("ignore", [*theirs[1:], *ours])


def _named(export: Export, *wanted: str) -> list[str]:
    """Returns a list of the columns that have these names, as they are or as a tool or the flattening renamed them."""
    return [each for each in export.columns if re.fullmatch(rf"(\w+[.:])?({'|'.join(wanted)})( \(data\))?", each)]
