"""Finds the table in a grid of text cells: its header, less titles, empty rows and columns, and totals."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading.cells import distinct_names, text_of
from mlabel_core.reading.formats.header import Top, is_number
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.wording import counted

_TOTAL = re.compile(r"(grand |column )?totals?:?|sum|summe|gesamt|mean|average", re.IGNORECASE)
_RULE = re.compile(r":?-{3,}:?")


def grid_of(rows: Sequence[Sequence[Any]]) -> pd.DataFrame:
    return pd.DataFrame([[text_of(cell) for cell in row] for row in rows], dtype="str")


def sheet_from_grid(origin: Origin, grid: pd.DataFrame, options: ReadOptions, widths: Ints | None = None) -> Sheet:
    """`widths` is the number of cells in each row of a text file."""
    filled = grid.notna().to_numpy()
    if not filled.any():
        raise NoVotes(f"{origin.name} is empty. Export or save it again.")
    grid = grid.set_axis(grid.index + 1)
    used_rows, used_columns = np.flatnonzero(filled.any(axis=1)), np.flatnonzero(filled.any(axis=0))
    grid = grid.take(used_columns, axis=1)
    if len(used_rows) < len(grid):
        grid = grid.take(used_rows)
    start, end, pairs = _header(Top(grid), options)
    headings = [f"{upper} {lower}".strip() for upper, lower in pairs]
    if end == start + 1 and widths is not None and end < len(grid):
        headings = _aligned(origin.name, headings, grid.iloc[end:], widths[grid.index[start] - 1], widths)
    columns, own = distinct_names(headings)
    cells = grid.set_axis(columns, axis=1)
    sheet = Sheet(
        origin,
        cells.iloc[end:],
        own,
        has_header=end > start,
        cells=cells,
        header_rows=tuple(cells.index[start:end].tolist()),
        levels={column: pair for column, pair in zip(columns, pairs, strict=True) if pair[0]},
        notes=(
            *origin.skipped(start, "row", "above the table"),
            *origin.skipped(int(used_rows[-1] - used_rows[start]) + 1 + start - len(used_rows), "empty row"),
        ),
    )
    if sheet.has_header:
        sheet = _undressed(sheet, headings)
    elif options.header == "auto":
        sheet = sheet.noting(
            origin.note("no-header", "the first row looks like data, so it is not taken as a header (--header yes).")
        )
    if sheet.frame.empty:
        raise NoVotes(
            f"{origin.name} has a header but no rows. Export it again, or say that it has none (--header no)."
        )
    return sheet


def _header(top: Top, options: ReadOptions) -> tuple[int, int, list[tuple[str, str]]]:
    """Where the header starts and ends, and each column's upper and lower heading."""
    start = top.start()
    if options.header != "no" and (upper := top.two_rows(start)) is not None:
        pairs, end = top.levels(upper), upper + 2
        index, *others = top.rows[end]
        if not any(others):  # pandas names the index in a third row.
            pairs[0], end = ("", index), end + 1
        spanning = {each for each, _ in pairs if each}
        # One heading over them all, such as "Coder", only describes the names under it.
        is_named = len(spanning) == 1 and not any(is_number(lower) for _, lower in pairs)
        return upper, end, [("", lower) for _, lower in pairs] if is_named else pairs
    if top.is_header(start) if options.header == "auto" else options.header == "yes":
        return start, start + 1, [("", heading) for heading in top.rows[start]]
    return start, start, [("", "")] * top.width


def _aligned(name: str, headings: list[str], body: pd.DataFrame, named: int, widths: Ints) -> list[str]:
    """Refuses rows with more cells than the header, whose cells would land in the wrong columns."""
    beyond = body.loc[:, np.asarray(body.columns) >= named].notna().any(axis=1)
    if not beyond.any():
        return headings
    if (widths[body.index - 1] == named + 1).all() and body.iloc[:, 0].is_unique:
        return ["", *headings[:-1]]  # R names every column but the row names.
    row = int(body.index[beyond][0])
    raise InputError(
        f"{name}, row {row}: {counted(widths[row - 1], 'cell')}, but the header has {named}. Put quotation marks "
        "around a cell that holds the separator, such as a decimal comma."
    )


def _undressed(sheet: Sheet, headings: list[str]) -> Sheet:
    """Less the rows that dress a table: a rule under the header, the header again, and totals."""
    frame = sheet.frame
    if len(frame) and all(_RULE.fullmatch(cell) for cell in frame.iloc[0].dropna()):
        sheet = replace(sheet, frame=frame.iloc[1:])
    named = [(column, heading) for column, heading in zip(frame.columns, headings, strict=True) if heading][:3]
    if len(named) > 1:
        again = np.logical_and.reduce([(sheet.frame[column] == heading).to_numpy() for column, heading in named])
        sheet = _without(sheet, again, "repeat", "of the header")
    if len(sheet.frame) > 2:
        last = sheet.frame.iloc[-1]
        first, *others = last.dropna()
        if _TOTAL.fullmatch(first) and all(map(is_number, others)):
            totals = (sheet.frame[last.first_valid_index()] == first).to_numpy()
            return _without(sheet, totals, "row", f'headed "{first}"') if totals.sum() == 1 else sheet
    return sheet


def _without(sheet: Sheet, rows: Bools, noun: str, why: str) -> Sheet:
    notes = sheet.origin.skipped(int(rows.sum()), noun, why)
    return replace(sheet, frame=sheet.frame[~rows]).noting(*notes) if notes else sheet
