"""From sorted tables to a Dataset."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.arrays import Ints
from mlabel_core.dataset import Column, Dataset, Names, Note, Votes
from mlabel_core.errors import InputError
from mlabel_core.progress import Progress
from mlabel_core.reading import limits
from mlabel_core.reading.cells import Coded, index_of, lookup, text_of
from mlabel_core.reading.classes import Vocabulary
from mlabel_core.reading.features import Features
from mlabel_core.reading.gold import Gold
from mlabel_core.reading.hierarchy import leaves_of, refuse_unknown
from mlabel_core.reading.items import gather, join, locate_loosely
from mlabel_core.reading.numbering import number_rows
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.pooling import pool
from mlabel_core.reading.profile import NUMBER
from mlabel_core.reading.repeats import settle_repeats
from mlabel_core.reading.stacking import ABOUT_ITEMS, Answers, Facts, stack
from mlabel_core.reading.table import Table
from mlabel_core.wording import counted, shortened

_NOTES_OF_A_KIND = 12


def assemble(tables: Sequence[Table], options: ReadOptions, on_progress: Progress) -> Dataset:
    voting = [table for table in tables if table.role == "votes"]
    file = voting[0].name + (" and the files with it" if len(voting) > 1 else "")
    on_progress("Collecting the votes", 0.0)
    number_rows(voting)
    stacked = [stack(table) for table in voting]
    answers, notes = pool([answers for answers, _ in stacked], options, typed=any(table.typed for table in voting))

    on_progress("Settling the classes", 0.3)
    vocabulary = Vocabulary(options, file)
    answers = _with_classes(answers, vocabulary, trusted="label" in options.columns.values())
    answers, repeat_notes = settle_repeats(answers, options, file)

    on_progress("Joining the items", 0.6)
    items, joined = _join_all(tables, [facts for _, facts in stacked], answers.item.values)
    declared = [key for table in voting for name in table.classes if (key := vocabulary.learn(name))]
    hierarchies = [table for table in tables if table.role == "hierarchy"]
    gold = Gold(
        joined, len(items), vocabulary, answers.label.values, lenient=bool(hierarchies or options.class_separator)
    )
    classes, votes, gold_positions, class_notes = _number(answers, declared, gold, hierarchies, vocabulary)
    if not all(NUMBER.fullmatch(text_of(name) or "") for name in classes):
        limits.check(len(classes), limits.CLASSES, file, "classes", "If they are free text, name another column.")
        limits.check(len(items) * len(classes), limits.ITEMS_BY_CLASSES, file, "items × classes", "Split the items.")
    assessors = answers.assessor.used() if answers.assessor and (answers.assessor.codes >= 0).all() else None

    on_progress("Typing the features", 0.8)
    content, content_notes = gather(joined, items)
    about = {name: facts.table for facts, _ in joined for name in facts.columns if name in content}
    roles = {name: table.roles[name] for name, table in about.items() if table.roles.get(name) in ABOUT_ITEMS}
    features = Features(content, roles, {name: table.name for name, table in about.items()}, options.decimal)
    headings = {name: table.heading(name) for name, table in about.items() if table.typed and name in table.headings}

    used = [
        table for table in tables if table.role in ("votes", "hierarchy") or any(f.table is table for f, _ in joined)
    ]
    notes = [*_table_notes(used), *notes, *vocabulary.notes, *repeat_notes, *class_notes, *gold.notes]
    notes += [*_unusual(votes, classes, assessors, len(items)), *content_notes, *features.notes]
    return Dataset(
        items=items,
        classes=classes,
        assessors=assessors.values if assessors else None,
        votes=replace(votes, assessor=assessors.codes if assessors else None),
        features=pd.DataFrame(features.columns, index=items, copy=False).rename(columns=headings),
        content=pd.DataFrame(content, index=items, copy=False).rename(columns=headings),
        gold=gold_positions,
        layout=voting[0].layout,
        name=_title(voting),
        notes=tuple(notes),
        columns=tuple(column for table in used for column in describe_columns(table, features.kinds)),
        gold_only=tuple(classes.get_indexer(index_of(map(vocabulary.name, gold.new_keys - set(declared)))).tolist()),
        source=", ".join(dict.fromkeys(table.tool for table in voting if table.tool)),
    )


def _title(voting: Sequence[Table]) -> str:
    first, *others = dict.fromkeys(table.file or "data" for table in voting)
    return f"{first} and {counted(len(others), 'more file')}" if others else first


def _with_classes(answers: Answers, vocabulary: Vocabulary, *, trusted: bool) -> Answers:
    label = answers.label.used()
    if len(label.codes):
        label = vocabulary.read(label, lists_candidates=answers.lists_candidates, trusted=trusted)
    if not (voted := label.codes >= 0).any():
        raise InputError(
            f"{vocabulary.file} has no votes: every label is empty or skipped. Export it again once items are "
            "labelled, or say which column holds the votes (--column NAME=label)."
        )
    answers = replace(answers, label=label)
    return answers if voted.all() else answers.take(voted)


def _join_all(tables: Sequence[Table], own: list[Facts], items: Names) -> tuple[Names, list[tuple[Facts, Ints]]]:
    joined = [
        (facts, lookup(locate_loosely(items, facts.item.values), facts.item.codes))
        for facts in own
        if facts.columns or facts.gold
    ]
    for role in ("items", "gold"):
        others, matched = [table for table in tables if table.role == role], False
        for table in others:
            # Of several files of items, one may list only new ones.
            must_match = table is others[-1] and not matched
            if found := join(table, items, [facts.table for facts in own], must_match=must_match):
                facts, positions, grown = found
                matched |= bool(((positions >= 0) & (positions < len(items))).any())
                joined.append((facts, positions))
                items = grown
    return items, joined


def _number(
    answers: Answers, declared: list[str], gold: Gold, hierarchies: Sequence[Table], vocabulary: Vocabulary
) -> tuple[Names, Votes, Ints, list[Note]]:
    """The sorted classes, and the votes and the gold as positions among them."""
    label = answers.label.used()
    choices: list[Iterable[str]] = label.values.tolist()
    voted = {key for choice in choices for key in choice}.union(declared)
    leaves = {key: frozenset([key]) for key in voted.union(gold.keys)}
    if hierarchies or vocabulary.options.class_separator:
        leaves = leaves_of(leaves, hierarchies, vocabulary)
        refuse_unknown(voted, leaves, hierarchies[0].name if hierarchies else "", vocabulary)
    named = {key: vocabulary.name(key) for key in frozenset().union(*leaves.values())}
    keys = sorted(named, key=lambda key: _sort_key(named[key]))
    position = {key: place for place, key in enumerate(keys)}
    members = [tuple(sorted({position[leaf] for key in choice for leaf in leaves[key]})) for choice in choices]
    sets = {each: len(keys) + n for n, each in enumerate(sorted({each for each in members if len(each) > 1}))}
    choice = np.array([sets.get(each, each[0]) for each in members])[label.codes]
    weight = np.ones(len(choice)) if answers.weight is None else answers.weight
    notes = []
    if sets:
        several = counted(weight[choice >= len(keys)].sum(), "vote")
        notes.append(Note("class-sets", f'Read {several} for a superclass or several classes as "one of these".'))
    single = {key: position[next(iter(held))] for key, held in leaves.items() if len(held) == 1}
    votes = Votes(answers.item.codes, None, choice, weight, tuple(sets))
    return index_of(named[key] for key in keys), votes, gold.positions(single), notes


def _sort_key(name: Hashable) -> tuple[bool, float, str]:
    return (False, name, "") if isinstance(name, int | float) else (True, 0, str(name))


def _unusual(votes: Votes, classes: Names, assessors: Coded | None, items: int) -> list[Note]:
    notes = []
    if unvoted := items - int(np.count_nonzero(np.bincount(votes.item))):
        notes.append(Note("unvoted-items", f"Kept {counted(unvoted, 'item')} with no vote."))
    if len(classes) == 1:
        notes.append(
            Note("one-class", f'Every vote is for "{shortened(str(classes[0]), 60)}": there is only one class.')
        )
    if assessors and len(assessors.values) == 1:
        notes.append(Note("one-assessor", "There is only one assessor. Add the others' files to compare them."))
    return notes


def _table_notes(tables: Sequence[Table]) -> list[Note]:
    """Hundreds of files, one for each assessor, would all say the same."""
    seen: Counter[str] = Counter()
    notes = []
    for note in (note for table in tables for note in table.notes):
        seen[note.code] += 1
        if seen[note.code] <= _NOTES_OF_A_KIND:
            notes.append(note)
    more = {code: number - _NOTES_OF_A_KIND for code, number in seen.items() if number > _NOTES_OF_A_KIND}
    return notes + [
        Note(code, f'Other files have {counted(n, "more note")} of the kind "{code}".') for code, n in more.items()
    ]


def describe_columns(table: Table, kinds: dict[str, str]) -> list[Column]:
    """`kinds` has the roles of the columns to which the table gives none."""
    top = table.frame.iloc[:20].to_numpy(object).T.tolist()
    examples = (next(filter(None, map(text_of, cells)), "") for cells in top)
    return [
        Column(table.name, column, table.roles.get(column) or kinds.get(column, "ignore"), shortened(example, 80))
        for column, example in zip(table.columns, examples, strict=True)
    ]
