"""What a reviewer has done, as a list that only grows, so that two tabs can add to it without losing anything."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from mlabel_core.support.memo import cached_property

DECISIONS = ("label", "unusable")
_STEPS = (*DECISIONS, "skip", "withdraw")
ACTIONS = (*_STEPS, "note", "undo", "refit")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Entry:
    """One action, from ACTIONS.

    `value` is the class of a "label", the text of a "note", the id of the entry that an "undo" takes back, or the ids
    of the decisions that a "withdraw" takes back in one step. A "refit" lets the decisions before it into the fit.
    `audit` marks a decision made blind, on an item drawn at random. A "label" answers one `question`; every other
    action holds for them all.
    """

    action: str
    item: str = ""
    value: str = ""
    audit: bool = False
    time: str = field(default_factory=now)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    question: str = ""

    def undoing(self) -> "Entry":
        return Entry("undo", self.item, self.id)

    @property
    def takes_back(self) -> list[str]:
        return self.value.split() if self.action in ("undo", "withdraw") else []


def withdrawing(decisions: Iterable[Entry]) -> Entry:
    return Entry("withdraw", value=" ".join(dict.fromkeys(entry.id for entry in decisions)))


@dataclass(frozen=True, eq=False)
class Log:
    """The entries of the whole work, or of one question. What is keyed by item needs those of one question."""

    entries: tuple[Entry, ...] = ()

    def plus(self, *entries: Entry) -> "Log":
        return Log(self.entries + entries)

    @cached_property
    def standing(self) -> list[Entry]:
        """The entries that have not been taken back, oldest first."""
        taken_back: set[str] = set()
        newest_first = []
        for entry in reversed(self.entries):
            if entry.id not in taken_back:
                taken_back.update(entry.takes_back)
                newest_first.append(entry)
        return [entry for entry in reversed(newest_first) if entry.action != "undo"]

    @cached_property
    def decision_count(self) -> int:
        """Over all questions. An unusable item counts once, in place of its earlier labels."""
        questions: dict[str, set[str | None]] = {}
        for entry in self.standing:
            if entry.action == "unusable":
                questions[entry.item] = {None}
            elif entry.action == "label":
                questions[entry.item] = questions.get(entry.item, set()) - {None} | {entry.question}
        return sum(map(len, questions.values()))

    @cached_property
    def decisions(self) -> dict[str, Entry]:
        """The latest decision on each item."""
        return {entry.item: entry for entry in self.standing if entry.action in DECISIONS}

    @cached_property
    def audit(self) -> dict[str, str]:
        """The class given to each item in the audit."""
        latest = {entry.item: entry for entry in self.standing if entry.audit}
        return {item: entry.value for item, entry in latest.items() if entry.action == "label"}

    @property
    def corrected_audit(self) -> dict[str, str]:
        """`audit`, with any changes that were made in the queue, where the votes are in view."""
        return {item: self.labels[item] for item in self.audit if item in self.labels}

    @cached_property
    def undone_in_audit(self) -> list[str]:
        """The items whose audit answer was undone, the latest first."""
        blind = {entry.id for entry in self.entries if entry.audit}
        return [entry.item for entry in reversed(self.entries) if entry.action == "undo" and entry.value in blind]

    @cached_property
    def notes(self) -> dict[str, str]:
        return {entry.item: entry.value for entry in self.standing if entry.action == "note"}

    @cached_property
    def skipped(self) -> list[str]:
        """Undecided items that were put off, the longest ago first."""
        newest_first = dict.fromkeys(entry.item for entry in reversed(self.standing) if entry.action == "skip")
        return [item for item in reversed(newest_first) if item not in self.decisions]

    @cached_property
    def labels(self) -> dict[str, str]:
        """The class of each item that was given one."""
        return {item: entry.value for item, entry in self.decisions.items() if entry.action == "label"}

    @cached_property
    def applied(self) -> dict[str, str]:
        """Those of `labels` that were decided before the last refit."""
        last = max((place for place, entry in enumerate(self.standing) if entry.action == "refit"), default=0)
        before = {entry.id for entry in self.standing[:last]}
        return {item: label for item, label in self.labels.items() if self.decisions[item].id in before}

    @property
    def awaiting_refit(self) -> int:
        return len(self.labels) - len(self.applied)

    def decisions_on(self, items: Iterable[str]) -> list[Entry]:
        """Every standing decision on these items, with those that a later one replaced."""
        wanted = set(items)
        return [entry for entry in self.standing if entry.action in DECISIONS and entry.item in wanted]

    def last_step(self, *, audit: bool) -> Entry | None:
        """The decision, skip or withdrawal that Undo takes back, in the audit or in the queue."""
        steps = (entry for entry in reversed(self.standing) if entry.action in _STEPS)
        return next((entry for entry in steps if entry.audit == audit), None)
