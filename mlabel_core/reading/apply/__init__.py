"""Tables and their mapping in, a Dataset for each question out. Nothing here weighs one reading against another."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Doubt, Note, Provenance, Votes
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading import limits
from mlabel_core.reading.apply.answers import Answers, collect
from mlabel_core.reading.apply.classes import Vocabulary, split_ticks
from mlabel_core.reading.apply.gold import gold_by_question
from mlabel_core.reading.apply.items import Joined, describe_assessors, describe_items, join
from mlabel_core.reading.apply.pooling import Pool, pool
from mlabel_core.reading.apply.repeats import Repeats
from mlabel_core.reading.apply.tallying import CodedAnswers, Question, question_of, tally
from mlabel_core.reading.attachments.arrays import with_arrays
from mlabel_core.reading.cells import Factor, index_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.options import ONE_QUESTION, ReadOptions, Upload
from mlabel_core.reading.result import UNNAMED, Reading
from mlabel_core.reading.table import Table, title_of
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, listed

_NOTES_OF_A_KIND = 12


@dataclass(frozen=True, eq=False)
class Applied:
    """A reading, with each question's repeats and the number of answers that lacked an item or an assessor."""

    reading: Reading
    repeats: Sequence[Repeats] = ()
    incomplete: int = 0

    @property
    def dropped(self) -> int:
        """Returns the number of answers that were left out as repeats or as incomplete."""
        return self.incomplete + sum(each.exact + each.changed for each in self.repeats)


def apply(
    tables: Sequence[Table], main: str, options: ReadOptions, arrays: Sequence[Upload], report: Progress
) -> Applied:
    """Returns the reading that the tables' mappings state. `main` names the default question, if there is one."""
    voting = [table for table in tables if table.role == "votes"]
    if faults := [t.export.sheet.fault for t in tables if t.role != "ignore" and t.export.sheet.fault]:
        raise InputError(faults[0])
    report("Collecting the votes", 0.0)
    pooled = pool(voting, options) if voting else _no_votes(tables)
    file = title_of([part.table for part in pooled.parts])
    limits.check(len(pooled.answers), limits.QUESTIONS, file, "questions", "Check which column names the question.")
    lacking = [note for part in pooled.parts if part.dropped for note in part.notes]
    if lacking and not any(map(len, pooled.answers.values())):
        raise InputError(
            f"{lacking[-1].message} No vote is left. Fill in that column, or name another (--column NAME=ROLE)."
        )

    nothing = Factor(np.zeros(0, np.intp), index_of([]))
    unvoted = Answers(Factor(nothing.codes, pooled.items), nothing, nothing)
    answers = {name: unvoted for name, own in options.per_question.items() if own.get("classes")}
    pooled = replace(pooled, answers=answers if answers and not voting else pooled.answers | answers | pooled.answers)

    report("Settling the classes", 0.3)
    read, offered, remarks = _select(pooled.answers, main or UNNAMED, options, file)
    default = next(iter(read)) if len(read) == 1 else next((name for name in read if name == (main or None)), None)

    report("Joining the items", 0.6)
    joined = join(pooled, tables)
    golds, gold_notes = gold_by_question(joined.rows, pooled.answers, default)
    shared = _shared(pooled, tables, joined, options)
    orders = sorted(joined.rows, key=lambda table: table.role != "items")
    shared = with_arrays(shared, arrays, {table.name: joined.rows[table] for table in orders if table.role != "gold"})

    report("Counting the votes", 0.8)
    trees, questions = [table for table in tables if table.role == "hierarchy"], {}
    for name, own in read.items():
        each = options.ticks == "each" and (own.has_ticks or len(read) == 1)
        tree = trees if len(read) == 1 or own.is_in(trees) else []
        questions[name] = question_of(own, shared, golds.get(name, ()), tree, each=each)
    own_notes = [*(note for table in tables for note in _about(table)), *(n for p in pooled.parts for n in p.notes)]
    notes = [*_fewer(own_notes), *joined.notes, *pooled.notes]
    notes += [*(each for each in remarks if isinstance(each, Note)), *gold_notes]
    doubts = [*(d for d in remarks if isinstance(d, Doubt)), *(d for each in questions.values() for d in each.doubts)]
    reading = _named(questions, offered, default, options, file)
    noted = {
        name: data.with_origin(notes=tuple(dict.fromkeys((*notes, *data.notes, *shared.notes))))
        for name, data in reading.questions.items()
    }
    reading = replace(reading, questions=noted, doubts=tuple(doubts))
    return Applied(reading, [own.repeats for own in read.values()], sum(part.dropped for part in pooled.parts))


def _no_votes(tables: Sequence[Table]) -> Pool:
    """Returns the items of the first table of items, on which nobody has voted yet."""
    first = next((table for table in tables if table.role == "items"), None)
    if first is None:
        raise InputError("There is no file of votes. Items, gold and a hierarchy only add to one.")
    part, nothing = collect(first), Factor(np.zeros(0, np.intp), index_of([]))
    return Pool([part], {UNNAMED: Answers(part.item.take(nothing.codes), nothing, nothing)})


def _select(
    answers: dict[str, Answers], main: str, options: ReadOptions, file: str
) -> tuple[dict[str, CodedAnswers], list[str], list[Note | Doubt]]:
    """Returns the questions that are read, all that could be, and what there is to say about the others.

    A question that cannot be read is left out, unless it was asked for or there is no other.
    """
    stated = [name for name, own in options.per_question.items() if own.get("classes")]
    offered = [name for name, own in answers.items() if name in stated or (len(own) and not _is_remark(name, own))]
    offered = offered or list(answers)
    wanted = [name for name in options.questions if name != ONE_QUESTION]
    if options.ticks == "each" and not all(names.spelled(answers, name) for name in wanted):
        wanted = []  # They may name the classes' own questions.
    wanted = _chosen(wanted, list(answers), file)
    trusted = any("label" in each.get("columns", {}).values() for each in (vars(options), *options.files.values()))
    read, errors, remarks = {}, [], list[Note | Doubt]()
    for name in wanted or offered:
        own = options.updated(options.per_question.get(name, {}))
        where = file if len(offered) == 1 else f'{file}, question "{name}",'
        try:
            read[name] = tally(answers[name], Vocabulary(own, where), trusted=trusted)
        except InputError as error:
            if wanted or name == main or (isinstance(error, AmbiguousInput) and main not in answers):
                raise
            errors.append(error)
            if isinstance(error, AmbiguousInput) and error.option == "ticks":
                said = f'{file}: left out the question "{name}", some of whose answers name several classes.'
                remarks.append(Doubt("ticks", said, {"ticks": "each"}))
            else:
                remarks.append(
                    Note("question", f'Left out the question "{name}". ' + re.sub(r" \(--.*?\)", "", str(error)))
                )
    if not read:
        raise errors[0]
    if wanted and (others := [name for name in offered if name not in wanted]):
        remarks.append(Note("question", f"{file}: read {listed(wanted)} and left out {listed(others)}."))
    elif unread := [name for name in answers if name not in (*offered, *wanted)]:
        remarks.append(Note("question", f"{file}: left out {listed(unread)}, whose answers are remarks or empty."))
    return read, [name for name in answers if name in {*offered, *wanted}], remarks


def _chosen(wanted: Sequence[str], offered: Sequence[str], file: str) -> list[str]:
    """Returns the wanted questions as the files spell them."""
    found = {name: name if name in offered else names.spelled(offered, name) for name in wanted}
    if missing := [name for name, own in found.items() if own is None]:
        several = f"It has {len(offered):,} questions, {listed(offered, most=12)}."
        held = several if len(offered) > 1 else "It has only one, so leave --question out."
        choices = {name: name for name in offered[:200]}
        raise AmbiguousInput(f'{file} has no question "{missing[0]}". {held}', option="question", choices=choices)
    return [name for name in offered if name in found.values()]


def _is_remark(name: str, answers: Answers) -> bool:
    """Returns whether the answers are comments in people's own words."""
    label = answers.label.take(slice(None, None, max(1, len(answers) // 1000)))
    if len(label.values) <= len(label.codes) / 2 or answers.is_ticked or answers.lists_candidates:
        return False
    profile = Profile.of(pd.Series(label.values.take(label.codes)))
    is_listed = any(len(each) > 1 for each in split_ticks(list(profile.seen), expected=False))
    return (profile.is_prose and not is_listed) or (names.says(name, "remark") and profile.variety > 0.5)


def _shared(pooled: Pool, tables: Sequence[Table], joined: Joined, options: ReadOptions) -> Dataset:
    """Returns what the questions have in common, as a Dataset with no votes."""
    features, content, notes = describe_items(joined, options)
    people, people_notes = describe_assessors(pooled, tables)
    voting, nothing = [part.table for part in pooled.parts], np.zeros(0, np.intp)
    first, *others = dict.fromkeys(table.export.origin.file or "data" for table in voting)
    origin = Provenance(
        name=f"{first} and {counted(len(others), 'more file')}" if others else first,
        layout=voting[0].mapping.layout or "long",
        tool=", ".join(dict.fromkeys(table.export.tool for table in voting if table.export.tool)),
        notes=(*people_notes, *notes),
        models=tuple(dict.fromkeys(name for table in voting for name in table.export.judges)),
    )
    stated = {names.key(c) for each in (vars(options), *options.files.values()) for c in each.get("columns", ())}
    return Dataset(
        items=joined.items,
        classes=index_of([]),
        assessors=None,
        votes=Votes(nothing, None, nothing, np.zeros(0)),
        features=features,
        content=content,
        gold=np.full(len(joined.items), UNKNOWN),
        origin=origin,
        assessor_facts=people,
        named_features=frozenset(name for name in features if stated and names.key(str(name)) in stated),
        is_counts=origin.layout == "counts",
        is_candidates=origin.layout == "candidates",
    )


def _about(table: Table) -> list[Note]:
    """Returns notes on all that the mapping leaves out of a table or reads into it."""
    mapping, origin = table.mapping, table.export.origin
    if mapping.role == "ignore":
        return [origin.note("skipped", "left it out.")]
    captions = [next(iter(cells.values())) for cells in mapping.skip_rows]
    why = f"of instructions or figures, such as {listed(captions[:3])}"
    notes = [*table.export.notes, *origin.skipped(int((~table.kept).sum()), "row", why)]
    if mapping.fill_down:
        notes.append(
            origin.note("merged-cells", f"filled the gaps in {listed(mapping.fill_down)} from the cell above.")
        )
    if classes := sorted({label for label in mapping.blanks.values() if label != "[]"}):
        notes.append(origin.note("empty-cells", f"took an empty cell among the votes as {listed(classes)}."))
    if mapping.layout == "counts":
        columns = [answer.column for answer in mapping.answers]
        notes.append(origin.note("counts", f"took {listed(columns)} as counts of votes, not as class codes."))
    is_wide = mapping.layout == "wide" and not table.typed
    if is_wide and table.frame[mapping.answers[0].column].iloc[:200].dropna().astype("str").str.isdigit().all():
        notes.append(origin.note("codes", "took the numbers as class codes, not as counts of votes."))
    if mapping.role == "votes" and not table.export.tool and (left_out := table.having("ignore")):
        notes.append(origin.note("left-out-columns", f"left out {listed(left_out)}."))
    return notes


def _fewer(notes: Iterable[Note]) -> list[Note]:
    """Returns at most a dozen notes of each kind, since hundreds of assessors' files would all say the same."""
    seen: Counter[str] = Counter()
    kept = []
    for note in notes:
        seen[note.code] += 1
        if seen[note.code] <= _NOTES_OF_A_KIND:
            kept.append(note)
    more = {code: number - _NOTES_OF_A_KIND for code, number in seen.items() if number > _NOTES_OF_A_KIND}
    return kept + [Note(code, f"Other files have {counted(n, 'more such note')}.") for code, n in more.items()]


def _named(
    questions: dict[str, Question], offered: Sequence[str], default: str | None, options: ReadOptions, file: str
) -> Reading:
    """Returns each Dataset under its name, with a tick-all-that-apply question's classes as questions of their own."""
    datasets, ticked = {}, {}
    for name, question in questions.items():
        if question.by_class is None:
            datasets[name] = question.data
        else:
            ticked[name] = {own: f"{name}: {own}" if len(questions) > 1 else own for own in question.by_class}
            datasets |= {ticked[name][own]: data for own, data in question.by_class.items()}

    def spread(chosen: Iterable[str]) -> list[str]:
        return [each for name in chosen for each in (ticked[name].values() if name in ticked else [name])]

    wanted = [name for name in options.questions if name != ONE_QUESTION]
    if not all(names.spelled(questions, name) for name in wanted):  # Some may be classes.
        kept = set(spread(_chosen(wanted, list({**questions, **datasets}), file)))
        datasets = {name: data for name, data in datasets.items() if name in kept}
    if spread(offered) != [UNNAMED]:
        datasets = {name: replace(data, question=name) for name, data in datasets.items()}
    default = next(iter(datasets)) if len(datasets) == 1 else default
    whole = {name: each for name, each in ticked.items() if datasets.keys() >= set(each.values())}
    return Reading(datasets, default if default in datasets else None, tuple(spread(offered)), ticked=whole)
