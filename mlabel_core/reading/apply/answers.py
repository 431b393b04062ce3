"""Follows one table's mapping, to get an entry for each answer to each of its questions."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.cells import Factor, concatenate, constant, encode, gaps, index_of, is_text, text_cells
from mlabel_core.reading.columns.profile import GAPS
from mlabel_core.reading.mapping import Answer, TableMapping
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.threads import in_threads

_CELLS_AT_ONCE = 2_000_000

# How many answers lacked a label, an item or an assessor, by their table, a noun and the reason.
Skipped: TypeAlias = Counter[tuple[Table, str, str]]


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
        """Returns the number of answers."""
        return len(self.label.codes)

    def take(self, rows: Bools | Ints) -> "Answers":
        """Returns a new `Answers` with only the entries that these positions or this mask select."""
        factors: dict[str, Any] = {key: each.take(rows) for key, each in vars(self).items() if isinstance(each, Factor)}
        arrays: dict[str, Any] = {key: each[rows] for key, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **factors, **arrays)

    def pairs(self, within: Ints | None = None) -> Ints | None:
        """Returns a number for each answer, which one assessor's answers on one item share, or None if nobody is named.

        Answers share a number only if they also have the same code in `within`, such as their round or file.
        """
        if self.assessor is None:
            return None
        pairs: Ints = self.item.codes.astype(np.int64) * len(self.assessor.values) + self.assessor.codes
        if within is not None:
            pairs = pairs * (within.max(initial=0) + 2) + within + 1
        anonymous = np.flatnonzero(self.assessor.codes < 0)
        pairs[anonymous] = -1 - anonymous
        return pairs


def ids_in(table: Table, numbers: Factor | None) -> tuple[Factor, Factor | None]:
    """Returns a pair of `Factor`s (coded columns): the table's items, and its assessors or None if it names nobody.

    Each has an entry for each row, for each answer column, or for each cell of those, as the mapping says. `numbers`
    are the rows' ids, where no column gives them.
    """
    mapping = table.mapping
    people = table.having("assessor")
    owner = constant(mapping.assessor, len(table.frame)) if mapping.assessor else None
    if mapping.layout == "survey":
        return _from_headings(table, "item"), owner if owner and not people else _respondents(table, numbers)
    in_threads(table.coded, [*table.having("item"), *people, *(each.column for each in mapping.answers[:1])])
    item = numbers or table.ids(table.having("item"))
    if mapping.answers and all(answer.assessor_column for answer in mapping.answers):
        return item, concatenate([table.ids([answer.assessor_column]) for answer in mapping.answers])
    if mapping.has_assessor_per_column:
        return item, _from_headings(table, "assessor")
    if people and len((assessor := table.ids(people)).values):
        return item, assessor
    if owner and mapping.layout == "long":  # An item's first answer is one person's, and so on.
        places = pd.Series(item.codes).groupby(item.codes).cumcount() + 1
        return item, encode(f"{mapping.assessor} " + places.astype("str"))
    return item, owner


def collect(table: Table, item: Factor, assessor: Factor | None, skipped: Skipped) -> dict[str, Answers]:
    """Returns a dict from each question's name to the table's `Answers`, given the items and assessors from `ids_in`.

    It counts the incomplete answers in `skipped`.
    """
    mapping = table.mapping
    found = {}
    for heading, block in _by_heading(table, item, assessor):
        for question, answers in _by_question_column(heading, block):
            if (blank := mapping.blanks.get(question, mapping.blanks.get("*"))) is not None:
                both = concatenate([answers.label, constant(blank, 1)])
                filled = np.where(both.codes < 0, both.codes[-1], both.codes)[:-1]
                answers = replace(answers, label=Factor(filled, both.values))
            found[question] = _complete(replace(answers, is_ticked=question in table.export.ticked), table, skipped)
    if len(found) > 1 or len(mapping.answers) > 1:
        del skipped[table, "row", "with an empty label"]
    return found


def _respondents(table: Table, numbers: Factor | None) -> Factor:
    """Returns a `Factor` of each survey row's assessor. A row that names nobody is known by its number."""
    people = table.having("assessor")
    who = numbers or table.ids(people)
    if not (table.typed or people):
        return Factor(who.codes, "respondent " + who.values)
    rows = zip(table.frame.index, who.codes, strict=True)
    return encode(index_of(who.values[code] if code >= 0 else f"row {row}" for row, code in rows))


def _from_headings(table: Table, part: str) -> Factor:
    """Returns a `Factor` of the "item", "assessor" or "label" that each answer column stands for, as `part` asks.

    That is the column's whole heading unless the mapping gives another.
    """
    answers = table.mapping.answers
    return encode(index_of(table.own_name(each.column, getattr(each, part) or each.column) for each in answers))


def _by_heading(table: Table, item: Factor, assessor: Factor | None) -> Iterator[tuple[str, Answers]]:
    """Yields a pair of a name and an `Answers` for each question that the mapping gives the table's answer columns."""
    mapping = table.mapping
    size = len(table.frame)
    is_survey = mapping.layout == "survey"
    people = assessor if mapping.has_assessor_per_column else None
    rounds = table.ids(table.having("round")) if table.having("round") else None
    by_row = Answers(
        gaps(size) if is_survey else item,
        None if people else assessor,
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
        yield question, replace(cells, item=item.take(places)) if is_survey else cells


def _by_question_column(heading: str, answers: Answers) -> Iterator[tuple[str, Answers]]:
    """Yields a pair of a name and an `Answers` for each question in the table's column of questions.

    Without such a column, it yields all the answers under `heading`.
    """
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


def _complete(answers: Answers, table: Table, skipped: Skipped) -> Answers:
    """Returns an `Answers` less those that lack a label, an item or an assessor, which are counted in `skipped`.

    Answers with a weight of 0 are left out too. If nobody is named at all, no assessor is needed.
    """
    is_blank = answers.label.codes < 0
    is_anonymous = np.zeros_like(is_blank) if answers.assessor is None else answers.assessor.codes < 0
    lacks_item = (answers.item.codes < 0) & ~is_blank & ~is_anonymous
    skipped[table, "row", "with an empty label"] += int(np.count_nonzero(is_blank & ~is_anonymous))
    skipped[table, "vote", "with no assessor"] += int(np.count_nonzero(is_anonymous & ~is_blank))
    skipped[table, "vote", "with no item id"] += int(np.count_nonzero(lacks_item))
    unused = is_blank | is_anonymous | lacks_item | (answers.weight == 0)
    return answers.take(~unused) if unused.any() else answers


def _cells(table: Table, columns: Sequence[str]) -> tuple[Ints, Ints, Factor]:
    """Returns a triple for these columns' filled cells: row positions, column positions and a `Factor` of labels.

    Empty cells are included if the mapping reads them as votes.
    """
    size = max(len(table.frame), 1)
    step = max(1, _CELLS_AT_ONCE // size)
    found = []
    labels = []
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
    """Returns an array of a column's numbers of votes, with 0 for a gap. A cell that is no such number is refused."""
    cells = table.frame[column]
    amounts = table.numbers(cells).to_numpy()
    is_gap = cells.isna().to_numpy() | (np.isnan(amounts) & cells.isin(GAPS).to_numpy())
    if (wrong := ~is_gap & ~((amounts >= 0) & (amounts < 2**53))).any():
        row = int(wrong.argmax())
        raise InputError(
            f'{table.name}, row {cells.index[row]}, column "{column}": "{cells.iloc[row]}" is not a number of votes. '
            "Counts must be 0 or more. If the cells are classes, choose another layout (--layout wide)."
        )
    return np.where(is_gap, 0.0, amounts)


def _counts(table: Table, columns: Sequence[str]) -> tuple[Ints, Ints, Floats]:
    """Returns three arrays for these columns' cells that are not 0: row positions, column positions and counts."""
    amounts = np.column_stack([_amounts(table, column) for column in columns])
    rows, places = np.nonzero(amounts)
    return rows, places, amounts[rows, places]


def spread_out(table: Table) -> Table:
    """Returns a cross-table as a `Table` with a numbered row for each item counted, and a column for each assessor."""
    rows, places, amounts = _counts(table, [answer.column for answer in table.mapping.answers])
    if (amounts % 1).any():
        raise InputError(f"{table.name} is a cross-table with fractions. Give the number of items in each cell.")
    limits.check(amounts.sum(), limits.CROSS_TABLE_ITEMS, table.name, "items in a cross-table", "Scale it down.")
    side = table.having("label")
    down = table.labels(table.coded(side[0])) if side else encode(table.frame.index)
    cells = np.repeat(np.arange(len(rows)), amounts.astype(int))
    sides = {"rows": down.take(rows[cells]), "columns": _from_headings(table, "label").take(places[cells])}
    items = pd.RangeIndex(1, len(cells) + 1).astype("str")
    frame = pd.DataFrame({name: side.cells(items) for name, side in sides.items()})
    answers = tuple(Answer(name, assessor=name) for name in sides)
    return Table(replace(table.export, frame=frame), TableMapping(table.name, "votes", "cross-table", answers=answers))
