"""The steps of a reading: files → tables → a tool's export as a plain table → roles → Dataset."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlabel_core.dataset import Column, Dataset
from mlabel_core.errors import InputError
from mlabel_core.progress import Progress, silently
from mlabel_core.reading.assembly import assemble, describe_columns
from mlabel_core.reading.cells import text_cells
from mlabel_core.reading.features import Features
from mlabel_core.reading.frames import IN_MEMORY
from mlabel_core.reading.layouts import apply_user_roles, find_column
from mlabel_core.reading.options import DEFAULT_OPTIONS, FileRole, ReadOptions, Upload
from mlabel_core.reading.questions import asked_questions, choose_question
from mlabel_core.reading.result import UNNAMED, Reading
from mlabel_core.reading.sorting import sort_tables
from mlabel_core.reading.sources import by_role, upload_from
from mlabel_core.reading.table import Table
from mlabel_core.reading.tools.adapter import convert_exports, flatten, load, table_from_frame
from mlabel_core.wording import listed

# The share of a reading that goes into turning bytes into tables.
_LOADING = 0.7


def read_files(
    uploads: Sequence[Upload],
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    settled: Mapping[str, Any] | None = None,
    on_progress: Progress | None = None,
) -> Reading:
    """Reads files once, for all their questions.

    `settled` is an earlier reading's, which its files then keep. It is empty for saved work that has none.
    `on_progress` gets a stage and the share done, and may raise to stop the reading.
    """
    return _read([(upload.role, upload) for upload in uploads], options, on_progress)


def read_all(
    *votes: Any,
    items: Any = None,
    gold: Any = None,
    hierarchy: Any = None,
    assessors: Any = None,
    on_progress: Progress | None = None,
    **options: Any,
) -> Reading:
    """Reads paths, file objects, DataFrames or lists of them. `options` are the fields of ReadOptions."""
    return _read(by_role(votes, items, gold, hierarchy, assessors), ReadOptions.from_json(options), on_progress)


def read_uploads(
    uploads: Sequence[Upload], options: ReadOptions = DEFAULT_OPTIONS, *, on_progress: Progress | None = None
) -> Dataset:
    """The one question of `read_files`."""
    return read_files(uploads, options, on_progress=on_progress).one()


def read_sources(*votes: Any, **options: Any) -> Dataset:
    """The one question of `read_all`."""
    return read_all(*votes, **options).one()


def read_table(upload: Upload, options: ReadOptions = DEFAULT_OPTIONS) -> pd.DataFrame:
    """Any file as one table of text cells, with "" for an empty one. Of several sheets it takes the largest."""
    tables = load(upload, options, silently)
    named = [table for table in tables if table.sheet == options.sheet]
    table = max(named or tables, key=lambda table: table.frame.size)
    flatten(table)
    cells = {column: text_cells(table.frame[column]).fillna("").array for column in table.columns}
    return pd.DataFrame(cells)


def table_features(table: pd.DataFrame, *, name: str = "the table", decimal: str = "auto") -> pd.DataFrame:
    """The columns that a classifier may learn from, typed as in `Dataset.features`."""
    content = {str(column): cells.where(cells != "") for column, cells in table.items()}
    return pd.DataFrame(Features(content, {}, dict.fromkeys(content, name), decimal).columns, index=table.index)


def list_columns(uploads: Sequence[Upload], options: ReadOptions) -> list[Column]:
    """The columns of files that could not be read as votes, with the roles that `options` gives them or "auto"."""
    tables = _plain([table for upload in uploads for table in load(upload, options, silently)], options)
    return [column for table in tables for column in describe_columns(table, dict.fromkeys(table.columns, "auto"))]


def _read(sources: Sequence[tuple[FileRole, Any]], options: ReadOptions, on_progress: Progress | None) -> Reading:
    report = on_progress or silently
    tables: list[Table] = []
    for done, (role, source) in enumerate(sources):
        if isinstance(source, IN_MEMORY):
            alike = [n for n, (other, _) in enumerate(sources) if other == role]
            tables.append(table_from_frame(source, role, alike.index(done) + 1 if len(alike) > 1 else None))
        else:
            loading = _stage(report, _LOADING * done / len(sources), _LOADING / len(sources))
            tables += _load(source, role, sources, options, loading)
    tables = _understood(tables, options)
    names_asked = asked_questions([table for table in tables if table.role == "votes"], options.questions)
    questions, ticked = {}, {}
    plain = replace(options, ticks="candidates") if options.ticks == "each" else options
    for name in names_asked:
        copies = [table.copy() for table in tables]
        asked = choose_question([table for table in copies if table.role == "votes"], name)
        copies = [table for table in copies if table.role != "votes" or table in asked]
        data = assemble(copies, plain, _stage(report, _LOADING, 1 - _LOADING))
        if options.ticks == "each" and data.votes.class_sets:
            each = {str(c): f"{name}: {c}" if len(names_asked) > 1 else str(c) for c in data.classes}
            ticked[name or UNNAMED] = each
            for position, title in enumerate(each.values()):
                said = data.membership[:, [position]].toarray()[data.votes.choice, 0].astype(int)
                votes = replace(data.votes, choice=said, class_sets=())
                gold = data.gold * 0 - 1
                questions[title] = replace(
                    data, classes=pd.Index(["no", "yes"]), votes=votes, question=title, gold=gold
                )
        else:
            questions[name or UNNAMED] = replace(data, question=name or "")
    default = next(iter(questions)) if len(questions) == 1 else None
    return Reading(questions, default, tuple(questions), ticked=ticked)


def _load(
    source: Any, role: FileRole, sources: Iterable[tuple[FileRole, Any]], options: ReadOptions, report: Progress
) -> list[Table]:
    upload = source if isinstance(source, Upload) else upload_from(source, role)
    report(f"Reading {upload.name}", 0.0)
    folders = {
        Path(each).parent for _, each in sources if isinstance(each, str | Path) and Path(each).name == upload.name
    }
    if len(folders) < 2 or not isinstance(source, str | Path):
        return load(upload, options, report)
    # As in alice/labels.csv and bob/labels.csv, only the folder tells these apart.
    folder = Path(source).absolute().parent.name
    tables = load(replace(upload, name=f"{folder}/{upload.name}"), options, report)
    return [replace(table, owner=f"{folder}/{table.owner}") for table in tables]


def _plain(tables: list[Table], options: ReadOptions) -> list[Table]:
    tables = convert_exports(tables, options)
    spelled: dict[str, str] = {}
    for table in tables:
        flatten(table)
        table.respell(spelled)
        apply_user_roles(table, options)
    return tables


def _understood(tables: list[Table], options: ReadOptions) -> list[Table]:
    if not tables:
        raise InputError("There is nothing to read. Give a file of votes.")
    tables = _plain(tables, options)
    if unknown := [name for name in options.columns if not any(find_column(table, name) for table in tables)]:
        raise InputError(
            f"{tables[0].name} has no column {listed(unknown)}. It has {listed(tables[0].columns, most=12)}."
        )
    return sort_tables(tables, options)


def _stage(report: Progress, start: float, length: float) -> Progress:
    return lambda text, done: report(text, start + length * done)
