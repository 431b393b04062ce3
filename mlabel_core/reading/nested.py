"""Lists and objects inside cells."""

import ast
import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.reading import limits
from mlabel_core.reading.formats.records import DECODER

_ARRAY = re.compile(r"array\((\[[^\[\]]*\])(?:,\s*dtype=[^()]{1,20})?\)")


def parsed(cell: Any) -> Any:
    """Returns a list or an object that was saved as JSON or as Python prints it, and any other cell unchanged."""
    if not isinstance(cell, str):
        return None if cell is pd.NA or (isinstance(cell, float) and pd.isna(cell)) else cell
    if cell[:1] + cell[-1:] not in ("[]", "{}") or cell.count("[", 0, 1000) > limits.JSON_DEPTH:
        return cell
    try:
        return DECODER.decode(cell)
    except (ValueError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):
                # NumPy prints a list of texts with no commas, and one inside an object as array([…]).
                plain = _ARRAY.sub(r"\1", cell) if "array([" in cell else cell
                return ast.literal_eval(plain.replace("' '", "', '").replace("'\n '", "', '"))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return cell


def as_list(cell: Any) -> list[Any]:
    """Returns a cell as a list: its elements, its one value, or nothing if the cell is empty."""
    value = parsed(cell)
    return list(value) if isinstance(value, list | tuple | np.ndarray) else [] if value is None else [value]


def as_object(cell: Any) -> dict[str, Any]:
    """Returns a cell as a dict, which is empty if the cell holds no object."""
    value = parsed(cell)
    return value if isinstance(value, dict) else {}


def objects(cell: Any) -> list[dict[str, Any]]:
    """Returns the objects in a cell's list."""
    return [each for each in as_list(cell) if isinstance(each, dict)]


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Returns each row as a dict by column, with None for a gap."""
    columns = frame.columns.tolist()
    rows = np.where(frame.isna(), None, frame.to_numpy(object)).tolist()  # type: ignore[call-overload]
    return [dict(zip(columns, row, strict=True)) for row in rows]


def dig(cell: Any, *path: str) -> Any:
    """Returns the value under these keys, one inside another, or None."""
    for key in path:
        cell = as_object(cell).get(key)
    return cell
