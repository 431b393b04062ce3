"""Each table as it is in its file, with the role of each column and the rows that were skipped."""

from typing import Any

import numpy as np

from mlabel_core.data.names import folded
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions
from mlabel_core.reading.result import UNNAMED, ColumnView, RawRow, Reading, TableView
from mlabel_core.reading.table import Table

_FIRST_ROWS, _LAST_ROWS, _MOST_SKIPPED = 8, 4, 12
_LONGEST_CELL = 200


def view_of(table: Table, reading: Reading | None = None, options: ReadOptions = DEFAULT_OPTIONS) -> TableView:
    """Returns a TableView of the table's first and last rows. A nested export is shown as the table that it became."""
    export = table.export
    saved = table.export.cells
    if saved is not None and saved.columns.equals(export.frame.columns) and export.frame.index.is_unique:
        cells = saved
        is_data = saved.index.isin(table.frame.index)
    else:
        cells = table.frame.set_axis(range(1, len(table.frame) + 1))
        is_data = np.ones(len(table.frame), bool)
    data, others = np.flatnonzero(is_data), np.flatnonzero(~is_data)
    shown = np.unique(np.r_[data[:_FIRST_ROWS], data[-_LAST_ROWS:], others[:_MOST_SKIPPED], others[-_MOST_SKIPPED:]])
    top = cells.to_numpy(object)[shown] if len(cells) < 1_000 else cells.iloc[shown].to_numpy(object)
    rows = []
    for place, number, row in zip(shown, cells.index[shown].tolist(), top.tolist(), strict=True):
        kind: Any = "data" if is_data[place] else "header" if number in export.header_rows else "skipped"
        rows.append(RawRow(number, kind, tuple((text_of(cell) or "")[:_LONGEST_CELL] for cell in row)))
    columns = _columns(table, reading, options)
    return TableView(table.name, table.role, table.mapping.layout or "auto", columns, tuple(rows), len(data))


def _columns(table: Table, reading: Reading | None, options: ReadOptions) -> tuple[ColumnView, ...]:
    """Returns a ColumnView of each column. An answer column that the options leave out has the role "ignore"."""
    mapping, without = table.mapping, set(map(folded, options.without))
    views = {column: ColumnView(column, mapping.columns.get(column, "ignore")) for column in table.export.columns}
    read = {folded(name) for name in (*reading.questions, *reading.ticked)} if reading else set()
    reads_all = table.having("question") or len(mapping.questions) == 1
    for answer in mapping.answers:
        is_read = (reads_all or folded(answer.question or UNNAMED) in read) and folded(answer.assessor) not in without
        role = "count" if mapping.layout == "cross-table" else "label" if is_read else "ignore"
        views[answer.column] = ColumnView(answer.column, role, answer.question if len(read) > 1 else "")
        if answer.assessor_column:
            views[answer.assessor_column] = ColumnView(answer.assessor_column, "assessor")
    return tuple(views.values())
