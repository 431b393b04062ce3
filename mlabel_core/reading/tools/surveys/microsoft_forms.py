"""Microsoft Forms' responses: an id, two times, an address and a name, then a column per question."""

import re
from dataclasses import replace

from mlabel_core.reading.cells import TICKS, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export, Tool
from mlabel_core.reading.tools.surveys.responses import (
    asks_one_item,
    is_stamped,
    only_responses,
    without_attention_checks,
)

_OWN = re.compile(r"total points|quiz feedback|last modified time|grade posted time|language", re.IGNORECASE)


def _matches(export: Export) -> bool:
    """The first five columns are known by their place, since their headings are in the owner's language."""
    if export.has("Start time", "Completion time", "Email"):
        return True
    if len(export.columns) < 6 or names.key(export.columns[0]) != "id":
        return False
    start, end, address = (export.frame[column].iloc[:200] for column in export.columns[1:4])
    is_address = text_cells(address).str.contains(r"@|^an[oó]n[yií]m|^anoniem|^匿名", case=False).mean() > 0.5
    return bool(is_address and is_stamped(start).mean() > 0.5 and is_stamped(end).mean() > 0.5)


def _read(export: Export, options: ReadOptions) -> Export:
    own, asked = export.columns[:5], export.columns[5:]
    if export.has("Start time", "Completion time", "Email"):
        own = [export.column(name) or "" for name in ("ID", "Start time", "Completion time", "Email", "Name")]
        asked = [column for column in export.columns if column not in own]
    _, _, time, address, _ = own
    # A quiz has "Points - <title>" and "Feedback - <title>" beside each question.
    titles = set(asked)
    marks = [column for column in asked if _OWN.fullmatch(column) or column.partition(" - ")[2] in titles]
    export = export.assign("ignore", [*own, *marks]).assign("time", [time])
    export = without_attention_checks(only_responses(export, time, options))
    if text_cells(export.frame[address]).str.contains("@").all():
        export = export.assign("assessor", [address])
    texts = {column: text_cells(export.frame[column]) for column in export.free}
    # Every tick of a checkbox question ends in a semicolon.
    ticks = {
        column: cells.str.removesuffix(";").str.replace(";", TICKS)
        for column, cells in texts.items()
        if cells.count() and cells.dropna().str.endswith(";").all()
    }
    is_long = options.layout == "auto" and asks_one_item(export, export.free)
    return replace(export.with_cells(ticks), layout="long" if is_long else "survey", ticked=frozenset(ticks))


TOOL = Tool("Microsoft Forms", "survey", _matches, _read)
