"""What a file, one sheet of a workbook or a DataFrame holds, before anything is known about its columns."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.reading.options import FileRole
from mlabel_core.support.wording import counted


@dataclass(frozen=True)
class Origin:
    """Where a table came from.

    Attributes:
        name: how messages call it. For a file in an archive, its path there.
        file: the upload that holds it.
        owner: the assessor's name, should the table be one person's.
        typed: it is the user's DataFrame, whose ids and classes keep their type.
    """

    name: str
    file: str = ""
    owner: str = ""
    sheet: str | None = None
    role: FileRole = "votes"
    typed: bool = False

    def note(self, code: str, message: str) -> Note:
        return Note(code, f"{self.name}: {message}")

    def doubt(self, code: str, message: str, **options: Any) -> Doubt:
        return Doubt(code, f"{self.name}: {message}", options)

    def skipped(self, number: int, noun: str, why: str = "") -> tuple[Note, ...]:
        return (self.note("skipped", f"skipped {counted(number, noun)} {why}".rstrip() + "."),) if number else ()


@dataclass(frozen=True, eq=False)
class Sheet:
    """One table.

    Attributes:
        frame: the rows under the header. Its columns have distinct text names, an empty cell is a missing value, and
            its index is the row number that the user sees.
        headings: a column's own heading, where that is not its name: repeated, empty or not text.
        cells: every row that is not empty, as it is in the file, with the columns and row numbers of `frame`. Records
            and DataFrames have no rows but those of `frame`, and so have None.
        header_rows: the rows of `cells` that name the columns.
        levels: the upper and lower heading of each column that has both, in a header of two rows.
        keyed: it is a JSON object of objects, of which either level may be the items. `frame` has each key and value.
        index: the column that was a DataFrame's named index.
    """

    origin: Origin
    frame: pd.DataFrame
    headings: Mapping[str, Hashable] = field(default_factory=dict)
    has_header: bool = True
    cells: pd.DataFrame | None = None
    header_rows: tuple[int, ...] = ()
    levels: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    keyed: bool = False
    index: str | None = None
    notes: tuple[Note, ...] = ()
    doubts: tuple[Doubt, ...] = ()

    def noting(self, *notes: Note) -> "Sheet":
        return replace(self, notes=(*self.notes, *notes))

    def doubting(self, doubt: Doubt) -> "Sheet":
        return replace(self, doubts=(*self.doubts, doubt))

    def moved(self, **origin: Any) -> "Sheet":
        """With these fields of its origin changed."""
        return replace(self, origin=replace(self.origin, **origin))
