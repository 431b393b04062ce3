"""Numbers as people write them: with either decimal mark, grouped digits or a unit sign."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from mlabel_core.data.errors import AmbiguousInput
from mlabel_core.reading.cells import Cells, text_cells
from mlabel_core.support.arrays import Floats

_DRESSING = r"^[$€£¥]|[%$€£¥]$|[ '’]"
_WITH_POINT = r"[-+]?(?:(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"
_WITH_COMMA = r"[-+]?(?:(?:\d+|\d{1,3}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"
_EITHER = re.compile(f"{_WITH_POINT}|{_WITH_COMMA}", re.ASCII)


def is_number(spelled: str) -> bool:
    return bool(_EITHER.fullmatch(re.sub(_DRESSING, "", spelled).replace("−", "-")))


def decimal_mark(columns: Iterable[Cells]) -> str:
    """The mark that cells such as 0,5 or 12.75 give away; "auto" if none does, or both."""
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
    """The column as floats, if it holds numbers already or writes them as a program would."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan)
    with suppress(pa.ArrowInvalid):
        return np.asarray(pa.array(text_cells(cells)).cast(pa.float64()))
    return None


def to_numbers(cells: Cells, decimal: str, where: str) -> Floats:
    """NaN for a cell that is no number. `decimal` is "point", "comma" or "auto"."""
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
    texts = text_cells(cells).str.normalize("NFKC").str.lower().str.replace("−", "-", regex=False)
    return pd.Series(texts.str.replace(_DRESSING, "", regex=True))


def _unsure(where: str, cell: str) -> AmbiguousInput:
    return AmbiguousInput(
        f'{where}: "{cell}" may be {cell.replace(",", "")} or {cell.replace(",", ".")}. Say which is the decimal mark '
        "(--decimal point or --decimal comma).",
        option="decimal",
        choices={"point": f"{cell} is {cell.replace(',', '')}", "comma": f"{cell} is {cell.replace(',', '.')}"},
    )
