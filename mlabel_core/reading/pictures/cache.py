"""Embeddings that were computed before, by a digest of the model and the picture's file. Losing it costs only time."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

VERSION = 1
# About 400 MB. The oldest go first.
MOST_ROWS = 200_000


def cache_path() -> Path:
    folder = Path(os.environ.get("MLABEL_DATA_DIR") or user_cache_path("mlabel", appauthor=False))
    return folder.expanduser() / f"embeddings-{VERSION}.sqlite3"


class Cache:
    """With no path, or one that cannot be used, it holds nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def get(self, digests: list[bytes]) -> dict[bytes, bytes]:
        query = f"SELECT digest, vector FROM embedding WHERE digest IN ({', '.join('?' * len(digests))})"
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            return dict(database.execute(query, digests))
        return {}

    def add(self, vectors: Mapping[bytes, bytes]) -> None:
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            database.executemany("INSERT OR IGNORE INTO embedding VALUES (?, ?)", vectors.items())
            database.execute("DELETE FROM embedding WHERE rowid <= (SELECT max(rowid) FROM embedding) - ?", [MOST_ROWS])

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        if self._path:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
        with closing(sqlite3.connect(self._path or ":memory:")) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS embedding (digest BLOB UNIQUE, vector BLOB)")
            yield database
