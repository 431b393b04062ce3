"""What the reviewers have done, as a list that only grows, so that several can add to it without losing anything."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from mlabel_core.support.memo import cached_property

DECISIONS = ("label", "unusable")
# The actions that answer one question.
ANSWERS = ("label", "mark")
_STEPS = (*DECISIONS, "mark", "skip", "withdraw")
ACTIONS = (*_STEPS, "note", "undo", "refit", "name")


def now() -> str:
    """Returns the present time in UTC, as ISO 8601 text."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Place(NamedTuple):
    """Where a decision on a span or box lies: the assessor's mark that anchors it, and the extent that was chosen."""

    anchor: list[float]
    anchor_class: str
    extent: list[float]


@dataclass(frozen=True)
class Entry:
    """One action of a reviewer, from ACTIONS, or one action of a voter.

    Attributes:
        value: the class of a "label" or a "mark" (empty for a mark that is rejected), the text of a "note", the
            author's "name", the id of the entry that an "undo" takes back, or the ids that a "withdraw" takes back.
            A "refit" has none: it lets the decisions before it into the fit.
        audit: whether the decision was made blind, on an item drawn at random.
        question: the one that a "label" or a "mark" answers. Every other action holds for all questions.
        author: the id of the browser that acted. It is empty in work from before there were authors.
        extent: for a "mark", its `Place` as a JSON list.
    """

    action: str
    item: str = ""
    value: str = ""
    audit: bool = False
    time: str = field(default_factory=now)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    question: str = ""
    author: str = ""
    extent: str = ""

    def undoing(self) -> "Entry":
        """Returns a new `Entry` for the log, whose action "undo" takes this entry back."""
        return Entry("undo", self.item, self.id)

    @property
    def anchor(self) -> str:
        """Returns the text that identifies the span or box on which this entry decides: the start of a JSON list with
        an assessor's extent and class. All decisions on that mark share it, whichever extent each of them chose.
        """
        return self.extent.rpartition("[")[0]


def places_of(entries: Iterable[Entry]) -> list[Place]:
    """Returns a list with a `Place` for each entry that decides on a span or box, which holds the assessor's mark and
    the extent that was chosen. Raises ValueError if one is damaged.
    """
    return [msgspec.json.decode(entry.extent, type=Place) for entry in entries if entry.action == "mark"]


def withdrawing(decisions: Iterable[Entry]) -> Entry:
    """Returns a new `Entry` for the log, whose action "withdraw" takes back all these decisions in one step."""
    return Entry("withdraw", value=" ".join(dict.fromkeys(entry.id for entry in decisions)))


class Log:
    """The entries of the whole work, or of one question, and what they come to. It is never edited.

    Whatever is keyed by an item's id needs a log of one question.

    Attributes:
        active: the entries that have not been taken back, oldest first.
        decisions: the latest decision on each item, which is a label or an unusable mark.
        labels: the class that was last decided for each item.
        audit: the class that the blind audit gave to each item.
        corrected_audit: the same after any change that was made later in the queue, where the votes are in view.
        marks: the latest decision on each span or box, keyed by its item and anchor.
        notes: the text of the latest note on each item.
        skipped: the items that have been skipped, the longest ago first.
        names: the name that each author has given, keyed by the author's id.
    """

    def __init__(self, entries: tuple[Entry, ...] = ()) -> None:
        taken_back: set[str] = set()
        for entry in reversed(entries):
            if entry.action in ("undo", "withdraw") and entry.id not in taken_back:
                taken_back.update(entry.value.split())
        self.entries = entries
        self.active = [entry for entry in entries if entry.id not in taken_back and entry.action != "undo"]
        self.decisions = {entry.item: entry for entry in self.active if entry.action in DECISIONS}
        self.labels = {item: entry.value for item, entry in self.decisions.items() if entry.action == "label"}
        blind = {entry.item: entry for entry in self.active if entry.audit}
        self.audit = {item: entry.value for item, entry in blind.items() if entry.action == "label"}
        self.corrected_audit = {item: self.labels[item] for item in self.audit if item in self.labels}
        others = [entry for entry in self.active if entry.action not in DECISIONS]
        self.marks = {(entry.item, entry.anchor): entry for entry in others if entry.action == "mark"}
        self.notes = {entry.item: entry.value for entry in others if entry.action == "note"}
        self.skipped = list(dict.fromkeys(entry.item for entry in reversed(others) if entry.action == "skip"))[::-1]
        self.names = {entry.author: entry.value for entry in others if entry.action == "name"}

    @cached_property
    def decision_count(self) -> int:
        """Returns the number of decisions on all questions. An unusable item counts once, in place of its labels."""
        unusable = {item for item, entry in self.decisions.items() if entry.action == "unusable"}
        answers = (entry for entry in self.active if entry.action in ANSWERS)
        return len(unusable) + len({(e.item, e.question, e.anchor) for e in answers if e.item not in unusable})

    @cached_property
    def undone_in_audit(self) -> list[str]:
        """Returns the ids of the items whose audit answer was undone, the latest first."""
        blind = {entry.id for entry in self.entries if entry.audit}
        return [entry.item for entry in reversed(self.entries) if entry.action == "undo" and entry.value in blind]

    @cached_property
    def authors(self) -> dict[str, str]:
        """Returns what to call each author, keyed by id: their own name, or else "reviewer 1", "reviewer 2"..."""
        ids = dict.fromkeys(entry.author for entry in self.entries if entry.author)
        return {author: self.names.get(author) or f"reviewer {number}" for number, author in enumerate(ids, 1)}

    @property
    def is_shared(self) -> bool:
        """Returns whether outputs should say who decided, as they do once there is a name or a second author."""
        return bool(self.names) or len(self.authors) > 1

    @cached_property
    def applied(self) -> dict[str, str]:
        """Returns the class of each item that was decided before the last refit, keyed by the item's id."""
        last = max((place for place, entry in enumerate(self.active) if entry.action == "refit"), default=0)
        before = {entry.id for entry in self.active[:last]}
        return {item: label for item, label in self.labels.items() if self.decisions[item].id in before}

    def last_step(self, author: str, *, audit: bool) -> Entry | None:
        """Returns the `Entry` of the author's latest decision, skip or withdrawal, or None. It looks in the blind audit
        if `audit` is true, and otherwise in the review queue.
        """
        steps = (entry for entry in reversed(self.active) if entry.action in _STEPS)
        return next((entry for entry in steps if entry.audit == audit and entry.author == author), None)


class Logs(dict[str, Log]):
    """The entries that have not been taken back, as a log for each question of the present reading, by its name.

    `homes` gives the present name of a renamed question, and `ids` the present id of a respelled item. A label on any
    question lifts its item's unusable mark from all.

    Attributes:
        orphans: the labels of each question that the present reading lacks.
        awaiting_refit: how many decisions, on any question, are not yet in the fit.
    """

    def __init__(self, history: Log, questions: list[str], homes: dict[str, str], ids: dict[str, str]) -> None:
        entries: dict[str, list[Entry]] = {name: [] for name in questions}
        for entry in history.active:
            if entry.action == "unusable" and history.decisions[entry.item].action == "label" and len(questions) > 1:
                continue
            spelled = replace(entry, item=ids[entry.item]) if entry.item in ids else entry
            for name in [homes.get(entry.question, entry.question)] if entry.action in ANSWERS else questions:
                entries.setdefault(name, []).append(spelled)
        super().__init__({name: Log(tuple(entries.pop(name))) for name in questions})
        self.orphans = {name: Log(tuple(own)) for name, own in entries.items()}
        self.awaiting_refit = sum(len(log.labels) - len(log.applied) for log in self.values())
