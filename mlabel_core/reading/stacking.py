"""Turns a table whose roles are settled into one entry per answer, and the facts that it gives about items."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.arrays import Bools, Floats, Ints
from mlabel_core.errors import InputError
from mlabel_core.reading import limits, names
from mlabel_core.reading.cells import Coded, as_text, concatenate, constant, encode, index_of, is_text, joined, lookup
from mlabel_core.reading.numbers import to_numbers
from mlabel_core.reading.profile import GAPS
from mlabel_core.reading.table import Cells, Table
from mlabel_core.threads import in_threads

ABOUT_ITEMS = ("number", "category", "text", "content")


@dataclass(frozen=True, eq=False)
class Answers:
    """`item.values` also holds the items that got no answer. `lists_candidates`: a label may name several classes."""

    item: Coded
    assessor: Coded | None
    label: Coded
    weight: Floats | None = None
    time: Coded | None = None
    lists_candidates: bool = False

    def take(self, rows: Bools | Ints) -> "Answers":
        return replace(
            self,
            item=self.item.take(rows),
            assessor=self.assessor and self.assessor.take(rows),
            label=self.label.take(rows),
            weight=None if self.weight is None else self.weight[rows],
            time=self.time and self.time.take(rows),
        )


@dataclass(frozen=True, eq=False)
class Facts:
    """What a table says about items. `item`, `columns` and `gold` have the same rows."""

    table: Table
    item: Coded
    columns: dict[str, Cells]
    gold: Coded | None = None


def stack(table: Table) -> tuple[Answers, Facts]:
    if table.layout == "cross-table":
        return _cross_table(table)
    if table.layout == "survey":
        return _survey(table)
    if table.layout == "wide":
        facts, (rows, columns, label) = facts_of(table), _cells(table)
        answers = Answers(facts.item.take(rows), columns, label)
    elif table.layout == "counts":
        facts, (rows, label, weight) = facts_of(table), _counts(table, "label")
        answers = Answers(facts.item.take(rows), None, label, weight)
        table.classes = label.values.tolist()
    else:
        answers, facts = _rows(table)
    if (nameless := answers.item.codes < 0).any():
        table.skipped(int(nameless.sum()), "vote", "with no item id")
        answers = answers.take(~nameless)
    return answers, facts


def facts_of(table: Table) -> Facts:
    about = [column for column in table.columns if table.roles.get(column, "content") in ABOUT_ITEMS]
    # An item known only by its text is still shown, and learned from, by that text.
    if not _has_own_id(table):
        about += [column for column in table.having("item") if table.tool or names.says(column, "text")]
    gold = next((_labels(table, table.frame[column]) for column in table.having("gold")), None)
    return Facts(table, ids(table, "item"), {column: table.frame[column] for column in about}, gold)


def _has_own_id(table: Table) -> bool:
    return any(names.rank(column, "item") in (0, 1, 2, 3) or names.is_id(column) for column in table.having("item"))


def ids(table: Table, role: str) -> Coded:
    """The ids in the columns that have this role. With none, rows are numbered, or keep a DataFrame's index."""
    columns = [table.frame[column] for column in table.having(role)]
    if not columns:
        if table.typed:
            return encode(table.frame.index.to_flat_index())
        rows = np.arange(len(table.frame))
        return Coded(rows, pd.Index(table.row_numbers if len(table.row_numbers) else rows + 1).astype("str"))
    coded = encode(columns[0] if len(columns) == 1 else joined(columns))
    if table.typed:
        is_blank = is_text(coded.values) and (coded.values == "").any()
        return coded.mapped(coded.values.where(coded.values != "")) if is_blank else coded
    texts = as_text(coded.values).str.strip()
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFC").str.replace("\xa0", " ")
    _refuse_rounded(table, texts[texts.str.fullmatch(r"\d\.\d+[eE]\+(1[1-9]|2\d)")].tolist())
    if (texts == "").any() or (is_text(coded.values) and not texts.equals(coded.values)):
        return coded.mapped(texts.where(texts != ""))
    return Coded(coded.codes, texts) if coded.values.dtype.kind in "iuO" else coded.mapped(texts)


def _refuse_rounded(table: Table, rounded: list[str]) -> None:
    if rounded:
        raise InputError(
            f'{table.name} has ids such as "{rounded[0]}", which a spreadsheet has rounded, so that different ids may '
            "have become one. Use the original export, or format the column as text before saving."
        )


def _labels(table: Table, cells: Cells) -> Coded:
    coded = encode(cells)
    values = coded.values
    if not table.typed:
        return coded if is_text(values) else coded.mapped(as_text(values))
    # pandas turns whole numbers into floats to hold a gap.
    if values.dtype.kind == "f" and table.frame[table.having("label") + table.having("gold")].isna().any(axis=None):
        numbers = values.to_numpy(float)
        if (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all():
            return Coded(coded.codes, values.astype(int))
    return coded


def _time(table: Table) -> Coded | None:
    return next((encode(table.frame[column]) for column in table.having("time")), None)


def _assessor(table: Table) -> Coded | None:
    if table.layout == "per-assessor":
        return constant(table.owner, len(table.frame))
    return ids(table, "assessor") if table.having("assessor") and table.layout == "long" else None


def _rows(table: Table) -> tuple[Answers, Facts]:
    (column,) = table.having("label")
    encodings: list[Callable[[], Any]] = [
        lambda: facts_of(table),
        lambda: _labels(table, table.frame[column]),
        lambda: _assessor(table),
    ]
    facts, label, assessor = in_threads(call, encodings)
    weight = next((_amounts(table, name) for name in table.having("count")), None)
    lists_candidates = table.layout == "candidates" or names.says(column, "candidates")
    answers = Answers(facts.item, assessor, label, weight, _time(table), lists_candidates)
    is_blank = label.codes < 0
    is_anonymous = np.zeros_like(is_blank) if assessor is None else assessor.codes < 0
    if assessor and not len(assessor.values):
        answers, is_anonymous = replace(answers, assessor=None), np.zeros_like(is_blank)
    table.skipped(int((is_blank & ~is_anonymous).sum()), "row", "with an empty label")
    table.skipped(int((is_anonymous & ~is_blank).sum()), "vote", "with no assessor")
    unused = is_blank | is_anonymous if weight is None else is_blank | is_anonymous | (weight == 0)
    return answers.take(~unused) if unused.any() else answers, facts


def _cells(table: Table) -> tuple[Ints, Coded, Coded]:
    """The row, the heading and the label of each filled cell in the columns of votes."""
    columns = table.having("label")
    coded = [encode(table.frame[column]) for column in columns]
    rows = [np.flatnonzero(each.codes >= 0) for each in coded]
    filled = [each.take(where) for each, where in zip(coded, rows, strict=True)]
    if not table.typed:
        filled = [each if is_text(each.values) else each.mapped(as_text(each.values)) for each in filled]
    label = concatenate(filled)
    label = label.mapped(_labels(table, pd.Series(label.values)).values) if table.typed else label
    headings = [table.heading(column) for column in columns]
    if len(set(headings)) < len(headings) or "" in headings:
        headings = list(columns)
    return np.concatenate(rows), Coded(np.repeat(np.arange(len(rows)), [*map(len, rows)]), index_of(headings)), label


def _survey(table: Table) -> tuple[Answers, Facts]:
    rows, item, label = _cells(table)
    assessor, time = ids(table, "assessor"), _time(table)
    if not (table.typed or table.having("assessor")):
        assessor = Coded(assessor.codes, "respondent " + assessor.values)
    elif (assessor.codes < 0).any():
        named = zip(table.frame.index, assessor.codes, strict=True)
        assessor = encode(index_of(assessor.values[code] if code >= 0 else f"row {row}" for row, code in named))
    # A grid's column is headed "Question [item]".
    titles = [table.wording.get(column, str(table.heading(column))) for column in table.having("label")]
    texts = pd.Series([re.sub(r"^[^\[]*\[(.+)\]$", r"\1", title) for title in titles], dtype="str")
    has_texts = texts.nunique() > 1 and texts.str.count(" ").mean() >= 2
    facts = Facts(table, Coded(np.arange(len(titles)), item.values), {"text": texts} if has_texts else {})
    return Answers(item, assessor.take(rows), label, time=time and time.take(rows)), facts


def _amounts(table: Table, column: str) -> Floats:
    cells = table.frame[column]
    amounts = to_numbers(cells, "auto", f'{table.name}, column "{column}"')
    is_gap = cells.isna().to_numpy() | (np.isnan(amounts) & cells.isin(GAPS).to_numpy())
    if (wrong := ~is_gap & ~((amounts >= 0) & (amounts < 2**53))).any():
        row = int(wrong.argmax())
        raise InputError(
            f'{table.name}, row {cells.index[row]}, column "{column}": "{cells.iloc[row]}" is not a number of votes. '
            "Counts must be 0 or more. If the cells are classes, choose another layout (--layout wide)."
        )
    return np.where(is_gap, 0.0, amounts)


def _counts(table: Table, role: str) -> tuple[Ints, Coded, Floats]:
    """The row, the class and the number in each cell that is not 0."""
    columns = table.having(role)
    amounts = np.column_stack([_amounts(table, column) for column in columns])
    rows, positions = np.nonzero(amounts)
    classes = encode(index_of(table.heading(column) if table.heading(column) != "" else column for column in columns))
    return rows, Coded(lookup(classes.codes, positions), classes.values), amounts[rows, positions]


def _cross_table(table: Table) -> tuple[Answers, Facts]:
    rows, across, amounts = _counts(table, "count")
    if (amounts % 1).any():
        raise InputError(f"{table.name} is a cross-table with fractions. Give the number of items in each cell.")
    limits.check(amounts.sum(), limits.CROSS_TABLE_ITEMS, table.name, "items in a cross-table", "Scale it down.")
    side = table.having("label")
    down = _labels(table, table.frame[side[0]]) if side else encode(table.frame.index)
    cells = np.repeat(np.arange(len(rows)), amounts.astype(int))
    numbers = np.arange(len(cells))
    item = Coded(np.tile(numbers, 2), pd.RangeIndex(1, len(cells) + 1).astype("str"))
    assessor = Coded(np.repeat([0, 1], len(cells)), index_of(["rows", "columns"]))
    answers = Answers(item, assessor, concatenate([down.take(rows[cells]), across.take(cells)]))
    return answers.take(answers.label.codes >= 0), Facts(table, Coded(numbers, item.values), {})
