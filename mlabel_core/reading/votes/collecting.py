"""Follows a table's plan, to get one entry for each answer to each of its questions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import call
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names, Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.cells import (
    Factor,
    as_text,
    concatenate,
    constant,
    encode,
    index_of,
    is_text,
    lookup,
    positions_of,
)
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.numbers import to_numbers
from mlabel_core.reading.columns.profile import GAPS
from mlabel_core.reading.columns.structure import Structure
from mlabel_core.reading.layouts.plan import VoteColumn
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tables.table import Table
from mlabel_core.reading.tables.values import as_labels, row_ids
from mlabel_core.reading.votes.answers import Answers
from mlabel_core.reading.votes.blanks import meaning_of_blank, with_blanks_as
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.threads import in_threads

# A question's name, the table's row of each answer (None if there is one a row), and the answers.
_Block: TypeAlias = tuple[str, Ints | None, Answers]


@dataclass(frozen=True, eq=False)
class Collected:
    """One table's answers by question, all over the same items and assessors.

    Attributes:
        item: each row's or, in a survey, each column of votes'.
        assessor: each row's, where a row is one person's.
        marks: for a question whose empty cells were taken for a class, the one other label that it has.
        renamed: the name in `answers` of each question that the table names.
    """

    table: Table
    answers: Mapping[str, Answers]
    item: Factor
    assessor: Factor | None = None
    marks: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)

    @property
    def assessors(self) -> "Names | None":
        return next((each.assessor.values for each in self.answers.values() if each.assessor), None)


def collect(table: Table, numbers: Ints | None, written: Mapping[str, set[str]], options: ReadOptions) -> Collected:
    """`numbers` are the rows' ids, where no column gives them. `written` are each question's labels in all tables."""
    if table.layout == "cross-table":
        return _cross_table(table)
    item, assessor = _ids(table, numbers)
    marks: dict[str, str] = {}
    answers: dict[str, Answers] = {}
    skipped: Counter[tuple[str, str]] = Counter()
    for question, block in _by_question(table, _blocks(table, item, assessor, options)):
        if blank := meaning_of_blank(table, block, written.get(question, set()), options):
            marks |= {question: blank.mark} if blank.mark else {}
            block = with_blanks_as(block, blank.label)
        block = _less_incomplete(table, block, skipped)
        answers[question] = replace(block, is_ticked=question in table.export.ticked)
    if len(answers) > 1:
        del skipped["row", "with an empty label"]
    notes = tuple(note for reason, number in skipped.items() for note in table.origin.skipped(number, *reason))
    return Collected(table, answers, item, assessor, marks, notes)


def _ids(table: Table, numbers: Ints | None) -> tuple[Factor, Factor | None]:
    if table.layout == "survey":
        return _headings(table, table.plan.votes), _respondents(table, numbers)
    encodings: list[Callable[[], Any]] = [
        lambda: row_ids(table, table.having("item"), numbers),
        lambda: table.layout == "long" and table.having("assessor") and row_ids(table, table.having("assessor")),
        lambda: table.cells.coded(table.plan.votes[0].column),
    ]
    item, assessor, _ = in_threads(call, encodings)
    if table.layout == "per-assessor":
        return item, constant(table.origin.owner, len(table.frame))
    if not assessor and table.layout == "long" and table.origin.role == "gold":
        # Gold that is read as votes after all: an item's first answer is one person's, and so on.
        places = pd.Series(item.codes).groupby(item.codes).cumcount() + 1
        return item, encode(f"{table.origin.owner} " + places.astype("str"))
    return item, assessor if assessor and len(assessor.values) else None


def _respondents(table: Table, numbers: Ints | None) -> Factor:
    assessor = row_ids(table, table.having("assessor"), numbers)
    if not (table.typed or table.having("assessor")):
        return Factor(assessor.codes, "respondent " + assessor.values)
    if (assessor.codes < 0).any():
        named = zip(table.frame.index, assessor.codes, strict=True)
        return encode(index_of(assessor.values[code] if code >= 0 else f"row {row}" for row, code in named))
    return assessor


def _headings(table: Table, votes: Sequence[VoteColumn]) -> Factor:
    """What each column of votes stands for: an assessor, an item or a class."""
    headings: list[Hashable] = [vote.name or table.heading(vote.column) for vote in votes]
    pairs = set(zip(headings, (vote.question for vote in votes), strict=True))
    if "" in headings or (len(pairs) < len(votes) and table.layout not in ("counts", "cross-table")):
        headings = [vote.column for vote in votes]
    return encode(index_of(headings))


def _blocks(table: Table, item: Factor, assessor: Factor | None, options: ReadOptions) -> Iterator[_Block]:
    votes, classes = table.plan.votes, table.export.classes
    time = next((table.cells.coded(column) for column in table.having("time")), None)
    if table.layout == "counts":
        rows, label, weight = _counts(table)
        yield "", rows, Answers(item.take(rows), None, label, weight, classes=tuple(label.values))
        return
    by_question = defaultdict(list)
    for position, vote in enumerate(votes):
        by_question[vote.question].append(position)
    amounts = next((_amounts(table, name) for name in table.having("count")), None)
    people = _people(table) if table.layout == "wide" else None
    for question, positions in by_question.items():
        columns = [votes[position].column for position in positions]
        if table.layout not in ("wide", "survey") and len(columns) == 1:
            label = as_labels(table, table.cells.coded(columns[0]))
            is_candidates = table.layout == "candidates" or names.says(columns[0], "candidates")
            answers = Answers(item, assessor, label, amounts, time, lists_candidates=is_candidates, classes=classes)
            yield question, None, answers
            continue
        rows, places, label = _cells(table, columns, keep_blanks=options.empty == "no")
        places = np.array(positions)[places]
        if people:
            who = people.take(places * len(table.frame) + rows if votes[0].by else places)
            yield question, rows, Answers(item.take(rows), who, label, classes=classes)
        else:
            what = item.take(places if table.layout == "survey" else rows)
            when = time and time.take(rows)
            yield question, rows, Answers(what, assessor and assessor.take(rows), label, time=when, classes=classes)


def _people(table: Table) -> Factor:
    """A wide table's assessor for each column of votes or, where other columns name them, for each cell."""
    votes = table.plan.votes
    return concatenate([row_ids(table, [vote.by]) for vote in votes]) if votes[0].by else _headings(table, votes)


def _cells(table: Table, columns: Sequence[str], *, keep_blanks: bool) -> tuple[Ints, Ints, Factor]:
    """The row, the column and the label of each cell. Empty ones are kept only where they may mean something."""
    coded = [table.cells.coded(column) for column in columns]
    if not table.typed:
        coded = [each if is_text(each.values) else each.mapped(as_text(each.values)) for each in coded]
    is_small = len(table.frame) * len(columns) <= 5_000_000
    keep_blanks = keep_blanks or (is_small and all(len(each.values) <= 2 for each in coded))
    rows = [np.arange(len(each.codes)) if keep_blanks else np.flatnonzero(each.codes >= 0) for each in coded]
    label = concatenate([each.take(where) for each, where in zip(coded, rows, strict=True)])
    label = label.mapped(as_labels(table, encode(pd.Series(label.values))).values) if table.typed else label
    return np.concatenate(rows), np.repeat(np.arange(len(rows)), [*map(len, rows)]), label


def _by_question(table: Table, blocks: Iterator[_Block]) -> Iterator[tuple[str, Answers]]:
    """Splits the answers by the column that names the question. Rows with none are items that nobody has answered."""
    asked = questions_by_row(table)
    for name, rows, answers in blocks:
        if asked is None:
            yield name, answers
            continue
        codes = asked.codes if rows is None else asked.codes[rows]
        if len(asked.values) == 1:
            codes = np.zeros_like(codes)
        elif (unasked := (codes < 0) & (answers.label.codes >= 0)).any():
            yield name, answers.take(unasked)
        for question, own in zip(asked.values, positions_of(codes, len(asked.values)), strict=True):
            part = answers.take(own)
            yield f"{question}: {name}" if name else question, replace(part, label=part.label.used())


def questions_by_row(table: Table) -> Factor | None:
    coded = next((table.cells.coded(column) for column in table.having("question")), None)
    if coded is None or not len(coded.values):
        return None
    texts = as_text(coded.values).to_series()
    return coded.mapped(texts.groupby(texts.str.casefold().to_numpy()).transform("first"))


def _less_incomplete(table: Table, answers: Answers, skipped: Counter[tuple[str, str]]) -> Answers:
    is_blank = answers.label.codes < 0
    is_anonymous = np.zeros_like(is_blank) if answers.assessor is None else answers.assessor.codes < 0
    is_nameless = (answers.item.codes < 0) & ~is_blank & ~is_anonymous
    if table.layout not in ("wide", "survey"):
        skipped["row", "with an empty label"] += int((is_blank & ~is_anonymous).sum())
    skipped["vote", "with no assessor"] += int((is_anonymous & ~is_blank).sum())
    skipped["vote", "with no item id"] += int(is_nameless.sum())
    unused = is_blank | is_anonymous | is_nameless
    unused = unused if answers.weight is None else unused | (answers.weight == 0)
    return answers.take(~unused) if unused.any() else answers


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


def _counts(table: Table) -> tuple[Ints, Factor, Floats]:
    """The row, the class and the number in each cell that is not 0."""
    amounts = np.column_stack([_amounts(table, vote.column) for vote in table.plan.votes])
    rows, positions = np.nonzero(amounts)
    classes = _headings(table, table.plan.votes)
    return rows, Factor(lookup(classes.codes, positions), classes.values), amounts[rows, positions]


def _cross_table(table: Table) -> Collected:
    inner = replace(table, cells=Structure(table.frame.drop(table.frame.index[list(table.plan.margins)])))
    rows, across, amounts = _counts(inner)
    if (amounts % 1).any():
        raise InputError(f"{table.name} is a cross-table with fractions. Give the number of items in each cell.")
    limits.check(amounts.sum(), limits.CROSS_TABLE_ITEMS, table.name, "items in a cross-table", "Scale it down.")
    side = table.having("label")
    down = as_labels(inner, inner.cells.coded(side[0])) if side else encode(inner.frame.index)
    cells = np.repeat(np.arange(len(rows)), amounts.astype(int))
    numbers = np.arange(len(cells))
    item = Factor(np.tile(numbers, 2), pd.RangeIndex(1, len(cells) + 1).astype("str"))
    assessor = Factor(np.repeat([0, 1], len(cells)), index_of(["rows", "columns"]))
    answers = Answers(item, assessor, concatenate([down.take(rows[cells]), across.take(cells)]))
    notes = table.origin.skipped(len(table.plan.margins), "row", "of totals or figures")
    return Collected(table, {"": answers.take(answers.label.codes >= 0)}, Factor(numbers, item.values), notes=notes)
