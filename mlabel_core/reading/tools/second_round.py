"""Items that `mlabel next` sent to a labelling tool. The tool gave them new ids, and kept ours among their data."""

import re

from mlabel_core.data.content import CARRIED_ID, CARRIED_PREFIX
from mlabel_core.reading.cells import text_cells
from mlabel_core.reading.tools.export import Export

SECOND_ROUND = "second-round"
_MARK = "expected_gain"
_ADVICE = ("votes", "suggested_assessors", _MARK)


def with_first_ids(export: Export) -> Export:
    """Returns the export with the ids that its items had in the list of next votes, and without that list's advice."""
    carried = _named(export, CARRIED_ID)
    if not (carried or _named(export, _MARK)) or any(note.code == SECOND_ROUND for note in export.notes):
        return export
    theirs = export.having("item")
    ours = carried or [column for column in _named(export, "item") if column not in theirs]
    listed = (*_ADVICE, "item") if carried else _ADVICE
    export = export.assign(
        "ignore", [column for name in listed for column in _named(export, name) if column not in theirs]
    )
    export = export.noting(SECOND_ROUND, "took the ids that the items had when they were chosen for more votes.")
    if not ours:
        return export
    ids = text_cells(export.frame[ours[0]]).str.removeprefix(CARRIED_PREFIX if carried else "")
    if not theirs:
        return export.with_cells({ours[0]: ids}).assign("item", ours[:1])
    # An item's data may stand on only one of its rows, and tasks of the first round have none of ours.
    task = [text_cells(export.frame[column]) for column in theirs]
    ids = ids.groupby(task).transform("first").fillna(task[0])
    return export.with_cells({theirs[0]: ids}).assign("ignore", [*theirs[1:], *ours])


def _named(export: Export, name: str) -> list[str]:
    """Returns the columns of this name, as it is or as a tool or the flattening has renamed it."""
    return [column for column in export.columns if re.fullmatch(rf"(\w+[.:])?{name}( \(data\))?", column)]
