"""Features in their types, with numbers as people write them: either decimal mark, grouped digits, a unit sign."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from mlabel_core.data.dataset import Note
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import Cells, encode, is_text, text_cells
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import counted, listed

_DRESSING = r"^[$€£¥]|[%$€£¥]$|[ '’]"
# No grouped number starts with a lone 0, so 0,123 can only have a decimal comma.
_WITH_POINT = r"[-+]?(?:(?:\d+|(?:[1-9]|\d{2,3})(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"
_WITH_COMMA = r"[-+]?(?:(?:\d+|(?:[1-9]|\d{2,3})(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"
_EITHER = re.compile(f"{_WITH_POINT}|{_WITH_COMMA}", re.ASCII)
_PLURALS = {"number": "numbers", "category": "categories", "text": "text"}


def typed_features(
    content: dict[str, Cells], kinds: dict[str, str], files: dict[str, str], decimal: str
) -> tuple[dict[str, Cells], list[Note]]:
    """Returns a pair: a dict of the columns of numbers, categories or text, each in its type, and notes on them."""
    typed, notes = {}, list[Note]()
    written = {name: cells for name, cells in content.items() if kinds[name] == "number" and is_text(cells)}
    shared_mark = cache(lambda: _decimal_mark(written.values()))
    for name, cells in content.items():
        if kinds[name] == "number":
            mark = shared_mark() if decimal == "auto" and name in written and _is_mark_open(cells) else decimal
            typed[name] = _finite_numbers(cells, mark, f'{files[name]}, column "{name}"', notes)
        elif kinds[name] == "category":
            typed[name] = _categories(cells)
        elif kinds[name] == "text":
            texts = text_cells(cells)
            typed[name] = texts if texts.str.isascii().all() else texts.str.normalize("NFC").str.replace("\xa0", " ")
    for kind, plural in _PLURALS.items():
        if found := [name for name in typed if kinds[name] == kind]:
            columns = counted(len(found), "column")
            notes.append(Note("features", f"Took {columns} of {plural} as features: {listed(found)}."))
    return typed, notes


def _finite_numbers(cells: Cells, decimal: str, where: str, notes: list[Note]) -> Cells:
    """Returns a feature as a Series of floats. It notes any cell that is no number, and refuses an infinite one."""
    values = to_numbers(cells, decimal, where)
    if (infinite := np.isinf(values)).any():
        fault = f'{where}: the feature is infinite for item "{cells.index[infinite][0]}".'
        raise InputError(f"{fault} Put a finite number there, or leave the cell empty.")
    if (gaps := np.isnan(values)).any() and len(strays := cells[gaps].dropna()):
        said = f"took {counted(len(strays), 'cell')} with no number as a gap: {listed(list(strays.unique()), most=3)}."
        notes.append(Note("feature-gaps", f"{where}: {said}"))
    return cells if cells.dtype == np.float64 else pd.Series(values, cells.index, copy=False)


def _categories(cells: Cells) -> Cells:
    """Returns a column as a categorical Series, with each category under its commonest spelling."""
    coded = encode(cells)
    merged = coded.merged(class_key, commonest=True) if is_text(coded.values) else coded
    return merged.cells(cells.index).astype("category")


def _is_mark_open(cells: Cells) -> bool:
    """Returns whether the cells are like 1.234 or 1,234, so that only other columns can tell the decimal mark."""
    top = cells.iloc[:1000].dropna().tolist()
    may_be_grouped = all(re.fullmatch(r"-?\d{1,3}(?:[.,]\d{3})?", cell) for cell in top)
    return may_be_grouped and any(len(cell) > 4 for cell in top) and _decimal_mark([cells]) == "auto"


def is_number(spelled: str) -> bool:
    """Returns whether a text is a number, with either decimal mark and perhaps a currency or percent sign."""
    return bool(_EITHER.fullmatch(re.sub(_DRESSING, "", spelled).replace("−", "-")))


def _decimal_mark(columns: Iterable[Cells]) -> str:
    """Returns "point" or "comma" if cells such as 12.75 or 0,5 give the mark away, and "auto" for neither or both."""
    marks = set()
    for cells in columns:
        _, point, comma = _read_both_ways(cells.dropna().iloc[:5000])
        if (point | comma).mean() > 0.8:
            marks |= {mark for mark, only in (("point", point & ~comma), ("comma", comma & ~point)) if only.any()}
    return marks.pop() if len(marks) == 1 else "auto"


def plain_numbers(cells: Cells) -> Floats | None:
    """Returns a column as an array of floats if it holds numbers or writes them as a program would, and else None."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan)
    with suppress(pa.ArrowInvalid):
        return np.asarray(pa.array(text_cells(cells)).cast(pa.float64()))
    return None


def to_numbers(cells: Cells, decimal: str, where: str) -> Floats:
    """Returns a column as an array of floats, with NaN for a cell that is no number.

    `decimal` is "point", "comma" or "auto". With "auto", it raises AmbiguousInput if 1,234 could be either number.
    """
    if (decimal != "comma" or cells.dtype.kind in "biuf") and (plain := plain_numbers(cells)) is not None:
        return plain
    texts, point, comma = _read_both_ways(cells)
    decimal = _decimal_mark([cells]) if decimal == "auto" else decimal
    if decimal == "auto" and len(unsure := texts[texts.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")]):
        cell = unsure.iloc[0]
        whole = cell.replace(",", "")
        fraction = cell.replace(",", ".")
        remedy = "Say which is the decimal mark (--decimal point or --decimal comma)."
        choices = {"point": f"{cell} is {whole}", "comma": f"{cell} is {fraction}"}
        raise AmbiguousInput(f'{where}: "{cell}" may be {whole} or {fraction}. {remedy}', "decimal", choices)
    # Where the other mark is the only possible reading of a cell, as in 0.5 among 1,5 and 2,5, it is taken.
    is_comma = comma if decimal == "comma" else comma & ~point
    from_comma = texts.str.replace(".", "", regex=False).str.replace(",", ".", regex=False)
    plain_text = from_comma.where(is_comma, texts.str.replace(",", "", regex=False)).where(point | comma)
    return np.asarray(pa.array(plain_text).cast(pa.float64()))


def _read_both_ways(cells: Cells) -> tuple[Cells, Cells, Cells]:
    """Returns three Series: the cells' texts without units or spaces, and two masks of those that are numbers.

    The first mask takes a point for the decimal mark, and the second a comma.
    """
    texts = text_cells(cells).str.normalize("NFKC").str.lower().str.replace("−", "-", regex=False)
    texts = texts.str.replace(_DRESSING, "", regex=True)
    return texts, texts.str.fullmatch(_WITH_POINT), texts.str.fullmatch(_WITH_COMMA)
