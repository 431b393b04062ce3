"""One table of a file, a workbook or a DataFrame, before anything is known about its columns."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd
from msgspec import structs

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading.mapping import Source
from mlabel_core.reading.options import FileRole
from mlabel_core.support.arrays import Bools
from mlabel_core.support.wording import counted


@dataclass(frozen=True)
class Origin:
    """Where a table came from.

    Attributes:
        name: the table's name in messages. For a file in an archive, it is the path there.
        file: the upload that holds the table.
        owner: the assessor's name, should the table be one person's.
        typed: whether the table is the user's DataFrame, whose ids and classes keep their type.
    """

    name: str
    file: str = ""
    owner: str = ""
    sheet: str | None = None
    role: FileRole = "votes"
    typed: bool = False

    def note(self, code: str, message: str) -> Note:
        """Returns a `Note` with this code, whose message starts with the table's name."""
        return Note(code, f"{self.name}: {message}")

    def skipped(self, number: int, noun: str, why: str = "") -> tuple[Note, ...]:
        """Returns a tuple with one note that this many things were skipped, or an empty tuple if the number is 0."""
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
        source: the encoding, separator and header rows that were used. Unicode names itself, so its encoding is None.
        levels: the upper and lower heading of each column that has both, in a header of two rows.
        keyed: whether the file is a JSON object of objects, of which either level may be the items. `frame` then has
            each key and its value.
        index: the column that was a DataFrame's named index.
        fault: why the table's cells cannot be trusted. A reading that uses the table must refuse with this message.
    """

    origin: Origin
    frame: pd.DataFrame
    headings: Mapping[str, Hashable] = field(default_factory=dict)
    has_header: bool = True
    cells: pd.DataFrame | None = None
    source: Source = field(default_factory=Source)
    levels: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    keyed: bool = False
    index: str | None = None
    notes: tuple[Note, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    fault: str | None = None

    @property
    def header_rows(self) -> tuple[int, ...]:
        """Returns the numbers of the rows of `cells` that name the columns."""
        return self.source.header_rows or ()

    def noting(self, code: str, message: str) -> Self:
        """Returns a copy of the `Sheet` with one more note, which starts with the table's name."""
        return replace(self, notes=(*self.notes, self.origin.note(code, message)))

    def skipping(self, number: int, noun: str, why: str = "") -> Self:
        """Returns the `Sheet` with a note that this many things were skipped, unless the number is 0."""
        return replace(self, notes=(*self.notes, *self.origin.skipped(number, noun, why)))

    def doubting(self, code: str, message: str, **options: Any) -> Self:
        """Returns a copy of the `Sheet` with one more `Doubt`. `options` are those that give the other reading."""
        return replace(self, doubts=(*self.doubts, Doubt(code, f"{self.origin.name}: {message}", options)))

    def without(self, rows: "Bools | pd.Series[bool]", noun: str, why: str = "") -> Self:
        """Returns the `Sheet` less the rows for which `rows` is true, with a note that counts them."""
        return replace(self, frame=self.frame[~rows]).skipping(int(rows.sum()), noun, why) if rows.any() else self

    def moved(self, **origin: Any) -> Self:
        """Returns a copy of the `Sheet` with these fields of its Origin, such as its name or owner, changed."""
        return replace(self, origin=replace(self.origin, **origin))

    def with_source(self, **source: str) -> Self:
        """Returns a copy of the `Sheet` with this encoding or separator recorded as the one that was used."""
        return replace(self, source=structs.replace(self.source, **source))


@contextmanager
def refusing(errors: tuple[type[Exception], ...], fault: str, remedy: str, *, cause: bool = True) -> Iterator[None]:
    """Turns a library's errors about a damaged file into an InputError that states the fault and the remedy.

    With `cause`, the library's own words follow the fault.
    """
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(f"{fault} ({error}). {remedy}" if cause else f"{fault}. {remedy}") from error
