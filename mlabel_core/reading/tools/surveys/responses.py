"""What forms share: rows that are not responses, and questions that are not items."""

import re

from mlabel_core.reading.cells import Cells, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export
from mlabel_core.support.wording import counted, listed

# A date or time in any order and script, or a spreadsheet's count of days.
_STAMP = r"\d[-/.:年년] ?\d.*\d|\d{4}.*\d:\d|^\d{5}"
_ATTENTION = re.compile(
    r"\battention check|^att(ention|n)?[ _]?(check)?[ _]?\d*$|"
    r"\bto (show|prove|confirm) (that )?you('re| are)? (paying|reading)|"
    r"\b(select|choose|pick|answer|mark|tick) .{1,40} (for|to|in|on) this (row|question|item|line|one|statement)\b|"
    r"if you are (paying attention|reading this)",
    re.IGNORECASE,
)


def is_stamped(cells: Cells) -> Cells:
    return text_cells(cells).str.contains(_STAMP)


def asks_one_item(export: Export, columns: list[str]) -> bool:
    """A form that asks for one item and its label in each response is an ordinary long table."""
    labels = [column for column in columns if names.rank(column, "label") in (0, 1)]
    is_repeated = len(labels) == 1 and labels[0] in export.headings.values()
    voters = [column for column in columns if names.voter_question(column) == ""]
    has_voters = any(names.says(names.words(column).split()[0], "assessor") for column in voters)
    return bool(names.find(columns, "item") or has_voters or (labels and not is_repeated))


def only_responses(export: Export, time: str, options: ReadOptions) -> Export:
    """Owners add totals, percentages and keys among the responses, and those rows have no time."""
    stamped = is_stamped(export.frame[time])
    if stamped.all() or not stamped.any() or options.columns.get(time) == "ignore":
        return export
    read = export.without(~stamped, "row", "with no time of response")
    answers = export.frame[export.free].apply(text_cells)
    known = answers.apply(lambda cells: cells.isin(cells[stamped].dropna()))
    is_typed_in = export.frame[time].isna() & (known.sum(axis=1) >= 0.8 * answers.count(axis=1).clip(lower=2))
    if not is_typed_in.any():
        return read
    message = (
        f"left out {counted(is_typed_in.sum(), 'row')} with answers but no time (row {is_typed_in.idxmax()}), which "
        "may be responses that were typed in."
    )
    return read.doubting(export.origin.doubt("untimed-rows", message, columns={time: "ignore"}))


def without_attention_checks(export: Export) -> Export:
    checks = [
        each for each in export.free if _ATTENTION.search(each) or _ATTENTION.search(export.wording.get(each, ""))
    ]
    if not checks or 3 * len(checks) > len(export.free):
        return export
    return export.assign("ignore", checks).skipping(len(checks), "attention check", f"({listed(checks)})")
