"""Each of the user's own columns, with one cell for each item."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names, Note
from mlabel_core.reading.cells import Cells, encode, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.items.facts import Facts
from mlabel_core.reading.tables.table import Table
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed


def gather(joined: Sequence[Facts], items: Names) -> tuple[dict[str, Cells], list[Note]]:
    """An item has the last cell given. A column that differs from vote to vote is left out."""
    sources: dict[str, list[tuple[Table, Cells, Ints]]] = {}
    once: dict[Table, Ints] = {}
    for facts in joined:
        for name, cells in facts.columns.items():
            sources.setdefault(name, []).append((facts.table, cells, facts.item))
        rows = _last_rows(facts.item, len(items))
        if np.count_nonzero(rows >= 0) == np.count_nonzero(facts.item >= 0):
            once[facts.table] = rows
    content, per_vote, changed = {}, [], {}
    for name, parts in sources.items():
        table, cells, _ = parts[0]
        if len(parts) == 1 and table in once:
            rows = once[table]
        else:
            cells, rows, differing, share = _reconcile(parts, len(items))
            is_assigned = name in table.plan.roles or names.says(name, "text")
            if share > 0.2 and not is_assigned and all(_has_rows_per_item(each) for each, _, _ in parts):
                per_vote.append(name)
                continue
            if differing:
                changed[name] = differing
        content[name] = _taken(cells, rows, items, table.typed)
    notes = []
    if per_vote:
        notes.append(Note("per-vote-columns", f"Left out {listed(per_vote)}: not the same in all of an item's rows."))
    if changed:
        most = counted(max(changed.values()), "item")
        notes.append(Note("changed-content", f"Rows disagree on {listed(list(changed))} for {most}. Kept the later."))
    return content, notes


def _has_rows_per_item(table: Table) -> bool:
    return table.layout in ("long", "per-assessor") or bool(table.having("question"))


def _last_rows(positions: Ints, size: int) -> Ints:
    rows = np.full(size + 1, -1)
    rows[positions] = np.arange(len(positions))
    return rows[:-1]


def _reconcile(parts: list[tuple[Table, Cells, Ints]], size: int) -> tuple[Cells, Ints, int, float]:
    """The cells, each item's last filled one, and the number and share of items whose cells differ."""
    columns = [cells for _, cells, _ in parts]
    if len({cells.dtype.kind in "biuf" for cells in columns}) > 1:
        columns = list(map(text_cells, columns))
    cells = pd.concat(columns, ignore_index=True)
    codes = encode(cells).codes
    positions = np.where(codes >= 0, np.concatenate([positions for _, _, positions in parts]), -1)
    rows = _last_rows(positions, size)
    known = positions >= 0
    differing = len(np.unique(positions[known][codes[known] != codes[rows[positions[known]]]]))
    return cells, rows, differing, differing / max(int((np.bincount(positions[known]) > 1).sum()), 1)


def _taken(cells: Cells, rows: Ints, items: Names, typed: bool) -> Cells:
    if len(rows) == len(cells) and rows[0] == 0 and rows[-1] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
        taken = cells.set_axis(items)
    elif isinstance(cells.dtype, np.dtype) and rows.min() >= 0:
        taken = pd.Series(cells.to_numpy().take(rows), items, cells.dtype, copy=False)
    else:
        taken = pd.Series(cells.array.take(rows, allow_fill=True), items, copy=False)
    return text_cells(taken) if not typed and isinstance(taken.dtype, pd.CategoricalDtype) else taken
