"""One question's answers and gold as a Dataset."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Doubt, Note, Votes
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading import limits
from mlabel_core.reading.apply.answers import Answers
from mlabel_core.reading.apply.classes import Vocabulary, leaves_of, split_ticks
from mlabel_core.reading.apply.pooling import Pool
from mlabel_core.reading.apply.repeats import counted_answers, seconds
from mlabel_core.reading.cells import Factor, as_text, concatenate, gaps, index_of, lookup, text_of, united
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import GAPS, NUMBER
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, natural_key, shortened


@dataclass(frozen=True, eq=False)
class GoldCells:
    """One table's gold for one question, with the position of each cell's item."""

    table: Table
    column: str
    cells: Factor
    item: Ints


class Question:
    """One question's answers, each a tuple of its classes' keys, with one for each item, assessor and round.

    `file` is what messages call the question's files. Making one raises an InputError if the answers are no votes.
    """

    def __init__(self, answers: Answers, options: ReadOptions, file: str) -> None:
        """Reads the answers' classes, and keeps the answers that are votes and not repeats."""
        self.options = options
        self.file = file
        self.notes = list[Note]()
        self.doubts = list[Doubt]()
        self.vocabulary = Vocabulary(options, file, self.notes)
        label = self.vocabulary.read(answers) if len(answers) else gaps(0)
        if not any(label.values) and not options.classes:
            raise InputError(
                f"{file} has no votes: every label is empty or skipped. Export it again once items are "
                "labelled, or say which column holds the votes (--column NAME=label)."
            )
        answers = replace(answers, label=label)
        is_vote = label.codes >= 0
        answers = answers if is_vote.all() else answers.take(is_vote)
        answers, self.repeats = counted_answers(answers, options, file, self.notes)
        self.answers = replace(answers, label=answers.label.used())
        self.voted = {key for keys in self.answers.label.values for key in keys}
        self.has_ticks = answers.is_ticked or any(len(keys) != 1 for keys in self.answers.label.values)

    def is_in(self, hierarchies: Sequence[Table]) -> bool:
        """Returns whether the hierarchies name any of this question's classes."""
        cells = (cell for table in hierarchies for cell in table.frame.to_numpy(object).ravel())
        return not self.voted.isdisjoint(map(self.vocabulary.key, cells))

    def datasets(
        self, shared: Dataset, golds: Sequence[GoldCells], hierarchies: Sequence[Table], *, each: bool
    ) -> dict[str, Dataset]:
        """Returns a dict whose one entry, under "", is the `shared` Dataset with this question's votes and gold.

        With `each`, the dict has a yes/no Dataset for each class instead, by the class's name.
        """
        vocabulary = self.vocabulary
        size = len(shared.items)
        is_tree = bool(hierarchies or self.options.class_separator)
        self.voted.update(filter(None, map(vocabulary.learn, (*self.answers.classes, *self.options.classes))))
        gold = self._gold([self._gold_keys(own, is_tree, each) for own in golds], size)
        used = self.voted.union(*gold.values)
        leaves = leaves_of(used, hierarchies, vocabulary) if is_tree else {key: frozenset([key]) for key in used}
        if unknown := [vocabulary.name(key) for key in sorted(self.voted - leaves.keys())]:
            raise InputError(
                f"The votes name {counted(len(unknown), 'unknown class', 'unknown classes')}, {listed(unknown)}, which "
                f"the hierarchy in {hierarchies[0].name} lacks. Add a row for each (leave the parent empty for none), "
                "or rename it (--rename)."
            )
        keys = sorted(frozenset().union(*leaves.values()), key=lambda key: _sort_key(vocabulary.name(key)))
        classes = index_of(map(vocabulary.name, keys))
        position = {key: place for place, key in enumerate(keys)}
        if not all(NUMBER.fullmatch(text_of(name) or "") for name in classes):
            limits.check(len(keys), limits.CLASSES, self.file, "classes", "If they are free text, name another column.")
            limits.check(size * len(keys), limits.ITEMS_BY_CLASSES, self.file, "items × classes", "Split the items.")

        def members(named: Iterable[str]) -> tuple[int, ...]:
            """Returns the sorted positions of the classes that these keys stand for."""
            return tuple(sorted({position[leaf] for key in named for leaf in leaves.get(key, ())}))

        true = Factor(gold.codes, index_of(map(members, gold.values)))
        known = lookup(np.array([own[0] if len(own) == 1 else UNKNOWN for own in true.values], int), true.codes)
        gold_only = [] if is_tree else sorted(used - self.voted)
        data = replace(shared, classes=classes, gold=known, gold_only=members(gold_only))
        data = self._with_votes(data, list(map(members, self.answers.label.values)))
        if not each:
            self.notes += _on_classes(data, list(map(vocabulary.name, gold_only)), (true.codes >= 0).sum())
        data = data.with_origin(notes=(*self.notes, *_on_coverage(data)))
        return {label: self._in_rounds(own) for label, own in (_yes_or_no(data, true) if each else [("", data)])}

    def _with_votes(self, data: Dataset, members: list[tuple[int, ...]]) -> Dataset:
        """Returns the data with the answers as its votes, given the classes' positions in each distinct answer."""
        answers = self.answers
        sets = {own: len(data.classes) + n for n, own in enumerate(sorted({own for own in members if len(own) != 1}))}
        choice = np.array([sets[own] if own in sets else own[0] for own in members], np.intp)[answers.label.codes]
        weight = np.ones(len(choice)) if answers.weight is None else answers.weight
        people = answers.assessor.used() if answers.assessor and answers.assessor.codes.min(initial=0) >= 0 else None
        times = seconds(answers.time, self.options.dates) if answers.time else []
        time = times[0] if len(times) == 1 and not np.isnan(times[0]).all() else None
        votes = Votes(answers.item.codes, people.codes if people else None, choice, weight, tuple(sets), time)
        return replace(data, votes=votes, assessors=people.values if people else None)

    def _in_rounds(self, data: Dataset) -> Dataset:
        """Returns the Dataset with a Dataset for each round in its `rounds`, and only the latest votes in its `votes`.

        Data with fewer than two rounds is returned unchanged.
        """
        if self.answers.round is None or len(np.unique((coded := self.answers.round.used()).codes)) < 2:
            return data
        titles = as_text(coded.values).tolist()
        is_numbered = all(any(map(str.isdigit, title)) for title in titles)
        order = sorted(range(len(titles)), key=lambda code: natural_key(titles[code]) if is_numbered else code)
        if coded.codes.min() < 0:  # Votes that name no round came before the first that does.
            titles, order = [*titles, "earlier" if "1" in titles else "1"], [len(titles), *order]
        place = np.argsort(order)[coded.codes]
        rounds = {titles[code]: replace(data, votes=data.votes.where(place == n)) for n, code in enumerate(order)}
        said = f"Read {len(rounds):,} rounds, {listed(list(rounds))}."
        pairs = self.answers.pairs()
        if pairs is not None and self.options.repeats != "all":
            last = pd.Series(place).groupby(pairs).transform("max").to_numpy()
            data = replace(data, votes=data.votes.where(place == last))
        if earlier := len(place) - len(data.votes):
            said += f" Figures that are not by round use each assessor's latest vote, and so leave out {earlier:,}."
        return replace(data, rounds=rounds).noting(Note("rounds", said))

    def _gold_keys(self, gold: GoldCells, is_tree: bool, each: bool) -> GoldCells:
        """Returns one table's `GoldCells` with each cell turned into a tuple of its classes' keys.

        Gold that shares no class with the votes is refused, unless it may name the leaves of a hierarchy.
        """
        origin = gold.table.origin
        vocabulary = self.vocabulary
        written = gold.cells.values.tolist()
        keys: list[tuple[str, ...] | None] = []
        for answer, ticks in zip(written, split_ticks([*written, *self.voted]), strict=False):
            if (key := vocabulary.key(answer)) and key in self.voted:
                keys.append((key,))
            elif key in GAPS or (len(ticks) != 1 and not each):
                keys.append(None)
            else:
                keys.append(tuple(sorted(filter(None, map(vocabulary.learn, ticks)))) or None)
        cells = gold.cells.mapped(pd.Series(keys, dtype=object))
        dropped = ((cells.codes < 0) & (gold.cells.codes >= 0)).sum()
        self.notes += origin.skipped(dropped, "gold cell", "that name no single class")
        held = set[str]().union(*cells.values)
        is_foreign = held.isdisjoint(self.voted) and (len(held) > 1 or bool(held & {"true", "false"}))
        is_rating = len(self.voted) > 20 and all(map(NUMBER.fullmatch, held))
        if is_tree or is_rating or not is_foreign:
            return replace(gold, cells=cells)
        theirs, ours = listed(written[:3]), listed([vocabulary.name(key) for key in sorted(self.voted)[:3]])
        if gold.table.role == "gold":
            raise InputError(
                f"{origin.name} shares no class with the votes: it has {theirs}, and they have {ours}. Use the same "
                "names in both, or map one to the other (--rename OLD=NEW)."
            )
        self.notes.append(origin.note("skipped", f'left out "{gold.column}" as gold: {theirs} are not classes.'))
        return replace(gold, cells=gaps(len(gold.item)))

    def _gold(self, sources: Sequence[GoldCells], size: int) -> Factor:
        """Returns a `Factor` with each item's gold, as a tuple of its classes' keys, or a gap if it has none.

        A later table corrects an earlier one, and a table that contradicts itself about an item gives it none.
        """
        gold, *columns = united([gaps(size), *(source.cells for source in sources)])
        true = gold.codes
        changed = np.zeros(size, bool)
        for source, cells in zip(sources, columns, strict=True):
            known = (cells.codes >= 0) & (source.item >= 0)
            codes, item = cells.codes[known], source.item[known]
            changed[item[(true[item] != UNKNOWN) & (true[item] != codes)]] = True
            true[item] = codes
            clashing = np.unique(item[true[item] != codes])
            if source.table.role == "votes":
                changed[clashing] = True
            elif len(clashing):
                true[clashing] = UNKNOWN
                self.doubts.append(_on_differing_gold(source.table.name, len(clashing)))
        if changed.any():
            said = f"Rows disagree on the gold of {counted(changed.sum(), 'item')}. Kept the later."
            self.notes.append(Note("changed-gold", said))
        return gold.used()


def gold_by_question(pool: Pool, main: str | None) -> dict[str, list[GoldCells]]:
    """Returns a dict from each question's name to a list of `GoldCells`, one for each table that has gold for it.

    Gold that names no question belongs to the one that has most of its classes.
    """
    found = defaultdict[str, list[GoldCells]](list)
    for table, item in pool.rows.items():
        for question, gold in sorted(_gold_in(table, item, list(pool.answers)), key=lambda pair: pair[0] is None):
            if question is None and not (table.export.tool and len(pool.answers) > 1):
                question = _question_with(gold.cells, pool.answers, main)
            if question is None:
                said = f'left out "{gold.column}" as gold: it does not say of which question. Name it QUESTION_gold.'
                pool.notes.append(table.origin.note("skipped", said))
            elif not any(other.table is table for other in found[question]):
                found[question].append(gold)
    return found


def _gold_in(table: Table, item: Ints, questions: list[str]) -> Iterator[tuple[str | None, GoldCells]]:
    """Yields a pair for each of a table's columns of gold: the name of its question or None, and its `GoldCells`."""
    columns = [] if table.mapping.layout == "survey" else table.having("gold")
    cells = {column: table.labels(table.coded(column)) for column in columns}
    if columns and len(questions) > 1 and (asked := table.questions()):
        for name, rows in asked.rows_by_value().items():
            gold = GoldCells(table, columns[0], cells[columns[0]].take(rows).used(), item[rows])
            yield names.spelled(questions, name), gold
    elif len(columns) > 1 and all(names.voter_question(column) == "" for column in columns):
        yield None, GoldCells(table, columns[0], concatenate(list(cells.values())), np.tile(item, len(columns)))
    else:
        yield from ((names.question_in(c, questions), GoldCells(table, c, cells[c], item)) for c in columns)


def _question_with(gold: Factor, questions: Mapping[str, Answers], main: str | None) -> str | None:
    """Returns the name of the question that has most of the gold's classes, or in a tie the main question or None."""
    held = set(map(class_key, as_text(gold.values[:200]).dropna()))
    classes = {name: map(class_key, as_text(own.label.values[:1000]).dropna()) for name, own in questions.items()}
    shared = {name: len(held.intersection(own)) for name, own in classes.items()}
    best = [name for name, number in shared.items() if number == max(shared.values())]
    return best[0] if len(best) == 1 else main if main in best else None


def _yes_or_no(data: Dataset, gold: Factor) -> Iterator[tuple[str, Dataset]]:
    """Yields each class's name and its yes/no Dataset. `gold` has the positions of each item's true classes."""
    limits.check(len(data.classes), limits.QUESTIONS, data.name, "questions", "Ticks that differ so much may be text.")
    limits.check(len(data.classes) * len(data.votes), limits.CELLS, data.name, "yes/no votes", "Merge rare classes.")
    ticked = data.membership.tocsc()
    no_and_yes = index_of(["no", "yes"])
    for position in sorted(range(len(data.classes)), key=lambda place: natural_key(data.classes[place])):
        said: Ints = ticked[:, [position]].toarray()[:, 0].astype(np.intp)
        known = lookup(np.array([position in each for each in gold.values], np.intp), gold.codes)
        votes = replace(data.votes, choice=said[data.votes.choice], class_sets=())
        yield str(data.classes[position]), replace(data, classes=no_and_yes, votes=votes, gold=known, gold_only=())


def _sort_key(name: Hashable) -> tuple[bool, float, str]:
    """Returns a key that sorts numbers by value, before texts."""
    return (False, name, "") if isinstance(name, int | float) else (True, 0, str(name))


def _on_differing_gold(table: str, items: int) -> Doubt:
    """Returns the `Doubt` about a table of gold that gives some items differing answers."""
    said = f"{table} has differing answers for {counted(items, 'item')}, whose gold is therefore not used."
    return Doubt("gold-differs", f"{said} They may be several people's votes.", {"files": {table: {"role": "votes"}}})


def _on_classes(data: Dataset, gold_only: list[Hashable], with_gold: int) -> Iterator[Note]:
    """Yields notes on votes for several classes, on gold that adds a class or is no leaf, and on a lone class."""
    if data.votes.class_sets:
        several = counted(data.votes.weight[data.votes.choice >= len(data.classes)].sum(), "vote")
        yield Note("class-sets", f'Read {several} for a superclass or several classes as "one of these".')
    if gold_only:
        yield Note("gold-only-class", f"Added {listed(gold_only)} to the classes: the gold has it, but no vote does.")
    if lost := with_gold - (data.gold != UNKNOWN).sum():
        yield Note("skipped", f"Skipped the gold of {counted(lost, 'item')}, which is not a leaf of the hierarchy.")
    if len(data.classes) == 1:
        yield Note("one-class", f'Every vote is for "{shortened(str(data.classes[0]), 60)}": there is only one class.')


def _on_coverage(data: Dataset) -> Iterator[Note]:
    """Yields notes on items with no vote, and on data with one assessor or with no item that has two votes."""
    voted = (np.bincount(data.votes.item) > 0).sum()
    people = 0 if data.assessors is None else len(data.assessors)
    if voted < len(data.items):
        yield Note("unvoted-items", f"Kept {counted(len(data.items) - voted, 'item')} with no vote.")
    if people > 1 and voted == len(data.votes):
        yield Note("no-overlap", "No item has two votes, so the assessors cannot be compared.")
    if people == 1:
        yield Note("one-assessor", "There is only one assessor. Add the others' files to compare them.")
