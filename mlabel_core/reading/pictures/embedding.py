"""Pictures' embeddings: computing and caching them, the file that keeps them, and the features that they become."""

import hashlib
import io
import os
import sqlite3
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture, Unreadable
from mlabel_core.reading.pictures.model import SIDE, PictureModel
from mlabel_core.reading.pictures.thumbnails import decode
from mlabel_core.support.arrays import Floats
from mlabel_core.support.progress import Progress

FORMAT_VERSION = 1
FILE_NAME = "picture features.npz"

# Few enough that Stop takes about a second.
_BATCH = 12
# About 400 MB. The oldest go first.
_MOST_CACHED = 200_000


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A row of `vectors` for each picture's key in `keys`. An unreadable picture's row is NaN."""

    keys: "pd.Index[str]"
    vectors: Floats

    def of(self, pictures: Sequence[Picture | None]) -> Floats:
        """Returns a row for each picture, which is NaN for one that has no embedding."""
        rows = self.keys.get_indexer(pd.Index([picture and picture.key for picture in pictures], dtype="str"))
        vectors = self.vectors[rows]
        vectors[rows < 0] = np.nan
        return vectors

    def to_bytes(self) -> bytes:
        """Returns the embeddings as the NumPy archive that is kept with the work."""
        stream = io.BytesIO()
        keys = np.frombuffer("\0".join(self.keys).encode(), np.uint8)
        np.savez(stream, version=FORMAT_VERSION, keys=keys, vectors=self.vectors)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Embeddings":
        """Returns the embeddings in an archive from `to_bytes`, and refuses a damaged or newer one."""
        with suppress(zipfile.BadZipFile, OSError, EOFError, ValueError, KeyError, TypeError, MemoryError):
            stored = np.lib.npyio.NpzFile(io.BytesIO(content))
            is_plain = all(member.compress_type == zipfile.ZIP_STORED for member in stored.zip.infolist())  # type: ignore[union-attr]
            if is_plain and stored["version"] == FORMAT_VERSION:
                keys, vectors = pd.Index(stored["keys"].tobytes().decode().split("\0")), stored["vectors"]
                if keys.is_unique and vectors.dtype == np.float32 and vectors.shape[:-1] == keys.shape:
                    return cls(keys, vectors)
        raise InputError(f'"{FILE_NAME}" in the work is damaged, or from a newer mlabel. Upgrade to open it.')


def cache_path() -> Path:
    """Returns the path of the cache of embeddings, in MLABEL_DATA_DIR or else the user's cache folder."""
    folder = Path(os.environ.get("MLABEL_DATA_DIR") or user_cache_path("mlabel", appauthor=False))
    return folder.expanduser() / f"embeddings-{FORMAT_VERSION}.sqlite3"


class Cache:
    """Embeddings computed before, by a digest of the model and the picture. With no usable path it holds nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def get(self, digests: list[bytes]) -> dict[bytes, bytes]:
        """Returns the stored vector of each of these digests that the cache has."""
        query = f"SELECT digest, vector FROM embedding WHERE digest IN ({', '.join('?' * len(digests))})"
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            return dict(database.execute(query, digests))
        return {}

    def add(self, vectors: Mapping[bytes, bytes]) -> None:
        """Stores these vectors by their digests, and drops the oldest beyond the limit."""
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            database.executemany("INSERT OR IGNORE INTO embedding VALUES (?, ?)", vectors.items())
            database.execute(
                "DELETE FROM embedding WHERE rowid <= (SELECT max(rowid) FROM embedding) - ?", [_MOST_CACHED]
            )

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """Yields a connection to the cache's database, which it makes if need be, in one transaction."""
        if self._path:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
        with closing(sqlite3.connect(self._path or ":memory:")) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS embedding (digest BLOB UNIQUE, vector BLOB)")
            yield database


def embed(pictures: Iterable[Picture], model: PictureModel, cache: Cache, on_progress: Progress) -> Embeddings:
    """Returns the pictures' embeddings. Each batch is cached, so a run that was stopped goes on where it was."""
    distinct = list({picture.key: picture for picture in pictures}.values())
    vectors = np.empty((len(distinct), model.width), np.float32)
    for start in range(0, len(distinct), _BATCH):
        on_progress(f"Computing features from pictures: {start:,} of {len(distinct):,}", start / len(distinct))
        vectors[start : start + _BATCH] = _batch(distinct[start : start + _BATCH], model, cache)
    return Embeddings(pd.Index([picture.key for picture in distinct]), vectors)


def _batch(pictures: Sequence[Picture], model: PictureModel, cache: Cache) -> list[Floats]:
    """Returns each picture's embedding from the cache or else the model, and NaN for an unreadable picture."""
    digests, images = {}, {}
    for picture in pictures:
        with suppress(Unreadable):
            digests[picture] = hashlib.sha256(model.digest + picture.content()).digest()
    known = cache.get(list(digests.values()))
    for picture, digest in digests.items():
        if digest not in known:
            with suppress(Unreadable):
                images[digest] = decode(picture, 4 * SIDE)
    if images:
        new = {digest: vector.tobytes() for digest, vector in zip(images, model([*images.values()]), strict=True)}
        cache.add(new)
        known |= new
    gap = np.full(model.width, np.nan, np.float32).tobytes()
    return [np.frombuffer(known.get(digests.get(picture, b""), gap), np.float32) for picture in pictures]


def as_features(vectors: Floats, items: pd.Index, name: str) -> pd.DataFrame:
    """Returns the vectors as columns. An item with none gets the mean, since each gap would add an indicator."""
    lacking = np.asarray(np.isnan(vectors).all(axis=1))
    if lacking.any() and not lacking.all():
        vectors = np.where(lacking[:, None], vectors[~lacking].mean(axis=0), vectors)
    return pd.DataFrame(
        vectors.astype(float), items, [f"{name}_{column}" for column in range(vectors.shape[1])], copy=False
    )
