"""Follows a table's mapping, to get one entry for each answer to each of its questions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Note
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
    positions_of,
    text_cells,
)
from mlabel_core.reading.columns.profile import GAPS
from mlabel_core.reading.features import to_numbers
from mlabel_core.reading.mapping import Answer
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.threads import in_threads

_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Answers:
    """The answers to one question as they were written, with one entry for each.

    Attributes:
        item: its values also hold the items that got no answer.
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
    file: Ints | None = None
    lists_candidates: bool = False
    is_ticked: bool = False
    classes: tuple[Hashable, ...] = ()

    def __len__(self) -> int:
        return len(self.label.codes)

    def take(self, rows: Bools | Ints) -> "Answers":
        """Returns the chosen answers."""
        factors: dict[str, Any] = {key: each.take(rows) for key, each in vars(self).items() if isinstance(each, Factor)}
        arrays: dict[str, Any] = {key: each[rows] for key, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **factors, **arrays)


@dataclass(frozen=True, eq=False)
class Collected:
    """One table's answers by question, all over the same items and assessors.

    Attributes:
        item: each row's or, in a survey, each answer column's.
        assessor: each row's, where a row is one person's.
        dropped: the number of answers that lacked an item or an assessor.
    """

    table: Table
    answers: dict[str, Answers]
    item: Factor
    assessor: Factor | None = None
    notes: tuple[Note, ...] = ()
    dropped: int = 0


def collect(table: Table, numbers: Factor | None = None) -> Collected:
    """Returns the table's answers. `numbers` are the rows' ids, where no column gives them."""
    if table.mapping.layout == "cross-table":
        return _cross_table(table)
    item, assessor = _ids(table, numbers)
    answers: dict[str, Answers] = {}
    skipped: Counter[tuple[str, str]] = Counter()
    for question, block in _by_question(table, _blocks(table, item, assessor)):
        if (blank := table.mapping.blanks.get(question, table.mapping.blanks.get("*"))) is not None:
            both = concatenate([block.label, constant(blank, 1)])
            block = replace(block, label=Factor(np.where(both.codes < 0, both.codes[-1], both.codes)[:-1], both.values))
        answers[question] = replace(_complete(block, skipped), is_ticked=question in table.export.ticked)
    if len(answers) > 1 or len(table.mapping.answers) > 1:
        del skipped["row", "with an empty label"]
    notes = tuple(note for reason, number in skipped.items() for note in table.export.origin.skipped(number, *reason))
    dropped = sum(number for (noun, _), number in skipped.items() if noun == "vote")
    return Collected(table, answers, item, assessor, notes, dropped)


def questions_by_row(table: Table) -> Factor | None:
    """Returns the question of each row, if a column names it."""
    coded = next(map(table.coded, table.having("question")), None)
    if coded is None or not len(coded.values):
        return None
    texts = as_text(coded.values).to_series()
    return coded.mapped(texts.groupby(texts.str.casefold().to_numpy()).transform("first"))


def _ids(table: Table, numbers: Factor | None) -> tuple[Factor, Factor | None]:
    """Returns each row's item and assessor. In a survey the items are those of the answer columns."""
    mapping, people = table.mapping, table.having("assessor")
    if mapping.layout == "survey":
        item = encode(index_of(table.own_name(each.column, each.item or each.column) for each in mapping.answers))
        who = table.ids(people) if people or numbers is None else numbers
        if mapping.assessor and not people:
            return item, constant(mapping.assessor, len(table.frame))
        if not (table.typed or people):
            return item, Factor(who.codes, "respondent " + who.values)
        named = zip(table.frame.index, who.codes, strict=True)
        return item, encode(index_of(who.values[code] if code >= 0 else f"row {row}" for row, code in named))
    encodings: list[Callable[[], Any]] = [
        lambda: numbers or table.ids(table.having("item")),
        lambda: people and table.ids(people),
        lambda: [table.coded(answer.column) for answer in mapping.answers[:1]],
    ]
    item, assessor, _ = in_threads(call, encodings)
    if assessor and len(assessor.values):
        return item, assessor
    if mapping.assessor and mapping.layout == "long":  # An item's first answer is one person's, and so on.
        places = pd.Series(item.codes).groupby(item.codes).cumcount() + 1
        return item, encode(f"{mapping.assessor} " + places.astype("str"))
    return item, constant(mapping.assessor, len(table.frame)) if mapping.assessor else None


def _blocks(table: Table, item: Factor, assessor: Factor | None) -> Iterator[tuple[str, Ints | None, Answers]]:
    """Yields each question's name, the row of each of its answers (None if there is one a row) and the answers."""
    mapping, size = table.mapping, len(table.frame)
    rounds = table.ids(table.having("round")) if table.having("round") else None
    by_row = Answers(
        item,
        assessor,
        constant("", size),
        weight=next((_amounts(table, column) for column in table.having("count")), None),
        time=next((Factor(np.arange(size), pd.Index(table.frame[c])) for c in table.having("time")), None),
        round=constant(mapping.round, size) if mapping.round else rounds,
        lists_candidates=mapping.layout == "candidates",
        classes=table.export.classes,
    )
    by_question = defaultdict(list)
    for position, answer in enumerate(mapping.answers):
        by_question[answer.question].append(position)
    people, is_survey = _people(table), mapping.layout == "survey"
    for question, positions in by_question.items():
        own = [mapping.answers[position] for position in positions]
        if len(own) == 1 and not (people or is_survey or own[0].label or own[0].round):
            yield question, None, replace(by_row, label=table.labels(table.coded(own[0].column)))
            continue
        if own[0].label:
            rows, places, label, weight = _counts(table, own)
            cells = replace(by_row.take(rows), label=label, weight=weight, classes=tuple(label.values))
        else:
            rows, places, label = _cells(table, own)
            cells = (replace(by_row, item=by_row.label) if is_survey else by_row).take(rows)
            cells = replace(cells, label=label)
        if any(answer.round for answer in own):
            cells = replace(cells, round=encode(index_of(answer.round or None for answer in own)).take(places))
        places = np.array(positions)[places]
        if people:
            cells = replace(cells, assessor=people.take(places * size + rows if own[0].assessor_column else places))
        yield question, rows, replace(cells, item=item.take(places)) if is_survey else cells


def _people(table: Table) -> Factor | None:
    """Returns the assessor of each answer column or, where other columns name the assessors, of each cell."""
    answers = table.mapping.answers
    if answers and all(answer.assessor_column for answer in answers):
        return concatenate([table.ids([answer.assessor_column]) for answer in answers])
    if any(answer.assessor for answer in answers):
        return encode(index_of(table.own_name(each.column, each.assessor or each.column) for each in answers))
    return None


def _cells(table: Table, answers: Sequence[Answer]) -> tuple[Ints, Ints, Factor]:
    """Returns the row, the column and the label of each cell. Empty cells are kept only if they are votes."""
    size, found, labels = len(table.frame), [], []
    step = max(1, _CELLS_AT_ONCE // max(size, 1))
    for start in range(0, len(answers), step):
        columns = [table.frame[answer.column] for answer in answers[start : start + step]]
        cells = columns if table.typed else list(map(text_cells, columns))
        is_few = len(cells) < 30 and all(map(is_text, cells))  # One call on many columns costs less than one on each.
        coded = concatenate(in_threads(encode, cells)) if is_few else encode(pd.concat(cells, ignore_index=True))
        kept = np.arange(len(coded.codes)) if table.mapping.blanks else np.flatnonzero(coded.codes >= 0)
        found.append(kept + start * size)
        labels.append(coded.take(kept))
    places, rows = np.divmod(np.concatenate(found), max(size, 1))
    return rows, places, table.labels(concatenate(labels))


def _by_question(table: Table, blocks: Iterator[tuple[str, Ints | None, Answers]]) -> Iterator[tuple[str, Answers]]:
    """Yields each question's answers, split by the column that names the question if there is one."""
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


def _complete(answers: Answers, skipped: Counter[tuple[str, str]]) -> Answers:
    """Returns the answers that have a label, an item and an assessor, and counts the others in `skipped`."""
    is_blank = answers.label.codes < 0
    is_anonymous = np.zeros_like(is_blank) if answers.assessor is None else answers.assessor.codes < 0
    is_nameless = (answers.item.codes < 0) & ~is_blank & ~is_anonymous
    skipped["row", "with an empty label"] += int((is_blank & ~is_anonymous).sum())
    skipped["vote", "with no assessor"] += int((is_anonymous & ~is_blank).sum())
    skipped["vote", "with no item id"] += int(is_nameless.sum())
    unused = is_blank | is_anonymous | is_nameless
    unused = unused if answers.weight is None else unused | (answers.weight == 0)
    return answers.take(~unused) if unused.any() else answers


def _amounts(table: Table, column: str) -> Floats:
    """Returns a column's numbers of votes, with 0 for a gap."""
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


def _counts(table: Table, answers: Sequence[Answer]) -> tuple[Ints, Ints, Factor, Floats]:
    """Returns the row, the column, the class and the number in each cell that is not 0."""
    amounts = np.column_stack([_amounts(table, answer.column) for answer in answers])
    rows, places = np.nonzero(amounts)
    classes = encode(index_of(table.own_name(answer.column, answer.label or answer.column) for answer in answers))
    return rows, places, classes.take(places), amounts[rows, places]


def _cross_table(table: Table) -> Collected:
    """Returns two assessors' votes on as many numbered items as the cells count."""
    rows, _, across, amounts = _counts(table, table.mapping.answers)
    if (amounts % 1).any():
        raise InputError(f"{table.name} is a cross-table with fractions. Give the number of items in each cell.")
    limits.check(amounts.sum(), limits.CROSS_TABLE_ITEMS, table.name, "items in a cross-table", "Scale it down.")
    side = table.having("label")
    down = table.labels(table.coded(side[0])) if side else encode(table.frame.index)
    cells = np.repeat(np.arange(len(rows)), amounts.astype(int))
    item = Factor(np.arange(len(cells)), pd.RangeIndex(1, len(cells) + 1).astype("str"))
    assessor = Factor(np.repeat([0, 1], len(cells)), index_of(["rows", "columns"]))
    label = concatenate([down.take(rows[cells]), across.take(cells)])
    answers = Answers(item.take(np.tile(item.codes, 2)), assessor, label)
    said = "took it as two assessors' classes against each other, and numbered the items counted."
    return Collected(
        table, {"": answers.take(label.codes >= 0)}, item, notes=(table.export.origin.note("cross-table", said),)
    )
