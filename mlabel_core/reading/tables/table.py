"""One file, sheet or DataFrame, with all that has been decided about it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from mlabel_core.data.dataset import Note
from mlabel_core.reading.columns.structure import Structure
from mlabel_core.reading.formats.sheet import Origin
from mlabel_core.reading.layouts.plan import Plan
from mlabel_core.reading.tools.export import Export


@dataclass(frozen=True, eq=False)
class Table:
    """An export with its reading.

    Attributes:
        cells: its rows, less those that hold instructions or figures.
        role: from FILE_ROLES.
        plan: until the table is weighed, only the layout and the roles that the user or a tool has given.
        role_guessed: it was given as votes, and holds something else.
        skipped: the positions, in the export, of the rows that `cells` lacks.
        filled: the columns in which an empty cell stood for the one above.
    """

    export: Export
    cells: Structure
    role: str
    plan: Plan
    role_guessed: bool = False
    skipped: tuple[int, ...] = ()
    filled: tuple[str, ...] = ()

    @property
    def origin(self) -> Origin:
        return self.export.origin

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def frame(self) -> pd.DataFrame:
        return self.cells.frame

    @property
    def columns(self) -> list[str]:
        return self.frame.columns.tolist()

    @property
    def free(self) -> list[str]:
        """The columns that have no role."""
        return [column for column in self.columns if column not in self.plan.roles]

    @property
    def typed(self) -> bool:
        return self.origin.typed

    @property
    def layout(self) -> str:
        return self.plan.layout

    def having(self, role: str) -> list[str]:
        return [column for column in self.columns if self.plan.roles.get(column) == role]

    def heading(self, column: str) -> Hashable:
        return self.export.headings.get(column, column)

    def assign(self, role: str, columns: Iterable[str | None]) -> "Table":
        roles = {**self.plan.roles, **{column: role for column in columns if column is not None}}
        return replace(self, plan=replace(self.plan, roles=roles))

    def noting(self, *notes: Note) -> "Table":
        return replace(self, plan=replace(self.plan, notes=(*self.plan.notes, *notes)))

    def trimmed(self, skipped: Sequence[int], filled: Sequence[str]) -> "Table":
        """With the export's rows less `skipped`, and each gap in the `filled` columns taking the cell above."""
        frame = self.export.frame
        if skipped:
            frame = frame[~pd.RangeIndex(len(frame)).isin(skipped)]
        if filled:
            frame = frame.assign(**{column: frame[column].ffill() for column in filled})
        cells = self.cells if frame is self.frame else Structure(frame)
        return replace(self, cells=cells, skipped=tuple(skipped), filled=tuple(filled))


def title_of(tables: Sequence[Table]) -> str:
    """How a message calls these tables."""
    return tables[0].name + (" and the files with it" if len(tables) > 1 else "")
