"""Features that come as a vector for each item: from the user's NumPy files, or computed from the pictures."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.options import Upload
from mlabel_core.reading.result import Reading
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted, listed

FORMAT_VERSION = 1
FILE_NAME = "picture features.npz"
_FEATURES = "picture_embedding"


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A row of `vectors` for each picture's key in `keys`. An unreadable picture's row is NaN."""

    keys: "pd.Index[str]"
    vectors: Floats

    def to_bytes(self) -> bytes:
        """Returns the bytes of the NumPy archive in which saved work keeps the embeddings."""
        stream = io.BytesIO()
        keys = np.frombuffer("\0".join(self.keys).encode(), np.uint8)
        np.savez(stream, version=FORMAT_VERSION, keys=keys, vectors=self.vectors)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Embeddings":
        """Returns the Embeddings in an archive that `to_bytes` wrote. Raises InputError for a damaged or newer one."""
        with suppress(zipfile.BadZipFile, OSError, EOFError, ValueError, KeyError, TypeError, MemoryError):
            stored = np.lib.npyio.NpzFile(io.BytesIO(content))
            is_plain = all(member.compress_type == zipfile.ZIP_STORED for member in stored.zip.infolist())  # type: ignore[union-attr]
            if is_plain and stored["version"] == FORMAT_VERSION:
                keys, vectors = pd.Index(stored["keys"].tobytes().decode().split("\0")), stored["vectors"]
                if keys.is_unique and vectors.dtype == np.float32 and vectors.shape[:-1] == keys.shape:
                    return cls(keys, vectors)
        raise InputError(f'"{FILE_NAME}" in the work is damaged, or from a newer mlabel. Upgrade to open it.')


def with_embeddings(reading: Reading, embeddings: Embeddings) -> Reading:
    """Returns the reading with each item's picture's embedding among its features, in place of any earlier one."""
    data = reading.first
    keys = [data.pictures[item].key if item in data.pictures else None for item in data.items]
    rows = embeddings.keys.get_indexer(pd.Index(keys, dtype="str"))
    known = (rows >= 0) & ~np.isnan(embeddings.vectors[rows, 0])
    if not known.any():
        note = Note("picture-features", "No item has a readable picture, so none gave features.")
        return reading.changing(lambda each: each.leading_with(note))
    added = _as_features(embeddings.vectors, rows, data.items, _FEATURES)
    said = f"Computed {added.shape[1]:,} features from the pictures of {counted(known.sum(), 'item')}."
    if lacking := data.items[~known].tolist():
        said += f" The mean stands in where a picture is missing, unreadable or newer: {listed(lacking, most=3)}."
    own = data.features.loc[:, [not str(name).startswith(_FEATURES) for name in data.features.columns]]
    features = pd.concat([own, added], axis=1)
    return reading.changing(lambda each: replace(each, features=features).leading_with(Note("picture-features", said)))


def with_arrays(data: Dataset, uploads: Sequence[Upload], orders: Mapping[str, Ints]) -> Dataset:
    """Returns the Dataset with the columns of each NumPy file added to its features, and a note on each file.

    `orders` has the item's position in each row of each table, by the table's name, the likeliest to be meant first.
    """
    for upload in uploads:
        array = _array_in(upload)
        rows, how = _rows_of_items(data.items, len(array), orders, upload.name)
        added = _as_features(array, rows, data.items, re.sub(r"(?i)\.npy$", "", upload.name))
        if len(data.features.columns.intersection(added.columns)):
            raise InputError(f"The items already have features named as those of {upload.name}. Rename it.")
        note = Note("features", f"{upload.name}: took {counted(array.shape[1], 'column')} as features, {how}.")
        data = replace(data, features=pd.concat([data.features, added], axis=1)).noting(note)
    return data


def _array_in(upload: Upload) -> Floats:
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
    return np.asarray(array, np.promote_types(array.dtype, np.float32))


def _rows_of_items(items: pd.Index, size: int, orders: Mapping[str, Ints], file: str) -> tuple[Ints, str]:
    """Returns a pair: each item's row number in the array or -1, and a phrase that says how the rows were matched."""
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


def _as_features(array: Floats, rows: Ints, items: pd.Index, name: str) -> pd.DataFrame:
    """Returns a table of each item's row of the array, in columns named name_0, name_1 and so on.

    An item whose row is -1 or all NaN gets the mean, since each gap would add an indicator.
    """
    vectors = array[rows]
    lacking = (rows < 0) | np.isnan(vectors).all(axis=1)
    if lacking.any():
        vectors[lacking] = np.nan if lacking.all() else vectors[~lacking].mean(axis=0)
    return pd.DataFrame(vectors.astype(float), items, copy=False).add_prefix(f"{name}_")
