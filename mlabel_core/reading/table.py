"""One file, sheet or DataFrame together with its part of a mapping."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
from mlabel_core.reading.cells import Cells, Factor, as_text, combined, encode, is_text, joined, text_cells
from mlabel_core.reading.features import to_numbers
from mlabel_core.reading.mapping import TableMapping
from mlabel_core.reading.tools.export import Export
from mlabel_core.support.arrays import Bools
from mlabel_core.support.memo import cached_property, kept_with


class Table:
    """The cells that a mapping points at. Tables of one export share their encoded columns, so none is made twice.

    Attributes:
        name: the table's name in messages.
        role: what the table holds, such as "votes" or "gold".
        typed: whether the table is the user's DataFrame, whose ids and classes keep their type.
    """

    def __init__(self, export: Export, mapping: TableMapping) -> None:
        """Keeps the export and its mapping. No cell is read until it is needed."""
        self.export = export
        self.mapping = mapping
        self.origin = export.origin
        self.name = export.origin.name
        self.role = mapping.role
        self.typed = export.origin.typed

    @cached_property
    def kept(self) -> Bools:
        """Returns, for each of the export's rows, whether the mapping keeps it."""
        frame, kept = self.export.frame, np.ones(len(self.export.frame), bool)
        for cells in self.mapping.skip_rows:
            if cells and set(cells) <= set(frame.columns):
                kept &= ~np.all([text_cells(frame[name]).fillna("") == text for name, text in cells.items()], axis=0)
        return kept

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Returns a DataFrame of the rows that the mapping keeps, with merged cells filled."""
        frame = self.export.frame if self.kept.all() else self.export.frame[self.kept]
        filled = {column: frame[column].ffill() for column in self.mapping.fill_down}
        return frame.assign(**filled) if filled else frame

    def having(self, *roles: str) -> list[str]:
        """Returns the names of the columns to which the mapping gives one of these roles."""
        return self.mapping.having(*roles)

    def own_name(self, column: str, name: str) -> Hashable:
        """Returns `name` or, if that is a DataFrame's whole heading, the heading in its own type, such as an int."""
        return self.export.headings.get(column, name) if self.typed and name == column else name

    def coded(self, column: str) -> Factor:
        """Returns a Factor that holds one column of the kept rows as codes. Each column is encoded only once."""
        slot = f"{column} {self.mapping.skip_rows} {self.mapping.fill_down}"
        return kept_with(self.export, slot, lambda: encode(self.frame[column]))

    def ids(self, columns: Sequence[str]) -> Factor:
        """Returns a `Factor` of each row's id, made of these columns or else of its number or a DataFrame's index."""
        if not columns:
            if self.typed and self.frame.index.is_unique:
                return Factor(np.arange(len(self.frame)), self.frame.index.to_flat_index().rename(None))
            if self.typed and self.frame.index.dtype.kind != "i":
                return encode(self.frame.index.to_flat_index())
            numbers = pd.Index(np.flatnonzero(self.kept) + (not self.typed))
            return Factor(np.arange(len(numbers)), numbers if self.typed else numbers.astype("str"))
        coded = self.coded(columns[0]) if len(columns) == 1 else self._joined(columns)
        if self.typed:
            is_blank = is_text(coded.values) and (coded.values == "").any()
            return coded.mapped(coded.values.where(coded.values != "")) if is_blank else coded
        texts = as_text(coded.values).str.strip()
        if not texts.str.isascii().all():
            texts = texts.str.normalize("NFC").str.replace("\xa0", " ")
        if rounded := texts[texts.str.fullmatch(r"\d\.\d+[eE]\+(1[1-9]|2\d)")].tolist():
            raise InputError(
                f'{self.name} has ids such as "{rounded[0]}", which a spreadsheet has rounded, so that different ids '
                "may have become one. Use the original export, or format the column as text before saving."
            )
        if (texts == "").any() or (is_text(coded.values) and not texts.equals(coded.values)):
            return coded.mapped(texts.where(texts != ""))
        return Factor(coded.codes, texts) if coded.values.dtype.kind in "iuO" else coded.mapped(texts)

    def numbers(self, cells: Cells) -> Cells:
        """Returns a Series of one column's cells as floats, with NaN for any that is no number.

        It raises AmbiguousInput if a cell such as 1,234 could be either number, and the user has not said which.
        """
        where = f'{self.name}, column "{cells.name}"'
        return pd.Series(to_numbers(cells, self.export.options.decimal, where), cells.index)

    def questions(self) -> Factor | None:
        """Returns a `Factor` of each row's question, in its first spelling, or None if no column names any."""
        coded = next(map(self.coded, self.having("question")), None)
        if coded is None or not len(coded.values):
            return None
        return coded.mapped(as_text(coded.values)).merged(folded)

    def labels(self, coded: Factor) -> Factor:
        """Returns a `Factor` of labels as text if the table is a file's, and in the type meant if it is a DataFrame."""
        if not self.typed:
            return coded if is_text(coded.values) else coded.mapped(as_text(coded.values))
        # pandas turns whole numbers into floats to hold a gap.
        is_whole = coded.values.dtype.kind == "f" and all(x.is_integer() and abs(x) < 2**53 for x in coded.values)
        return Factor(coded.codes, coded.values.astype(int)) if is_whole and self._has_gaps else coded

    @cached_property
    def _has_gaps(self) -> bool:
        """Returns whether a cell of the answers or the gold is empty."""
        columns = [*(answer.column for answer in self.mapping.answers), *self.having("gold")]
        return bool(self.frame[columns].isna().any(axis=None))

    def _joined(self, columns: Sequence[str]) -> Factor:
        """Returns a `Factor` of ids, each made of several columns' cells.

        Only one row of each id is turned into text.
        """
        codes = combined([self.coded(column).codes for column in columns])
        firsts = np.flatnonzero(~pd.Index(codes).duplicated() & (codes >= 0))
        return Factor(codes, pd.Index(firsts)).mapped(joined([self.frame[column].iloc[firsts] for column in columns]))


def title_of(tables: Sequence[Table]) -> str:
    """Returns one name for these tables in a message, such as "a.csv and the files with it"."""
    return tables[0].name + (" and the files with it" if len(tables) > 1 else "")
