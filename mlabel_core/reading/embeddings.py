"""Features that come as a vector for each item: from the user's NumPy files, or computed from the pictures.

The model that computes them is DINOv2 (Oquab and others, 2023), from the extra `embed`.
"""

import hashlib
import io
import os
import re
import sqlite3
import sys
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture, Unreadable, decode
from mlabel_core.reading import limits
from mlabel_core.reading.cells import last_rows
from mlabel_core.reading.formats.sheet import refusing
from mlabel_core.reading.options import Upload
from mlabel_core.reading.result import Reading
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, listed

FORMAT_VERSION = 1
FILE_NAME = "picture features.npz"
_FEATURES = "picture_embedding"

MODEL = "facebook/dinov2-small"
# The commit that the accuracy was measured with. A later one could change every embedding.
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
DOWNLOAD = f"the picture model {MODEL} (88 MB, Apache 2.0 licence) from Hugging Face"
INSTALL = 'pip install ".[embed]"'
# Eleven of its patches. It was trained at sixteen, which take twice as long; eight lose much of the gain.
_SIDE = 154
_CONFIG, _WEIGHTS = _FILES = ("config.json", "model.safetensors")
# ImageNet's, with which it was trained.
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# Few enough that Stop takes about a second.
_BATCH = 12
# The 200,000 that stay take about 400 MB.
_DROP_OLDEST = "DELETE FROM embedding WHERE rowid <= (SELECT max(rowid) FROM embedding) - 200000"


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
    """Returns the `Reading` with the embedding of each item's picture among its features, replacing any earlier one."""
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
    fault = f"{upload.name} is cut short, or holds Python objects"
    with refusing((ValueError, EOFError, MemoryError, SyntaxError), fault, remedy, cause=False):
        array = np.load(io.BytesIO(upload.content), allow_pickle=False)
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
            return last_rows(positions, len(items)), f"in the order of the rows of {name}"
    numbers = pd.to_numeric(items.to_series(), errors="coerce").to_numpy(np.float64)
    first = 0 if numbers.min() == 0 else 1 if numbers.max() == size else None
    if first is not None and np.isin(numbers - first, np.arange(size)).all():
        return (numbers - first).astype(np.intp), f"with its first row for item {first}"
    raise InputError(
        f"{file} has {counted(size, 'row')}, and nothing says which of the {counted(len(items), 'item')} each is. "
        "Add a table with their ids in a column named item, in the same order as those rows."
    )


def _as_features(array: Floats, rows: Ints, items: pd.Index, name: str) -> pd.DataFrame:
    """Returns a DataFrame of each item's row of the array, in columns named name_0, name_1 and so on.

    An item whose row is -1 or all NaN gets the mean, since each gap would add an indicator.
    """
    vectors = array[rows]
    lacking = (rows < 0) | np.isnan(vectors).all(axis=1)
    if lacking.any():
        vectors[lacking] = np.nan if lacking.all() else vectors[~lacking].mean(axis=0)
    return pd.DataFrame(vectors.astype(float), items, copy=False).add_prefix(f"{name}_")


def is_installed() -> bool:
    """Returns whether PyTorch and transformers, of the extra `embed`, are installed."""
    return all(map(find_spec, ("torch", "transformers")))


def folder_at_hand() -> Path | None:
    """Returns the model's folder, from MLABEL_EMBED_MODEL or an earlier download, or None. It makes no request."""
    from huggingface_hub import try_to_load_from_cache

    if named := os.environ.get("MLABEL_EMBED_MODEL"):
        return Path(named)
    files = [try_to_load_from_cache(MODEL, file, revision=_REVISION) for file in _FILES]
    return Path(str(files[0])).parent if all(isinstance(file, str) for file in files) else None


def open_model(folder: str | os.PathLike[str] | None, on_progress: Progress) -> "PictureModel":
    """Returns the PictureModel in this folder, or else the usual model, which is downloaded if need be."""
    if not is_installed():
        raise InputError(f"Features from pictures need the extra mlabel[embed]. In mlabel's folder, run: {INSTALL}")
    return PictureModel(Path(folder or folder_at_hand() or _download(on_progress)).expanduser())


def _download(on_progress: Progress) -> Path:
    """Downloads the model at its pinned revision, and returns the folder that holds it."""
    from huggingface_hub import hf_hub_download

    print(f"Downloading {DOWNLOAD}. This happens once.", file=sys.stderr)
    on_progress(f"Downloading {MODEL}, 88 MB", 0.0)
    try:
        paths = [hf_hub_download(MODEL, file, revision=_REVISION) for file in _FILES]
    except Exception as error:  # Each of its ways to download has errors of its own.
        raise InputError(
            f"Could not download {DOWNLOAD} ({type(error).__name__}). Check the connection, or put its {_CONFIG} and "
            f"{_WEIGHTS} in a folder and name that in MLABEL_EMBED_MODEL (or --embed-model FOLDER)."
        ) from error
    return Path(paths[0]).parent


class _Config(msgspec.Struct):
    """The part of the model's config.json that is needed before PyTorch is loaded."""

    model_type: Literal["dinov2"]
    hidden_size: int


class PictureModel:
    """The model in a folder. PyTorch is loaded only once a picture needs it.

    Attributes:
        digest: a hash of all that decides a picture's embedding.
        width: how many numbers an embedding has.
    """

    def __init__(self, folder: Path) -> None:
        """Reads the model's width and hashes its weights. Raises an InputError if the folder holds no such model."""
        self._folder = folder
        with self._refusing(OSError, ValueError, msgspec.MsgspecError), (folder / _WEIGHTS).open("rb") as weights:
            self.width = msgspec.json.decode((folder / _CONFIG).read_bytes(), type=_Config).hidden_size
            self.digest = hashlib.file_digest(weights, "sha256").digest() + str(_SIDE).encode()

    def __call__(self, squares: Sequence[Floats]) -> Floats:
        """Returns an array with a row of features for each RGB image, which must be a square of _SIDE pixels."""
        import torch

        standard = ((np.stack(squares) / 255 - _MEAN) / _SPREAD).astype(np.float32).transpose(0, 3, 1, 2)
        with torch.inference_mode():
            return np.asarray(self._network(pixel_values=torch.from_numpy(standard)).pooler_output.numpy())

    @cached_property
    def _network(self) -> Any:
        """Returns the PyTorch network, which is loaded on first use."""
        from safetensors import SafetensorError
        from transformers import Dinov2Model, logging

        logging.disable_progress_bar()
        with self._refusing(OSError, ValueError, RuntimeError, SafetensorError):
            network, loaded = Dinov2Model.from_pretrained(
                self._folder, local_files_only=True, use_safetensors=True, output_loading_info=True
            )
            if loaded["missing_keys"]:
                raise ValueError("The missing weights would be filled in at random.")
        return network.float().eval()

    def _refusing(self, *errors: type[Exception]) -> AbstractContextManager[None]:
        """Returns a context that turns these errors into the InputError for a folder that does not hold the model."""
        remedy = f"Put {MODEL}'s {_CONFIG} and {_WEIGHTS} there."
        return refusing(errors, f"{self._folder} does not hold a DINOv2 model", remedy, cause=False)


def embed(pictures: Iterable[Picture], model: PictureModel, cache: Path | None, on_progress: Progress) -> Embeddings:
    """Returns an `Embeddings`, which holds a vector for each distinct picture.

    Each batch is kept in the cache, so a stopped run goes on where it was.
    """
    distinct = list({picture.key: picture for picture in pictures}.values())
    vectors = np.empty((len(distinct), model.width), np.float32)
    for start in range(0, len(distinct), _BATCH):
        on_progress(f"Computing features from pictures: {start:,} of {len(distinct):,}", start / len(distinct))
        vectors[start : start + _BATCH] = _embed_batch(distinct[start : start + _BATCH], model, cache)
    return Embeddings(pd.Index([picture.key for picture in distinct]), vectors)


def _embed_batch(pictures: Sequence[Picture], model: PictureModel, cache: Path | None) -> list[Floats]:
    """Returns each picture's vector, from the cache or else the model, and a vector of NaN for an unreadable one."""
    digests = {}
    for picture in pictures:
        with suppress(Unreadable):
            digests[picture] = hashlib.sha256(model.digest + picture.content()).digest()
    known = {}
    # A cache that is damaged or cannot be written is passed over.
    with suppress(OSError, sqlite3.Error), _opened(cache) as database:
        query = f"SELECT digest, vector FROM embedding WHERE digest IN ({', '.join('?' * len(digests))})"
        known = dict(database.execute(query, list(digests.values())))
    squares = {}
    for picture, digest in digests.items():
        if digest not in known:
            with suppress(Unreadable):
                # It is squeezed, since a crop might cut off what was labelled.
                squares[digest] = np.asarray(decode(picture, 4 * _SIDE).resize((_SIDE, _SIDE)))
    if squares:
        known |= {digest: row.tobytes() for digest, row in zip(squares, model(list(squares.values())), strict=True)}
        with suppress(OSError, sqlite3.Error), _opened(cache) as database:
            database.executemany("INSERT OR IGNORE INTO embedding VALUES (?, ?)", known.items())
            database.execute(_DROP_OLDEST)
    gap = np.full(model.width, np.nan, np.float32).tobytes()
    return [np.frombuffer(known.get(digests.get(picture), gap), np.float32) for picture in pictures]


def cache_path() -> Path:
    """Returns the path of the cache of embeddings, in MLABEL_DATA_DIR or else the user's cache folder."""
    folder = Path(os.environ.get("MLABEL_DATA_DIR") or user_cache_path("mlabel", appauthor=False))
    return folder.expanduser() / f"embeddings-{FORMAT_VERSION}.sqlite3"


@contextmanager
def _opened(cache: Path | None) -> Iterator[sqlite3.Connection]:
    """Yields a connection to the cache's database, in one transaction. With no path the database is empty."""
    if cache:
        cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        cache.touch(mode=0o600)
    with closing(sqlite3.connect(cache or ":memory:")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS embedding (digest BLOB UNIQUE, vector BLOB)")
        yield database
