"""Follows one table's mapping, to get an entry for each answer to each of its questions."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.cells import Factor, concatenate, constant, encode, gaps, index_of, is_text, text_cells
from mlabel_core.reading.columns.profile import GAPS
from mlabel_core.reading.features import to_numbers
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.threads import in_threads

_CELLS_AT_ONCE = 2_000_000
_Holder = TypeVar("_Holder", "Answers", "TableAnswers")


@dataclass(frozen=True, eq=False)
class Answers:
    """The answers to one question as they were written, with one entry for each.

    Attributes:
        item: its values also hold the items that got no answer.
        question: what each answer's row asks, where a column says so.
        file: the position of the table that each answer came from, if there are several.
        lists_candidates: a label may name several classes, of which one is meant.
        is_ticked: the tool let an assessor tick several classes.
        classes: those that exist whether or not anyone voted for them.
    """

    item: Factor
    assessor: Factor | None
    label: Factor
    weight: Floats | None = None
    time: Factor | None = None
    round: Factor | None = None
    question: Factor | None = None
    file: Ints | None = None
    lists_candidates: bool = False
    is_ticked: bool = False
    classes: tuple[Hashable, ...] = ()

    def __len__(self) -> int:
        return len(self.label.codes)

    def take(self, rows: Bools | Ints) -> "Answers":
        """Returns the answers at these positions."""
        factors: dict[str, Any] = {key: each.take(rows) for key, each in vars(self).items() if isinstance(each, Factor)}
        arrays: dict[str, Any] = {key: each[rows] for key, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **factors, **arrays)

    def pairs(self, *, by_round: bool = False) -> Ints | None:
        """Returns a number for each answer, which one assessor's answers on one item share, or None if nobody is named.

        With `by_round`, they share it only within a round.
        """
        if self.assessor is None:
            return None
        pairs: Ints = self.item.codes.astype(np.int64) * len(self.assessor.values) + self.assessor.codes
        if by_round and self.round:
            pairs = pairs * (len(self.round.values) + 1) + self.round.codes + 1
        anonymous = np.flatnonzero(self.assessor.codes < 0)
        pairs[anonymous] = -1 - anonymous
        return pairs


@dataclass(frozen=True, eq=False)
class TableAnswers:
    """One table's answers to each question, all over the same items and assessors.

    Attributes:
        item: each row's or, in a survey, each answer column's.
        assessor: each row's, where a row is one person's.
        skipped: by a noun and a reason, how many answers lacked a label, an item or an assessor.
    """

    table: Table
    item: Factor
    assessor: Factor | None
    by_question: dict[str, Answers] = field(default_factory=dict)
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def notes(self) -> list[Note]:
        """Returns a note on each kind of answer that was skipped."""
        return [note for why, number in self.skipped.items() for note in self.table.origin.skipped(number, *why)]

    @property
    def incomplete(self) -> int:
        """Returns the number of answers that lacked an item or an assessor."""
        return sum(number for (noun, _), number in self.skipped.items() if noun == "vote")

    def ids(self, kind: str) -> Factor:
        """Returns a column whose values are all of the table's ids of this kind, "item" or "assessor"."""
        return getattr(next(iter(self.by_question.values()), self), kind) or gaps(0)

    def with_ids(self, kind: str, new: Factor) -> "TableAnswers":
        """Returns the same answers with each id of this kind replaced by the entry of `new` at the id's position."""

        def renamed(holder: _Holder) -> _Holder:
            """Returns an object that has items and assessors, with the new ids in place of the old."""
            return replace(holder, **{kind: old.recoded(new)}) if (old := getattr(holder, kind)) else holder

        return replace(renamed(self), by_question={name: renamed(own) for name, own in self.by_question.items()})


def collect(table: Table, numbers: Factor | None) -> TableAnswers:
    """Returns a table's answers to each question. `numbers` are the rows' ids, where no column gives them."""
    mapping = table.mapping
    if mapping.layout == "cross-table":
        return _cross_table(table)
    item, assessor = _survey_ids(table, numbers) if mapping.layout == "survey" else _row_ids(table, numbers)
    people = _assessors_of_columns(table)
    found = TableAnswers(table, item, None if people else assessor)
    for heading, block in _by_heading(found, people):
        for question, answers in _by_question_column(heading, block):
            if (blank := mapping.blanks.get(question, mapping.blanks.get("*"))) is not None:
                both = concatenate([answers.label, constant(blank, 1)])
                filled = np.where(both.codes < 0, both.codes[-1], both.codes)[:-1]
                answers = replace(answers, label=Factor(filled, both.values))
            answers = replace(answers, is_ticked=question in table.export.ticked)
            found.by_question[question] = _complete(answers, found.skipped)
    if len(found.by_question) > 1 or len(mapping.answers) > 1:
        del found.skipped["row", "with an empty label"]
    return found


def _row_ids(table: Table, numbers: Factor | None) -> tuple[Factor, Factor | None]:
    """Returns a pair of columns: each row's item, and each row's assessor or None if a row is no one person's."""
    mapping, people = table.mapping, table.having("assessor")
    in_threads(table.coded, [*table.having("item"), *people, *(each.column for each in mapping.answers[:1])])
    item = numbers or table.ids(table.having("item"))
    if people and len((assessor := table.ids(people)).values):
        return item, assessor
    if mapping.assessor and mapping.layout == "long":  # An item's first answer is one person's, and so on.
        places = pd.Series(item.codes).groupby(item.codes).cumcount() + 1
        return item, encode(f"{mapping.assessor} " + places.astype("str"))
    return item, constant(mapping.assessor, len(table.frame)) if mapping.assessor else None


def _survey_ids(table: Table, numbers: Factor | None) -> tuple[Factor, Factor]:
    """Returns a pair of columns for a survey: each answer column's item, and each row's assessor."""
    item = _from_headings(table, "item")
    people = table.having("assessor")
    if table.mapping.assessor and not people:
        return item, constant(table.mapping.assessor, len(table.frame))
    who = numbers or table.ids(people)
    if not (table.typed or people):
        return item, Factor(who.codes, "respondent " + who.values)
    rows = zip(table.frame.index, who.codes, strict=True)
    return item, encode(index_of(who.values[code] if code >= 0 else f"row {row}" for row, code in rows))


def _from_headings(table: Table, part: str) -> Factor:
    """Returns each answer column's "item", "assessor" or "label", which is its whole heading unless that is mapped."""
    answers = table.mapping.answers
    return encode(index_of(table.own_name(each.column, getattr(each, part) or each.column) for each in answers))


def _assessors_of_columns(table: Table) -> Factor | None:
    """Returns the assessor of each answer column, or of each cell where other columns name them, or else None."""
    answers = table.mapping.answers
    if answers and all(answer.assessor_column for answer in answers):
        return concatenate([table.ids([answer.assessor_column]) for answer in answers])
    return _from_headings(table, "assessor") if any(answer.assessor for answer in answers) else None


def _by_heading(ids: TableAnswers, people: Factor | None) -> Iterator[tuple[str, Answers]]:
    """Yields the name and the answers of each question that the mapping gives the table's answer columns."""
    table = ids.table
    mapping = table.mapping
    size = len(table.frame)
    is_survey = mapping.layout == "survey"
    rounds = table.ids(table.having("round")) if table.having("round") else None
    by_row = Answers(
        gaps(size) if is_survey else ids.item,
        ids.assessor,
        constant("", size),
        weight=next((_amounts(table, column) for column in table.having("count")), None),
        time=next((Factor(np.arange(size), pd.Index(table.frame[c])) for c in table.having("time")), None),
        round=constant(mapping.round, size) if mapping.round else rounds,
        question=table.questions(),
        lists_candidates=mapping.layout == "candidates",
        classes=table.export.classes,
    )
    for question, positions in encode(index_of(each.question for each in mapping.answers)).rows_by_value().items():
        own = [mapping.answers[position] for position in positions]
        columns = [answer.column for answer in own]
        if len(own) == 1 and not (people or is_survey or own[0].label or own[0].round):
            yield question, replace(by_row, label=table.labels(table.coded(columns[0])))
            continue
        if own[0].label:
            rows, places, weight = _counts(table, columns)
            classes = _from_headings(table, "label").take(positions).used()
            cells = replace(by_row.take(rows), label=classes.take(places), weight=weight, classes=tuple(classes.values))
        else:
            rows, places, label = _cells(table, columns)
            cells = replace(by_row.take(rows), label=label)
        if any(answer.round for answer in own):
            cells = replace(cells, round=encode(index_of(answer.round or None for answer in own)).take(places))
        places = positions[places]
        if people:
            cells = replace(cells, assessor=people.take(places * size + rows if own[0].assessor_column else places))
        yield question, replace(cells, item=ids.item.take(places)) if is_survey else cells


def _by_question_column(heading: str, answers: Answers) -> Iterator[tuple[str, Answers]]:
    """Yields the name and the answers of each question that a column names, or else all the answers as they are."""
    asked = answers.question
    if asked is None:
        yield heading, answers
        return
    if len(asked.values) == 1:
        asked = constant(asked.values[0], len(answers))
    if (unasked := (asked.codes < 0) & (answers.label.codes >= 0)).any():
        yield heading, answers.take(unasked)
    for question, rows in asked.rows_by_value().items():
        own = answers.take(rows)
        yield f"{question}: {heading}" if heading else question, replace(own, label=own.label.used())


def _complete(answers: Answers, skipped: Counter[tuple[str, str]]) -> Answers:
    """Returns the answers that have a label, an item and an assessor, and counts the others in `skipped`."""
    is_blank = answers.label.codes < 0
    is_anonymous = np.zeros_like(is_blank) if answers.assessor is None else answers.assessor.codes < 0
    lacks_item = (answers.item.codes < 0) & ~is_blank & ~is_anonymous
    skipped["row", "with an empty label"] += int(np.count_nonzero(is_blank & ~is_anonymous))
    skipped["vote", "with no assessor"] += int(np.count_nonzero(is_anonymous & ~is_blank))
    skipped["vote", "with no item id"] += int(np.count_nonzero(lacks_item))
    unused = is_blank | is_anonymous | lacks_item | (answers.weight == 0)
    return answers.take(~unused) if unused.any() else answers


def _cells(table: Table, columns: Sequence[str]) -> tuple[Ints, Ints, Factor]:
    """Returns the rows, columns and labels of these columns' filled cells, and of empty ones if those are votes."""
    size, found, labels = max(len(table.frame), 1), [], []
    step = max(1, _CELLS_AT_ONCE // size)
    for start in range(0, len(columns), step):
        cells = [table.frame[c] if table.typed else text_cells(table.frame[c]) for c in columns[start : start + step]]
        is_few = len(cells) < 30 and all(map(is_text, cells))  # One call on many columns costs less than one on each.
        coded = concatenate(in_threads(encode, cells)) if is_few else encode(pd.concat(cells, ignore_index=True))
        kept = np.arange(len(coded.codes)) if table.mapping.blanks else np.flatnonzero(coded.codes >= 0)
        found.append(kept + start * size)
        labels.append(coded.take(kept))
    places, rows = np.divmod(np.concatenate(found), size)
    return rows, places, table.labels(concatenate(labels))


def _amounts(table: Table, column: str) -> Floats:
    """Returns a column's numbers of votes, with 0 for a gap. A cell that is no such number is refused."""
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


def _counts(table: Table, columns: Sequence[str]) -> tuple[Ints, Ints, Floats]:
    """Returns the rows, columns and numbers of the cells that are not 0, in these columns of counts."""
    amounts = np.column_stack([_amounts(table, column) for column in columns])
    rows, places = np.nonzero(amounts)
    return rows, places, amounts[rows, places]


def _cross_table(table: Table) -> TableAnswers:
    """Returns two assessors' answers on as many numbered items as a cross-table's cells count."""
    rows, places, amounts = _counts(table, [answer.column for answer in table.mapping.answers])
    if (amounts % 1).any():
        raise InputError(f"{table.name} is a cross-table with fractions. Give the number of items in each cell.")
    limits.check(amounts.sum(), limits.CROSS_TABLE_ITEMS, table.name, "items in a cross-table", "Scale it down.")
    side = table.having("label")
    down = table.labels(table.coded(side[0])) if side else encode(table.frame.index)
    cells = np.repeat(np.arange(len(rows)), amounts.astype(int))
    item = Factor(np.arange(len(cells)), pd.RangeIndex(1, len(cells) + 1).astype("str"))
    assessor = Factor(np.repeat([0, 1], len(cells)), index_of(["rows", "columns"]))
    label = concatenate([down.take(rows[cells]), _from_headings(table, "label").take(places[cells])])
    answers = Answers(item.take(np.tile(item.codes, 2)), assessor, label)
    return TableAnswers(table, item, None, {"": answers.take(label.codes >= 0)})
