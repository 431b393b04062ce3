"""A table as it came from a file, and what is known so far about its columns."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.arrays import Ints
from mlabel_core.dataset import Note
from mlabel_core.errors import InputError
from mlabel_core.reading.options import FileRole
from mlabel_core.wording import counted

Cells: TypeAlias = "pd.Series[Any]"


class NoVotes(InputError):
    """A sound file or sheet in which no votes were found. Beside others it may still describe the items."""


@dataclass(eq=False)
class Table:
    """One file, sheet or DataFrame.

    Attributes:
        name: how messages call it.
        frame: its columns have distinct text names, an empty cell is a missing value, and its index is the row
            number that the user sees.
        file: the upload that it came from.
        owner: the assessor's name, should this table be one person's.
        headings: a column's own heading, where that is not its name: repeated, empty or not text.
        typed: it is the user's DataFrame, whose ids and classes keep their type.
        roles: columns' roles, from COLUMN_ROLES.
        questions: the columns that answer each question, until one is chosen.
        guessed: its layout rests on its cells alone, with no usual name to bear it out.
        row_numbers: the rows' ids where no column gives them, if they are not 1, 2, 3…
        wording: for a survey, the text of the question in each column.
        classes: classes that exist whether or not anyone voted for them.
    """

    name: str
    frame: pd.DataFrame
    file: str = ""
    owner: str = ""
    role: FileRole = "votes"
    sheet: str | None = None
    headings: dict[str, Hashable] = field(default_factory=dict)
    has_header: bool = True
    typed: bool = False
    tool: str = ""
    layout: str = "auto"
    roles: dict[str, str] = field(default_factory=dict)
    questions: dict[str, list[str]] = field(default_factory=dict)
    guessed: bool = False
    row_numbers: Ints = field(default_factory=lambda: np.zeros(0, int))
    wording: dict[str, str] = field(default_factory=dict)
    classes: list[Hashable] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return self.frame.columns.tolist()

    @property
    def free(self) -> list[str]:
        """The columns that have no role yet."""
        return [column for column in self.columns if column not in self.roles]

    def having(self, role: str) -> list[str]:
        return [column for column in self.columns if self.roles.get(column) == role]

    def assign(self, role: str, columns: Iterable[str | None]) -> None:
        self.roles.update({column: role for column in columns if column is not None and column in self.frame})

    def copy(self) -> "Table":
        """One on which a reading can be tried."""
        return replace(self, roles=dict(self.roles), questions=dict(self.questions), notes=list(self.notes))

    def respell(self, spelled: dict[str, str]) -> None:
        """Writes its columns' names in the letter case of earlier tables, and adds its own to `spelled`."""
        usual = {column: spelled.setdefault(column.casefold(), column) for column in self.columns}
        if new := {old: name for old, name in usual.items() if name not in usual and not self.typed}:
            names = distinct_names(new.get(column, column) for column in self.columns)[0]
            renamed = dict(zip(self.columns, names, strict=True))
            self.frame = self.frame.set_axis(names, axis=1)
            self.roles = {renamed.get(column, column): role for column, role in self.roles.items()}

    def heading(self, column: str) -> Hashable:
        return self.headings.get(column, column)

    def note(self, code: str, message: str) -> None:
        self.notes.append(Note(code, f"{self.name}: {message}"))

    def skipped(self, number: int, noun: str, why: str = "") -> None:
        if number:
            self.note("skipped", f"skipped {counted(number, noun)} {why}".rstrip() + ".")

    def drop_rows(self, rows: Cells, noun: str, why: str = "") -> None:
        if rows.any():
            self.skipped(int(rows.sum()), noun, why)
            self.frame = self.frame[~rows.to_numpy(bool)]


def distinct_names(headings: Iterable[Hashable]) -> tuple[list[str], dict[str, Hashable]]:
    """A distinct name for each column, and the headings that differ from their name."""
    names: dict[str, Hashable] = {}
    for position, heading in enumerate(headings, 1):
        name = str(heading).strip() or f"column {position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = heading
    return list(names), {name: heading for name, heading in names.items() if name != heading}
