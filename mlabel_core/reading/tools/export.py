"""A sheet as a plain table, with whatever the tool that made it settles."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.reading.cells import Cells, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Export:
    """A file from no tool is one too, with little or nothing settled. Every method returns a new value.

    Attributes:
        sheet: the table as it was in the file. Of several files that were joined, the first.
        origin, frame, headings, levels, notes, doubts: as the sheet's, after the tool's changes.
        roles: the settled ones, from COLUMN_ROLES.
        questions: the columns that answer each question, where there are several and no column names them.
        default: the question to read when only one can be, if one stands out.
        wording: the text of a question, or of a survey's column.
        classes: those that exist whether or not anyone voted for them.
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
        export = cls(
            sheet, sheet.origin, sheet.frame, sheet.headings, sheet.levels, notes=sheet.notes, doubts=sheet.doubts
        )
        return export.assign("item", [sheet.index]) if sheet.origin.role in ("items", "gold") else export

    @property
    def columns(self) -> list[str]:
        return self.frame.columns.tolist()

    @property
    def free(self) -> list[str]:
        """The columns that have no role yet."""
        return [column for column in self.columns if column not in self.roles]

    def having(self, role: str) -> list[str]:
        return [column for column in self.columns if self.roles.get(column) == role]

    def has(self, *wanted: str) -> bool:
        return all(self.column(name) for name in wanted)

    def column(self, *wanted: str) -> str | None:
        """The first of these that exists, however it is written."""
        return names.spelled(self.columns, *wanted)

    def cells(self, *wanted: str) -> Cells:
        """The text of the first of these columns that exists, or else empty cells."""
        column = self.column(*wanted)
        return text_cells(self.frame[column]) if column else pd.Series(index=self.frame.index, dtype="str")

    def prefixed(self, prefix: str) -> dict[str, str]:
        """The columns that start so, by the rest of their name."""
        return {column[len(prefix) :].strip(): column for column in self.columns if column.lower().startswith(prefix)}

    def assign(self, role: str, columns: Iterable[str | None]) -> "Export":
        given = {column: role for column in columns if column is not None and column in self.frame}
        return replace(self, roles={**self.roles, **given})

    def assign_first(self, **columns: str | tuple[str, ...]) -> "Export":
        """Gives each role to the first of its columns that exists and is filled."""
        export = self
        for role, wanted in columns.items():
            found = (self.column(name) for name in ([wanted] if isinstance(wanted, str) else wanted))
            export = export.assign(role, [each for each in found if each and self.frame[each].notna().any()][:1])
        return export

    def with_cells(self, columns: Mapping[str, Cells]) -> "Export":
        frame = self.frame.copy(deep=False)
        for name, cells in columns.items():
            frame[name] = cells
        return replace(self, frame=frame)

    def rebuilt(self, frame: pd.DataFrame, roles: Mapping[str, str]) -> "Export":
        """With other columns, whose cells are text."""
        return replace(self, origin=replace(self.origin, typed=False), frame=frame, headings={}, levels={}, roles=roles)

    def without(self, rows: Cells, noun: str, why: str = "") -> "Export":
        if not rows.any():
            return self
        return replace(self, frame=self.frame[~rows.to_numpy(bool)]).skipping(int(rows.sum()), noun, why)

    def skipping(self, number: int, noun: str, why: str = "") -> "Export":
        return replace(self, notes=(*self.notes, *self.origin.skipped(number, noun, why)))

    def noting(self, code: str, message: str) -> "Export":
        return replace(self, notes=(*self.notes, self.origin.note(code, message)))

    def doubting(self, doubt: Doubt) -> "Export":
        return replace(self, doubts=(*self.doubts, doubt))


@dataclass(frozen=True)
class Tool:
    """`matches` knows the tool's export, and `read` makes it a plain table in `layout`."""

    name: str
    layout: str
    matches: Callable[[Export], bool]
    read: Callable[[Export, ReadOptions], Export]
