"""Makes a column of embeddings, as lists or as the text of lists, a column for each number."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.reading import limits
from mlabel_core.reading.cells import text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.grid import grid_of
from mlabel_core.reading.tools.export import Export

_SAMPLE = 1000
_SHORTEST = 16
# As JSON, Python or NumPy prints one.
_PRINTED = re.compile(r"\[\s*-?\d[-+\d.eE,\s]*\]")


def with_vectors(export: Export) -> Export:
    top = export.frame.iloc[:20].to_numpy(object).T.tolist()
    for column, kind, cells in zip(export.columns, export.frame.dtypes, top, strict=True):
        if kind == "object" or any(isinstance(cell, str) and _PRINTED.fullmatch(cell) for cell in cells):
            export = _spread(export, column) if _holds_vectors(export, column) else export
    return export


def _as_list(cell: Any) -> list[Any] | None:
    if isinstance(cell, str):
        return cell[1:-1].replace(",", " ").split() if cell[:1] + cell[-1:] == "[]" and "'" not in cell else None
    return list(cell) if isinstance(cell, list | tuple | np.ndarray) else None


def _is_shortened(cell: Any) -> bool:
    return isinstance(cell, str) and "..." in cell and bool(_PRINTED.fullmatch(cell))


def _holds_vectors(export: Export, column: str) -> bool:
    """Ratings and shares of classes come in lists too, but shorter ones."""
    cells = export.frame[column].iloc[:_SAMPLE].dropna().tolist()
    sample = [each for each in map(_as_list, cells) if each is not None]
    if not sample or len(sample) < len(cells):
        return False
    if names.key(column) in ("embedding", "embeddings", "vector", "features", "x") or _is_shortened(cells[0]):
        return True
    is_votes = names.says(column, "label", "derived") or names.says(column.removesuffix("s"), "assessor", "label")
    if len(set(map(len, sample))) > 1 or is_votes:
        return False
    numbers = pd.to_numeric(text_cells(pd.Series(sample[0], dtype=object)), errors="coerce")
    is_long = len(numbers) >= (2 if export.origin.role == "items" else _SHORTEST)
    return bool(is_long and numbers.notna().all() and (numbers % 1).any())


def _spread(export: Export, column: str) -> Export:
    cells, name = export.frame[column].dropna(), export.origin.name
    if _is_shortened(cells.iloc[0]):
        said = f'the arrays in "{column}" were shortened with "..." when saved, so they are no features. Save Parquet.'
        return export.assign("ignore", [column]).noting("shortened-arrays", said)
    inner = _columns(cells, name, column).set_axis(np.flatnonzero(export.frame[column].notna()))
    inner = inner.reindex(range(len(export.frame))).set_axis(export.frame.index).add_prefix(f"{column}_")
    parts = [export.frame.drop(columns=column), inner.drop(columns=export.columns, errors="ignore")]
    return replace(export, frame=pd.concat(parts, axis=1))


def _columns(cells: "pd.Series[Any]", file: str, column: str) -> pd.DataFrame:
    width = max(len(_as_list(cell) or ()) for cell in cells.iloc[:_SAMPLE])
    limits.check(width, limits.COLUMNS, file, f'numbers in a cell of "{column}"', "Give fewer.")
    limits.check_table(len(cells), width, file)
    with suppress(ValueError, TypeError):
        rows = [np.asarray(_as_list(cell) if isinstance(cell, str) else cell, float) for cell in cells]
        return pd.DataFrame(np.stack(rows).reshape(len(rows), width), copy=False)
    # Of several lengths, or not all numbers.
    return grid_of([(_as_list(cell) or [])[: limits.COLUMNS] for cell in cells])
