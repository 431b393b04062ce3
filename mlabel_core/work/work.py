"""One tab's project, kept in step with the store and through it with other tabs."""

import threading
from contextlib import suppress

from mlabel_core.data.errors import InputError
from mlabel_core.support.progress import Progress
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.record import Record, record_of, restore
from mlabel_core.work.store import NoSuchWork, Store, StoreError

_DELETED = "It was deleted from the store, in another tab or from the terminal."
_RETRIED_BYTES = 5_000_000


class Work:
    """A failing store never stops the work: the project stays here, and `problem` says why it is not saved.

    Attributes:
        key: None until the work is in the store.
        precious: whether it holds an upload, a decision or a choice that no address can.
            Nothing is stored before it does.
    """

    def __init__(self, project: Project, store: Store | None) -> None:
        self.project = project
        self.store = store
        self.key: str | None = None
        self.precious = False
        self.problem: str | None = None
        self._stored = Record()
        self._revision = 0
        # Downloads and overlapping reruns come on threads of their own.
        self._lock = threading.RLock()

    @classmethod
    def open(cls, store: Store, key: str, *, on_progress: Progress | None = None) -> "Work":
        record, revision = store.load(key)
        work = cls(restore(record, on_progress=on_progress), store)
        work.key, work.precious, work._stored, work._revision = key, True, record, revision
        return work

    @property
    def is_saved(self) -> bool:
        return self.key is not None and self.problem is None

    def change(self, project: Project, *, precious: bool = False) -> None:
        with self._lock:
            self.project = project
            self.precious |= precious
            if self.precious and self._worth_trying():
                self.save()

    def change_reading(self, reread: Project) -> None:
        """Takes the files and the reading of `reread`, and keeps whatever was decided while they were being read."""
        with self._lock:
            differs = (reread.uploads, reread.options) != (self.project.uploads, self.project.options)
            self.change(self.project.with_reading_of(reread), precious=differs)

    def record(self, *entries: Entry) -> None:
        with self._lock:
            project = self.project.plus(*entries)
            self.change(project, precious=bool(project.history.decisions or project.history.notes))

    def save(self) -> None:
        with self._lock:
            changes = self._unsaved()
            if self.store is None or not changes:
                return
            try:
                if self.key is None:
                    self.key, self._revision = self.store.create(changes), 1
                elif self.store.add(self.key, changes) == self._revision + 1:
                    # Otherwise another tab wrote in between, and `refresh` must still see a newer revision.
                    self._revision += 1
            except NoSuchWork:
                self._leave_store(_DELETED)
            except StoreError as error:
                self.problem = str(error)
            else:
                self._stored, self.problem = record_of(self.project), None

    def refresh(self) -> None:
        """Takes in what other tabs have saved. If the store is busy or failing, the next call will."""
        with self._lock, suppress(InputError):
            if self.store is None or self.key is None or self.problem:
                return
            try:
                if self.store.revision(self.key) != self._revision:
                    record, revision = self.store.load(self.key)
                    self.project = restore(record, reusing=self.project)
                    self._stored, self._revision = record, revision
            except NoSuchWork:
                self._leave_store(_DELETED)

    def latest(self) -> Project:
        self.refresh()
        return self.project

    def delete(self) -> None:
        with self._lock, suppress(NoSuchWork):
            if self.store is not None and self.key is not None:
                self.store.delete(self.key)

    def _worth_trying(self) -> bool:
        """Only `save` brings deleted work back, or retries files that are too large to write at every key press."""
        size = sum(len(upload.content) for upload in self._unsaved().uploads)
        return self.problem is None or (self.problem != _DELETED and size <= _RETRIED_BYTES)

    def _unsaved(self) -> Record:
        return record_of(self.project).since(self._stored)

    def _leave_store(self, problem: str) -> None:
        self.key, self._stored, self.problem = None, Record(), problem
