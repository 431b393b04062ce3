"""Tables and their mapping in, a Dataset for each question out. Nothing here weighs one reading against another."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Doubt, Note, Provenance, Votes
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading import limits
from mlabel_core.reading.apply.answers import Answers
from mlabel_core.reading.apply.classes import has_ticks
from mlabel_core.reading.apply.items import describe_assessors, describe_items, join_items
from mlabel_core.reading.apply.pooling import Pool
from mlabel_core.reading.apply.question import Question, gold_by_question
from mlabel_core.reading.apply.repeats import Repeats
from mlabel_core.reading.cells import NO_TICKS, Factor, gaps, index_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.embeddings import with_arrays
from mlabel_core.reading.options import ONE_QUESTION, ReadOptions, Upload
from mlabel_core.reading.result import UNNAMED, Reading
from mlabel_core.reading.table import Table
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
    """Returns an Applied, which holds the Reading that the tables' mappings state and counts of the answers left out.

    `main` names the default question, if there is one.
    """
    if faults := [t.export.fault for t in tables if t.role != "ignore" and t.export.fault]:
        raise InputError(faults[0])
    report("Collecting the votes", 0.0)
    pool = _pool(tables, options)

    report("Settling the classes", 0.3)
    read, offered = _read_questions(pool, main or UNNAMED, options)
    default = next(iter(read)) if len(read) == 1 else main if main in read else None

    report("Joining the items", 0.6)
    join_items(pool, tables)
    golds = gold_by_question(pool, default)
    orders = {t.name: rows for role in ("items", "votes") for t, rows in pool.rows.items() if t.role == role}
    shared = with_arrays(_shared(pool, tables, options), arrays, orders)
    on_tables = [note for table in tables for note in _on_mapping(table)]
    notes = [*_fewer([*on_tables, *pool.on_skipped]), *pool.notes]

    report("Counting the votes", 0.8)
    trees = [table for table in tables if table.role == "hierarchy"]
    datasets = {}
    ticked = dict[str, dict[str, str]]()
    for name, question in read.items():
        each = options.ticks == "each" and (question.has_ticks or len(read) == 1)
        tree = trees if len(read) == 1 or question.is_in(trees) else []
        for label, data in question.datasets(shared, golds[name], tree, each=each).items():
            title = name if not each else f"{name}: {label}" if len(read) > 1 else label
            datasets[title] = data.with_origin(notes=tuple(dict.fromkeys((*notes, *data.notes, *shared.notes))))
            if each:
                ticked.setdefault(name, {})[label] = title
        pool.doubts += question.doubts
    reading = as_wanted(Reading(datasets, default, offered, tuple(pool.doubts), ticked), options, pool.name)
    return Applied(reading, [own.repeats for own in read.values()], pool.incomplete)


def _pool(tables: Sequence[Table], options: ReadOptions) -> Pool:
    """Returns a `Pool`, which gathers the answers in all the tables of votes over one list of items and assessors.

    With no table of votes, the Pool has only the items in the first table of items.
    """
    voting = [table for table in tables if table.role == "votes"] or [t for t in tables if t.role == "items"][:1]
    if not voting:
        raise InputError("There is no file of votes. Items, gold and a hierarchy only add to one.")
    pool = Pool(voting, options)
    limits.check(len(pool.answers), limits.QUESTIONS, pool.name, "questions", "Check which column names the question.")
    if pool.incomplete and not any(map(len, pool.answers.values())):
        remedy = "Fill in that column, or name another (--column NAME=ROLE)."
        raise InputError(f"{pool.on_skipped[-1].message} No vote is left. {remedy}")
    return pool


def _read_questions(pool: Pool, main: str, options: ReadOptions) -> tuple[dict[str, Question], tuple[str, ...]]:
    """Returns a pair: a dict of each `Question` that is read, by name, and the names of all that could be read.

    A question that cannot be read is left out with a note or a doubt, unless it was asked for or there is no other.
    """
    answers = pool.answers
    file = pool.name
    # A question whose classes are stated exists before anyone has voted on it.
    stated = [name for name, own in options.per_question.items() if own.get("classes")]
    for name in stated or ([] if answers else [UNNAMED]):
        answers.setdefault(name, Answers(Factor(gaps(0).codes, pool.items), gaps(0), gaps(0)))
    offered = [name for name, own in answers.items() if name in stated or (len(own) and not _is_remark(name, own))]
    offered = offered or list(answers)
    wanted = [name for name in options.questions if name != ONE_QUESTION]
    may_name_classes = options.ticks == "each" and not all(names.spelled(answers, name) for name in wanted)
    wanted = [] if may_name_classes else _chosen(wanted, list(answers), file)
    read = {}
    errors = []
    for name in wanted or offered:
        where = file if len(offered) == 1 else f'{file}, question "{name}",'
        try:
            read[name] = Question(answers[name], options.updated(options.per_question.get(name, {})), where)
        except InputError as error:
            if wanted or name == main or (isinstance(error, AmbiguousInput) and main not in answers):
                raise
            errors.append(error)
            if isinstance(error, AmbiguousInput) and error.option == "ticks":
                said = f'{file}: left out the question "{name}", some of whose answers name several classes.'
                pool.doubts.append(Doubt("ticks", said, {"ticks": "each"}))
            else:
                why = re.sub(r" \(--.*?\)", "", str(error))
                pool.notes.append(Note("question", f'Left out the question "{name}". {why}'))
    if not read:
        raise errors[0]
    if wanted and (others := [name for name in offered if name not in wanted]):
        pool.notes.append(Note("question", f"{file}: read {listed(wanted)} and left out {listed(others)}."))
    elif unread := [name for name in answers if name not in (*offered, *wanted)]:
        pool.notes.append(Note("question", f"{file}: left out {listed(unread)}, whose answers are remarks or empty."))
    return read, tuple(name for name in answers if name in (*offered, *wanted))


def _chosen(wanted: Sequence[str], offered: Sequence[str], file: str) -> list[str]:
    """Returns the names of the wanted questions as the files spell them. An unknown name is refused."""
    found = {name: names.spelled(offered, name) for name in wanted}
    if missing := [name for name, own in found.items() if own is None]:
        several = f"It has {len(offered):,} questions, {listed(offered, most=12)}."
        held = several if len(offered) > 1 else "It has only one, so leave --question out."
        choices = {name: name for name in offered[:200]}
        raise AmbiguousInput(f'{file} has no question "{missing[0]}". {held}', option="question", choices=choices)
    return [name for name in offered if name in found.values()]


def _is_remark(name: str, answers: Answers) -> bool:
    """Returns whether a question's answers are comments in people's own words."""
    label = answers.label.take(slice(None, None, max(1, len(answers) // 1000)))
    if len(label.values) <= len(label.codes) / 2 or answers.is_ticked or answers.lists_candidates:
        return False
    profile = Profile.of(pd.Series(label.values.take(label.codes)))
    return (profile.is_prose and not has_ticks(profile)) or (names.says(name, "remark") and profile.variety > 0.5)


def _shared(pool: Pool, tables: Sequence[Table], options: ReadOptions) -> Dataset:
    """Returns a Dataset with no votes, which holds the items, features and origin that all the questions share."""
    notes: list[Note] = []
    features, content = describe_items(pool, notes)
    exports = [table.export for table in pool.tables]
    nothing = np.zeros(0, np.intp)
    first, *others = dict.fromkeys(export.origin.file or "data" for export in exports)
    origin = Provenance(
        name=f"{first} and {counted(len(others), 'more file')}" if others else first,
        layout=pool.tables[0].mapping.layout or "long",
        tool=", ".join(dict.fromkeys(export.tool for export in exports if export.tool)),
        notes=tuple(notes),
        models=tuple(dict.fromkeys(name for export in exports for name in export.judges)),
    )
    stated = {names.key(c) for each in (vars(options), *options.files.values()) for c in each.get("columns", ())}
    return Dataset(
        items=pool.items,
        classes=index_of([]),
        assessors=None,
        votes=Votes(nothing, None, nothing, np.zeros(0)),
        features=features,
        content=content,
        gold=np.full(len(pool.items), UNKNOWN),
        origin=origin,
        assessor_facts=describe_assessors(pool, tables),
        named_features=frozenset(name for name in features if stated and names.key(str(name)) in stated),
        is_counts=origin.layout == "counts",
        is_candidates=origin.layout == "candidates",
    )


def _on_mapping(table: Table) -> Iterator[Note]:
    """Yields a `Note` on each thing that a table's mapping leaves out or assumes, such as skipped rows."""
    mapping, origin = table.mapping, table.origin
    if mapping.role == "ignore":
        yield origin.note("skipped", "left it out.")
        return
    columns = [each.column for each in mapping.answers]
    captions = [next(iter(c.values())) for c in mapping.skip_rows]
    yield from table.export.notes
    yield from origin.skipped((~table.kept).sum(), "row", f"of instructions or figures, such as {listed(captions[:3])}")
    if mapping.fill_down:
        yield origin.note("merged-cells", f"filled the gaps in {listed(mapping.fill_down)} from the cell above.")
    if classes := sorted(set(mapping.blanks.values()) - {NO_TICKS}):
        yield origin.note("empty-cells", f"took an empty cell among the votes as {listed(classes)}.")
    if mapping.layout == "counts":
        yield origin.note("counts", f"took {listed(columns)} as counts of votes, not as class codes.")
    is_wide = mapping.layout == "wide" and not table.typed
    if is_wide and table.frame[columns[0]].iloc[:200].dropna().astype("str").str.isdigit().all():
        yield origin.note("codes", "took the numbers as class codes, not as counts of votes.")
    if mapping.role == "votes" and not table.export.tool and (left_out := table.having("ignore")):
        yield origin.note("left-out-columns", f"left out {listed(left_out)}.")
    if mapping.layout == "cross-table":
        said = "took it as two assessors' classes against each other, and numbered the items counted."
        yield origin.note("cross-table", said)


def _fewer(notes: Iterable[Note]) -> Iterator[Note]:
    """Yields the first dozen notes of each code, and then a note that counts the rest.

    Hundreds of assessors' files would otherwise all say the same.
    """
    seen: Counter[str] = Counter()
    for note in notes:
        seen[note.code] += 1
        if seen[note.code] <= _NOTES_OF_A_KIND:
            yield note
    for code, number in seen.items():
        if number > _NOTES_OF_A_KIND:
            yield Note(code, f"Other files have {counted(number - _NOTES_OF_A_KIND, 'more such note')}.")


def as_wanted(reading: Reading, options: ReadOptions, file: str) -> Reading:
    """Returns the Reading with only the questions that the options want, each of whose Datasets knows its name."""

    def spread(chosen: Iterable[str]) -> tuple[str, ...]:
        """Returns these questions' names, with the yes/no questions in place of a tick-all-that-apply question."""
        return tuple(each for name in chosen for each in reading.ticked.get(name, {name: name}).values())

    datasets = reading.questions
    offered = spread(reading.offered)
    if wanted := [name for name in options.questions if name != ONE_QUESTION]:
        kept = spread(_chosen(wanted, list({**reading.ticked, **datasets}), file))
        datasets = {name: data for name, data in datasets.items() if name in kept}
    if offered != (UNNAMED,):
        datasets = {name: replace(data, question=name) for name, data in datasets.items()}
    default = next(iter(datasets)) if len(datasets) == 1 else reading.default if reading.default in datasets else None
    whole = {name: each for name, each in reading.ticked.items() if datasets.keys() >= set(each.values())}
    return Reading(datasets, default, offered, reading.doubts, whole)
