"""Other items' features, in the types that the classifier learned from."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.support.wording import counted, listed, shortened


def as_learned(given: Any, learned: pd.DataFrame) -> pd.DataFrame:
    """Returns new items' features as a table with the learned columns' types. Categories match by their text."""
    if not isinstance(given, pd.DataFrame):
        given = _frame(given, learned)
    features: pd.DataFrame = given.copy(deep=False)
    for name, kind in learned.dtypes.items():
        if name not in features:
            continue
        if isinstance(kind, pd.CategoricalDtype):
            features[name] = _categories(features[name], kind.categories)
        elif pd.api.types.is_numeric_dtype(kind):
            features[name] = _numbers(features[name])
    return features


def _frame(given: Any, learned: pd.DataFrame) -> pd.DataFrame:
    """Returns an array, a list of rows or another library's table as a DataFrame with the learned columns."""
    if hasattr(given, "to_pandas"):
        return pd.DataFrame(given.to_pandas())
    rows = given if isinstance(given, np.ndarray) else np.array(given, dtype=object)
    if rows.ndim != 2 or rows.shape[1] != learned.shape[1]:
        raise InputError(
            f"The new items have the shape {rows.shape}, and the fit had {counted(learned.shape[1], 'feature')}. Give "
            f"a DataFrame, or an array with a row for each item and the columns {listed(learned.columns.tolist())}."
        )
    return pd.DataFrame(rows, columns=learned.columns)


def _categories(cells: "pd.Series[Any]", known: "pd.Index[Any]") -> "pd.Series[Any]":
    """Returns the cells respelled as the known categories that they match, and warns if none matches."""
    by_text = {class_key(each): each for each in known}
    matched = cells.astype(object).map(lambda cell: by_text.get(class_key(cell), cell), na_action="ignore")
    if matched.notna().any() and not matched.isin(known).any():
        warnings.warn(
            f'No new item\'s "{cells.name}" is a category that the fit saw ({listed(known.tolist())}), so it adds '
            "nothing to the predictions.",
            stacklevel=4,
        )
    return matched


def _numbers(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Returns the cells as numbers, or raises an InputError that names one which is not a number."""
    numbers = pd.to_numeric(cells, errors="coerce")
    if len(wrong := cells[numbers.isna() & cells.notna() & (cells != "")]):
        raise InputError(
            f'The feature "{cells.name}" is a number, but a new item has "{shortened(str(wrong.iloc[0]), 40)}". '
            "Replace it with a number, or leave it empty."
        )
    return numbers
