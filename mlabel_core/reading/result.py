"""What one reading of an upload gives."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from mlabel_core.data.dataset import Dataset, Doubt
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading import mapping as mappings
from mlabel_core.support.wording import listed

# The key of a lone question that its files do not name.
UNNAMED = "label"


class ReadingWarning(UserWarning):
    """A doubt about a reading, or questions that it left out."""


class DoubtfulInput(InputError):
    """A strict reading that has doubts."""

    def __init__(self, doubts: Sequence[Doubt]) -> None:
        accepted = " ".join(f"--accept {code}" for code in dict.fromkeys(doubt.code for doubt in doubts))
        said = " ".join(doubt.message for doubt in doubts)
        super().__init__(f"{said} Choose the other reading or, if this one is right, say so ({accepted}).")
        self.doubts = tuple(doubts)


@dataclass(frozen=True)
class RawRow:
    """A row as it is in its file, with the number that the user sees there."""

    number: int
    kind: Literal["header", "data", "skipped"]
    cells: tuple[str, ...]


@dataclass(frozen=True)
class ColumnView:
    """`role` is from COLUMN_ROLES. `question` is the one that a column of votes answers, if there are several."""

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
        settled: plain JSON. Given back to `read_files`, it reproduces this reading of these files, and keeps their
            spellings when more are added.
    """

    questions: Mapping[str, Dataset]
    default: str | None
    offered: tuple[str, ...]
    doubts: tuple[Doubt, ...] = ()
    ticked: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    tables: tuple[TableView, ...] = ()
    settled: Mapping[str, Any] = field(default_factory=dict)
    mapping: mappings.Mapping = field(default_factory=lambda: mappings.NO_MAPPING)
    readings: tuple[Offer, ...] = ()

    @property
    def is_certain(self) -> bool:
        """Returns whether figures may be shown: the reading has no doubt that the user has not accepted."""
        return not self.doubts

    @property
    def first(self) -> Dataset:
        """The default question, or else the first."""
        return self.questions[self.default or next(iter(self.questions))]

    def one(self) -> Dataset:
        """The default question. Raises AmbiguousInput if there is none."""
        if self.default is not None:
            return self.questions[self.default]
        raise AmbiguousInput(
            f"{self.first.name} holds answers to {len(self.questions):,} questions, "
            f"{listed(list(self.questions), most=12)}. Their answers cannot be pooled, so pick one (--question NAME).",
            option="question",
            choices={
                name: f"{name}, with answers such as {listed(data.classes[:3].tolist())}"
                for name, data in self.questions.items()
            },
        )

    def warn(self, *, one: bool = False, stacklevel: int = 3) -> None:
        """Gives a ReadingWarning for each doubt and, if only `one` question is returned, for the others."""
        messages = [
            doubt.message + (f" For the other reading, give {_keywords(doubt.options)}." if doubt.options else "")
            for doubt in self.doubts
        ]
        if one and (others := [name for name in self.questions if name != self.default]):
            messages.append(
                f'Read the question "{self.default}" and left out {listed(others, most=12)}. Name one with '
                "question=, or get them all with read_questions."
            )
        for message in messages:
            warnings.warn(message, ReadingWarning, stacklevel=stacklevel)


def _keywords(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())
