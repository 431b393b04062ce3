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
_WITH_POINT = r"[-+]?(?:(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"
_WITH_COMMA = r"[-+]?(?:(?:\d+|\d{1,3}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"
_EITHER = re.compile(f"{_WITH_POINT}|{_WITH_COMMA}", re.ASCII)


def typed_features(
    content: dict[str, Cells], kinds: dict[str, str], files: dict[str, str], decimal: str
) -> tuple[dict[str, Cells], list[Note]]:
    """Returns the columns whose kind is number, category or text, each in its type, and notes on them."""
    typed, notes = {}, list[Note]()
    written = [content[name] for name, kind in kinds.items() if kind == "number" and is_text(content[name])]
    shared_mark = cache(lambda: decimal_mark(written))
    for name, cells in content.items():
        if kinds[name] == "number":
            is_open = (
                decimal == "auto" and is_text(cells) and _may_be_grouped(cells) and decimal_mark([cells]) == "auto"
            )
            typed[name] = _finite(
                cells, shared_mark() if is_open else decimal, f'{files[name]}, column "{name}"', notes
            )
        elif kinds[name] == "category":
            typed[name] = _categories(cells)
        elif kinds[name] == "text":
            texts = text_cells(cells)
            typed[name] = texts if texts.str.isascii().all() else texts.str.normalize("NFC").str.replace("\xa0", " ")
    for kind, plural in (("number", "numbers"), ("category", "categories"), ("text", "text")):
        if found := [name for name in typed if kinds[name] == kind]:
            notes.append(
                Note("features", f"Took {counted(len(found), 'column')} of {plural} as features: {listed(found)}.")
            )
    return typed, notes


def _finite(cells: Cells, decimal: str, where: str, notes: list[Note]) -> Cells:
    """Returns a feature's numbers, and adds a note if some of its cells are none."""
    values = to_numbers(cells, decimal, where)
    if not (is_finite := np.isfinite(values)).all():
        if (infinite := np.isinf(values)).any():
            raise InputError(
                f'{where}: the feature is infinite for item "{cells.index[infinite][0]}". Put a finite number there, '
                "or leave the cell empty."
            )
        if len(strays := cells[~is_finite].dropna()):
            shown = listed(strays.unique().tolist(), most=3)
            said = f"{where}: took {counted(len(strays), 'cell')} with no number as a gap: {shown}."
            notes.append(Note("feature-gaps", said))
    return cells if cells.dtype == np.float64 else pd.Series(values, cells.index, copy=False)


def _categories(cells: Cells) -> Cells:
    """Returns a column as categories, each under its commonest spelling."""
    coded = encode(cells)
    if is_text(coded.values):
        times = np.bincount(coded.codes + 1, minlength=len(coded.values) + 1)[1:].tolist()
        commonest = {class_key(text): text for _, text in sorted(zip(times, coded.values, strict=True))}
        coded = coded.mapped(pd.Index([commonest[class_key(text)] or None for text in coded.values], dtype="str"))
    return pd.Series(coded.values.array.take(coded.codes, allow_fill=True), cells.index).astype("category")


def _may_be_grouped(cells: Cells) -> bool:
    """Returns whether the cells are like 1.234 or 1,234, so that only other columns can tell the decimal mark."""
    top = cells.iloc[:1000].dropna().tolist()
    return all(re.fullmatch(r"-?\d{1,3}(?:[.,]\d{3})?", cell) for cell in top) and any(len(cell) > 4 for cell in top)


def is_number(spelled: str) -> bool:
    """Returns whether a text is a number, with either decimal mark and perhaps a currency or percent sign."""
    return bool(_EITHER.fullmatch(re.sub(_DRESSING, "", spelled).replace("−", "-")))


def decimal_mark(columns: Iterable[Cells]) -> str:
    """Returns the mark that cells such as 0,5 or 12.75 give away, or "auto" if they show none or both."""
    marks = set()
    for cells in columns:
        texts = _bare(cells.dropna().iloc[:5000])
        point, comma = texts.str.fullmatch(_WITH_POINT), texts.str.fullmatch(_WITH_COMMA)
        point &= ~texts.str.match(r"[-+]?0,")
        comma &= ~texts.str.match(r"[-+]?0\.")
        if (point | comma).mean() > 0.8:
            marks |= {mark for mark, only in (("point", point & ~comma), ("comma", comma & ~point)) if only.any()}
    return marks.pop() if len(marks) == 1 else "auto"


def plain_numbers(cells: Cells) -> Floats | None:
    """Returns the column as floats, if it holds numbers already or writes them as a program would."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan)
    with suppress(pa.ArrowInvalid):
        return np.asarray(pa.array(text_cells(cells)).cast(pa.float64()))
    return None


def to_numbers(cells: Cells, decimal: str, where: str) -> Floats:
    """Returns the column as floats, with NaN for a cell that is no number. `decimal` is "point", "comma" or "auto"."""
    if (decimal != "comma" or cells.dtype.kind in "biuf") and (plain := plain_numbers(cells)) is not None:
        return plain
    texts = _bare(cells)
    if decimal == "auto" and (decimal := decimal_mark([cells])) == "auto":
        unsure = texts[texts.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")]
        if len(unsure):
            raise _unsure(where, unsure.iloc[0])
    # Where the other mark is the only possible reading of a cell, as in 0.5 among 1,5 and 2,5, it is taken.
    point, comma = texts.str.fullmatch(_WITH_POINT), texts.str.fullmatch(_WITH_COMMA)
    is_comma = comma & ~texts.str.match(r"[-+]?0\.") if decimal == "comma" else comma & ~point
    from_comma = texts.str.replace(".", "", regex=False).str.replace(",", ".", regex=False)
    plain_text = from_comma.where(is_comma, texts.str.replace(",", "", regex=False)).where(point | comma)
    return np.asarray(pa.array(plain_text).cast(pa.float64()))


def _bare(cells: Cells) -> Cells:
    """Returns the cells in lower case, without currency signs, percent signs or spaces."""
    texts = text_cells(cells).str.normalize("NFKC").str.lower().str.replace("−", "-", regex=False)
    return pd.Series(texts.str.replace(_DRESSING, "", regex=True))


def _unsure(where: str, cell: str) -> AmbiguousInput:
    """Returns the error that asks whether a comma is a decimal mark."""
    return AmbiguousInput(
        f'{where}: "{cell}" may be {cell.replace(",", "")} or {cell.replace(",", ".")}. Say which is the decimal mark '
        "(--decimal point or --decimal comma).",
        option="decimal",
        choices={"point": f"{cell} is {cell.replace(',', '')}", "comma": f"{cell} is {cell.replace(',', '.')}"},
    )
