"""Numbers the rows of files that have no id column, so that a second batch does not overwrite the first."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import Cells, joined, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.tables.table import Table
from mlabel_core.support.arrays import Ints


def number_rows(tables: Sequence[Table]) -> tuple[dict[Table, Ints], list[Note]]:
    """A row is an item or, in a survey, an assessor."""
    numbered: dict[Table, Ints] = {}
    notes: list[Note] = []
    for table in tables:
        is_survey = table.layout == "survey"
        if table.typed and table.layout in ("wide", "counts") and not table.having("item") and _restarts(table):
            numbered[table] = np.arange(len(table.frame))
            said = "its index repeats, as after pd.concat, so numbered the rows afresh. Name the index if it holds ids."
            notes.append(table.origin.note("numbered-rows", said))
        if table.typed or table.layout == "cross-table" or table.having("assessor" if is_survey else "item"):
            continue
        earlier = {each: numbers for each, numbers in numbered.items() if (each.layout == "survey") == is_survey}
        numbered[table], said = _numbers(table, earlier) if earlier else (_places(table), "")
        notes += [table.origin.note("numbered-rows", f"it has no id column, so {said}.")] * bool(said)
    return numbered, notes


def _places(table: Table) -> Ints:
    """A skipped row keeps its number, so that an id means the same row whichever are skipped."""
    return np.delete(np.arange(1, len(table.export.frame) + 1), list(table.skipped))


def _restarts(table: Table) -> bool:
    index = table.frame.index
    return index.dtype.kind == "i" and not index.is_unique


def _numbers(table: Table, earlier: Mapping[Table, Ints]) -> tuple[Ints, str]:
    size, taken, last = len(table.frame), max(int(each.max()) for each in earlier.values()), list(earlier)[-1]
    numbers: Ints
    same_voters = [each for each in earlier if _voters(each) & _voters(table)]
    if (keys := _keys(table)) is not None and all(_keys(each) is not None for each in earlier):
        known = pd.concat([pd.Series(own, _keys(each)) for each, own in earlier.items()])
        numbers = known[~known.index.duplicated()].reindex(keys).fillna(0).to_numpy(int, copy=True)
    elif same_voters:
        # A file that begins with all of an earlier one is a later export of it.
        start = next((earlier[each] for each in reversed(same_voters) if _begins_with(table, each)), np.zeros(0, int))
        numbers = np.concatenate([start, np.zeros(size - len(start))]).astype(int)
    elif size == len(last.frame):
        return earlier[last], f"matched its rows to those of {last.name} in order"
    else:
        raise InputError(
            f"{table.name} has {size:,} rows and {last.name} has {len(last.frame):,}, and neither has an "
            "id column to match them by. Add a column named item to each."
        )
    new = int((numbers == 0).sum())
    numbers[numbers == 0] = taken + 1 + np.arange(new)
    return numbers, f"numbered its {new:,} new rows on from {taken + 1:,}" if new else ""


def _voters(table: Table) -> set[str]:
    if table.layout == "wide":
        return set(table.having("label"))
    return {table.origin.owner * (table.layout == "per-assessor")}


def _keys(table: Table) -> "Cells | None":
    """What tells a row from the others: its text, or a response's time and answers. Copies are counted off."""
    if table.layout == "survey":
        columns = table.having("time") and table.having("time") + table.having("label")
    else:
        columns = table.having("text") or names.find_all(table.free, "text")
    if not columns:
        return None
    keys = joined([table.frame[column] for column in columns]).fillna("")
    return keys + "\n" + text_cells(keys.groupby(keys).cumcount())


def _begins_with(table: Table, other: Table) -> bool:
    return table.frame.iloc[: len(other.frame)].reset_index(drop=True).equals(other.frame.reset_index(drop=True))
