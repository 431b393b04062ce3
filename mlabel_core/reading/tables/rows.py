"""Rows that are not data, such as instructions under the header and figures below the votes, and ids written once.

Each column has a form that nearly all of its cells keep: numbers, whole numbers, short words, or ids with digits. A row
of instructions or figures breaks the form of its caption and of its other cells at once, in any language.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns.profile import GAPS, NUMBER
from mlabel_core.reading.columns.structure import Structure
from mlabel_core.support.arrays import Ints

_Form: TypeAlias = Callable[[str], bool]

_COLUMNS, _WHOLE_TABLE, _TOP, _BOTTOM = 40, 600, 6, 30
_FIGURE = re.compile(rf"(?:{NUMBER.pattern}) ?%?|#[A-Z/0!?]+|=.+")
_WHOLE = re.compile(r"[-+]?\d+(?:[.,]0+)?")
_DIGIT = re.compile(r"\d")


def furniture(frame: pd.DataFrame) -> list[int]:
    """The positions of the rows that hold no item."""
    size = len(frame)
    if size < 6 or frame.shape[1] < 2:
        return []
    start, end = min(3, size // 4), max(size - _BOTTOM, round(0.65 * size))
    body = np.unique(np.linspace(start, end - 1, 300).astype(int))
    tested = np.arange(size) if size <= _WHOLE_TABLE else np.r_[:_TOP, size - _BOTTOM : size]
    cells = _texts(frame, np.union1d(body, tested))
    columns = list(zip(*(cells[row] for row in body), strict=True))
    forms = [_form(column) for column in columns]
    key = next((n for n, column in enumerate(columns) if all(column)), None)
    strange = {row: _strangeness(cells[row], forms, key) for row in tested.tolist()}
    sure = {row for row, (caption, odd, usual) in strange.items() if (caption and odd) or (odd > 1 and not usual)}
    ends = {row for row in sure if row < start or row >= end}
    found = sure if len(sure - ends) <= 0.1 * size else ends
    found |= _footer(frame, cells, strange, found, end)
    for row in range(start):  # A lone caption among instructions is one more of them.
        if strange[row][0] and not strange[row][2] and (row + 1 in found or row - 1 in found):
            found.add(row)
    return sorted(found)


def _texts(frame: pd.DataFrame, rows: Ints) -> dict[int, list[str]]:
    part = frame.iloc[rows, :_COLUMNS].to_numpy(object).tolist()
    return {int(row): [text_of(cell) or "" for cell in cells] for row, cells in zip(rows, part, strict=True)}


def _form(cells: Sequence[str]) -> _Form | None:
    """A test that the column's own cells pass."""
    filled = [cell for cell in cells if cell and cell.casefold() not in GAPS]
    if len(filled) < 3:
        return None

    def mostly(test: Callable[[str], object]) -> bool:
        return sum(map(bool, map(test, filled))) >= 0.9 * len(filled)

    if mostly(_WHOLE.fullmatch):
        values = [abs(float(cell.replace(",", "."))) for cell in filled if _WHOLE.fullmatch(cell)]
        is_code = len(set(values)) <= min(12, 0.6 * len(values))
        is_code &= len(set(values)) < 3 or values != sorted(values)  # Sorted numbers go on growing.
        top = float(np.quantile(values, 0.9)) + 2 if is_code else np.inf
        return lambda cell: bool(_WHOLE.fullmatch(cell)) and abs(float(cell.replace(",", "."))) <= top
    if mostly(NUMBER.fullmatch):
        return lambda cell: bool(NUMBER.fullmatch(cell))
    longest = float(np.quantile([len(cell.split()) for cell in filled], 0.9))
    if longest > 3:
        return None
    if mostly(_DIGIT.search):
        return lambda cell: (
            bool(_DIGIT.search(cell)) and len(cell.split()) <= longest + 1 and not _FIGURE.fullmatch(cell)
        )
    if mostly(lambda cell: not _FIGURE.fullmatch(cell)):
        seen = set(filled)
        most = longest + 1 if len(seen) <= 0.5 * len(filled) else longest + 3
        return lambda cell: cell in seen or (len(cell.split()) <= most and not _FIGURE.fullmatch(cell))
    return None


def _strangeness(cells: list[str], forms: list[_Form | None], key: int | None) -> tuple[bool, int, int]:
    """Whether a row's id is missing or strange, and how many of its other cells break and keep their column's form."""
    kept = {
        column: form(cell)
        for column, (cell, form) in enumerate(zip(cells, forms, strict=True))
        if form and cell and cell.casefold() not in GAPS
    }
    caption = key is not None and (not cells[key] or not kept.pop(key, True))
    return caption, sum(not each for each in kept.values()), sum(kept.values())


def _footer(
    frame: pd.DataFrame,
    cells: dict[int, list[str]],
    strange: dict[int, tuple[bool, int, int]],
    sure: set[int],
    end: int,
) -> set[int]:
    """The closing rows, from the first that is sure, adds up the columns, or stands apart under an empty row."""
    first = len(frame)
    while first > end and (first - 1 in sure or any(strange[first - 1][:2]) or _sums_up(frame, first - 1)):
        first -= 1
    steps = np.diff(frame.index.to_numpy()) if frame.index.dtype.kind == "i" else np.ones(len(frame) - 1)
    for row in range(first, len(frame)):
        caption, odd, usual = strange[row]
        is_apart = steps[row - 1] > 1 and (steps[: first - 1] == 1).all()
        is_figures = odd and not usual and all(_FIGURE.fullmatch(cell) for cell in cells[row][1:] if cell)
        is_note = caption and sum(map(bool, cells[row])) == 1 and len(max(cells[row], key=len).split()) > 2
        if row in sure or is_note or _sums_up(frame, row) or (is_apart and (caption or is_figures)):
            return set(range(row, len(frame)))
    return set()


def _sums_up(frame: pd.DataFrame, row: int) -> bool:
    """Whether two or more of its numbers, and most of them, are the sum or the mean of those above."""
    if len(frame) > 5_000 or row < len(frame) - 4:
        return False
    values = Structure(frame).numbers(frame.columns[:_COLUMNS].tolist(), len(frame))
    own, above = values[row], np.nan_to_num(values[:row])
    filled = np.isfinite(own) & (above != 0).any(axis=0)
    means = above.sum(axis=0) / np.maximum(np.isfinite(values[:row]).sum(axis=0), 1)
    is_sum = (own == above.sum(axis=0)) & (own > above.max(axis=0))
    is_mean = (np.abs(own - means) < 0.0051) & (own % 1 > 0)
    return int((is_sum | is_mean)[filled].sum()) >= max(2, 0.7 * filled.sum())


def block_headings(frame: pd.DataFrame) -> list[str]:
    """Leading columns that are written only on a block's first row, as merged cells are saved.

    Some full column then starts again in each block: it has no value twice in one, and the same values in several.
    """
    leading = frame.iloc[:2_000, :5]
    if len(leading) < 6 or (
        leading.iloc[:, 0].notna().mean() > 0.55 and leading.iloc[:, 1:2].notna().to_numpy().mean() > 0.55
    ):
        return []
    filled = leading.notna()
    columns: list[str] = leading.columns.tolist()
    sparse = [column for column in columns if filled[column].iloc[0] and 0 < filled[column].mean() <= 0.55]
    table = Structure(leading)
    for counter in (column for column in columns if filled[column].all()):
        before = [column for column in sparse if columns.index(column) < columns.index(counter)]
        if not before or table.profile(counter).is_prose:
            continue
        blocks = filled[before].any(axis=1).cumsum()
        cells = pd.DataFrame({"block": blocks, "value": table.codes(counter)})
        restarts = cells["value"].duplicated().mean() >= 0.3 and not cells.duplicated().any()
        is_own = not any(
            table.profile(column).share_in(table.profile(counter)) > 0.5 and not table.profile(counter).is_numeric
            for column in before
        )
        is_first = not any(filled[column].all() and table.repetition(column) < 1.1 for column in columns[:1])
        if restarts and is_own and is_first and blocks.iloc[-1] > 1:
            return before
    return []
