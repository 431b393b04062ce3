"""Saved work in one SQLite file in the user's data folder, each piece under an unguessable key."""

import io
import json
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_data_path

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.work.log import Entry, Log, now
from mlabel_core.work.record import VERSION, Record, from_newer_version

DEFAULT_LIMIT_MB = 2000
# New files stop short of the limit, which leaves room for decisions on the work that is already there.
_SHARE_FOR_FILES = 0.95
_WAIT_SECONDS = 30.0
# SQLite takes no value past 10⁹ bytes, so a file goes on in further rows, which have no name.
PART_BYTES = 16_000_000
# The role of the snapshot, which is stored in parts among the uploads.
_SNAPSHOT: Any = "snapshot"

_OF_WORK = "key TEXT NOT NULL REFERENCES work ON DELETE CASCADE"
_ENTRY = "action, item, value, audit, time, id, question, author, extent"
# The statements that lead from each version to the next. A new store, at version 0, runs them all.
_UPGRADES = (
    f"""CREATE TABLE work (key TEXT PRIMARY KEY, changed TEXT NOT NULL, revision INTEGER NOT NULL);
    CREATE TABLE choice ({_OF_WORK}, name TEXT, value TEXT, PRIMARY KEY (key, name));
    CREATE TABLE upload (number INTEGER PRIMARY KEY, {_OF_WORK}, name TEXT, role TEXT, content BLOB);
    CREATE INDEX upload_of_work ON upload (key);
    CREATE TABLE entry (number INTEGER PRIMARY KEY, {_OF_WORK},
        action TEXT, item TEXT, value TEXT, audit INTEGER, time TEXT, id TEXT, UNIQUE (key, id))""",
    "ALTER TABLE entry ADD COLUMN question TEXT NOT NULL DEFAULT ''",
    f"""ALTER TABLE entry ADD COLUMN author TEXT NOT NULL DEFAULT '';
    ALTER TABLE entry ADD COLUMN extent TEXT NOT NULL DEFAULT '';
    ALTER TABLE work ADD COLUMN maker TEXT NOT NULL DEFAULT '';
    CREATE TABLE ballot (number INTEGER PRIMARY KEY, {_OF_WORK}, {_ENTRY}, UNIQUE (key, id));
    CREATE TABLE link (secret TEXT PRIMARY KEY, {_OF_WORK}, role TEXT, UNIQUE (key, role))""",
)


class StoreError(InputError):
    """The store cannot be read or written. Whatever it held is still there."""


class NoSuchWork(StoreError):
    """A key that leads to no work."""

    def __init__(self) -> None:
        super().__init__("No work is saved under this key. It may have been deleted, or the link revoked.")


class Listing(NamedTuple):
    """What `mlabel saved` shows of one piece of work."""

    key: str
    name: str
    changed: str
    decisions: int
    bytes: int


class Stored(NamedTuple):
    """A record, with what only the store knows of it and no work file holds.

    Attributes:
        revision: a number that grows with every change.
        maker: the id of the browser that made the work. It is empty for work of versions 1 and 2.
        links: the key of each shared link, by its role.
    """

    record: Record
    revision: int
    maker: str
    links: dict[str, str]


def saving_is_off() -> bool:
    """Returns whether the server was told to store nothing."""
    return os.environ.get("MLABEL_NO_SAVE", "") not in ("", "0")


def chosen_store() -> "Store | None":
    """Returns the `Store` in the data folder, or None if the server was told to store nothing."""
    return None if saving_is_off() else Store()


def new_key() -> str:
    """Returns a new secret key for saved work or a link to it, which is 128 random bits in hexadecimal."""
    return secrets.token_hex(16)


class Store:
    """Each call is one transaction on a connection of its own, so threads and processes may share the file."""

    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or Path(os.environ.get("MLABEL_DATA_DIR") or user_data_path("mlabel", appauthor=False))
        self.path = folder.expanduser().absolute() / "work.sqlite3"

    @property
    def limit_mb(self) -> int:
        """Returns the size in megabytes that the store may not pass."""
        given = os.environ.get("MLABEL_STORE_MB") or str(DEFAULT_LIMIT_MB)
        if not (given.isdecimal() and int(given) > 0):
            raise StoreError(f'MLABEL_STORE_MB is "{given}". Set it to a whole number of megabytes, such as 5000.')
        return int(given)

    def create(self, record: Record, maker: str = "") -> str:
        """Stores new work at revision 1, and returns its key."""
        key = new_key()
        with self._transaction(write=True, create=True) as database:
            database.execute("INSERT INTO work VALUES (?, ?, 0, ?)", (key, now(), maker))
            self._add(database, key, record, Record())
        return key

    def add(self, key: str, record: Record, earlier: Record) -> int:
        """Lays what has changed since the earlier record over whatever is stored by now, and returns the number of the
        new revision.

        The stored snapshot stays if the record has none.
        """
        with self._transaction(write=True) as database:
            return self._add(database, key, record, earlier)

    def set_link(self, key: str, role: str, secret: str | None) -> int:
        """Stores the key of the work's link for this role, or with None revokes it. Returns the revision's number."""
        with self._transaction(write=True) as database:
            revision = self._add(database, key, Record(), Record())
            database.execute("DELETE FROM link WHERE key = ? AND role = ?", (key, role))
            if secret:
                database.execute("INSERT INTO link VALUES (?, ?, ?)", (secret, key, role))
            return revision

    def key_behind(self, secret: str) -> str:
        """Returns the key of the work that a link's key, or the work's own key, leads to."""
        query = "SELECT key FROM link WHERE secret = ?1 UNION SELECT key FROM work WHERE key = ?1"
        with self._transaction() as database:
            return str(_one(database, query, secret))

    def revision(self, key: str) -> int:
        """Returns the number of the work's latest revision. Every page asks, so it hardly waits for someone else's
        upload.
        """
        with self._transaction(wait=0.05) as database:
            return _revision(database, key)

    def load(self, key: str) -> Stored:
        """Returns a `Stored`, which holds one piece of work's `Record`, revision number, maker and shared links."""
        with self._transaction() as database:
            maker = _one(database, "SELECT maker FROM work WHERE key = ?", key)
            links = dict(database.execute("SELECT role, secret FROM link WHERE key = ?", (key,)))
            rows = database.execute("SELECT name, value FROM choice WHERE key = ?", (key,))
            try:
                choices = {name: json.loads(value) for name, value in rows}
            except (TypeError, ValueError) as error:
                raise StoreError("It is damaged. Open a work file of it if you have one.") from error
            files = _files(database, key)
            uploads = tuple(file for file in files if file.role != _SNAPSHOT)
            snapshot = next((file.content for file in files if file.role == _SNAPSHOT), b"")
            logs = _entries(database, "entry", key), _entries(database, "ballot", key)
            return Stored(Record(uploads, choices, *logs, snapshot), _revision(database, key), maker, links)

    def delete(self, key: str) -> None:
        """Removes the work with its links, and overwrites the space that it took."""
        with self._transaction(write=True) as database:
            database.execute("DELETE FROM work WHERE key = ?", (key,))

    def listing(self) -> list[Listing]:
        """Returns a `Listing` for each piece of saved work, the latest first. It is for the terminal: a page cannot
        know who is asking.
        """
        query = """
            SELECT key, CASE WHEN json_valid(value) THEN json_extract(value, '$') || '' ELSE '(damaged)' END, changed,
                (SELECT total(length(content)) FROM upload WHERE upload.key = work.key)
            FROM work JOIN choice USING (key) WHERE name = 'name' ORDER BY changed DESC, work.rowid DESC
        """
        with suppress(NoSuchWork), self._transaction() as database:
            return [
                Listing(key, name, changed, Log(_entries(database, "entry", key)).decision_count, int(size))
                for key, name, changed, size in database.execute(query).fetchall()
            ]
        return []

    def _add(self, database: sqlite3.Connection, key: str, record: Record, earlier: Record) -> int:
        """Writes what has changed since the earlier record, inside a transaction. Returns the new revision's number."""
        revision = _revision(database, key) + 1
        files = record.uploads[len(earlier.uploads) :]
        if record.uploads[: len(earlier.uploads)] != earlier.uploads:
            database.execute("DELETE FROM upload WHERE key = ? AND role != ?", (key, _SNAPSHOT))
            files = record.uploads
        if record.snapshot:
            database.execute("DELETE FROM upload WHERE key = ? AND role = ?", (key, _SNAPSHOT))
            files = (*files, Upload("", record.snapshot, _SNAPSHOT))
        pages = self.limit_mb * 1e6 * (_SHARE_FOR_FILES if files else 1) / _one(database, "PRAGMA page_size")
        database.execute(f"PRAGMA max_page_count = {min(int(pages), 2**31 - 1)}")
        database.execute("UPDATE work SET changed = ?, revision = ? WHERE key = ?", (now(), revision, key))
        parts = (
            (key, None if start else file.name, file.role, file.content[start : start + PART_BYTES])
            for file in files
            for start in range(0, len(file.content) or 1, PART_BYTES)
        )
        database.executemany("INSERT INTO upload VALUES (NULL, ?, ?, ?, ?)", parts)
        changed = {name: value for name, value in record.choices.items() if earlier.choices.get(name, ...) != value}
        choices = ((key, name, json.dumps(value)) for name, value in changed.items())
        database.executemany("INSERT OR REPLACE INTO choice VALUES (?, ?, ?)", choices)
        added = {"entry": record.entries[len(earlier.entries) :], "ballot": record.ballots[len(earlier.ballots) :]}
        for table, entries in added.items():
            # An entry comes twice only when a migration has given it the present name of its item or question.
            database.executemany(
                f"INSERT INTO {table} (key, {_ENTRY}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (key, id) DO UPDATE SET item = excluded.item, question = excluded.question",
                ((key, *astuple(entry)) for entry in entries),
            )
        return revision

    @contextmanager
    def _transaction(
        self, *, write: bool = False, create: bool = False, wait: float = _WAIT_SECONDS
    ) -> Iterator[sqlite3.Connection]:
        """Yields a connection whose changes are kept only if the block ends well. A failure becomes a StoreError."""
        try:
            if create:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            elif not self.path.is_file():
                raise NoSuchWork
            with closing(sqlite3.connect(self.path, timeout=wait, isolation_level=None)) as database:
                _prepare(database)
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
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


def _prepare(database: sqlite3.Connection) -> None:
    """Brings the tables up to the present version in one transaction, so that a failure changes nothing."""
    if (version := _one(database, "PRAGMA user_version")) > VERSION:
        raise StoreError(f"The store {from_newer_version(version)}. Upgrade mlabel to use it.")
    database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    if version < VERSION:
        database.executescript("PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE")
        # Asked again, since another process may have been first.
        for statement in ";".join(_UPGRADES[_one(database, "PRAGMA user_version") :]).split(";"):
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {VERSION}")
        database.execute("COMMIT")


def _one(database: sqlite3.Connection, query: str, *values: str) -> Any:
    """Returns the first value of the query's first row. Raises NoSuchWork if it finds no row."""
    if (row := database.execute(query, values).fetchone()) is None:
        raise NoSuchWork
    return row[0]


def _revision(database: sqlite3.Connection, key: str) -> int:
    """Returns the number of the work's latest revision. Raises NoSuchWork for an unknown key."""
    return int(_one(database, "SELECT revision FROM work WHERE key = ?", key))


def _files(database: sqlite3.Connection, key: str) -> list[Upload]:
    """Returns a list with an `Upload` for each of the work's files and for its snapshot of the votes as they were read,
    each joined from its stored parts.
    """
    files: list[tuple[str, io.BytesIO, Any]] = []
    query = "SELECT name, content, role FROM upload WHERE key = ? ORDER BY number"
    for name, part, role in database.execute(query, (key,)):
        if name is not None or not files:
            files.append((name, io.BytesIO(), role))
        files[-1][1].write(part)
    return [Upload(name, stream.getvalue(), role) for name, stream, role in files]


def _entries(database: sqlite3.Connection, table: str, key: str) -> tuple[Entry, ...]:
    """Returns a tuple with an `Entry` for each of the work's rows in the table "entry" (reviewers' actions) or "ballot"
    (voters'), oldest first.
    """
    rows = database.execute(f"SELECT {_ENTRY} FROM {table} WHERE key = ? ORDER BY number", (key,))
    return tuple(Entry(action, item, value, bool(audit), *rest) for action, item, value, audit, *rest in rows)
