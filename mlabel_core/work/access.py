"""What one browser may do with one piece of work, by the link that it came with. Every change is checked here."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import tee

from mlabel_core.data.errors import InputError
from mlabel_core.work.log import DECISIONS, Entry
from mlabel_core.work.project import Project
from mlabel_core.work.store import NoSuchWork, Store
from mlabel_core.work.work import Work

# Each role may do all that the roles before it may, except that a vote is cast only through a vote link.
ROLES = ("vote", "look", "review", "edit", "owner")
# A reviewer who has been idle for this long no longer keeps an item from the others.
CLAIM_SECONDS = 300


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
        """Returns the access that a work's or a link's key gives. Raises NoSuchWork for an unknown or revoked key."""
        work = Work.find(store, secret)
        work.latest()
        access = cls(work, browser, None if secret == work.key else secret)
        if access.role is None:
            raise NoSuchWork
        return access

    @property
    def role(self) -> str | None:
        """Returns one of ROLES, or None once the link has been revoked or its work deleted."""
        if self.link is None:
            return "owner" if self.browser == self.work.maker else "edit"
        return next((role for role, secret in self.work.links.items() if secret == self.link), None)

    @property
    def key(self) -> str | None:
        """Returns the key for this visitor's own address: the link's, or else the work's once it is saved."""
        return self.link or self.work.key

    @property
    def links(self) -> dict[str, str]:
        """Returns the key of each shared link by its role. Only the work's own address is shown any."""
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
        """Returns the project with all that anyone has saved by now."""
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
        """Records a step, unless it would replace a colleague's decision that was not in the project `seen`.

        Returns that colleague's decision, or None once the step is recorded.
        """
        with self.work.lock:
            known = {entry.id for entry in _replaced_by(step, seen)}
            unseen = (e for e in _replaced_by(step, self.latest()) if e.author != self.browser and e.id not in known)
            if (theirs := next(unseen, None)) is None:
                self.record(step)
            return theirs

    def unclaimed(self, items: Iterable[str]) -> str | None:
        """Returns the first item that no colleague has on screen, or else the first, and claims it for this browser."""
        with self.work.lock:
            since, (waiting, any_item) = time.monotonic() - CLAIM_SECONDS, tee(items)
            taken = {item for who, (item, when) in self.work.on_screen.items() if when > since and who != self.browser}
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
                self.work.set_link(role, is_shared=True)
            return self.work.links[role]

    def revoke(self, role: str) -> None:
        """Ends the link for this role, also for those who have it open."""
        self.require("edit")
        self.work.set_link(role, is_shared=False)

    def delete(self) -> None:
        """Deletes the work for good."""
        self.require("owner")
        self.work.delete()


def _replaced_by(step: Entry, project: Project) -> list[Entry]:
    """Returns the active decisions that the step would replace. An unusable mark replaces every question's."""
    logs = project.logs
    asked = logs.values() if step.action == "unusable" else [logs.get(step.question or project.question, project.log)]
    if step.action == "mark":
        return [log.marks[step.item, step.anchor] for log in asked if (step.item, step.anchor) in log.marks]
    return [log.decisions[step.item] for log in asked if step.action in DECISIONS and step.item in log.decisions]
