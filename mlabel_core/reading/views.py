"""Each table as it is in its file, with the role of each column and the rows that were skipped."""

from collections.abc import Mapping

import numpy as np

from mlabel_core.data.dataset import Column
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.options import ReadOptions, id_key
from mlabel_core.reading.result import ColumnView, RawRow, TableView
from mlabel_core.reading.tables.table import Table
from mlabel_core.support.wording import shortened

_FIRST_ROWS, _LAST_ROWS, _MOST_SKIPPED = 8, 4, 12
_LONGEST_CELL = 200


def describe_columns(
    table: Table, kinds: Mapping[str, str], asked: Mapping[str, str] | None, options: ReadOptions
) -> list[Column]:
    top = table.frame.iloc[:20].to_numpy(object).T.tolist()
    examples = (next(filter(None, map(text_of, cells)), "") for cells in top)
    views = _columns(table, kinds, asked, options)
    return [
        Column(table.name, view.name, view.role, shortened(example, 80))
        for view, example in zip(views, examples, strict=True)
    ]


def view_of(
    table: Table, kinds: Mapping[str, str], asked: Mapping[str, str] | None, options: ReadOptions, *, several: bool
) -> TableView:
    """A tool's export that had to be unnested is shown as the plain table that it became."""
    sheet, frame = table.export.sheet, table.export.frame
    is_as_saved = (
        sheet.cells is not None
        and sheet.cells.shape[1] == frame.shape[1]
        and (not table.export.tool or sheet.cells.columns.equals(frame.columns))
    )
    if is_as_saved and sheet.cells is not None and frame.index.is_unique:
        cells, header = sheet.cells, sheet.header_rows
        is_data = cells.index.isin(table.frame.index.delete(list(table.plan.margins)))
    else:
        cells, header, is_data = table.frame, (), np.ones(len(table.frame), bool)
    data, others = np.flatnonzero(is_data), np.flatnonzero(~is_data)
    shown = np.unique(np.r_[data[:_FIRST_ROWS], data[-_LAST_ROWS:], others[:_MOST_SKIPPED], others[-_MOST_SKIPPED:]])
    numbers = cells.index[shown].tolist() if cells is sheet.cells else (shown + 1).tolist()
    rows = (
        RawRow(
            number,
            "data" if is_data[place] else "header" if number in header else "skipped",
            tuple((text_of(cell) or "")[:_LONGEST_CELL] for cell in row),
        )
        for place, number, row in zip(shown, numbers, cells.iloc[shown].to_numpy(object).tolist(), strict=True)
    )
    columns = [ColumnView(c.name, c.role, c.question * several) for c in _columns(table, kinds, asked, options)]
    return TableView(table.name, table.role, table.layout, tuple(columns), tuple(rows), len(data))


def _columns(
    table: Table, kinds: Mapping[str, str], asked: Mapping[str, str] | None, options: ReadOptions
) -> list[ColumnView]:
    """`kinds` are the roles of the columns about the items, and `asked` the table's questions that were read."""
    if table.role == "ignore":
        return [ColumnView(column, "ignore") for column in table.columns]
    views = {c: ColumnView(c, table.plan.roles.get(c) or kinds.get(c, "ignore")) for c in table.columns}
    without = set(map(id_key, options.without))
    if asked is not None and table.layout != "cross-table" and not table.having("question"):
        for vote in table.plan.votes:
            is_read = vote.question in asked and not (
                table.layout == "wide" and id_key(vote.name or vote.column) in without
            )
            views[vote.column] = ColumnView(vote.column, "label" if is_read else "ignore", asked.get(vote.question, ""))
    return list(views.values())
