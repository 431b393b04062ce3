"""Rows that are not data, such as instructions under the header and figures below the votes, and ids written once.

Each column has a form that nearly all of its cells keep: numbers, whole numbers, short words, or ids with digits. A row
of instructions or figures breaks the form of its caption and of its other cells at once, in any language.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from msgspec.structs import replace as changed

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.cells import text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import NUMBER, Profile, is_gap
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.support.wording import counted, listed

_Form: TypeAlias = Callable[[str], object]

_COLUMNS, _WHOLE_TABLE, _TOP, _BOTTOM = 30, 600, 6, 30
_FIGURE = re.compile(rf"(?:{NUMBER.pattern}) ?%?|#[A-Z/0!?]+|=.+")
_WHOLE = re.compile(r"[-+]?\d+(?:[.,]0+)?")
_DIGIT = re.compile(r"\d")
_CAPTION = re.compile(
    r"(\w+ ){0,2}((sub ?)?totals?|sum|mean|average|kappa|alpha|agreements?|disagreements?|percent\w*)( \w+){0,2}"
)


def tidied(table: Table, options: ReadOptions) -> tuple[Table, list[Doubt]]:
    """Returns a pair: a `Table` whose mapping skips rows with no item and fills merged cells, and a list of doubts."""
    export, doubts = table.export, []
    if export.tool or export.fault or export.cells is None or options.rows == "all":
        return table, []
    if skipped := _other_rows(table.frame):
        patterns = [_pattern(table.frame, row, skipped) for row in skipped]
        table = Table(export, changed(table.mapping, skip_rows=(*table.mapping.skip_rows, *filter(None, patterns))))
        captions = [next(iter(each.values()), "") for each in patterns]
        if unusual := [text for text in captions if not _CAPTION.fullmatch(names.words(text))]:
            rows = counted(len(skipped), "row")
            said = f"skipped {rows} that may be instructions or figures, such as {listed(unusual[:3])}."
            doubts.append(Doubt("skipped-rows", f"{table.name}: {said}", {"rows": "all"}))
    if not table.mapping.fill_down and (filled := _block_headings(table.frame)):
        table = Table(export, changed(table.mapping, fill_down=tuple(filled)))
        said = f"{table.name}: took the gaps in {listed(filled)} for merged cells, and filled them from above."
        doubts.append(Doubt("merged-cells", said, {"rows": "all"}))
    return table, doubts


def _pattern(frame: pd.DataFrame, row: int, skipped: Sequence[int]) -> dict[str, str]:
    """Returns a dict, by column, of just enough of a skipped row's cells to tell that row from every row of data.

    The dict is empty if a row of data has all the same cells.
    """
    others, pattern = np.ones(len(frame), bool), {}
    others[list(skipped)] = False
    cells = text_cells(frame.iloc[row].astype(object)).fillna("")
    for column, text in sorted(cells.items(), key=lambda cell: not cell[1]):
        pattern[str(column)] = text
        others &= (text_cells(frame[column]).fillna("") == text).to_numpy()
        if not others.any():
            return pattern
    return {}


def _other_rows(frame: pd.DataFrame) -> list[int]:
    """Returns the positions of the rows that hold no item."""
    size = len(frame)
    if size < 6 or frame.shape[1] < 2:
        return []
    start, end = min(3, size // 4), max(size - _BOTTOM, round(0.65 * size))
    body = np.unique(np.linspace(start, end - 1, 200).astype(int))
    tested = np.arange(size) if size <= _WHOLE_TABLE else np.r_[:_TOP, size - _BOTTOM : size]
    rows = np.union1d(body, tested)
    places = np.arange(min(_COLUMNS, frame.shape[1]))
    # In a wider table, instructions and figures may stand only in the columns of votes, far to the right.
    for row in (0, -1) if frame.shape[1] > _COLUMNS else ():
        places = np.union1d(places, np.flatnonzero(frame.iloc[row].notna())[:_COLUMNS])
    texts = frame.iloc[rows, places].astype("str").to_numpy(object, na_value="")
    cells = dict(zip(rows.tolist(), texts.tolist(), strict=True))
    columns = list(zip(*(cells[row] for row in body), strict=True))
    forms = [_form(column) for column in columns]
    key = next((n for n, column in enumerate(columns) if all(column)), None)
    strange = {row: _strangeness(cells[row], forms, key) for row in tested.tolist()}
    captioned = {row for row in strange if _is_captioned(cells[row]) and (any(strange[row][:2]) or row >= end)}
    captioned = captioned if len(captioned) < 0.3 * size else set()
    # A row with a usual id is an item, however rare its codes.
    has_id = key is not None and forms[key] is not None and len(set(columns[key])) > 0.2 * len(body)
    sure = {row for row, (caption, odd, _) in strange.items() if caption and odd}
    sure |= {row for row, (_, odd, usual) in strange.items() if odd > 1 and not (usual or has_id)}
    ends = {row for row in sure if row < start or row >= end}
    found = (sure if len(sure - ends) <= 0.1 * size else ends) | captioned
    first = size
    while first > end and (first - 1 in found or any(strange[first - 1][:2])):
        first -= 1
    for row in range(first, size):  # The closing rows go from the first that is sure, a remark, or under an empty row.
        is_apart = frame.index.dtype.kind == "i" and frame.index[row] - frame.index[row - 1] > 1
        is_remark = sum(map(bool, cells[row])) == 1 and len(max(cells[row], key=len).split()) > 2
        if row in found or (strange[row][0] and (is_remark or is_apart)):
            found |= set(range(row, size))
    for row in range(start):  # A lone caption among instructions is one more of them.
        if strange[row][0] and not strange[row][2] and (row + 1 in found or row - 1 in found):
            found.add(row)
    return sorted(found)


def _is_captioned(cells: Sequence[str]) -> bool:
    """Returns whether a row is a caption such as "Total" followed by nothing but figures."""
    first, *others = [cell for cell in cells if cell] or [""]
    return len(first) < 40 and all(map(_FIGURE.fullmatch, others)) and bool(_CAPTION.fullmatch(names.words(first)))


def _form(cells: Sequence[str]) -> _Form | None:
    """Returns a function of a cell that nearly all of a column's cells satisfy, or None if they share no form."""
    filled = [cell for cell in cells if cell and not is_gap(cell)]
    if len(filled) < 3:
        return None

    def mostly(test: _Form) -> bool:
        """Returns whether nearly all of the filled cells pass this test."""
        return sum(map(bool, map(test, filled))) >= 0.85 * len(filled)

    if mostly(_WHOLE.fullmatch):
        values = [abs(float(cell.replace(",", "."))) for cell in filled if _WHOLE.fullmatch(cell)]
        is_code = len(set(values)) <= min(12, 0.6 * len(values))
        is_code &= len(set(values)) < 3 or values != sorted(values)  # Sorted numbers go on growing.
        top = float(np.quantile(values, 0.85)) + 2 if is_code else np.inf
        return lambda cell: _WHOLE.fullmatch(cell) and abs(float(cell.replace(",", "."))) <= top
    if mostly(NUMBER.fullmatch):
        return NUMBER.fullmatch
    if (longest := float(np.quantile([len(cell.split()) for cell in filled], 0.9))) > 3:
        return None
    if mostly(_DIGIT.search):
        return lambda cell: _DIGIT.search(cell) and len(cell.split()) <= longest + 1 and not _FIGURE.fullmatch(cell)
    if mostly(lambda cell: not _FIGURE.fullmatch(cell)):
        seen = set(filled)
        most = longest + 1 if len(seen) <= 0.5 * len(filled) else longest + 3
        return lambda cell: cell in seen or (len(cell.split()) <= most and not _FIGURE.fullmatch(cell))
    return None


def _strangeness(cells: list[str], forms: list[_Form | None], key: int | None) -> tuple[bool, int, int]:
    """Returns a triple: whether a row's id is missing or odd, and how many other cells break and keep their form.

    A column's form is a test that nearly all of its cells pass.
    """
    filled = [(n, cell) for n, cell in enumerate(cells) if cell and not is_gap(cell)]
    kept = {column: bool(form(cell)) for column, cell in filled if (form := forms[column])}
    caption = key is not None and (not cells[key] or not kept.pop(key, True))
    return caption, sum(not each for each in kept.values()), sum(kept.values())


def _block_headings(frame: pd.DataFrame) -> list[str]:
    """Returns the leading columns that are written only on a block's first row, as merged cells are saved.

    Some full column then starts again in each block: it has no value twice in one, and the same values in several.
    """
    leading = frame.iloc[:2_000, :5]
    filled, columns = leading.notna(), list(map(str, leading.columns))
    shares = filled.mean()
    sparse = [column for column in columns if len(leading) > 5 and filled[column].iloc[0] and shares[column] <= 0.55]
    if not sparse or (shares.iloc[0] == 1 and leading.iloc[:, 0].nunique() > 0.9 * len(leading)):
        return []
    for counter in (column for column in columns if shares[column] == 1):
        before = [column for column in sparse if columns.index(column) < columns.index(counter)]
        profile = Profile.of(leading[counter])
        cells = pd.DataFrame({"block": filled[before].any(axis=1).cumsum(), "value": leading[counter]})
        restarts = cells["value"].duplicated().mean() >= 0.3 and not cells.duplicated().any()
        is_own = profile.is_numeric or not any(Profile.of(leading[c]).share_in(profile) > 0.5 for c in before)
        if before and restarts and is_own and not profile.is_prose and cells["block"].iloc[-1] > 1:
            return before
    return []
