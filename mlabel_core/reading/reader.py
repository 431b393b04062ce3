"""The steps of a reading: files → sheets → a tool's export as a plain table → roles and plans → Datasets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import NoTable
from mlabel_core.reading.assembly import assemble
from mlabel_core.reading.attachments.collecting import Attachments
from mlabel_core.reading.attachments.pictures import with_embeddings
from mlabel_core.reading.cells import text_cells
from mlabel_core.reading.formats import read_sheets
from mlabel_core.reading.formats.sheet import Sheet
from mlabel_core.reading.frames import IN_MEMORY, sheet_from_frame
from mlabel_core.reading.items.features import Features
from mlabel_core.reading.options import DEFAULT_OPTIONS, FileRole, ReadOptions, Upload
from mlabel_core.reading.pictures.embedding import Embeddings
from mlabel_core.reading.result import DoubtfulInput, Reading, TableView
from mlabel_core.reading.settled import Settled
from mlabel_core.reading.sources import by_role, upload_from
from mlabel_core.reading.tables.choices import chosen_tables
from mlabel_core.reading.tables.roles import assign_roles
from mlabel_core.reading.tables.table import Table
from mlabel_core.reading.tools import read_exports
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.flattening import flattened
from mlabel_core.reading.views import view_of
from mlabel_core.support.progress import Progress, silently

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
    given = [upload for upload in uploads if upload.role != "embeddings"]
    sources = [(upload.role, upload) for upload in given]
    reading = _read(sources, options, Settled.of(settled, given, options), on_progress)
    computed = [upload for upload in uploads if upload.role == "embeddings"]
    return with_embeddings(reading, Embeddings.from_bytes(computed[-1].content)) if computed else reading


def read_all(
    *votes: Any,
    items: Any = None,
    gold: Any = None,
    hierarchy: Any = None,
    assessors: Any = None,
    pictures: Any = None,
    on_progress: Progress | None = None,
    **options: Any,
) -> Reading:
    """Reads paths, file objects, DataFrames or lists of them. `options` are the fields of ReadOptions."""
    sources = by_role(votes, items, gold, hierarchy, assessors, pictures)
    return _read(sources, ReadOptions.from_json(options), Settled(), on_progress)


def read_uploads(
    uploads: Sequence[Upload], options: ReadOptions = DEFAULT_OPTIONS, *, on_progress: Progress | None = None
) -> Dataset:
    """The one question of `read_files`."""
    return read_files(uploads, options, on_progress=on_progress).one()


def read_sources(*votes: Any, **options: Any) -> Dataset:
    """The one question of `read_all`."""
    return read_all(*votes, **options).one()


def read_table(upload: Upload, options: ReadOptions = DEFAULT_OPTIONS) -> pd.DataFrame:
    """Any file as one table of text cells, with "" for an empty one. Of several sheets it takes the largest.

    Its `attrs["doubts"]` holds a message for each way in which the file may have been misread.
    """
    sheets = read_sheets(upload, options, silently)
    named = [sheet for sheet in sheets if sheet.origin.sheet == options.sheet]
    sheet = max(named or sheets, key=lambda sheet: sheet.frame.size)
    table = flattened(Export.of(sheet))
    cells = {column: text_cells(table.frame[column]).fillna("").array for column in table.columns}
    frame = pd.DataFrame(cells)
    frame.attrs["doubts"] = tuple(doubt.message for doubt in sheet.doubts)
    return frame


def table_features(table: pd.DataFrame, *, name: str = "the table", decimal: str = "auto") -> pd.DataFrame:
    """The columns that a classifier may learn from, typed as in `Dataset.features`."""
    content = {str(column): cells.where(cells != "") for column, cells in table.items()}
    return pd.DataFrame(Features(content, {}, dict.fromkeys(content, name), decimal).columns, index=table.index)


def list_tables(uploads: Sequence[Upload], options: ReadOptions) -> tuple[TableView, ...]:
    """The tables of files that could not be read, with the roles that `options` gives their columns or "auto"."""
    tables = _unplanned(uploads, options)
    return tuple(view_of(table, dict.fromkeys(table.columns, "auto"), None, options, several=False) for table in tables)


def _unplanned(uploads: Sequence[Upload], options: ReadOptions) -> list[Table]:
    beside = Attachments()
    tabular = [upload for upload in uploads if upload.role != "embeddings" and not beside.take(upload)]
    sheets = [beside.take_from(sheet) for upload in tabular for sheet in read_sheets(upload, options, silently)]
    return chosen_tables(read_exports(sheets, options), options)


def _read(
    sources: Sequence[tuple[FileRole, Any]], options: ReadOptions, settled: Settled, on_progress: Progress | None
) -> Reading:
    report, beside = on_progress or silently, Attachments()
    sheets: list[Sheet] = []
    for done, (role, source) in enumerate(sources):
        if role == "pictures":
            beside.take_pictures(source)
        elif isinstance(source, IN_MEMORY):
            alike = [n for n, (other, _) in enumerate(sources) if other == role]
            sheets.append(sheet_from_frame(source, role, alike.index(done) + 1 if len(alike) > 1 else None))
        else:
            loading = _stage(report, _LOADING * done / len(sources), _LOADING / len(sources))
            sheets += _load(source, role, sources, options, beside, loading, lenient=settled.has_read(done))
    if not sheets:
        raise NoTable(f"There is {'no table' if sources else 'nothing'} to read. Give a file of votes.")
    tables = chosen_tables(read_exports([beside.take_from(sheet) for sheet in sheets], options), options)
    tables = settled.restored(tables) or assign_roles(tables, options)
    reading = beside.joined(assemble(tables, beside.arrays, options, settled, _stage(report, _LOADING, 1 - _LOADING)))
    if options.strict and reading.doubts:
        raise DoubtfulInput(reading.doubts)
    return reading


def _load(
    source: Any,
    role: FileRole,
    sources: Iterable[tuple[FileRole, Any]],
    options: ReadOptions,
    beside: Attachments,
    report: Progress,
    *,
    lenient: bool,
) -> list[Sheet]:
    upload = source if isinstance(source, Upload) else upload_from(source, role)
    report(f"Reading {upload.name}", 0.0)
    if beside.take(upload):
        return []
    folders = {
        Path(each).parent for _, each in sources if isinstance(each, str | Path) and Path(each).name == upload.name
    }
    if len(folders) < 2 or not isinstance(source, str | Path):
        return read_sheets(upload, options, report, lenient=lenient)
    # As in alice/labels.csv and bob/labels.csv, only the folder tells these apart.
    folder = Path(source).absolute().parent.name
    sheets = read_sheets(replace(upload, name=f"{folder}/{upload.name}"), options, report)
    return [sheet.moved(owner=f"{folder}/{sheet.origin.owner}") for sheet in sheets]


def _stage(report: Progress, start: float, length: float) -> Progress:
    return lambda text, done: report(text, start + length * done)
