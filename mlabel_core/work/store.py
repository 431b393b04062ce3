"""Saved work in one SQLite file in the user's data folder, each piece under an unguessable key."""

import io
import json
import os
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import FileRole, Upload
from mlabel_core.work.format_1 import migrated
from mlabel_core.work.log import Entry, Log, now
from mlabel_core.work.record import Record, check_choices

STORE_VERSION = 2
DEFAULT_LIMIT_MB = 2000

# New files stop short of the limit, which leaves room for decisions on the work that is already there.
_SHARE_FOR_FILES = 0.95
_WAIT_SECONDS = 30.0
# SQLite takes no value past 10⁹ bytes, so a file goes on in further rows, which have no name.
PART_BYTES = 16_000_000
_DAMAGE = (AttributeError, KeyError, TypeError, ValueError)

_OF_WORK = "key TEXT NOT NULL REFERENCES work ON DELETE CASCADE"
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, changed TEXT NOT NULL, revision INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS choice ({_OF_WORK}, name TEXT, value TEXT, PRIMARY KEY (key, name));
    CREATE TABLE IF NOT EXISTS upload (number INTEGER PRIMARY KEY, {_OF_WORK}, name TEXT, role TEXT, content BLOB);
    CREATE INDEX IF NOT EXISTS upload_of_work ON upload (key);
    CREATE TABLE IF NOT EXISTS entry (
        number INTEGER PRIMARY KEY, {_OF_WORK},
        action TEXT, item TEXT, value TEXT, audit INTEGER, time TEXT, id TEXT, question TEXT NOT NULL DEFAULT '',
        UNIQUE (key, id)
    );
    PRAGMA user_version = {STORE_VERSION};
    COMMIT;
"""


class StoreError(InputError):
    """The store cannot be read or written. Whatever it held is still there."""


class NoSuchWork(StoreError):
    def __init__(self) -> None:
        super().__init__("No work is saved under this key. It may have been deleted.")


@dataclass(frozen=True)
class Listing:
    key: str
    name: str
    changed: str
    decisions: int
    bytes: int


def saving_is_off() -> bool:
    return os.environ.get("MLABEL_NO_SAVE", "") not in ("", "0")


class Store:
    """Each call is one transaction on a connection of its own, so threads and processes may share the file."""

    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or Path(os.environ.get("MLABEL_DATA_DIR") or user_data_path("mlabel", appauthor=False))
        self.path = folder.expanduser().absolute() / "work.sqlite3"

    @property
    def limit_mb(self) -> int:
        given = os.environ.get("MLABEL_STORE_MB") or str(DEFAULT_LIMIT_MB)
        if not (given.isdecimal() and int(given) > 0):
            raise StoreError(f'MLABEL_STORE_MB is "{given}". Set it to a whole number of megabytes, such as 5000.')
        return int(given)

    def create(self, record: Record) -> str:
        """Stores new work at revision 1, and returns its key."""
        key = secrets.token_hex(16)
        with self._transaction(write=True, create=True) as database:
            database.execute("INSERT INTO work VALUES (?, ?, 0)", (key, now()))
            self._add(database, key, record)
        return key

    def add(self, key: str, changes: Record) -> int:
        """Lays these changes over whatever is there by now, and returns the new revision."""
        with self._transaction(write=True) as database:
            return self._add(database, key, changes)

    def revision(self, key: str) -> int:
        """A number that grows with every change. Every page asks, so it hardly waits for someone else's upload."""
        with self._transaction(wait=0.05) as database:
            return _revision(database, key)

    def load(self, key: str) -> tuple[Record, int]:
        """The work and its revision."""
        with self._transaction() as database:
            revision = _revision(database, key)
            uploads = _uploads(database, key)
            try:
                check_choices(choices := _choices(database, key))
            except _DAMAGE as error:
                raise StoreError(
                    f"The saved work {key[:8]} is damaged, and cannot be opened. Open a work file of it if you have "
                    "one. The other work in the store is unharmed."
                ) from error
            return Record(uploads, choices, _entries(database, key)), revision

    def delete(self, key: str) -> None:
        with self._transaction(write=True) as database:
            _revision(database, key)
            database.execute("DELETE FROM work WHERE key = ?", (key,))

    def listing(self) -> list[Listing]:
        """All the work, the latest first. It is for the terminal: a page cannot know who is asking."""
        query = """
            SELECT key, value, changed, (SELECT sum(length(content)) FROM upload WHERE upload.key = work.key)
            FROM work JOIN choice USING (key) WHERE name = 'name' ORDER BY changed DESC, work.rowid DESC
        """
        try:
            with self._transaction() as database:
                return [
                    Listing(key, _name(name), changed, Log(_entries(database, key)).decision_count, size or 0)
                    for key, name, changed, size in database.execute(query).fetchall()
                ]
        except NoSuchWork:
            return []

    def _add(self, database: sqlite3.Connection, key: str, changes: Record) -> int:
        revision = _revision(database, key) + 1
        room = self.limit_mb * 1e6 * (_SHARE_FOR_FILES if changes.uploads else 1)
        database.execute(f"PRAGMA max_page_count = {min(int(room / _pragma(database, 'page_size')), 2**31 - 1)}")
        database.execute("UPDATE work SET changed = ?, revision = ? WHERE key = ?", (now(), revision, key))
        if changes.replaces_uploads:
            database.execute("DELETE FROM upload WHERE key = ?", (key,))
        database.executemany(
            "INSERT INTO upload VALUES (NULL, ?, ?, ?, ?)",
            (
                (key, None if start else upload.name, upload.role, upload.content[start : start + PART_BYTES])
                for upload in changes.uploads
                for start in range(0, len(upload.content) or 1, PART_BYTES)
            ),
        )
        _write_choices(database, key, changes.choices)
        database.executemany(
            "INSERT OR IGNORE INTO entry VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((key, *astuple(entry)) for entry in changes.entries),
        )
        return revision

    @contextmanager
    def _transaction(
        self, *, write: bool = False, create: bool = False, wait: float = _WAIT_SECONDS
    ) -> Iterator[sqlite3.Connection]:
        try:
            if create:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            elif not self.path.is_file():
                raise NoSuchWork
            with closing(sqlite3.connect(self.path, timeout=wait, isolation_level=None)) as database:
                _prepare(database, create=create)
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                if write and _is_format_1(database):
                    _migrate(database)
                yield database
                database.execute("COMMIT")
        except OSError as error:
            raise StoreError(f"The data folder cannot be used: {error.strerror}.") from error
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_FULL":
                raise StoreError(
                    f"The disk is full, or the store has reached its limit of {self.limit_mb:,} MB. Nothing has been "
                    'deleted: "mlabel saved delete" makes room.'
                ) from error
            raise StoreError(f"The store in the data folder cannot be used: {error}.") from error


def _prepare(database: sqlite3.Connection, *, create: bool) -> None:
    version = _pragma(database, "user_version")
    if version > STORE_VERSION:
        raise StoreError(
            f"The store comes from a newer version of mlabel (format {version}; this one reads up to "
            f"{STORE_VERSION}). Upgrade mlabel to use it."
        )
    if version == 0:
        if not create:
            raise NoSuchWork
        database.executescript(_SCHEMA)
    database.execute("PRAGMA foreign_keys = ON")
    database.execute("PRAGMA secure_delete = ON")


def _is_format_1(database: sqlite3.Connection) -> bool:
    return _pragma(database, "user_version") == 1


def _migrate(database: sqlite3.Connection) -> None:
    """Part of the first write, so that a store that is only read stays as it was, and a failure changes nothing."""
    for (key,) in database.execute("SELECT key FROM work").fetchall():
        with suppress(*_DAMAGE):  # Damaged work stays as it is, and holds up no other.
            choices = _choices(database, key)
            database.execute("DELETE FROM choice WHERE key = ?", (key,))
            _write_choices(database, key, choices)
    database.execute("ALTER TABLE entry ADD COLUMN question TEXT NOT NULL DEFAULT ''")
    database.execute("PRAGMA user_version = 2")


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _revision(database: sqlite3.Connection, key: str) -> int:
    row = database.execute("SELECT revision FROM work WHERE key = ?", (key,)).fetchone()
    if row is None:
        raise NoSuchWork
    return int(row[0])


def _uploads(database: sqlite3.Connection, key: str) -> tuple[Upload, ...]:
    files: list[tuple[str, io.BytesIO, FileRole]] = []
    query = "SELECT name, content, role FROM upload WHERE key = ? ORDER BY number"
    for name, part, role in database.execute(query, (key,)):
        if name is not None or not files:
            files.append((name, io.BytesIO(), role))
        files[-1][1].write(part)
    return tuple(Upload(name, stream.getvalue(), role) for name, stream, role in files)


def _name(stored: str) -> str:
    with suppress(*_DAMAGE):
        return str(json.loads(stored))
    return "(damaged)"


def _choices(database: sqlite3.Connection, key: str) -> dict[str, Any]:
    rows = database.execute("SELECT name, value FROM choice WHERE key = ?", (key,))
    choices = {name: json.loads(value) for name, value in rows}
    return migrated(choices) if _is_format_1(database) else choices


def _write_choices(database: sqlite3.Connection, key: str, choices: Mapping[str, Any]) -> None:
    database.executemany(
        "INSERT OR REPLACE INTO choice VALUES (?, ?, ?)",
        ((key, name, json.dumps(value)) for name, value in choices.items()),
    )


def _entries(database: sqlite3.Connection, key: str) -> tuple[Entry, ...]:
    columns = "action, item, value, audit, time, id" + ("" if _is_format_1(database) else ", question")
    query = f"SELECT {columns} FROM entry WHERE key = ? ORDER BY number"
    return tuple(
        Entry(action, item, value, bool(audit), *rest)
        for action, item, value, audit, *rest in database.execute(query, (key,))
    )
