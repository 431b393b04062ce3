"""From tables with their roles and plans to a Dataset for each question."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.reading import limits
from mlabel_core.reading.attachments.arrays import with_arrays
from mlabel_core.reading.cells import Cells, index_of
from mlabel_core.reading.doubts.checks import Evidence, check
from mlabel_core.reading.doubts.remarks import about_tables, with_remarks
from mlabel_core.reading.items.assessors import assessor_facts, with_assessor_roles
from mlabel_core.reading.items.content import gather
from mlabel_core.reading.items.facts import ABOUT_ITEMS
from mlabel_core.reading.items.features import Features
from mlabel_core.reading.items.gold_columns import gold_by_question
from mlabel_core.reading.items.joining import Joined, join, with_item_roles
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.questions.aligning import aligned, default_of, repeat_each_other, titles
from mlabel_core.reading.questions.naming import named
from mlabel_core.reading.questions.selection import as_named, select
from mlabel_core.reading.result import Reading
from mlabel_core.reading.settled import Settled
from mlabel_core.reading.tables.numbering import number_rows
from mlabel_core.reading.tables.table import Table, title_of
from mlabel_core.reading.tools.second_round import SECOND_ROUND
from mlabel_core.reading.views import describe_columns, view_of
from mlabel_core.reading.votes.blanks import labels_written, remark_on_marks
from mlabel_core.reading.votes.collecting import Collected, collect
from mlabel_core.reading.votes.hierarchy import with_hierarchy_roles
from mlabel_core.reading.votes.pooling import Pool, pool
from mlabel_core.reading.votes.tallying import Tally, question_of
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted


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
    selection = select(pooled.answers, default_of(parts), options, settled, file)

    on_progress("Joining the items", 0.6)
    planned, tables = tables, [_with_roles(table, voting, pooled) for table in tables]
    joined = join(parts, tables, pooled.items)
    used = {facts.table for facts in joined.facts}
    tables = [replace(t, role="ignore") if t.role in ("items", "gold") and t not in used else t for t in tables]
    golds, gold_notes = gold_by_question(joined.facts, pooled.answers, selection.main)

    on_progress("Typing the features", 0.8)
    shared, kinds = _shared(parts, tables, joined, pooled, options)
    shared = with_arrays(shared, arrays, parts, joined)
    asked = {part.table: {own: new for own, new in part.renamed.items() if new in selection.read} for part in parts}
    columns = (
        column for t in tables if t.role != "ignore" for column in describe_columns(t, kinds, asked.get(t), options)
    )
    shared = replace(shared, columns=tuple(columns))
    hierarchies = [table for table in tables if table.role == "hierarchy"]
    questions = {}
    for name, own in selection.read.items():
        each = options.ticks == "each" and (own.has_ticks or len(selection.read) == 1)
        tree = hierarchies if len(selection.read) == 1 or _fits(own, hierarchies) else []
        questions[name] = question_of(own, shared, golds.get(name, ()), tree, each=each)

    on_progress("Checking the reading", 0.9)
    evidence = Evidence(
        file,
        {name: question.data for name, question in questions.items()},
        {name: own.repeats for name, own in selection.read.items()},
        [table.plan for table in voting],
        titles(parts) if repeat_each_other(parts) and len(pooled.answers) == 1 else [],
        options,
        any(note.code == SECOND_ROUND for table in voting for note in table.export.notes),
    )
    marks = {name: mark for part in parts for name, mark in part.marks.items() if name in questions}
    remarks = [
        *about_tables(tables, parts),
        *numbering,
        *joined.notes,
        *pooled.notes,
        *selection.remarks,
        *([remark_on_marks(file, marks, several=len(questions) > 1)] if marks else []),
        *gold_notes,
        *(doubt for question in questions.values() for doubt in question.doubts),
        *check(evidence),
    ]
    reading = with_remarks(named(questions, selection, options, file), remarks, shared.notes, options.accept)
    classes = {name: [each for each in q.data.classes if isinstance(each, str)] for name, q in questions.items()}
    return replace(
        reading,
        tables=tuple(view_of(table, kinds, asked.get(table), options, several=len(questions) > 1) for table in tables),
        settled=settled.after(planned, pooled.spellings, classes),
    )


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
