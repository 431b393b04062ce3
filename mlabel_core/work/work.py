"""A project that changes, kept in step with the store. Everyone who works on it in one process shares the object."""

import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from mlabel_core.data.errors import InputError
from mlabel_core.reading.result import Reading
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.record import Record, record_of, restore
from mlabel_core.work.store import NoSuchWork, Store, StoreError, new_key

_DELETED = "It was deleted from the store, in another tab or from the terminal."
_RETRIED_BYTES = 5_000_000

# The work that someone has open, by its key, or by its links' keys if there is no store. Nothing here keeps it alive.
_open: WeakValueDictionary[str, "Work"] = WeakValueDictionary()
_opening = threading.Lock()


class Work:
    """A failing store never stops the work: the project stays here, and `problem` says why it is not saved.

    Attributes:
        key: None until the work is in the store.
        maker: the id of the browser that made the work, which alone may delete it.
        links: the key of each shared link, by its role.
        needs_saving: whether the work holds an upload, a decision or a choice that no address can hold. Nothing is
            stored before it does.
        on_screen: for each reviewer's browser, the item that it was last shown and when.
        lock: held for every change, since each visitor and each download has a thread of its own.
    """

    def __init__(self, project: Project, store: Store | None, maker: str = "") -> None:
        self.project, self.store, self.maker = project, store, maker
        self.key: str | None = None
        self.links: dict[str, str] = {}
        self.needs_saving = False
        self.problem: str | None = None
        self.on_screen: dict[str, tuple[str, float]] = {}
        self.lock = threading.RLock()
        self._stored, self._revision = Record(), 0
        # The snapshot is as large as the data, so only the reading that it holds and its checksum are kept.
        self._stored_reading: Reading | None = None
        self._checksum = 0
        self._ballot_ids = {ballot.id for ballot in project.ballots}

    @classmethod
    def open(cls, store: Store, key: str) -> "Work":
        """Returns a new object for the stored work. Work of an earlier version is migrated and stored again."""
        stored = store.load(key)
        work = cls(restore(stored.record), store, stored.maker)
        work.key, work.links, work.needs_saving = key, stored.links, True
        work._revision = stored.revision
        work._note_stored(stored.record if stored.record.snapshot else replace(stored.record, entries=()))
        if not stored.record.snapshot:
            work.save()
        return work

    @classmethod
    def find(cls, store: Store | None, secret: str) -> "Work":
        """Returns the process's one object for the work that this key, or a link's key, leads to."""
        key = secret if store is None else store.key_behind(secret)
        if (work := _open.get(key)) is None and store is not None:
            with _opening:  # A whole class may follow one link at once.
                work = _open[key] = _open.get(key) or cls.open(store, key)
        if work is None:
            raise NoSuchWork
        return work

    @property
    def is_saved(self) -> bool:
        """Returns whether the store holds the work as it now is."""
        return self.key is not None and self.problem is None

    def edit(self, change: Callable[[Project], Project], *, needs_saving: bool = False) -> None:
        """Replaces the project by what `change` makes of it, with nobody else's change in between."""
        with self.lock:
            self.project = change(self.project)
            self.needs_saving |= needs_saving
            if self.needs_saving and self._is_worth_trying():
                self.save()

    def record(self, *entries: Entry) -> None:
        """Adds a reviewer's entries to the history."""
        is_lasting = any(entry.action not in ("skip", "undo", "refit") for entry in entries)
        self.edit(lambda project: project.plus(*entries), needs_saving=is_lasting)

    def cast(self, *ballots: Entry) -> None:
        """Adds a voter's entries to the ballots. An entry whose id is already there is dropped."""
        with self.lock:
            new = {ballot.id: ballot for ballot in ballots if ballot.id not in self._ballot_ids}
            self._ballot_ids.update(new)
            self.edit(lambda project: replace(project, ballots=(*project.ballots, *new.values())), needs_saving=True)

    def set_link(self, role: str, *, is_shared: bool) -> None:
        """Gives the link for this role a new key, or revokes it. Raises StoreError if that cannot be stored."""
        with self.lock:
            secret = new_key() if is_shared else None
            self.edit(lambda project: project, needs_saving=True)
            if self.store is not None:
                if self.key is None:
                    raise StoreError(f"Work that is not saved cannot be shared. {self.problem}")
                self._note_revision(self.store.set_link(self.key, role, secret))
            elif secret:
                _open[secret] = self
            self.links = {name: each for name, each in {**self.links, role: secret}.items() if each}

    def save(self) -> None:
        """Stores whatever is new, or sets `problem`."""
        with self.lock:
            if self.store is None:
                return
            record = record_of(self.project, with_snapshot=self.project.reading is not self._stored_reading)
            if not (changes := record.since(self._stored)):
                return
            try:
                if self.key is None:
                    self.key, self._revision = self.store.create(changes, self.maker), 1
                    _open[self.key] = self
                else:
                    self._note_revision(self.store.add(self.key, changes))
            except NoSuchWork:
                self._leave_store()
            except StoreError as error:
                self.problem = str(error)
            else:
                self.problem = None
                self._note_stored(record)

    def latest(self) -> Project:
        """Returns the project with what other processes have saved. If the store is busy, a later call will."""
        with self.lock, suppress(InputError):
            try:
                if self.store and self.key and self.is_saved and self.store.revision(self.key) != self._revision:
                    stored = self.store.load(self.key)
                    is_same = zlib.crc32(stored.record.snapshot) == self._checksum
                    self.project = restore(stored.record, reading=self.project.reading if is_same else None)
                    self._revision, self.links = stored.revision, stored.links
                    self._note_stored(stored.record)
                    self._ballot_ids = {ballot.id for ballot in self.project.ballots}
            except NoSuchWork:
                self._leave_store()
        return self.project

    def delete(self) -> None:
        """Removes the work from the store, and ends its links."""
        with self.lock:
            self.links = {}
            if self.store is not None and self.key is not None:
                with suppress(NoSuchWork):
                    self.store.delete(self.key)
                self._leave_store()

    def _note_stored(self, record: Record) -> None:
        """Remembers what the store now holds, so that the next save writes only the changes."""
        self._stored = replace(record, snapshot=b"")
        if record.snapshot:
            self._stored_reading, self._checksum = self.project.reading, zlib.crc32(record.snapshot)

    def _note_revision(self, revision: int) -> None:
        """Remembers the revision that this object's own write produced."""
        # After a gap another process wrote in between, and `latest` must still see a newer revision.
        if revision == self._revision + 1:
            self._revision = revision

    def _is_worth_trying(self) -> bool:
        """Returns False for deleted work, and for files too large to retry at every key press. `save` still tries."""
        if self.problem in (None, _DELETED):
            return self.problem is None
        size = sum(len(upload.content) for upload in self.project.uploads)
        return self.project.reading is self._stored_reading or size <= _RETRIED_BYTES

    def _leave_store(self) -> None:
        """Marks the work as deleted. Its project stays here, for anyone who still has its own address open."""
        self.key, self.links, self.problem = None, {}, _DELETED
        self._stored, self._stored_reading = Record(), None
