"""Features in a NumPy file, whose rows have no ids."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.options import Upload
from mlabel_core.reading.pictures.embedding import as_features
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted


def with_arrays(data: Dataset, uploads: Sequence[Upload], orders: Mapping[str, Ints]) -> Dataset:
    """Returns the data with each array's columns as features.

    `orders` has the item's position in each row of each table, by the table's name, the likeliest to be meant first.
    """
    for upload in uploads:
        array = _loaded(upload)
        rows, how = _rows(data.items, len(array), orders, upload.name)
        vectors = array[rows]
        vectors[rows < 0] = np.nan
        added = as_features(vectors, data.items, re.sub(r"(?i)\.npy$", "", upload.name))
        if len(data.features.columns.intersection(added.columns)):
            raise InputError(f"The items already have features named as those of {upload.name}. Rename it.")
        note = Note("features", f"{upload.name}: took {counted(array.shape[1], 'column')} as features, {how}.")
        data = replace(data, features=pd.concat([data.features, added], axis=1)).noting(note)
    return data


def _loaded(upload: Upload) -> Floats:
    """Returns the two-dimensional array of finite numbers or NaN in a NumPy file, and refuses any other."""
    remedy = "Save a row of numbers for each item with numpy.save."
    try:
        array = np.load(io.BytesIO(upload.content), allow_pickle=False)
    except (ValueError, EOFError, MemoryError, SyntaxError) as error:
        raise InputError(f"{upload.name} is cut short, or holds Python objects. {remedy}") from error
    # Embedding one item at a time leaves an axis of length 1.
    array = array.reshape(len(array), -1) if array.ndim == 3 and array.shape[1] == 1 else array
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise InputError(f"{upload.name} holds {array.dtype.name} in the shape {array.shape}. {remedy}")
    limits.check(array.shape[1], limits.COLUMNS, upload.name, "columns", "Give fewer.")
    if (infinite := np.isinf(array).any(axis=1)).any():
        raise InputError(f"{upload.name} has an infinite number in row {infinite.argmax() + 1}. Put NaN for a gap.")
    numbers: Floats = array.astype(np.promote_types(array.dtype, np.float32), copy=False)
    return numbers


def _rows(items: pd.Index, size: int, orders: Mapping[str, Ints], file: str) -> tuple[Ints, str]:
    """Returns each item's row of the array, or -1, and the words that say how the rows were matched."""
    for name, positions in orders.items():
        if len(positions) == size and (known := positions[positions >= 0]).size == np.unique(known).size:
            rows = np.full(len(items) + 1, -1)
            rows[positions] = np.arange(size)
            return rows[:-1], f"in the order of the rows of {name}"
    numbers = pd.to_numeric(items.to_series(), errors="coerce").to_numpy(np.float64)
    first = 0 if numbers.min() == 0 else 1 if numbers.max() == size else None
    if first is not None and np.isin(numbers - first, np.arange(size)).all():
        return (numbers - first).astype(np.intp), f"with its first row for item {first}"
    raise InputError(
        f"{file} has {counted(size, 'row')}, and nothing says which of the {counted(len(items), 'item')} each is. "
        "Add a table with their ids in a column named item, in the same order as those rows."
    )
