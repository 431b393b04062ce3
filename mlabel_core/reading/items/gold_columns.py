"""Which question each column of gold belongs to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mlabel_core.data.dataset import Note
from mlabel_core.reading.cells import as_text, concatenate, positions_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import spelling
from mlabel_core.reading.items.facts import Facts
from mlabel_core.reading.tables.values import as_labels
from mlabel_core.reading.votes.answers import Answers
from mlabel_core.reading.votes.collecting import questions_by_row
from mlabel_core.reading.votes.gold import GoldCells


def gold_by_question(
    joined: Sequence[Facts], offered: Mapping[str, Answers], main: str | None
) -> tuple[dict[str, list[GoldCells]], list[Note]]:
    """Gold that names no question is the `main` one's or, with none, that of the only one that has its classes."""
    found, notes = defaultdict(list), []
    for facts in joined:
        taken = set()
        for question, gold in sorted(_gold_in(facts, list(offered)), key=lambda pair: pair[0] is None):
            if question is None and not (facts.table.export.tool and len(offered) > 1):
                question = _by_classes(gold, offered, main)
            if question is None:
                said = f'left out "{gold.column}" as gold: it does not say of which question. Name it QUESTION_gold.'
                notes.append(facts.table.origin.note("skipped", said))
            elif question not in taken:
                taken.add(question)
                found[question].append(gold)
    return found, notes


def question_in(column: str, questions: Sequence[str]) -> str | None:
    """The question with the longest name that is in the column's."""
    within = [name for name in questions if f" {names.words(name)} " in f" {names.words(column)} "]
    return names.spelled(questions, column) or max(within, key=len, default=None)


def _gold_in(facts: Facts, questions: list[str]) -> Iterator[tuple[str | None, GoldCells]]:
    table = facts.table
    columns = [] if table.layout in ("survey", "cross-table") else table.having("gold")
    cells = {column: as_labels(table, table.cells.coded(column)) for column in columns}
    if columns and len(questions) > 1 and (asked := questions_by_row(table)):
        for name, rows in zip(asked.values, positions_of(asked.codes, len(asked.values)), strict=True):
            own = name if name in questions else names.spelled(questions, name)
            yield own, GoldCells(table, columns[0], cells[columns[0]].take(rows).used(), facts.item[rows])
    elif len(columns) > 1 and all(names.voter_question(column) == "" for column in columns):
        item = np.tile(facts.item, len(columns))
        yield None, GoldCells(table, columns[0], concatenate(list(cells.values())), item)
    else:
        for column in columns:
            yield question_in(column, questions), GoldCells(table, column, cells[column], facts.item)


def _by_classes(gold: GoldCells, offered: Mapping[str, Answers], main: str | None) -> str | None:
    if len(offered) == 1:
        return next(iter(offered))
    held = set(map(spelling, as_text(gold.cells.values[:200]).dropna()))
    shared = {
        name: len(held.intersection(map(spelling, as_text(answers.label.values[:1000]).dropna())))
        for name, answers in offered.items()
    }
    best = [name for name, number in shared.items() if number == max(shared.values())]
    return best[0] if len(best) == 1 else main if main in best else None
