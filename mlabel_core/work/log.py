"""What the reviewers have done, as a list that only grows, so that several can add to it without losing anything."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from mlabel_core.support.memo import cached_property

DECISIONS = ("label", "unusable")
# The actions that answer one question.
ANSWERS = ("label", "mark")
_STEPS = (*DECISIONS, "mark", "skip", "withdraw")
ACTIONS = (*_STEPS, "note", "undo", "refit", "name")


def now() -> str:
    """Returns the present time in UTC, as ISO 8601 text."""
    return datetime.now(UTC).isoformat(timespec="seconds")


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
        extent: for a "mark", a JSON list of the assessor's mark that anchors it, and lastly the extent chosen.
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
        """Returns a new "undo" entry, which takes this entry back."""
        return Entry("undo", self.item, self.id)

    @property
    def anchor(self) -> str:
        """Returns the text that all decisions on one span or box share, whichever extent each of them chose."""
        return self.extent.rpartition("[")[0]


def withdrawing(decisions: Iterable[Entry]) -> Entry:
    """Returns a new "withdraw" entry, which takes back all these decisions in one step."""
    return Entry("withdraw", value=" ".join(dict.fromkeys(entry.id for entry in decisions)))


@dataclass(frozen=True, eq=False)
class Log:
    """The entries of the whole work, or of one question. Whatever is keyed by item needs a log of one question."""

    entries: tuple[Entry, ...] = ()

    @cached_property
    def active(self) -> list[Entry]:
        """Returns the entries that have not been taken back, oldest first."""
        taken_back: set[str] = set()
        for entry in reversed(self.entries):
            if entry.action in ("undo", "withdraw") and entry.id not in taken_back:
                taken_back.update(entry.value.split())
        return [entry for entry in self.entries if entry.id not in taken_back and entry.action != "undo"]

    @cached_property
    def decision_count(self) -> int:
        """Returns the number of decisions on all questions. An unusable item counts once, in place of its labels."""
        unusable = {item for item, entry in self.decisions.items() if entry.action == "unusable"}
        answers = (entry for entry in self.active if entry.action in ANSWERS)
        return len(unusable) + len({(e.item, e.question, e.anchor) for e in answers if e.item not in unusable})

    @cached_property
    def decisions(self) -> dict[str, Entry]:
        """Returns the entry of the latest decision on each item, keyed by the item's id."""
        return {entry.item: entry for entry in self.active if entry.action in DECISIONS}

    @cached_property
    def marks(self) -> dict[tuple[str, str], Entry]:
        """Returns the latest decision on each span or box, keyed by its item and anchor."""
        return {(entry.item, entry.anchor): entry for entry in self.active if entry.action == "mark"}

    @cached_property
    def audit(self) -> dict[str, str]:
        """Returns the class that the blind audit gave to each item, keyed by the item's id."""
        latest = {entry.item: entry for entry in self.active if entry.audit}
        return {item: entry.value for item, entry in latest.items() if entry.action == "label"}

    @property
    def corrected_audit(self) -> dict[str, str]:
        """Returns the class of each audited item by its id, after any change that was made later in the queue."""
        return {item: self.labels[item] for item in self.audit if item in self.labels}

    @cached_property
    def undone_in_audit(self) -> list[str]:
        """Returns the ids of the items whose audit answer was undone, the latest first."""
        blind = {entry.id for entry in self.entries if entry.audit}
        return [entry.item for entry in reversed(self.entries) if entry.action == "undo" and entry.value in blind]

    @cached_property
    def notes(self) -> dict[str, str]:
        """Returns the text of the latest note on each item, keyed by the item's id."""
        return {entry.item: entry.value for entry in self.active if entry.action == "note"}

    @cached_property
    def names(self) -> dict[str, str]:
        """Returns the name that each author has given, keyed by the author's id."""
        return {entry.author: entry.value for entry in self.active if entry.action == "name"}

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
    def skipped(self) -> list[str]:
        """Returns the ids of the undecided items that were skipped, the longest ago first."""
        newest_first = dict.fromkeys(entry.item for entry in reversed(self.active) if entry.action == "skip")
        return [item for item in reversed(newest_first) if item not in self.decisions]

    @cached_property
    def labels(self) -> dict[str, str]:
        """Returns the class that the reviewers last decided for each item, keyed by the item's id."""
        return {item: entry.value for item, entry in self.decisions.items() if entry.action == "label"}

    @cached_property
    def applied(self) -> dict[str, str]:
        """Returns the class of each item that was decided before the last refit, keyed by the item's id."""
        last = max((place for place, entry in enumerate(self.active) if entry.action == "refit"), default=0)
        before = {entry.id for entry in self.active[:last]}
        return {item: label for item, label in self.labels.items() if self.decisions[item].id in before}

    def last_step(self, author: str, *, audit: bool) -> Entry | None:
        """Returns the author's latest decision, skip or withdrawal in the audit or in the queue, or None."""
        steps = (entry for entry in reversed(self.active) if entry.action in _STEPS)
        return next((entry for entry in steps if entry.audit == audit and entry.author == author), None)


class Logs(dict[str, Log]):
    """The entries that have not been taken back, as a log for each question of the present reading, by its name.

    `home_of` gives the present name of an entry's question, and `spellings` the present id of an item. A label on any
    question lifts its item's unusable mark from all.

    Attributes:
        orphans: the labels of each question that the present reading lacks.
    """

    def __init__(
        self, history: Log, questions: Sequence[str], home_of: Callable[[str], str], spellings: Mapping[str, str]
    ) -> None:
        entries: dict[str, list[Entry]] = {name: [] for name in questions}
        for entry in history.active:
            if entry.action == "unusable" and history.decisions[entry.item].action == "label" and len(questions) > 1:
                continue
            spelled = replace(entry, item=spellings[entry.item]) if entry.item in spellings else entry
            for name in [home_of(entry.question)] if entry.action in ANSWERS else questions:
                entries.setdefault(name, []).append(spelled)
        super().__init__({name: Log(tuple(entries.pop(name))) for name in questions})
        self.orphans = {name: Log(tuple(own)) for name, own in entries.items()}

    @property
    def awaiting_refit(self) -> int:
        """Returns how many decisions, on any question, are not yet in the fit."""
        return sum(len(log.labels) - len(log.applied) for log in self.values())
