"""The user's own DataFrames, Series, arrays and mappings as tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.cells import distinct_names
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.options import FileRole

IN_MEMORY = (pd.DataFrame, pd.Series, np.ndarray, Mapping)


def sheet_from_frame(source: Any, role: FileRole, number: int | None) -> Sheet:
    """Returns data in memory as a sheet, without editing it. `number` tells several of one role apart."""
    name = f"the {role} table" if number is None else f"{role} table {number}"
    frame = _frame(source, role, name)
    if frame.empty:
        raise InputError(f"{name.capitalize()} is empty. Give one with a row for each vote or item.")
    limits.check(frame.shape[1], limits.COLUMNS, name, "columns", "Give it with a row per vote.")
    has_header = not isinstance(frame.columns, pd.RangeIndex)
    is_named = [level is not None and level not in frame.columns for level in frame.index.names]
    index_levels = frame.index.nlevels if all(is_named) else 0
    if index_levels:
        frame = frame.reset_index()
    columns, headings = distinct_names(frame.columns)
    levels = {}
    if frame.columns.nlevels == 2:
        pairs = [(str(pair[0]), str(pair[1])) for pair in frame.columns]
        columns, headings = distinct_names(" ".join(pair).strip() for pair in pairs)
        levels = {column: pair for column, pair in zip(columns, pairs, strict=True) if all(pair)}
    owner = str(source.name) if isinstance(source, pd.Series) and source.name else f"assessor {number or 1}"
    return Sheet(
        Origin(name, owner=owner, role=role, typed=True),
        frame.set_axis(columns, axis=1),
        headings,
        has_header=has_header or role != "votes",
        levels=levels,
        index=columns[0] if index_levels == 1 else None,
    )


def _frame(source: Any, role: FileRole, name: str) -> pd.DataFrame:
    """Returns a DataFrame, Series, array or dict as a DataFrame."""
    if isinstance(source, Mapping) and role == "hierarchy":
        listed = {key: value if isinstance(value, list | tuple | set) else [value] for key, value in source.items()}
        pairs = [(parent, child) for parent, children in listed.items() for child in children]
        return pd.DataFrame(pairs, columns=["parent", "child"])
    if isinstance(source, Mapping) and role == "gold":
        source = pd.Series(source)
    if isinstance(source, pd.Series) or getattr(source, "ndim", 2) == 1:
        return pd.Series(source).to_frame("feature" if role == "items" else "label")
    try:
        return source if isinstance(source, pd.DataFrame) else pd.DataFrame(source)
    except ValueError as error:
        raise InputError(f"{name.capitalize()} is not a table ({error}). Give a DataFrame.") from error
