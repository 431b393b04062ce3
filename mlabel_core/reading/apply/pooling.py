"""Puts several tables' answers together, a later table's as later rows, with one spelling for each id."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
from mlabel_core.reading.apply.answers import Answers, Collected, collect
from mlabel_core.reading.cells import (
    Cells,
    Factor,
    as_text,
    concatenate,
    count_repeats,
    encode,
    index_of,
    is_text,
    joined,
    lookup,
    pair_numbers,
    text_cells,
)
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.result import UNNAMED
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Pool:
    """Every question's answers over the same items and assessors, with each table's own as its `parts`."""

    parts: Sequence[Collected]
    answers: dict[str, Answers]
    notes: tuple[Note, ...] = ()

    @property
    def items(self) -> Names:
        """Returns every item's id."""
        return next(iter(self.answers.values())).item.values

    @property
    def assessors(self) -> "Names | None":
        """Returns every assessor's name, or None if no table names any."""
        return _ids(self.answers, "assessor")


def pool(tables: Sequence[Table], options: ReadOptions) -> Pool:
    """Returns the answers of all the tables of votes."""
    numbers, notes = _number_rows(tables)
    parts = [collect(table, numbers.get(table)) for table in tables]
    pooled = Pool(parts, {name or UNNAMED: each for name, each in parts[0].answers.items()})
    if len(parts) > 1:
        pooled = _together(parts, options)
    if not any(table.typed for table in tables):
        pooled = _merge_case(_merge_case(pooled, "assessor"), "item")
    pooled = _without(pooled, options.without) if options.without else pooled
    return replace(pooled, notes=(*notes, *pooled.notes))


def _ids(questions: dict[str, Answers], kind: str) -> "Names | None":
    """Returns the ids of the items or of the assessors, as `kind` says, or None if the answers have none."""
    return next((coded.values for each in questions.values() if (coded := getattr(each, kind))), None)


def _number_rows(tables: Sequence[Table]) -> tuple[dict[Table, Factor], list[Note]]:
    """Returns ids for the rows of files that have none, so that a second batch does not overwrite the first."""
    numbered: dict[Table, Ints] = {}
    notes = []
    for table in tables:
        is_survey = table.mapping.layout == "survey"
        if table.typed or table.mapping.layout == "cross-table" or table.having("assessor" if is_survey else "item"):
            continue
        earlier = {each: own for each, own in numbered.items() if (each.mapping.layout == "survey") == is_survey}
        numbered[table], said = _numbers(table, earlier) if earlier else (np.flatnonzero(table.kept) + 1, "")
        if said:
            notes.append(table.export.origin.note("numbered-rows", f"it has no id column, so {said}."))
    return {table: encode(pd.Index(own).astype("str")) for table, own in numbered.items()}, notes


def _numbers(table: Table, earlier: dict[Table, Ints]) -> tuple[Ints, str]:
    """Returns the numbers of a later file's rows, and how they were found."""
    size, taken, last = len(table.frame), max(int(each.max(initial=0)) for each in earlier.values()), list(earlier)[-1]
    same_voters = [each for each in earlier if _voters(each) & _voters(table)]
    numbers: Ints = np.zeros(size, int)
    keys, theirs = _keys(table), _keys(last)
    is_parallel = size == len(last.frame) and not same_voters
    if is_parallel and (keys is None or theirs is None or np.mean(keys.array == theirs.array) > 0.8):
        return earlier[last], f"matched its rows to those of {last.name} in order"
    if keys is not None and all(_keys(each) is not None for each in earlier):
        known = pd.concat([pd.Series(own, _keys(each)) for each, own in earlier.items()])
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
    numbers[numbers == 0] = taken + 1 + np.arange(new)
    return numbers, f"numbered its {new:,} new rows on from {taken + 1:,}" if new else ""


def _voters(table: Table) -> set[tuple[str, str, str]]:
    """Returns each combination of an assessor, a question and a round that a table has a column for."""
    mapping = table.mapping
    return {(each.assessor or mapping.assessor, each.question, mapping.round) for each in mapping.answers}


def _keys(table: Table) -> "Cells | None":
    """Returns what tells each row from the others: its text, or a response's time and answers."""
    columns = table.having("text")
    if table.mapping.layout == "survey":
        columns = table.having("time") and [*table.having("time"), *(each.column for each in table.mapping.answers)]
    if not columns:
        return None
    keys = joined([table.frame[column] for column in columns]).fillna("")
    return keys + "\n" + text_cells(keys.groupby(keys).cumcount())


def _together(parts: Sequence[Collected], options: ReadOptions) -> Pool:
    """Returns several tables' answers as one set for each question."""
    items, item_codes = _united([part.item.values for part in parts])
    people, person_codes = _united([_ids(part.answers, "assessor") for part in parts])
    by_question, spelled = defaultdict(list), dict[str, str]()
    for file, part in enumerate(parts):
        for question, own in part.answers.items():
            item = Factor(lookup(item_codes[file], own.item.codes), items)
            assessor = own.assessor and Factor(lookup(person_codes[file], own.assessor.codes), people)
            name = spelled.setdefault(folded(question or UNNAMED), question or UNNAMED)
            by_question[name].append(replace(own, item=item, assessor=assessor, file=np.full(len(own), file)))
    answers, notes = {}, []
    for question, each in by_question.items():
        answers[question] = _concatenate(each)
        if len(each) > 1 and answers[question].assessor is None and options.repeats != "all":
            answers[question], said = _less_copies(answers[question])
            notes += said
        if len({own.assessor is None for own in each}) > 1:
            notes.append(Note("no-assessors", "Some of the files do not say who voted, so no assessor is named."))
    return Pool(parts, answers, tuple(dict.fromkeys(notes)))


def _united(ids: Sequence["Names | None"]) -> tuple[Names, list[Ints]]:
    """Returns all the ids, and the positions among them of each table's own."""
    parts = [index_of([]) if each is None else each for each in ids]
    whole = _as_one([Factor(np.arange(len(each)), each) for each in parts])
    return whole.values, np.split(whole.codes, np.cumsum([*map(len, parts)])[:-1])


def _as_one(columns: Sequence[Factor]) -> Factor:
    """Returns the columns one after another, as text if only some of them are text."""
    if len({is_text(coded.values) for coded in columns if len(coded.values)}) > 1:
        columns = [coded.mapped(as_text(coded.values)) for coded in columns]
    return concatenate(columns)


def _concatenate(parts: Sequence[Answers]) -> Answers:
    """Returns several tables' answers to one question, one after another."""

    def filled(kind: str) -> list[Factor]:
        return [getattr(part, kind) or Factor(np.full(len(part), -1), index_of([])) for part in parts]

    people = next((part.assessor.values for part in parts if part.assessor), None)
    return Answers(
        item=Factor(np.concatenate([part.item.codes for part in parts]), parts[0].item.values),
        assessor=None if people is None else Factor(np.concatenate([c.codes for c in filled("assessor")]), people),
        label=concatenate(filled("label")),
        weight=np.concatenate([np.ones(len(part)) if part.weight is None else part.weight for part in parts]),
        time=_as_one(filled("time")) if any(part.time for part in parts) else None,
        round=_as_one(filled("round")) if any(part.round for part in parts) else None,
        file=np.concatenate([part.file for part in parts if part.file is not None]),
        lists_candidates=all(part.lists_candidates for part in parts),
        is_ticked=any(part.is_ticked for part in parts),
        classes=tuple(dict.fromkeys(name for part in parts for name in part.classes)),
    )


def _less_copies(answers: Answers) -> tuple[Answers, list[Note]]:
    """Returns unsigned votes without those on an item for which an earlier file has exactly the same ones."""
    votes = pd.DataFrame({"file": answers.file, "item": answers.item.codes})
    marks = pd.util.hash_pandas_object(pd.DataFrame({"label": answers.label.codes, "n": answers.weight}), index=False)
    tallies = votes.assign(mark=marks).groupby(["file", "item"], sort=False)["mark"].transform("sum")
    is_copy = (votes["file"] != votes["file"].groupby([votes["item"], tallies]).transform("min")).to_numpy()
    notes = []
    if copies := votes["item"][is_copy].nunique():
        said = f"Counted once the votes on {counted(copies, 'item')} that a later file repeats exactly."
        notes.append(Note("repeated-votes", said))
    if summed := int((votes[~is_copy].groupby("item")["file"].nunique() > 1).sum()):
        notes.append(Note("summed-votes", f"Added up different files' votes on {counted(summed, 'item')}."))
    return answers.take(~is_copy), notes


def _merge_case(pooled: Pool, kind: str) -> Pool:
    """Returns the pool with ids such as "Alice" and "alice" merged, unless something shows that case counts.

    The spelling that wins is the commonest in the earliest file that has the id, so a later batch changes none.
    """
    ids = _ids(pooled.answers, kind)
    if ids is None or pooled.assessors is None or (lower := ids.str.lower()).equals(ids):
        return pooled
    if not (twins := lower.duplicated(keep=False)).any():
        return pooled
    spelled = ids[twins]
    columns: dict[str, Factor] = {q: coded for q, each in pooled.answers.items() if (coded := getattr(each, kind))}
    times = sum(np.bincount(coded.codes + 1, minlength=len(ids) + 1)[1:][twins] for coded in columns.values())
    own = [_ids(part.answers, kind) for part in pooled.parts]
    first = np.argmax([spelled.isin([] if each is None else each) for each in own], axis=0)
    best = {text.lower(): text for *_, text in sorted(zip(-first, np.asarray(times), spelled, strict=True))}
    new, merged = encode(ids.where(~twins, lower.map(best.get))), dict(pooled.answers)
    for question, coded in columns.items():
        changed: dict[str, Any] = {kind: Factor(lookup(new.codes, coded.codes), new.values)}
        merged[question] = replace(merged[question], **changed)
    is_plain = all(text in (text.lower(), text.upper(), text.title(), text.capitalize()) for text in spelled)
    pair = f'"{spelled[0]}" and "{spelled[1:][lower[twins][1:] == spelled[0].lower()][0]}"'
    if is_plain and sum(map(_repeats, merged.values())) == sum(map(_repeats, pooled.answers.values())):
        number = counted(len(spelled) - len(best), f"{kind} id")
        note = Note("merged-ids", f"Merged {number} with another that differs only in case, such as {pair}.")
        return replace(pooled, answers=merged, notes=(*pooled.notes, note))
    note = Note("similar-ids", f"Kept apart {len(spelled):,} {kind} ids that differ only in case, such as {pair}.")
    return replace(pooled, notes=(*pooled.notes, note))


def _repeats(answers: Answers) -> int:
    """Returns the number of answers that repeat an item and an assessor of their own file."""
    if not answers.assessor:
        return 0
    pairs = pair_numbers(answers.item.codes, answers.assessor)
    return count_repeats(pairs if answers.file is None else pairs + answers.file * (pairs.max(initial=0) + 2))


def _without(pooled: Pool, unwanted: Sequence[str]) -> Pool:
    """Returns the pool without the answers of the unwanted assessors, and with a note that says so."""
    people, keys = index_of([]) if pooled.assessors is None else pooled.assessors, set(map(folded, unwanted))
    leaves = np.array([folded(name) in keys for name in people] + [False])
    answers = {
        q: each.take(~leaves[each.assessor.codes]) if each.assessor else each for q, each in pooled.answers.items()
    }
    if leaves.any():
        note = Note("not-assessors", f"Did not count {listed(people[leaves[:-1]].tolist())} as an assessor.")
    else:
        note = Note("unused-option", f"No assessor is {listed(list(unwanted))}, so leaving them out changed nothing.")
    return replace(pooled, answers=answers, notes=(*pooled.notes, note))
