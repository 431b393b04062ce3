"""Columns as codes, so that all work on text is done once for each distinct value."""

import datetime
import functools
import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names
from mlabel_core.support.arrays import Bools, Ints

Cells: TypeAlias = "pd.Series[Any]"

# Joins the classes of one answer, as the user would type them.
TICKS = " | "
# The answer of someone who saw the item and ticked nothing.
NO_TICKS = "[]"
_FEW_CELLS = 2_000
_STRIDE = 97


@dataclass(frozen=True, eq=False)
class Factor:
    """`values[codes]` is the column. A code of -1 is an empty cell."""

    codes: Ints
    values: Names

    def mapped(self, replacements: "Names | Cells") -> "Factor":
        """Returns a `Factor` with each value replaced. Equal replacements merge, and a missing one is a gap."""
        merged = encode(replacements)
        return Factor(self.codes, merged.values) if len(merged.values) == len(self.values) else self.recoded(merged)

    def recoded(self, new: "Factor") -> "Factor":
        """Returns a `Factor` in which this column's first value becomes the first cell of `new`, and so on."""
        return Factor(lookup(new.codes, self.codes), new.values)

    def take(self, rows: Any) -> "Factor":
        """Returns a `Factor` of the chosen rows, which still lists all of this column's values."""
        return Factor(self.codes[rows], self.values)

    def used(self) -> "Factor":
        """Returns a `Factor` with the same cells, whose list of values leaves out those that no cell holds."""
        held = np.zeros(len(self.values) + 1, bool)
        held[self.codes[::_STRIDE]] = True  # This is enough where a long column has few values.
        if not held[:-1].all():
            held[self.codes] = True
        held = held[:-1]
        return self if held.all() else Factor(lookup(np.cumsum(held) - 1, self.codes), self.values[held])

    def cells(self, index: Names) -> Cells:
        """Returns the column as a Series with this index."""
        return pd.Series(self.values.array.take(self.codes, allow_fill=True), index)

    def merged(self, key: Callable[[object], str], *, commonest: bool = False) -> "Factor":
        """Returns a `Factor` in which all values that share a key have one spelling: their first, or their commonest.

        A value whose key is empty becomes a gap.
        """
        spellings = self.values.tolist()
        times = np.bincount(self.codes + 1, minlength=len(spellings) + 1)[1:].tolist()
        best_last = [each for _, each in sorted(zip(times, spellings, strict=True))] if commonest else spellings[::-1]
        best = {key(each): each for each in best_last} | {"": None}
        return self.mapped(pd.Series([best[key(each)] for each in spellings], dtype=object))

    def rows_by_value(self) -> dict[Any, Ints]:
        """Returns a dict from each of the column's values to an array of the positions of the rows that hold it."""
        size = len(self.values)
        order = np.argsort(self.codes.astype(np.int16) if size < 2**15 else self.codes, kind="stable")
        starts = np.searchsorted(self.codes[order], np.arange(size))
        return dict(zip(self.values, np.split(order, starts)[1:], strict=True))


def lookup(table: Ints, codes: Ints) -> Ints:
    """Returns the array `table[codes]`, except that a code of -1 gives -1."""
    return np.append(table, -1)[codes]


def last_rows(item: Ints, size: int) -> Ints:
    """Returns an array of each of `size` items' last row, or -1 for an item with none, given the item of each row."""
    rows = np.full(size + 1, -1)
    rows[item] = np.arange(len(item))
    return rows[:-1]


def index_of(values: Iterable[Any]) -> Names:
    """Returns the values as a flat index, even if they are tuples."""
    index: Names = pd.Index(list(values), tupleize_cols=False)
    return index


def encode(cells: "Cells | Names") -> Factor:
    """Returns a Factor: the column's distinct values in order of first appearance, and each cell's code among them."""
    if cells.dtype == object:
        cells = cells.map(_hashable) if isinstance(cells, pd.Series) else cells
        positions, objects = pd.factorize(cells.to_numpy())
        return Factor(positions, index_of(objects))
    codes, values = _factorize(cells)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(values.dtype.categories.dtype)
    return Factor(codes, values.rename(None))


def _factorize(cells: "Cells | Names") -> tuple[Ints, Names]:
    """Returns a pair: each cell's code, and the distinct values. It is quick where equal cells stand together."""
    is_comparable = is_text(cells) or cells.dtype.kind in "iu"
    if is_comparable and len(cells) > _FEW_CELLS and _opens_run(cells.array[:_FEW_CELLS]).mean() < 0.4:
        starts = np.flatnonzero(_opens_run(cells.array))
        codes, values = pd.factorize(cells.take(starts))
        return np.repeat(codes, np.diff(starts, append=len(cells))), values
    return pd.factorize(cells)


def _opens_run(cells: Any) -> Bools:
    """Returns, for each cell, whether it differs from the cell above."""
    return np.append(True, pd.array(cells[1:] != cells[:-1]).to_numpy(bool, na_value=True))


def _hashable(cell: Any) -> Any:
    """Returns the cell in a form that can be hashed: a list as a tuple, a dict as text, and any other unchanged."""
    if isinstance(cell, list | set | frozenset | np.ndarray):
        return tuple(map(_hashable, cell))
    return text_of(cell) if isinstance(cell, dict) else cell


def constant(value: object, length: int) -> Factor:
    """Returns a `Factor` (a coded column) of this length that has one value in every row."""
    return Factor(np.zeros(length, np.intp), index_of([value]))


def gaps(length: int) -> Factor:
    """Returns a `Factor` (a coded column) of this length in which every cell is empty."""
    return Factor(np.full(length, -1), index_of([]))


def united(columns: Sequence[Factor]) -> list[Factor]:
    """Returns a list of the `Factor`s recoded to share one list of values, so that equal values have one code."""
    values = [column.values for column in columns if len(column.values)] or [columns[0].values]
    merged = encode(values[0].append(values[1:]))
    ends = np.cumsum([len(column.values) for column in columns])
    return [c.recoded(merged.take(slice(end - len(c.values), end))) for c, end in zip(columns, ends, strict=True)]


def of_one_type(columns: Sequence[Factor]) -> Sequence[Factor]:
    """Returns the `Factor`s with their values as text if only some of them hold text, and otherwise unchanged."""
    is_mixed = len({is_text(column.values) for column in columns if len(column.values)}) > 1
    return [column.mapped(as_text(column.values)) for column in columns] if is_mixed else columns


def concatenate(columns: Sequence[Factor]) -> Factor:
    """Returns one `Factor` (a coded column) that has the cells of these Factors, one after another."""
    if any(column.values is not columns[0].values for column in columns):
        columns = united(columns)
    return Factor(np.concatenate([each.codes for each in columns]), columns[0].values) if columns[1:] else columns[0]


def is_text(cells: "Cells | Names") -> bool:
    """Returns whether a column has pandas' type for strings."""
    return isinstance(cells.dtype, pd.StringDtype)


def text_of(cell: Any) -> str | None:
    """Returns the text that a spreadsheet would show for a cell, or None if it is empty. A list is several ticks."""
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, list | tuple) and not any(isinstance(each, list | tuple | dict) for each in cell):
        return TICKS.join(filter(None, map(text_of, cell))) or None
    if isinstance(cell, list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=str) if cell else None
    if pd.isna(cell) is True:
        return None
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if isinstance(cell, float | np.floating):
        return f"{cell:.15g}" if isinstance(cell, float) else str(cell).removesuffix(".0")
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)


def as_text(values: Names) -> Names:
    """Returns an index of the values as text, as a spreadsheet would show them."""
    is_plain = is_text(values) or values.dtype.kind in "iu"
    return values.astype("str") if is_plain else pd.Index([text_of(value) for value in values], dtype="str")


def text_cells(cells: Cells) -> Cells:
    """Returns a Series of the cells as text, as a spreadsheet would show them."""
    if is_text(cells):
        return cells
    if cells.dtype == object:
        return pd.Series([text_of(cell) for cell in cells], cells.index, "str", cells.name)
    coded = encode(cells)
    return pd.Series(as_text(coded.values).array.take(coded.codes, allow_fill=True), cells.index, name=cells.name)


def text_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Returns a DataFrame of the cells as text, with "" for an empty one and the rows numbered from 0."""
    return pd.DataFrame({column: text_cells(cells).fillna("").array for column, cells in frame.items()})


def joined(columns: Sequence[Cells]) -> Cells:
    """Returns a Series of each row's cells joined into one text, which is missing where all of the cells are empty."""
    whole = functools.reduce(lambda left, right: left + TICKS + right, (text_cells(c).fillna("") for c in columns))
    return whole.where(whole != TICKS * (len(columns) - 1))


def is_true(cells: Cells) -> Cells:
    """Returns a Series that says for each cell whether it is true, yes or 1."""
    return text_cells(cells).str.lower().isin(["true", "1", "1.0", "yes", "wahr", "vrai"])


def distinct_names(headings: Iterable[Hashable]) -> tuple[list[str], dict[str, Hashable]]:
    """Returns a pair: a distinct name for each column, and a dict of the headings that differ from those names."""
    names: dict[str, Hashable] = {}
    for position, heading in enumerate(headings, 1):
        name = str(heading).strip() or f"column {position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = heading
    return list(names), {name: heading for name, heading in names.items() if name != heading}


def combined(columns: Sequence[Ints]) -> Ints:
    """Returns a code for each row's combination of these codes, in order of first appearance, or -1 if all are -1."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        numbers = numbers * (int(codes.max(initial=0)) + 2) + codes + 1
        if codes is columns[-1] or numbers.max(initial=0) > 2**31:
            numbers = pd.factorize(np.append(0, numbers))[0][1:]  # The 0 in front keeps 0 for a row of gaps.
    return numbers - 1


def count_repeats(numbers: Ints) -> int:
    """Returns how many of the numbers repeat an earlier one."""
    fits = not len(numbers) or (numbers.min() > -(2**31) and numbers.max() < 2**31)
    ordered = np.sort(numbers.astype(np.int32) if fits else numbers)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def locate(known: Names, ids: Names) -> Ints:
    """Returns each id's position among the known ones, or -1 for an id that is not among them.

    A number matches its text, and an id with no exact match may match one that differs only in case.
    """
    if len(known) == len(ids) and known.dtype == ids.dtype and known.equals(ids):
        return np.arange(len(known))
    if is_text(known) != is_text(ids):
        known, ids = as_text(known), as_text(ids)
    if not is_text(known):
        return known.get_indexer(ids)
    positions = _positions(known, ids)
    if (missing := positions < 0).any():
        unmatched = np.flatnonzero(np.bincount(positions + 1, minlength=len(known) + 1)[1:] == 0)
        if (lower := known[unmatched].str.lower()).is_unique:
            positions[missing] = lookup(unmatched, _positions(lower, ids[missing].str.lower()))
    return positions


def _positions(known: Names, ids: Names) -> Ints:
    """Returns each text's position among the known ones, or -1."""
    # One pass over both is several times as quick as a look-up in an index of texts.
    codes = encode(known.append(ids)).codes[len(known) :]
    return np.where(codes < len(known), codes, -1)
