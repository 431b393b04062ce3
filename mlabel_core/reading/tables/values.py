"""A table's ids and labels as codes."""

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import TICKS, Factor, as_text, encode, is_text
from mlabel_core.reading.tables.table import Table
from mlabel_core.support.arrays import Ints


def row_ids(table: Table, columns: list[str], numbers: Ints | None = None) -> Factor:
    """The ids in these columns. With none, rows take their `numbers`, count from 1 or keep a DataFrame's index."""
    if not columns:
        if table.typed:
            return encode(table.frame.index.to_flat_index() if numbers is None else pd.Index(numbers))
        rows = np.arange(len(table.frame))
        return Factor(rows, pd.Index(rows + 1 if numbers is None else numbers).astype("str"))
    coded = table.cells.coded(columns[0]) if len(columns) == 1 else _joined(table, columns)
    if table.typed:
        is_blank = is_text(coded.values) and (coded.values == "").any()
        return coded.mapped(coded.values.where(coded.values != "")) if is_blank else coded
    texts = as_text(coded.values).str.strip()
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFC").str.replace("\xa0", " ")
    if rounded := texts[texts.str.fullmatch(r"\d\.\d+[eE]\+(1[1-9]|2\d)")].tolist():
        raise InputError(
            f'{table.name} has ids such as "{rounded[0]}", which a spreadsheet has rounded, so that different ids may '
            "have become one. Use the original export, or format the column as text before saving."
        )
    if (texts == "").any() or (is_text(coded.values) and not texts.equals(coded.values)):
        return coded.mapped(texts.where(texts != ""))
    return Factor(coded.codes, texts) if coded.values.dtype.kind in "iuO" else coded.mapped(texts)


def _joined(table: Table, columns: list[str]) -> Factor:
    """Several columns as one id. Only one row of each is turned into text."""
    groups = table.cells.groups(columns)
    _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
    parts = (table.cells.coded(column).take(firsts) for column in columns)
    first, *others = (pd.Series(as_text(part.values).array.take(part.codes, allow_fill=True)) for part in parts)
    texts = first.str.cat(pd.concat(others, axis=1, ignore_index=True), sep=TICKS, na_rep="")
    return Factor(codes, pd.Index(firsts)).mapped(texts.where(groups[firsts] >= 0))


def as_labels(table: Table, coded: Factor) -> Factor:
    """A file's cells as text, and a DataFrame's as they were meant."""
    values = coded.values
    if not table.typed:
        return coded if is_text(values) else coded.mapped(as_text(values))
    # pandas turns whole numbers into floats to hold a gap.
    if values.dtype.kind == "f" and table.frame[table.having("label") + table.having("gold")].isna().any(axis=None):
        numbers = values.to_numpy(float)
        if (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all():
            return Factor(coded.codes, values.astype(int))
    return coded
