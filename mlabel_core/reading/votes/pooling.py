"""Puts several tables' answers together, a later table's as later rows, with one spelling for each id."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names, Note
from mlabel_core.reading.cells import Factor, as_text, concatenate, encode, index_of, is_text, lookup
from mlabel_core.reading.options import ReadOptions, id_key
from mlabel_core.reading.votes.answers import Answers
from mlabel_core.reading.votes.collecting import Collected
from mlabel_core.reading.votes.repeats import count_repeats, pair_numbers
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Pool:
    """Every question's answers over the same items and assessors. `spellings` won over others of the same id."""

    answers: Mapping[str, Answers]
    notes: tuple[Note, ...] = ()
    spellings: tuple[str, ...] = ()

    @property
    def items(self) -> Names:
        return next(iter(self.answers.values())).item.values

    @property
    def assessors(self) -> "Names | None":
        return next((each.assessor.values for each in self.answers.values() if each.assessor), None)


def pool(parts: Sequence[Collected], options: ReadOptions, spellings: Sequence[str], known: Sequence[bool]) -> Pool:
    """An id keeps its spelling in `spellings` or else in the tables that are `known` from an earlier reading."""
    pooled = Pool(parts[0].answers) if len(parts) == 1 else _together(parts, options)
    if not any(part.table.typed for part in parts):
        for kind in ("assessor", "item"):
            earlier = [part.item.values if kind == "item" else part.assessors for part in parts]
            kept = [ids for ids, is_known in zip(earlier, known, strict=True) if is_known and ids is not None]
            pooled = _merge_case(pooled, kind, spellings, [] if all(known) else kept)
    return _without(pooled, options.without) if options.without else pooled


def _together(parts: Sequence[Collected], options: ReadOptions) -> Pool:
    items, item_codes = _united([part.item.values for part in parts])
    people, person_codes = _united([part.assessors for part in parts])
    by_question = defaultdict(list)
    for file, part in enumerate(parts):
        for question, own in part.answers.items():
            item = Factor(lookup(item_codes[file], own.item.codes), items)
            assessor = own.assessor and Factor(lookup(person_codes[file], own.assessor.codes), people)
            by_question[question].append(replace(own, item=item, assessor=assessor, file=np.full(len(own), file)))
    answers, notes = {}, []
    for question, each in by_question.items():
        answers[question] = _concatenate(each)
        if len(each) > 1 and answers[question].assessor is None and options.repeats != "all":
            answers[question], said = _less_copies(answers[question])
            notes += said
        if len({own.assessor is None for own in each}) > 1:
            notes.append(Note("no-assessors", "Some of the files do not say who voted, so no assessor is named."))
    return Pool(answers, tuple(dict.fromkeys(notes)))


def _united(ids: Sequence["Names | None"]) -> tuple[Names, list[Ints]]:
    """All the ids, and the positions among them of each table's own."""
    parts = [index_of([]) if each is None else each for each in ids]
    whole = _as_one([Factor(np.arange(len(each)), each) for each in parts])
    return whole.values, np.split(whole.codes, np.cumsum([*map(len, parts)])[:-1])


def _as_one(columns: Sequence[Factor]) -> Factor:
    if len({is_text(coded.values) for coded in columns if len(coded.values)}) > 1:
        columns = [coded.mapped(as_text(coded.values)) for coded in columns]
    return concatenate(columns)


def _concatenate(parts: Sequence[Answers]) -> Answers:
    def filled(coded: Factor | None, part: Answers) -> Factor:
        return coded or Factor(np.full(len(part), -1), index_of([]))

    people = next((part.assessor.values for part in parts if part.assessor), None)
    voters = np.concatenate([filled(part.assessor, part).codes for part in parts])
    return Answers(
        item=Factor(np.concatenate([part.item.codes for part in parts]), parts[0].item.values),
        assessor=None if people is None else Factor(voters, people),
        label=concatenate([part.label for part in parts]),
        weight=np.concatenate([np.ones(len(part)) if part.weight is None else part.weight for part in parts]),
        time=_as_one([filled(part.time, part) for part in parts]) if any(part.time for part in parts) else None,
        file=np.concatenate([part.file for part in parts if part.file is not None]),
        lists_candidates=all(part.lists_candidates for part in parts),
        is_ticked=any(part.is_ticked for part in parts),
        classes=tuple(dict.fromkeys(name for part in parts for name in part.classes)),
    )


def _less_copies(answers: Answers) -> tuple[Answers, list[Note]]:
    """With no assessors to go by, an item's votes are a repeat if a later file has exactly the same ones."""
    votes = pd.DataFrame({"file": answers.file, "item": answers.item.codes})
    marks = pd.util.hash_pandas_object(pd.DataFrame({"label": answers.label.codes, "n": answers.weight}), index=False)
    tallies = votes.assign(mark=marks).groupby(["file", "item"], sort=False)["mark"].transform("sum")
    first_file = votes["file"].groupby([votes["item"], tallies]).transform("min")
    is_copy = (votes["file"] != first_file).to_numpy()
    notes = []
    if copies := votes["item"][is_copy].nunique():
        said = f"Counted once the votes on {counted(copies, 'item')} that a later file repeats exactly (--repeats all)."
        notes.append(Note("repeated-votes", said))
    if summed := int((votes[~is_copy].groupby("item")["file"].nunique() > 1).sum()):
        notes.append(Note("summed-votes", f"Added up different files' votes on {counted(summed, 'item')}."))
    return answers.take(~is_copy), notes


def _merge_case(pooled: Pool, kind: str, recorded: Sequence[str], earlier: Sequence[Names]) -> Pool:
    """Ids such as "Alice" and "alice" are one, unless the votes or ids such as "aB" show that letter case counts."""
    ids = pooled.items if kind == "item" else pooled.assessors
    if ids is None or pooled.assessors is None or (folded := ids.str.lower()).equals(ids):
        return pooled
    twins = folded.duplicated(keep=False)
    if not twins.any():
        return pooled
    spelled = ids[twins]
    columns: dict[str, Factor] = {q: coded for q, each in pooled.answers.items() if (coded := getattr(each, kind))}
    times = sum(np.bincount(coded.codes + 1, minlength=len(ids) + 1)[1:][twins] for coded in columns.values())
    is_earlier = np.any([spelled.isin(each) for each in (*earlier, index_of([]))], axis=0)
    ranked = sorted(zip(spelled.isin(recorded), is_earlier, np.asarray(times), spelled, strict=True))
    best = {text.lower(): text for *_, text in ranked}
    new = encode(ids.where(~twins, folded.map(best.get)))
    merged = {
        question: replace(each, **{kind: Factor(lookup(new.codes, columns[question].codes), new.values)})  # type: ignore[arg-type]
        for question, each in pooled.answers.items()
        if question in columns
    }
    merged = {**pooled.answers, **merged}
    is_plain = all(text in (text.lower(), text.upper(), text.title(), text.capitalize()) for text in spelled)
    pair = f'"{spelled[0]}" and "{spelled[1:][folded[twins][1:] == spelled[0].lower()][0]}"'
    # A batch that is added to saved work may correct an earlier answer under another spelling.
    by_file = bool(earlier) or bool(spelled.isin(recorded).any())
    if is_plain and _repeats(merged, by_file) == _repeats(pooled.answers, by_file):
        number = counted(len(spelled) - len(best), f"{kind} id")
        note = Note("merged-ids", f"Merged {number} with another that differs only in case, such as {pair}.")
        return Pool(merged, (*pooled.notes, note), (*pooled.spellings, *best.values()))
    note = Note("similar-ids", f"Kept apart {len(spelled):,} {kind} ids that differ only in case, such as {pair}.")
    return replace(pooled, notes=(*pooled.notes, note))


def _repeats(questions: Mapping[str, Answers], by_file: bool) -> int:
    total = 0
    for answers in questions.values():
        if answers.assessor:
            pairs = pair_numbers(answers.item.codes, answers.assessor)
            is_split = by_file and answers.file is not None and len(pairs)
            total += count_repeats(pairs + answers.file * (pairs.max() + 2) if is_split else pairs)
    return total


def _without(pooled: Pool, unwanted: Sequence[str]) -> Pool:
    people = index_of([]) if pooled.assessors is None else pooled.assessors
    keys = set(map(id_key, unwanted))
    leaves = np.array([id_key(name) in keys for name in people] + [False])
    answers = {
        q: each.take(~leaves[each.assessor.codes]) if each.assessor else each for q, each in pooled.answers.items()
    }
    if leaves.any():
        note = Note("not-assessors", f"Did not count {listed(people[leaves[:-1]].tolist())} as an assessor, as asked.")
    else:
        note = Note("unused-option", f"No assessor is {listed(list(unwanted))}, so leaving them out changed nothing.")
    return replace(pooled, answers=answers, notes=(*pooled.notes, note))
