"""From tables with their roles and plans to a Dataset for each question."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.dataset import UNKNOWN, Dataset, Doubt, Note, Votes
from mlabel_core.errors import AmbiguousInput, InputError
from mlabel_core.progress import Progress
from mlabel_core.reading import limits
from mlabel_core.reading.attachments.arrays import with_arrays
from mlabel_core.reading.cells import Cells, index_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.doubts.checks import Evidence, check
from mlabel_core.reading.items.assessors import assessor_facts, with_assessor_roles
from mlabel_core.reading.items.content import gather
from mlabel_core.reading.items.facts import ABOUT_ITEMS
from mlabel_core.reading.items.features import Features
from mlabel_core.reading.items.gold_columns import gold_by_question
from mlabel_core.reading.items.joining import Joined, join, with_item_roles
from mlabel_core.reading.options import ONE_QUESTION, ReadOptions, Upload
from mlabel_core.reading.result import UNNAMED, Reading
from mlabel_core.reading.settled import Settled
from mlabel_core.reading.tables.numbering import number_rows
from mlabel_core.reading.tables.table import Table, title_of
from mlabel_core.reading.tools.second_round import SECOND_ROUND
from mlabel_core.reading.views import describe_columns, view_of
from mlabel_core.reading.votes.answers import Answers
from mlabel_core.reading.votes.blanks import labels_written, remark_on_marks
from mlabel_core.reading.votes.classes import Vocabulary
from mlabel_core.reading.votes.collecting import Collected, collect
from mlabel_core.reading.votes.hierarchy import with_hierarchy_roles
from mlabel_core.reading.votes.pooling import Pool, pool
from mlabel_core.reading.votes.questions import (
    aligned,
    as_named,
    chosen,
    default_of,
    is_remark,
    repeat_each_other,
    titles,
)
from mlabel_core.reading.votes.tallying import Question, Tally, question_of, tally
from mlabel_core.wording import counted, listed

_NOTES_OF_A_KIND = 12


@dataclass(frozen=True, eq=False)
class _Tallies:
    """The questions that are read, those that could be, and what there is to say about the rest."""

    read: Mapping[str, Tally]
    offered: tuple[str, ...]
    remarks: tuple[Note | Doubt, ...]


def assemble(
    tables: Sequence[Table], arrays: Sequence[Upload], options: ReadOptions, settled: Settled, on_progress: Progress
) -> Reading:
    voting = [table for table in tables if table.role == "votes"]
    file = title_of(voting)
    on_progress("Collecting the votes", 0.0)
    numbers, numbering = number_rows(voting)
    written = labels_written(voting)
    parts = aligned([collect(table, numbers.get(table), written, options) for table in voting], options)
    options = replace(options, question=tuple(as_named(options.questions, parts)))
    pooled = pool(parts, options, settled.ids, [settled.knows(table) for table in voting])
    limits.check(len(pooled.answers), limits.QUESTIONS, file, "questions", "Check which column names the question.")

    on_progress("Settling the classes", 0.3)
    main = default_of(parts)
    tallies = _tallies(pooled.answers, main, options, settled, file)
    main = next(iter(tallies.read)) if len(tallies.read) == 1 else main if main in tallies.read else None

    on_progress("Joining the items", 0.6)
    planned, tables = tables, [_with_roles(table, voting, pooled) for table in tables]
    joined = join(parts, tables, pooled.items)
    used = {facts.table for facts in joined.facts}
    tables = [replace(t, role="ignore") if t.role in ("items", "gold") and t not in used else t for t in tables]
    golds, gold_notes = gold_by_question(joined.facts, pooled.answers, main)

    on_progress("Typing the features", 0.8)
    shared, kinds = _shared(parts, tables, joined, pooled, options)
    shared = with_arrays(shared, arrays, parts, joined)
    asked = {part.table: {own: new for own, new in part.renamed.items() if new in tallies.read} for part in parts}
    columns = (
        column for t in tables if t.role != "ignore" for column in describe_columns(t, kinds, asked.get(t), options)
    )
    shared = replace(shared, columns=tuple(columns))
    hierarchies = [table for table in tables if table.role == "hierarchy"]
    questions = {}
    for name, own in tallies.read.items():
        each = options.ticks == "each" and (own.has_ticks or len(tallies.read) == 1)
        tree = hierarchies if len(tallies.read) == 1 or _fits(own, hierarchies) else []
        questions[name] = question_of(own, shared, golds.get(name, ()), tree, each=each)

    on_progress("Checking the reading", 0.9)
    evidence = Evidence(
        file,
        {name: question.data for name, question in questions.items()},
        {name: own.repeats for name, own in tallies.read.items()},
        [table.plan for table in voting],
        titles(parts) if repeat_each_other(parts) and len(pooled.answers) == 1 else [],
        options,
        any(note.code == SECOND_ROUND for table in voting for note in table.export.notes),
    )
    marks = {name: mark for part in parts for name, mark in part.marks.items() if name in questions}
    remarks = [
        *_fewer([*(note for t in tables for note in _table_notes(t)), *(n for part in parts for n in part.notes)]),
        *(doubt for table in tables for doubt in (*table.export.doubts * (table.role != "ignore"), *table.plan.doubts)),
        *numbering,
        *joined.notes,
        *pooled.notes,
        *tallies.remarks,
        *([remark_on_marks(file, marks, several=len(questions) > 1)] if marks else []),
        *gold_notes,
        *(doubt for question in questions.values() for doubt in question.doubts),
        *check(evidence),
    ]
    reading = _reading(questions, main, tallies.offered, remarks, shared.notes, options, file)
    classes = {name: [each for each in q.data.classes if isinstance(each, str)] for name, q in questions.items()}
    return replace(
        reading,
        tables=tuple(view_of(table, kinds, asked.get(table), options, several=len(questions) > 1) for table in tables),
        settled=settled.after(planned, pooled.spellings, classes),
    )


def _tallies(
    answers: Mapping[str, Answers], main: str | None, options: ReadOptions, settled: Settled, file: str
) -> _Tallies:
    """A question that cannot be read is left out, unless it was asked for or there is no other."""
    offered = [name for name, own in answers.items() if len(own) and not is_remark(name, own)] or list(answers)
    wanted = [name for name in options.questions if name != ONE_QUESTION]
    if options.ticks == "each" and not all(names.spelled(answers, name) for name in wanted):
        wanted = []  # They may name the classes' own questions.
    wanted = chosen(wanted, list(answers), file)
    trusted = any("label" in each.get("columns", {}).values() for each in (vars(options), *options.files.values()))
    read, errors = {}, {}
    for name in wanted or offered:
        own = options.updated(options.per_question[name]) if name in options.per_question else options
        where = file if len(offered) == 1 else f'{file}, question "{name}",'
        try:
            read[name] = tally(answers[name], Vocabulary(own, where, settled.classes.get(name, ())), trusted=trusted)
        except InputError as error:
            if wanted or name == main or (isinstance(error, AmbiguousInput) and main is None and not settled.is_saved):
                raise
            errors[name] = error
    if not read:
        raise next(iter(errors.values()))
    remarks: list[Note | Doubt] = [_left_out(name, error, file) for name, error in errors.items()]
    if wanted and (others := [name for name in offered if name not in wanted]):
        said = f"read the {'question' if len(wanted) == 1 else 'questions'} {listed(wanted)}"
        remarks.append(Note("question", f"{file}: {said} and left out {listed(others)} (--question)."))
    elif unread := [name for name in answers if name not in (*offered, *wanted)]:
        remarks.append(Note("question", f"{file}: left out {listed(unread)}, whose answers are remarks or empty."))
    return _Tallies(read, tuple(name for name in answers if name in (*offered, *wanted)), tuple(remarks))


def _left_out(name: str, error: InputError, file: str) -> Note | Doubt:
    if isinstance(error, AmbiguousInput) and error.option == "ticks":
        said = f'{file}: left out the question "{name}", some of whose answers name several classes.'
        return Doubt("ticks", said, {"ticks": "each"}, "Make a yes/no question of each class")
    return Note("question", f'Left out the question "{name}". {error}')


def _fits(own: Tally, hierarchies: Sequence[Table]) -> bool:
    """Whether a hierarchy is this question's, among several."""
    known = {own.vocabulary.key(cell) for table in hierarchies for cell in table.frame.to_numpy(object).ravel()}
    return any(key in known for keys in own.answers.label.values for key in keys)


def _with_roles(table: Table, voting: Sequence[Table], pooled: Pool) -> Table:
    if table.role in ("items", "gold"):
        return with_item_roles(table, pooled.items, voting, list(pooled.answers))
    if table.role == "assessors":
        return with_assessor_roles(table, pooled.assessors)
    return with_hierarchy_roles(table) if table.role == "hierarchy" else table


def _shared(
    parts: Sequence[Collected], tables: Sequence[Table], joined: Joined, pooled: Pool, options: ReadOptions
) -> tuple[Dataset, dict[str, str]]:
    """What the questions have in common, as a Dataset with no votes, and the role of each column about the items."""
    items, voting = joined.items, [part.table for part in parts]
    content, content_notes = gather(joined.facts, items)
    about = {name: facts.table for facts in joined.facts for name in facts.columns if name in content}
    roles = {name: role for name, table in about.items() if (role := table.plan.roles.get(name)) in ABOUT_ITEMS}
    features = Features(content, roles, {name: table.name for name, table in about.items()}, options.decimal)
    headings = {
        name: table.heading(name) for name, table in about.items() if table.typed and name in table.export.headings
    }
    people, people_notes = assessor_facts(parts, tables, pooled.assessors)

    def frame(columns: Mapping[str, Cells]) -> pd.DataFrame:
        return pd.DataFrame(columns, index=items, copy=False).rename(columns=headings)

    first, *others = dict.fromkeys(table.origin.file or "data" for table in voting)
    nothing = np.zeros(0, np.intp)
    shared = Dataset(
        items=items,
        classes=index_of([]),
        assessors=None,
        votes=Votes(nothing, None, nothing, np.zeros(0)),
        features=frame(features.columns),
        content=frame(content),
        gold=np.full(len(items), UNKNOWN),
        layout=voting[0].layout,
        name=f"{first} and {counted(len(others), 'more file')}" if others else first,
        notes=(*people_notes, *content_notes, *features.notes),
        source=", ".join(dict.fromkeys(filter(None, map(_tool, voting)))),
        models=tuple(dict.fromkeys(name for table in voting for name in table.export.judges)),
        assessor_facts=people,
    )
    return shared, features.kinds


def _tool(table: Table) -> str:
    is_recal = table.layout == "wide" and not table.export.sheet.has_header and table.frame.isin(["#"]).any(axis=None)
    return "ReCal" if is_recal else table.export.tool


def _table_notes(table: Table) -> tuple[Note, ...]:
    return (*(() if table.role == "ignore" else table.export.notes), *table.plan.notes)


def _fewer(notes: Iterable[Note]) -> list[Note]:
    """Hundreds of files, one for each assessor, would all say the same."""
    seen: Counter[str] = Counter()
    kept = []
    for note in notes:
        seen[note.code] += 1
        if seen[note.code] <= _NOTES_OF_A_KIND:
            kept.append(note)
    more = {code: number - _NOTES_OF_A_KIND for code, number in seen.items() if number > _NOTES_OF_A_KIND}
    return kept + [
        Note(code, f'Other files have {counted(n, "more note")} of the kind "{code}".') for code, n in more.items()
    ]


def _reading(
    questions: Mapping[str, Question],
    main: str | None,
    offered: Sequence[str],
    remarks: Sequence[Note | Doubt],
    closing: Sequence[Note],
    options: ReadOptions,
    file: str,
) -> Reading:
    """Names the yes/no questions, and gives each Dataset the doubts and the notes, with the `closing` ones last."""
    remarks = list(dict.fromkeys(remarks))
    doubts = tuple(each for each in remarks if isinstance(each, Doubt) and each.code not in options.accept)
    notes = [Note(each.code, each.message) for each in remarks if each not in doubts]
    datasets, ticked = {}, {}
    for name, question in questions.items():
        if question.by_class is None:
            datasets[name] = question.data
            continue
        ticked[name] = {own: f"{name}: {own}" if len(questions) > 1 else own for own in question.by_class}
        datasets |= {ticked[name][own]: data for own, data in question.by_class.items()}
    offered = [each for name in offered for each in (ticked[name].values() if name in ticked else [name])]
    if narrower := [name for name in options.questions if ticked and not names.spelled(questions, name)]:
        whole = [
            each
            for name in chosen(sorted({*options.questions} - {*narrower}), list(questions), file)
            for each in ticked.get(name, {name: name}).values()
        ]
        wanted = {*whole, *chosen([name for name in narrower if name != ONE_QUESTION], list(datasets), file)}
        datasets = {name: data for name, data in datasets.items() if name in wanted or not wanted}
        ticked = {name: each for name, each in ticked.items() if datasets.keys() >= {*each.values()}}
    is_unnamed = list(offered) == [UNNAMED]
    datasets = {
        name: replace(data, question="" if is_unnamed else name, doubts=doubts, notes=(*notes, *data.notes, *closing))
        for name, data in datasets.items()
    }
    default = next(iter(datasets)) if len(datasets) == 1 else main if main in datasets else None
    return Reading(datasets, default, tuple(offered), doubts, ticked)
