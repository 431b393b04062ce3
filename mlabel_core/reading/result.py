"""What one reading of an upload gives. The names and types of these classes' fields are stored in saved work."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from mlabel_core.data.dataset import Dataset, Doubt
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading import mapping as mappings
from mlabel_core.support.wording import listed

# The key of a lone question that its files do not name.
UNNAMED = "label"


class ReadingWarning(UserWarning):
    """Says which questions were left out where only one could be returned."""


@dataclass(frozen=True)
class RawRow:
    """A row as it is in its file, with the number that the user sees there."""

    number: int
    kind: Literal["header", "data", "skipped"]
    cells: tuple[str, ...]


@dataclass(frozen=True)
class ColumnView:
    """A column as it was read. `role` is from COLUMN_ROLES, and `question` is named only if there are several."""

    name: str
    role: str
    question: str = ""


@dataclass(frozen=True)
class TableView:
    """One file or sheet as it was read.

    Attributes:
        name: its key in `ReadOptions.files`.
        role: from FILE_ROLES.
        columns: one for each cell of a row.
        rows: the first and the last. Their numbers jump where rows are not shown.
        size: its number of data rows.
    """

    name: str
    role: str
    layout: str
    columns: tuple[ColumnView, ...]
    rows: tuple[RawRow, ...]
    size: int

    def having(self, *roles: str) -> list[str]:
        """Returns the names of the table's columns that have one of these roles."""
        return [column.name for column in self.columns if column.role in roles]


@dataclass(frozen=True)
class ExampleVote:
    """One vote in words. `assessor` is empty if nobody is named, and `question` if there is only one."""

    item: str
    assessor: str
    question: str
    label: str


@dataclass(frozen=True, eq=False)
class Offer:
    """One way to read the files, for the user to choose or reject.

    Attributes:
        sentence: says what is taken for the items, the assessors and the answers, and what comes of that.
        assessors: None if the reading names nobody.
        votes: the number kept, in all the questions.
        dropped: the number of answers that are left out as repeats or for want of an id.
        tables: each file or sheet with the roles that this reading gives its columns.
    """

    sentence: str
    mapping: mappings.Mapping
    examples: tuple[ExampleVote, ...]
    items: int
    assessors: int | None
    votes: int
    dropped: int
    tables: tuple[TableView, ...]


@dataclass(frozen=True, eq=False)
class Reading:
    """An upload, read once.

    Attributes:
        questions: a Dataset for each, in the files' order. All have the same `items`, `features` and `content`.
        default: the question to use where only one can be; None if the user must say.
        offered: every question in the files, those that `question` left out too.
        doubts: the same as each Dataset's.
        ticked: for each tick-all-that-apply question, the yes/no question that each of its classes became.
        tables: how each file or sheet was read.
        mapping: the one that was applied. Given as the option `mapping`, it reads the same files in the same way.
        readings: this reading and then, if it has doubts, up to three others.
    """

    questions: Mapping[str, Dataset]
    default: str | None
    offered: tuple[str, ...]
    doubts: tuple[Doubt, ...] = ()
    ticked: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    tables: tuple[TableView, ...] = ()
    mapping: mappings.Mapping = field(default_factory=lambda: mappings.NO_MAPPING)
    readings: tuple[Offer, ...] = ()

    @property
    def first(self) -> Dataset:
        """Returns the Dataset of the default question, or else that of the first question."""
        return self.questions[self.default or next(iter(self.questions))]

    def one(self) -> Dataset:
        """Returns the Dataset of the default question. Raises AmbiguousInput if no question is the default."""
        if self.default is not None:
            return self.questions[self.default]
        names = listed(list(self.questions), most=12)
        held = f"{self.first.name} holds answers to {len(self.questions):,} questions, {names}."
        examples = {name: listed(data.classes[:3].tolist()) for name, data in self.questions.items()}
        choices = {name: f"{name}, with answers such as {classes}" for name, classes in examples.items()}
        remedy = "Their answers cannot be pooled, so pick one (--question NAME)."
        raise AmbiguousInput(f"{held} {remedy}", "question", choices)

    def changing(self, change: Callable[[Dataset], Dataset]) -> "Reading":
        """Returns a copy of the reading in which `change` has been applied to every question's Dataset."""
        return replace(self, questions={name: change(data) for name, data in self.questions.items()})

    def require_certain(self) -> "Reading":
        """Returns this reading if it has no doubt. Otherwise it raises an InputError that lists the other readings."""
        if not self.doubts:
            return self
        lines = [*(doubt.message for doubt in self.doubts), "Give the option for the reading that is right:"]
        lines += [f"  reading={number}: {offer.sentence}" for number, offer in enumerate(self.readings, 1)]
        codes = list(dict.fromkeys(doubt.code for doubt in self.doubts))
        lines.append(f"accept={codes} takes the first too. layout= and columns= state another.")
        raise InputError("\n".join(lines))

    def warn(self, *, one: bool = False) -> None:
        """Raises an InputError if the reading has a doubt. With `one`, it warns of all but the default question."""
        self.require_certain()
        if one and (others := [name for name in self.questions if name != self.default]):
            said = f'Read the question "{self.default}" and left out {listed(others, most=12)}.'
            warnings.warn(f"{said} Name one with question=, or get them all with read_questions.", ReadingWarning, 3)
