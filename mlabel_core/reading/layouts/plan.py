"""How one table is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from mlabel_core.data.dataset import Doubt, Note


@dataclass(frozen=True)
class VoteColumn:
    """A column of votes.

    Attributes:
        question: the one that it answers, unless the table has a column for that or names none.
        name: the part of its heading that names the assessor or, in a survey, the item. Empty if all of it does.
        by: the column that says whose vote each cell is, where a row holds several people's.
    """

    column: str
    question: str = ""
    name: str = ""
    by: str = ""


@dataclass(frozen=True)
class Rival:
    """Another plausible reading, with the options that give it.

    Its `kind` says what it takes for assessors: the plan's items, its questions, or something else.
    """

    kind: Literal["items", "questions", "other"]
    description: str
    options: Mapping[str, Any] = field(hash=False)

    def doubt(self, code: str, reason: str) -> Doubt:
        return Doubt(code, f"{reason} It may be that {self.description}.", self.options, "Read it that way")


@dataclass(frozen=True)
class Plan:
    """One reading of a table.

    Attributes:
        roles: from COLUMN_ROLES. A column with none is about the items, if it is the same in all of an item's rows.
        default: the question that a table of several is mainly about.
        weight: the evidence for it, roughly as a logarithm of odds.
        guessed: it rests on the cells alone, with no usual name to bear it out.
        description: completes "It may be that…".
        choices: the layout and roles that would ask for it.
        left_out: the numbers, among the files weighed together, of those that were made from the others.
        margins: the positions of a cross-table's rows of totals and figures.
    """

    layout: str
    roles: Mapping[str, str] = field(default_factory=dict, hash=False)
    votes: tuple[VoteColumn, ...] = ()
    default: str | None = None
    weight: float = 0.0
    guessed: bool = False
    notes: tuple[Note, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    rivals: tuple[Rival, ...] = ()
    description: str = ""
    choices: Mapping[str, Any] = field(default_factory=dict, hash=False)
    left_out: tuple[int, ...] = ()
    margins: tuple[int, ...] = ()

    def having(self, role: str) -> list[str]:
        return [column for column, own in self.roles.items() if own == role]

    @property
    def questions(self) -> list[str]:
        return list(dict.fromkeys(vote.question for vote in self.votes))
