"""Tick-all-that-apply questions in exports that have a row per vote."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from mlabel_core.reading.cells import TICKS, Cells, encode, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.nested import parsed
from mlabel_core.reading.tools.export import Export
from mlabel_core.support.arrays import Ints

_DIFFERING = 0.25


def ticks_from_flags(flags: Mapping[str, Cells]) -> Cells:
    """A true/false column for each option, as one column that names the options ticked."""
    ticked = pd.DataFrame(flags)
    return pd.Series([TICKS.join(ticked.columns[row]) or None for row in ticked.to_numpy(bool)], ticked.index, "str")


def with_checkbox_questions(export: Export) -> Export:
    """Finds the columns of ticks, whose combinations may be so many that they pass for text."""
    item = export.having("item")
    if not item:
        return export
    by_item = encode(export.frame[item[0]]).codes
    cells = {column: text_cells(export.frame[column]) for column in export.free if not names.says(column, "remark")}
    listing = {column: each for column, each in cells.items() if each.str.contains(r"\n| \| |^\[").any()}
    ticks = {
        column: joined
        for column, each in listing.items()
        if _varies(each, by_item) and _has_few_options(joined := each.map(_joined, na_action="ignore").astype("str"))
    }
    if not ticks:
        return export
    plain = [c for c, each in cells.items() if _varies(each, by_item, share=0) and Profile.of(each).is_class_like]
    plain = [column for column in plain if not names.says(column, "bookkeeping", "private", "derived", "time")]
    asked = [column for column in cells if column in ticks or column in plain]
    return replace(
        export.with_cells(ticks).assign("label", asked),
        questions={column: (column,) for column in asked},
        default=plain[0] if len(plain) == 1 else None,
        ticked=frozenset(ticks),
    )


def _varies(cells: Cells, by_item: Ints, share: float = _DIFFERING) -> bool:
    """Answers differ on many items, and an item's own text only where it was edited."""
    groups = cells.groupby(by_item)
    return bool((groups.nunique()[groups.count() > 1] > 1).mean() > share)


def _joined(cell: str) -> str | None:
    listed = parsed(cell)
    return text_of(listed if isinstance(listed, list) else cell.splitlines())


def _has_few_options(ticks: Cells) -> bool:
    options = ticks.dropna().str.split(TICKS, regex=False).explode()
    return len(options) > ticks.count() and options.nunique() <= len(options) / 2
