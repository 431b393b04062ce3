"""A project that changes and is kept in step with the store, and what each browser may do with it.

Everyone who works on it in one process shares one `Work`. Every change that a visitor makes is checked by `Access`.
"""

import threading
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import tee
from weakref import WeakValueDictionary

from mlabel_core.data.errors import InputError
from mlabel_core.reading.result import Reading
from mlabel_core.work.log import DECISIONS, Entry
from mlabel_core.work.project import Project
from mlabel_core.work.record import Record, record_of, restore
from mlabel_core.work.store import NoSuchWork, Store, Stored, StoreError, new_key

# Each role may do all that the roles before it may, except that a vote is cast only through a vote link.
ROLES = ("vote", "look", "review", "edit", "owner")
# A reviewer who has been idle for this long no longer keeps an item from the others.
CLAIM_SECONDS = 300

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

    @classmethod
    def open(cls, store: Store, key: str) -> "Work":
        """Returns a new `Work`, which holds the project stored under the key and saves changes to it. Work of an
        earlier version is stored again.
        """
        stored = store.load(key)
        work = cls(restore(stored.record), store, stored.maker)
        work.key = key
        work.needs_saving = True
        work._note_loaded(stored)
        work.save()
        return work

    @property
    def is_saved(self) -> bool:
        """Returns whether the store holds the work as it now is."""
        return self.key is not None and self.problem is None

    def edit(self, change: Callable[[Project], Project], *, needs_saving: bool = False) -> None:
        """Replaces the project by what `change` makes of it, with nobody else's change in between, and saves it."""
        with self.lock:
            self.project = change(self.project)
            self.needs_saving |= needs_saving
            # After a failure, large files are not tried again at every key press. The banner's button tries them.
            size = sum(len(upload.content) for upload in self.project.uploads)
            is_quick = self.project.reading is self._stored_reading or size <= _RETRIED_BYTES
            if self.needs_saving and (self.problem is None or (is_quick and self.problem != _DELETED)):
                self.save()

    def record(self, *entries: Entry) -> None:
        """Adds a reviewer's entries to the history."""
        is_lasting = any(entry.action not in ("skip", "undo", "refit") for entry in entries)
        self.edit(lambda project: project.plus(*entries), needs_saving=is_lasting)

    def set_link(self, role: str, secret: str | None) -> None:
        """Gives the link for this role a key, or with None revokes it. Raises StoreError if that cannot be stored."""
        with self.lock:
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
            try:
                if self.key is None:
                    self.key, self._revision = self.store.create(record, self.maker), 1
                    _open[self.key] = self
                elif record != self._stored:
                    self._note_revision(self.store.add(self.key, record, self._stored))
                self._note_stored(record)
            except NoSuchWork:
                self._leave_store()
            except StoreError as error:
                self.problem = str(error)

    def latest(self) -> Project:
        """Returns the `Project`, reloaded if other processes have saved changes. If the store is busy, it returns the
        project as it was, and a later call reloads it.
        """
        with self.lock, suppress(InputError):
            try:
                if self.store and self.key and self.is_saved and self.store.revision(self.key) != self._revision:
                    stored = self.store.load(self.key)
                    is_same = zlib.crc32(stored.record.snapshot) == self._checksum
                    self.project = restore(stored.record, reading=self.project.reading if is_same else None)
                    self._note_loaded(stored)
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

    def _note_loaded(self, stored: Stored) -> None:
        """Remembers what was just loaded from the store. Of migrated work, all but the files must be stored again."""
        self._revision, self.links = stored.revision, stored.links
        present = replace(record_of(self.project, with_snapshot=False), snapshot=stored.record.snapshot)
        self._note_stored(present if present.snapshot else Record(present.uploads))

    def _note_stored(self, record: Record) -> None:
        """Remembers what the store now holds, so that the next save writes only the changes."""
        self._stored = replace(record, snapshot=b"")
        self.problem = None
        if record.snapshot:
            self._stored_reading, self._checksum = self.project.reading, zlib.crc32(record.snapshot)

    def _note_revision(self, revision: int) -> None:
        """Remembers the revision that this object's own write produced."""
        # After a gap another process wrote in between, and `latest` must still see a newer revision.
        if revision == self._revision + 1:
            self._revision = revision

    def _leave_store(self) -> None:
        """Marks the work as deleted. Its project stays here, for anyone who still has its own address open."""
        self.key, self.links, self.problem = None, {}, _DELETED
        self._stored, self._stored_reading = Record(), None


class Forbidden(InputError):
    """An action that the visitor's link does not allow."""


@dataclass(frozen=True, eq=False)
class Access:
    """One browser's hold on a piece of work.

    Attributes:
        browser: the browser's id, which is the author of all that it records.
        link: the key of the shared link that it came with; None for the work's own address.
    """

    work: Work
    browser: str
    link: str | None = None

    @classmethod
    def open(cls, secret: str, store: Store | None, browser: str) -> "Access":
        """Returns an `Access`, through which one browser uses the work that a work's or a shared link's key leads to.
        Raises NoSuchWork for an unknown or revoked key.
        """
        key = secret if store is None else store.key_behind(secret)
        if (work := _open.get(key)) is None:
            if store is None:
                raise NoSuchWork
            with _opening:  # A whole class may follow one link at once.
                work = _open[key] = _open.get(key) or Work.open(store, key)
        work.latest()
        access = cls(work, browser, None if secret == work.key else secret)
        if access.role is None:
            raise NoSuchWork
        return access

    @property
    def role(self) -> str | None:
        """Returns the visitor's role, one of ROLES, or None once the link has been revoked or its work deleted."""
        if self.link is None:
            return "owner" if self.browser == self.work.maker else "edit"
        return next((role for role, secret in self.work.links.items() if secret == self.link), None)

    @property
    def key(self) -> str | None:
        """Returns the key in this visitor's web address: their shared link's, or else the work's own, which is None
        until the work is saved.
        """
        return self.link or self.work.key

    @property
    def links(self) -> dict[str, str]:
        """Returns a dict of each shared link's key by its role. It is empty for a visitor who came by a shared link."""
        return dict(self.work.links) if self.may("edit") else {}

    def may(self, role: str) -> bool:
        """Returns whether this visitor may do what the role allows."""
        return self.role in ROLES[ROLES.index(role) :]

    def require(self, role: str) -> None:
        """Raises Forbidden unless this visitor may do what the role allows."""
        if not self.may(role):
            allowed = {None: "has been revoked", "edit": "is open in a browser that did not make the work"}
            raise Forbidden(f"That is not allowed: this link {allowed.get(self.role, f'is only to {self.role}')}.")

    def latest(self) -> Project:
        """Returns the `Project` with all that anyone has saved by now."""
        project = self.work.latest()
        self.require("look")
        return project

    def edit(self, change: Callable[[Project], Project], *, needs_saving: bool = False) -> None:
        """Changes the work's files, reading or choices."""
        self.require("edit")
        self.work.edit(change, needs_saving=needs_saving)

    def record(self, *entries: Entry) -> None:
        """Adds entries to the history, with this browser as their author. An undo takes back only its own steps."""
        self.require("review")
        undone = {entry.value for entry in entries if entry.action == "undo"}
        if undone and any(e.id in undone and e.author != self.browser for e in self.work.project.history.entries):
            raise Forbidden("Undo takes back only your own steps.")
        self.work.record(*(replace(entry, author=self.browser) for entry in entries))

    def decide(self, step: Entry, seen: Project) -> Entry | None:
        """Records a reviewer's action and returns None, unless it would replace a colleague's decision that is not in
        `seen`, the project as the reviewer saw it.

        It then records nothing, and returns the `Entry` of that colleague's decision.
        """
        with self.work.lock:
            known = {entry.id for entry in _replaced_by(step, seen)}
            unseen = (e for e in _replaced_by(step, self.latest()) if e.author != self.browser and e.id not in known)
            if (theirs := next(unseen, None)) is None:
                self.record(step)
            return theirs

    def unclaimed(self, items: Iterable[str]) -> str | None:
        """Returns the first of these items' ids that no colleague has on screen, and claims it for this browser.

        If all are on screen it returns the first, and if there are no ids it returns None.
        """
        with self.work.lock:
            since = time.monotonic() - CLAIM_SECONDS
            taken = {item for who, (item, when) in self.work.on_screen.items() if when > since and who != self.browser}
            waiting, any_item = tee(items)
            first = next((item for item in waiting if item not in taken), next(any_item, None))
            if self.may("review"):
                self.work.on_screen[self.browser] = first or "", time.monotonic()
            return first

    @property
    def needs_name(self) -> bool:
        """Returns whether to ask this reviewer's name, which matters only once a second browser has joined."""
        history = self.work.project.history
        others = {self.work.maker, *self.work.on_screen, *history.authors} - {self.browser, ""}
        return self.may("review") and bool(others) and self.browser not in history.names

    def share(self, role: str) -> str:
        """Returns the key of the link for "vote", "look" or "review", making the link if there is none."""
        self.require("edit")
        with self.work.lock:
            if role not in self.work.links:
                self.work.set_link(role, new_key())
            return self.work.links[role]

    def revoke(self, role: str) -> None:
        """Ends the link for this role, also for those who have it open."""
        self.require("edit")
        self.work.set_link(role, None)

    def delete(self) -> None:
        """Deletes the work for good."""
        self.require("owner")
        self.work.delete()


def _replaced_by(step: Entry, project: Project) -> list[Entry]:
    """Returns a list with the `Entry` of each active decision that a reviewer's action would replace. Marking an item
    unusable replaces its decisions on every question.
    """
    logs = project.logs
    asked = logs.values() if step.action == "unusable" else [logs.get(step.question or project.question, project.log)]
    if step.action == "mark":
        return [log.marks[step.item, step.anchor] for log in asked if (step.item, step.anchor) in log.marks]
    return [log.decisions[step.item] for log in asked if step.action in DECISIONS and step.item in log.decisions]
