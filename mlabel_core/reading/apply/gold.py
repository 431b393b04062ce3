"""Known true classes, from a column beside the votes or a table of their own."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Doubt, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading.apply.answers import Answers, questions_by_row
from mlabel_core.reading.apply.classes import Vocabulary, split_ticks
from mlabel_core.reading.cells import Factor, as_text, concatenate, index_of, lookup, positions_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import GAPS, NUMBER
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed


@dataclass(frozen=True, eq=False)
class GoldCells:
    """One table's gold for one question, with the position of each cell's item."""

    table: Table
    column: str
    cells: Factor
    item: Ints


class Gold:
    """Each item's gold as a tuple of keys, which is of one class unless the question is `ticked`.

    With a hierarchy, `lenient`, gold may name leaves that nobody voted for.
    """

    def __init__(
        self,
        sources: Sequence[GoldCells],
        items: int,
        vocabulary: Vocabulary,
        voted: Collection[str],
        *,
        lenient: bool,
        ticked: bool,
    ) -> None:
        self.notes: list[Note] = []
        self.doubts: list[Doubt] = []
        self._vocabulary, self._voted, self._lenient, self._ticked = vocabulary, set(voted), lenient, ticked
        self.coded = Factor(np.full(items, UNKNOWN), index_of([]))
        if sources:
            self._lay(sources, concatenate([self._read(source) for source in sources]))
        self.keys = list(dict.fromkeys(key for each in self.coded.values for key in each))
        self.new_keys = set() if lenient else set(self.keys) - self._voted
        if new := [vocabulary.name(key) for key in sorted(self.new_keys)]:
            self._note("gold-only-class", f"Added {listed(new)} to the classes: the gold has it, but no vote does.")

    def positions(self, position_of: Mapping[str, int]) -> Ints:
        """Returns the position of each item's true class, or UNKNOWN."""
        places = [position_of.get(keys[0], UNKNOWN) if len(keys) == 1 else UNKNOWN for keys in self.coded.values]
        gold = lookup(np.array(places, int), self.coded.codes)
        if not self._ticked and (lost := int(((gold == UNKNOWN) & (self.coded.codes >= 0)).sum())):
            self._note("skipped", f"Skipped the gold of {counted(lost, 'item')}, which is not a leaf of the hierarchy.")
        return gold

    def _lay(self, sources: Sequence[GoldCells], cells: Factor) -> None:
        """Sets each item's gold. A later table corrects an earlier one, and one that contradicts itself gives none."""
        gold, changed = self.coded.codes, np.zeros(len(self.coded.codes), bool)
        starts = np.cumsum([len(source.item) for source in sources])[:-1]
        for source, codes in zip(sources, np.split(cells.codes, starts), strict=True):
            known = (codes >= 0) & (source.item >= 0)
            codes, item = codes[known], source.item[known]
            changed[item[(gold[item] != UNKNOWN) & (gold[item] != codes)]] = True
            gold[item] = codes
            clashing = np.unique(item[gold[item] != codes])
            if source.table.role == "votes":
                changed[clashing] = True
            elif len(clashing):
                gold[clashing] = UNKNOWN
                self.doubts.append(_several_answers(source.table, len(clashing)))
        if changed.any():
            self._note(
                "changed-gold", f"Rows disagree on the gold of {counted(changed.sum(), 'item')}. Kept the later."
            )
        self.coded = Factor(gold, cells.values).used()

    def _read(self, source: GoldCells) -> Factor:
        """Returns one table's gold as tuples of class keys. Gold that shares no class with the votes is refused."""
        table, gold, vocabulary = source.table, source.cells, self._vocabulary
        answers = gold.values.tolist()
        keys: list[tuple[str, ...] | None] = []
        for answer, ticks in zip(answers, split_ticks([*answers, *self._voted], expected=False), strict=False):
            if (key := vocabulary.key(answer)) in self._voted:
                keys.append((key,))
            elif key in GAPS or (len(ticks) != 1 and not self._ticked):
                keys.append(None)
            else:
                keys.append(tuple(sorted(filter(None, map(vocabulary.learn, ticks)))) or None)
        dropped = np.isin(gold.codes, [n for n, key in enumerate(keys) if key is None]).sum()
        self.notes += table.export.origin.skipped(int(dropped), "gold cell", "that name no single class")
        held = {key for each in keys for key in each or ()}
        is_foreign = len(held) > 1 or bool(held & {"true", "false"})
        is_rating = len(self._voted) > 20 and all(map(NUMBER.fullmatch, held))
        if is_foreign and held.isdisjoint(self._voted) and not (self._lenient or is_rating):
            theirs, ours = listed(answers[:3]), listed([vocabulary.name(key) for key in sorted(self._voted)[:3]])
            if table.role == "gold":
                raise InputError(
                    f"{table.name} shares no class with the votes: it has {theirs}, and they have {ours}. Use the same "
                    "names in both, or map one to the other (--rename OLD=NEW)."
                )
            said = f'left out "{source.column}" as gold: {theirs} are not classes.'
            self.notes.append(table.export.origin.note("skipped", said))
            keys = [None] * len(keys)
        return gold.mapped(pd.Series(keys, dtype=object))

    def _note(self, code: str, message: str) -> None:
        """Adds a note."""
        self.notes.append(Note(code, message))


def _several_answers(table: Table, items: int) -> Doubt:
    """Returns the doubt about a table of gold that gives some items differing answers."""
    said = f"{table.name} has differing answers for {counted(items, 'item')}, whose gold is therefore not used."
    other = {"files": {table.name: {"role": "votes"}}}
    return Doubt("gold-differs", f"{said} They may be several people's votes.", other)


def gold_by_question(
    rows: Mapping[Table, Ints], offered: Mapping[str, Answers], main: str | None
) -> tuple[dict[str, list[GoldCells]], list[Note]]:
    """Returns each question's gold. Gold that names no question belongs to the one that has most of its classes."""
    found, notes = defaultdict(list), []
    for table, item in rows.items():
        taken = set()
        for question, gold in sorted(_gold_in(table, item, list(offered)), key=lambda pair: pair[0] is None):
            if question is None and not (table.export.tool and len(offered) > 1):
                question = _by_classes(gold, offered, main)
            if question is None:
                said = f'left out "{gold.column}" as gold: it does not say of which question. Name it QUESTION_gold.'
                notes.append(table.export.origin.note("skipped", said))
            elif question not in taken:
                taken.add(question)
                found[question].append(gold)
    return found, notes


def _gold_in(table: Table, item: Ints, questions: list[str]) -> Iterator[tuple[str | None, GoldCells]]:
    """Yields each of a table's columns of gold, with the question that the gold names or None."""
    columns = [] if table.mapping.layout in ("survey", "cross-table") else table.having("gold")
    cells = {column: table.labels(table.coded(column)) for column in columns}
    if columns and len(questions) > 1 and (asked := questions_by_row(table)):
        for name, rows in zip(asked.values, positions_of(asked.codes, len(asked.values)), strict=True):
            own = name if name in questions else names.spelled(questions, name)
            yield own, GoldCells(table, columns[0], cells[columns[0]].take(rows).used(), item[rows])
    elif len(columns) > 1 and all(names.voter_question(column) == "" for column in columns):
        yield None, GoldCells(table, columns[0], concatenate(list(cells.values())), np.tile(item, len(columns)))
    else:
        for column in columns:
            yield names.question_in(column, questions), GoldCells(table, column, cells[column], item)


def _by_classes(gold: GoldCells, offered: Mapping[str, Answers], main: str | None) -> str | None:
    """Returns the one question that has most of the gold's classes, or in a tie the main question or None."""
    held = set(map(class_key, as_text(gold.cells.values[:200]).dropna()))
    shared = {
        name: len(held.intersection(map(class_key, as_text(answers.label.values[:1000]).dropna())))
        for name, answers in offered.items()
    }
    best = [name for name, number in shared.items() if number == max(shared.values())]
    return best[0] if len(best) == 1 else main if main in best else None
