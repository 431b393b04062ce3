"""A sheet as a plain table, with whatever the tool that made it settles about its columns."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.reading.cells import Cells, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.sheet import Origin, Sheet


@dataclass(frozen=True, eq=False)
class Export:
    """A table and its tool's part of a mapping. A file from no tool is one too, with nothing settled.

    Attributes:
        sheet: the table as it was in the file. Of several files that were joined, the first.
        origin, frame, headings, levels, notes, doubts: as the sheet's, after the tool's changes.
        roles: the role, from COLUMN_ROLES, of each column that the tool settles.
        questions: the columns that answer each question, where there are several and no column names them.
        default: the question to read when only one can be, if one stands out.
        wording: the text of a question, or of a survey's column.
        classes: the classes that exist whether or not anyone voted for them.
        ticked: the questions at which an assessor may tick several classes.
        judges: the models that the export names, whether or not their answers are votes.
        about_assessors: a survey's questions about the respondent. Their role is "ignore".
    """

    sheet: Sheet
    origin: Origin
    frame: pd.DataFrame
    headings: Mapping[str, Hashable] = field(default_factory=dict)
    levels: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    tool: str = ""
    layout: str = "auto"
    roles: Mapping[str, str] = field(default_factory=dict)
    questions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    default: str | None = None
    wording: Mapping[str, str] = field(default_factory=dict)
    classes: tuple[Hashable, ...] = ()
    ticked: frozenset[str] = frozenset()
    judges: tuple[str, ...] = ()
    about_assessors: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    doubts: tuple[Doubt, ...] = ()

    @classmethod
    def of(cls, sheet: Sheet) -> "Export":
        """Returns a sheet as an export of no tool. The named index of a table of items or gold is the item."""
        said: dict[str, Any] = {"notes": sheet.notes, "doubts": sheet.doubts}
        export = cls(sheet, sheet.origin, sheet.frame, sheet.headings, sheet.levels, **said)
        return export.assign("item", [sheet.index]) if sheet.origin.role in ("items", "gold") else export

    @property
    def columns(self) -> list[str]:
        """Returns the names of the table's columns."""
        return self.frame.columns.tolist()

    @property
    def free(self) -> list[str]:
        """Returns the columns that have no role yet."""
        return [column for column in self.columns if column not in self.roles]

    def having(self, role: str) -> list[str]:
        """Returns the columns that have this role."""
        return [column for column in self.columns if self.roles.get(column) == role]

    def has(self, *wanted: str) -> bool:
        """Returns whether all of these columns exist, however they are written."""
        return all(self.column(name) for name in wanted)

    def column(self, *wanted: str) -> str | None:
        """Returns the first of these columns that exists, however it is written."""
        return names.spelled(self.columns, *wanted)

    def cells(self, *wanted: str) -> Cells:
        """Returns the text of the first of these columns that exists, or else empty cells."""
        column = self.column(*wanted)
        return text_cells(self.frame[column]) if column else pd.Series(index=self.frame.index, dtype="str")

    def prefixed(self, prefix: str) -> dict[str, str]:
        """Returns the columns whose names start with the prefix, keyed by the rest of the name."""
        return {column[len(prefix) :].strip(): column for column in self.columns if column.lower().startswith(prefix)}

    def assign(self, role: str, columns: Iterable[str | None]) -> "Export":
        """Returns the export with this role for those of the columns that exist."""
        given = {column: role for column in columns if column is not None and column in self.frame}
        return replace(self, roles={**self.roles, **given})

    def assign_first(self, **columns: str | tuple[str, ...]) -> "Export":
        """Returns the export with each role given to the first of its columns that exists and is filled."""
        export = self
        for role, wanted in columns.items():
            found = (self.column(name) for name in ([wanted] if isinstance(wanted, str) else wanted))
            export = export.assign(role, [each for each in found if each and self.frame[each].notna().any()][:1])
        return export

    def asking(self, columns: Sequence[str]) -> "Export":
        """Returns the export with each of these columns as the answers to a question of its own."""
        return replace(self.assign("label", columns), questions={c: (c,) for c in columns} if columns[1:] else {})

    def with_cells(self, columns: Mapping[str, Cells]) -> "Export":
        """Returns the export with these columns added or replaced."""
        frame = self.frame.copy(deep=False) if columns else self.frame
        for name, cells in columns.items():
            frame[name] = cells
        return replace(self, frame=frame)

    def rebuilt(self, frame: pd.DataFrame, roles: Mapping[str, str]) -> "Export":
        """Returns the export with another table, whose cells are text."""
        return replace(self, origin=replace(self.origin, typed=False), frame=frame, headings={}, levels={}, roles=roles)

    def without(self, rows: Cells, noun: str, why: str = "") -> "Export":
        """Returns the export less the rows that are true in `rows`, with a note that counts them."""
        if not rows.any():
            return self
        return replace(self, frame=self.frame[~rows.to_numpy(bool)]).skipping(int(rows.sum()), noun, why)

    def skipping(self, number: int, noun: str, why: str = "") -> "Export":
        """Returns the export with a note that this many things were skipped, unless the number is 0."""
        return replace(self, notes=(*self.notes, *self.origin.skipped(number, noun, why)))

    def noting(self, code: str, message: str) -> "Export":
        """Returns the export with a note that starts with its name."""
        return replace(self, notes=(*self.notes, self.origin.note(code, message)))

    def doubting(self, code: str, message: str, **options: Any) -> "Export":
        """Returns the export with a doubt. `options` give the other reading."""
        return replace(self, doubts=(*self.doubts, self.origin.doubt(code, message, **options)))
