"""Computes pictures' embeddings, and caches them, with DINOv2 (Oquab and others, 2023) from the extra `embed`."""

import hashlib
import os
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture, Unreadable
from mlabel_core.reading.embeddings import FORMAT_VERSION, Embeddings
from mlabel_core.reading.pictures.thumbnails import decode
from mlabel_core.support.arrays import Floats
from mlabel_core.support.memo import cached_property
from mlabel_core.support.progress import Progress

NAME = "facebook/dinov2-small"
# The commit that the accuracy was measured with. A later one could change every embedding.
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
DOWNLOAD = f"the picture model {NAME} (88 MB, Apache 2.0 licence) from Hugging Face"
INSTALL = 'pip install ".[embed]"'
# Eleven of its patches. It was trained at sixteen, which take twice as long; eight lose much of the gain.
SIDE = 154

_CONFIG, _WEIGHTS = _FILES = ("config.json", "model.safetensors")
# ImageNet's, with which it was trained.
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# Few enough that Stop takes about a second.
_BATCH = 12
# The 200,000 that stay take about 400 MB.
_DROP_OLDEST = "DELETE FROM embedding WHERE rowid <= (SELECT max(rowid) FROM embedding) - 200000"


def is_installed() -> bool:
    """Returns whether PyTorch and transformers, of the extra `embed`, are installed."""
    return all(map(find_spec, ("torch", "transformers")))


def folder_at_hand() -> Path | None:
    """Returns the model's folder, from MLABEL_EMBED_MODEL or an earlier download, or None. It makes no request."""
    from huggingface_hub import try_to_load_from_cache

    if named := os.environ.get("MLABEL_EMBED_MODEL"):
        return Path(named)
    files = [try_to_load_from_cache(NAME, file, revision=REVISION) for file in _FILES]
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
    on_progress(f"Downloading {NAME}, 88 MB", 0.0)
    try:
        paths = [hf_hub_download(NAME, file, revision=REVISION) for file in _FILES]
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
    """PyTorch is loaded only once a picture needs it.

    Attributes:
        digest: of all that decides a picture's embedding.
        width: the numbers in one.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self.width = msgspec.json.decode((folder / _CONFIG).read_bytes(), type=_Config).hidden_size
            with (folder / _WEIGHTS).open("rb") as weights:
                self.digest = hashlib.file_digest(weights, "sha256").digest() + str(SIDE).encode()
        except (OSError, ValueError, msgspec.MsgspecError) as error:
            raise self._refusal() from error

    def __call__(self, squares: Sequence[Floats]) -> Floats:
        """Returns an array with a row of features for each RGB image, which must be a square of SIDE pixels."""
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
        try:
            network, loaded = Dinov2Model.from_pretrained(
                self._folder, local_files_only=True, use_safetensors=True, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise self._refusal() from error
        if loaded["missing_keys"]:  # They would be filled in at random.
            raise self._refusal()
        return network.float().eval()

    def _refusal(self) -> InputError:
        """Returns the InputError for a folder that does not hold the model."""
        return InputError(f"{self._folder} does not hold a DINOv2 model. Put {NAME}'s {_CONFIG} and {_WEIGHTS} there.")


def embed(pictures: Iterable[Picture], model: PictureModel, cache: Path | None, on_progress: Progress) -> Embeddings:
    """Returns the pictures' Embeddings. Each batch is kept in the cache, so a stopped run goes on where it was."""
    distinct = list({picture.key: picture for picture in pictures}.values())
    vectors = np.empty((len(distinct), model.width), np.float32)
    for start in range(0, len(distinct), _BATCH):
        on_progress(f"Computing features from pictures: {start:,} of {len(distinct):,}", start / len(distinct))
        vectors[start : start + _BATCH] = _embed_batch(distinct[start : start + _BATCH], model, cache)
    return Embeddings(pd.Index([picture.key for picture in distinct]), vectors)


def _embed_batch(pictures: Sequence[Picture], model: PictureModel, cache: Path | None) -> list[Floats]:
    """Returns each picture's vector, from the cache or else the model, and a vector of NaN for an unreadable one."""
    digests, known, squares = {}, {}, {}
    for picture in pictures:
        with suppress(Unreadable):
            digests[picture] = hashlib.sha256(model.digest + picture.content()).digest()
    # A cache that is damaged or cannot be written is passed over.
    with suppress(OSError, sqlite3.Error), _opened(cache) as database:
        query = f"SELECT digest, vector FROM embedding WHERE digest IN ({', '.join('?' * len(digests))})"
        known = dict(database.execute(query, list(digests.values())))
    for picture, digest in digests.items():
        if digest not in known:
            with suppress(Unreadable):
                # It is squeezed, since a crop might cut off what was labelled.
                squares[digest] = np.asarray(decode(picture, 4 * SIDE).resize((SIDE, SIDE)))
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
