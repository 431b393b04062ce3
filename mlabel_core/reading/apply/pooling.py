"""Puts several tables' answers together, a later table's as later rows, with one spelling for each id."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
from mlabel_core.reading.apply.answers import Answers, Skipped, collect, ids_in, spread_out
from mlabel_core.reading.cells import Factor, concatenate, count_repeats, encode, gaps, joined, of_one_type, united
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.result import UNNAMED
from mlabel_core.reading.table import Table, title_of
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed


class Pool:
    """The answers in several tables, over one list of items and one list of assessors.

    Attributes:
        name: what messages call the tables.
        tables: those that hold the answers.
        answers: all the tables' answers to each question.
        assessors: their names. It is empty if no table names any.
        rows: for each table about items, the position among `items` of each row's item, or -1.
        people: for each table whose rows are each one person's, the position of that person among `assessors`.
        on_skipped: a note on each kind of answer that lacked a label, an item or an assessor.
        incomplete: the number of answers that lacked an item or an assessor.
        notes, doubts: on all that was numbered, merged or left out.
    """

    def __init__(self, tables: Sequence[Table], options: ReadOptions) -> None:
        """Collects the tables' answers, merges their ids, and leaves out copies and the unwanted assessors."""
        self.name = title_of(tables)
        self.tables = [spread_out(table) if table.mapping.layout == "cross-table" else table for table in tables]
        self.options = options
        self.notes = list[Note]()
        self.doubts = list[Doubt]()
        numbers = self._number_rows()
        ids = {table: ids_in(table, numbers.get(table)) for table in self.tables}
        items = _in_common({table: item for table, (item, _) in ids.items()})
        people = _in_common({table: assessor for table, (_, assessor) in ids.items() if assessor})
        skipped: Skipped = Counter()
        self.answers = self._by_question([collect(table, items[table], people.get(table), skipped) for table in ids])
        self.on_skipped = [note for (table, *why), n in skipped.items() for note in table.origin.skipped(n, *why)]
        self.incomplete = sum(number for (_, noun, _), number in skipped.items() if noun == "vote")
        if people and not any(table.typed for table in tables):
            people = self._merge_case("assessor", people)
            items = self._merge_case("item", items)
        self.items = items[self.tables[0]].values
        self.assessors = next(iter(people.values()), gaps(0)).values
        self.rows = {table: item.codes for table, item in items.items()}
        self.people = {table: own.codes for table, own in people.items() if not table.mapping.has_assessor_per_column}
        for question, own in self.answers.items():
            if own.file is not None and own.assessor is None and options.repeats != "all":
                self.answers[question] = self._without_copies(own)
        if options.without:
            self._leave_out(options.unwanted(self.assessors))

    def _number_rows(self) -> dict[Table, Factor]:
        """Returns a dict from each table that has no id column to a `Factor` of row numbers, which serve as its ids.

        The numbers run across the files, so that a second batch does not overwrite the first.
        """
        numbered: dict[Table, Ints] = {}
        for table in self.tables:
            is_survey = table.mapping.layout == "survey"
            has_ids = table.typed or table.having("assessor" if is_survey else "item")
            if has_ids or table.mapping.layout == "cross-table":
                continue
            earlier = {each: own for each, own in numbered.items() if (each.mapping.layout == "survey") == is_survey}
            numbered[table], said = _later_numbers(table, earlier) if earlier else (np.flatnonzero(table.kept) + 1, "")
            if said:
                self.notes.append(table.origin.note("numbered-rows", f"it has no id column, so {said}."))
        return {table: encode(pd.Index(own).astype("str")) for table, own in numbered.items()}

    def _merge_case(self, kind: str, by_table: dict[Table, Factor]) -> dict[Table, Factor]:
        """Returns a dict from each table to a `Factor` of its ids, with such as "Alice" and "alice" merged.

        `kind` is "item" or "assessor".

        It merges them in the answers too, but nowhere if case is seen to count. The spelling that wins is the commonest
        in the earliest file that has the id, so a later batch changes none.
        """
        ids = next(iter(by_table.values())).values
        lower = ids.str.lower()
        if lower.equals(ids) or not (twins := lower.duplicated(keep=False)).any():
            return by_table
        spelled = ids[twins]
        columns = {question: column for question, own in self.answers.items() if (column := getattr(own, kind))}
        times = sum(np.bincount(each.codes + 1, minlength=len(ids) + 1)[1:] for each in (gaps(0), *columns.values()))
        first = np.argmax([np.isin(np.flatnonzero(twins), each.codes) for each in by_table.values()], axis=0)
        best = {text.lower(): text for *_, text in sorted(zip(-first, np.compress(twins, times), spelled, strict=True))}
        new = encode(ids.where(~twins, lower.map(best.get)))
        merged = {name: replace(self.answers[name], **{kind: each.recoded(new)}) for name, each in columns.items()}
        is_plain = all(text in (text.lower(), text.upper(), text.title(), text.capitalize()) for text in spelled)
        pair = f'"{spelled[0]}" and "{spelled[lower[twins] == spelled[0].lower()][1]}"'
        if not is_plain or any(_repeats(own) > _repeats(self.answers[name]) for name, own in merged.items()):
            said = f"Kept apart {len(spelled):,} {kind} ids that differ only in case, such as {pair}."
            self.notes.append(Note("similar-ids", said))
            return by_table
        number = counted(len(spelled) - len(best), f"{kind} id")
        said = f"Merged {number} with another that differs only in case, such as {pair}."
        self.notes.append(Note("merged-ids", said))
        self.answers |= merged
        return {table: each.recoded(new) for table, each in by_table.items()}

    def _by_question(self, by_table: Sequence[dict[str, Answers]]) -> dict[str, Answers]:
        """Returns a dict from each question's name, as first spelled, to one `Answers` with those of all the tables."""
        if len(by_table) == 1:
            return {name or UNNAMED: own for name, own in by_table[0].items()}
        found = defaultdict(list)
        spelled = dict[str, str]()
        for file, questions in enumerate(by_table):
            for name, own in questions.items():
                question = spelled.setdefault(folded(name or UNNAMED), name or UNNAMED)
                found[question].append(replace(own, file=np.full(len(own), file)))
        if any(len({own.assessor is None for own in parts}) > 1 for parts in found.values()):
            self.notes.append(Note("no-assessors", "Some of the files do not say who voted, so no assessor is named."))
        return {question: _concatenate(parts) for question, parts in found.items()}

    def _without_copies(self, answers: Answers) -> Answers:
        """Returns anonymous `Answers` less those on an item for which an earlier file has exactly the same ones."""
        votes = pd.DataFrame({"file": answers.file, "item": answers.item.codes})
        cast = pd.DataFrame({"label": answers.label.codes, "weight": answers.weight})
        hashes = pd.util.hash_pandas_object(cast, index=False).groupby([votes["file"], votes["item"]]).transform("sum")
        is_copy = (votes["file"] != votes["file"].groupby([votes["item"], hashes]).transform("min")).to_numpy()
        if copies := votes["item"][is_copy].nunique():
            said = f"Counted once the votes on {counted(copies, 'item')} that a later file repeats exactly."
            self.notes.append(Note("repeated-votes", said))
        if summed := int((votes[~is_copy].groupby("item")["file"].nunique() > 1).sum()):
            self.notes.append(Note("summed-votes", f"Added up different files' votes on {counted(summed, 'item')}."))
        return answers.take(~is_copy)

    def _leave_out(self, unwanted: Sequence[str]) -> None:
        """Removes the answers of these assessors, with a note that says so."""
        leaving = np.flatnonzero(self.assessors.isin(unwanted))
        for question, own in self.answers.items():
            self.answers[question] = own.take(~np.isin(own.assessor.codes, leaving)) if own.assessor else own
        if unwanted:
            self.notes.append(Note("not-assessors", f"Did not count {listed(unwanted)} as an assessor."))
        else:
            said = f"No assessor is {listed(self.options.without)}, so leaving them out changed nothing."
            self.notes.append(Note("unused-option", said))


def _in_common(ids: dict[Table, Factor]) -> dict[Table, Factor]:
    """Returns a dict from each table to its `Factor` of ids, recoded so that an id has one code in all the tables."""
    return dict(zip(ids, united(of_one_type(list(ids.values()))), strict=True)) if len(ids) > 1 else ids


def _later_numbers(table: Table, earlier: dict[Table, Ints]) -> tuple[Ints, str]:
    """Returns a pair: an array of the numbers that serve as ids for a later file's rows, and a clause for a note.

    A row that matches an earlier file's gets that row's number. The clause says how they were found, and may be empty.
    """
    size = len(table.frame)
    last = list(earlier)[-1]
    same_voters = [each for each in earlier if _voters(each) & _voters(table)]
    numbers: Ints = np.zeros(size, int)
    keys, theirs = _row_keys(table), _row_keys(last)
    is_parallel = size == len(last.frame) and not same_voters
    if is_parallel and (keys is None or theirs is None or np.mean(keys.array == theirs.array) > 0.8):
        return earlier[last], f"matched its rows to those of {last.name} in order"
    if keys is not None and all(_row_keys(each) is not None for each in earlier):
        known = pd.concat([pd.Series(own, _row_keys(each)) for each, own in earlier.items()])
        numbers = known[~known.index.duplicated()].reindex(keys).fillna(0).to_numpy(int, copy=True)
    elif same_voters:
        for each in same_voters:  # A file that begins with all of an earlier one is a later export of it.
            if table.frame.iloc[: len(each.frame)].reset_index(drop=True).equals(each.frame.reset_index(drop=True)):
                numbers[: len(each.frame)] = earlier[each]
    else:
        raise InputError(
            f"{table.name} has {size:,} rows and {last.name} has {len(last.frame):,}, and neither has an "
            "id column to match them by. Add a column named item to each."
        )
    new = int((numbers == 0).sum())
    start = 1 + max(int(each.max(initial=0)) for each in earlier.values())
    numbers[numbers == 0] = start + np.arange(new)
    return numbers, f"numbered its {new:,} new rows on from {start:,}" if new else ""


def _voters(table: Table) -> set[tuple[str, str, str]]:
    """Returns the set of the triples of an assessor, a question and a round that a table has an answer column for."""
    mapping = table.mapping
    return {(each.assessor or mapping.assessor, each.question, mapping.round) for each in mapping.answers}


def _row_keys(table: Table) -> "pd.Series[str] | None":
    """Returns a Series of a distinct key for each row, from its text or, in a survey, from its time and answers. It is
    None if the table has no such column.
    """
    columns = table.having("text")
    if table.mapping.layout == "survey":
        columns = table.having("time") and [*table.having("time"), *(each.column for each in table.mapping.answers)]
    if not columns:
        return None
    keys = joined([table.frame[column] for column in columns]).fillna("")
    return keys + "\n" + keys.groupby(keys).cumcount().astype("str")


def _concatenate(parts: Sequence[Answers]) -> Answers:
    """Returns several tables' answers to one question joined into one `Answers`, in the tables' order."""

    def column(kind: str) -> Factor | None:
        """Returns one field of all the tables' answers, or None if no table has the field."""
        own = [getattr(part, kind) or gaps(len(part)) for part in parts]
        return concatenate(of_one_type(own)) if any(getattr(part, kind) for part in parts) else None

    return Answers(
        item=concatenate([part.item for part in parts]),
        assessor=column("assessor"),
        label=concatenate([part.label for part in parts]),
        weight=np.concatenate([np.ones(len(part)) if part.weight is None else part.weight for part in parts]),
        time=column("time"),
        round=column("round"),
        file=np.concatenate([part.file for part in parts if part.file is not None]),
        lists_candidates=all(part.lists_candidates for part in parts),
        is_ticked=any(part.is_ticked for part in parts),
        classes=tuple(dict.fromkeys(name for part in parts for name in part.classes)),
    )


def _repeats(answers: Answers) -> int:
    """Returns the number of answers that repeat an item and an assessor of their own table."""
    return 0 if (pairs := answers.pairs(answers.file)) is None else count_repeats(pairs)
