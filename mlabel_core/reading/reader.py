"""The steps of a reading: files → tables → a mapping, given or guessed → a Dataset for each question."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from mlabel_core.data.dataset import Dataset, Doubt, Note
from mlabel_core.data.errors import AmbiguousInput, InputError, NoTable
from mlabel_core.reading.apply import Applied, apply
from mlabel_core.reading.attachments.collecting import Attachments
from mlabel_core.reading.attachments.pictures import with_embeddings
from mlabel_core.reading.cells import text_cells
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.features import typed_features
from mlabel_core.reading.formats import read_sheets
from mlabel_core.reading.formats.sheet import Sheet
from mlabel_core.reading.frames import IN_MEMORY, sheet_from_frame
from mlabel_core.reading.guess import Guess, check, feature_kind, guess, tidied
from mlabel_core.reading.mapping import VERSION, Mapping, TableMapping, load_mapping
from mlabel_core.reading.marks_and_comparisons import read_recognised, recognised
from mlabel_core.reading.offers import offer_of, outline
from mlabel_core.reading.options import DEFAULT_OPTIONS, FileRole, ReadOptions, Upload
from mlabel_core.reading.pictures.embedding import Embeddings
from mlabel_core.reading.result import Reading, TableView
from mlabel_core.reading.sources import by_role, upload_from
from mlabel_core.reading.stating import new_columns, stated_tables
from mlabel_core.reading.table import Table
from mlabel_core.reading.tools import read_exports
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.flattening import flattened
from mlabel_core.reading.views import describe_columns, view_of
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.wording import listed

# The share of a reading that goes into turning bytes into tables.
_LOADING = 0.7
_MOST_READINGS = 4
# These options say which reading to take, and so are no part of a mapping.
_CHOOSING = ("accept", "strict", "mapping", "reading")


def read_files(
    uploads: Sequence[Upload], options: ReadOptions = DEFAULT_OPTIONS, *, on_progress: Progress | None = None
) -> Reading:
    """Returns the likeliest reading of the files, with its doubts and the other readings if it is not certain.

    `on_progress` gets a stage and the share done, and may raise to stop the reading.
    """
    reading = _read([(each.role, each) for each in uploads if each.role != "embeddings"], options, on_progress)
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
    """Returns what `read_files` does, for paths, file objects, DataFrames or lists of them."""
    sources = by_role(votes, items, gold, hierarchy, assessors, pictures)
    return _read(sources, ReadOptions.from_json(options), on_progress)


def read_uploads(
    uploads: Sequence[Upload], options: ReadOptions = DEFAULT_OPTIONS, *, on_progress: Progress | None = None
) -> Dataset:
    """Returns the one question of `read_files`."""
    return read_files(uploads, options, on_progress=on_progress).one()


def read_sources(*votes: Any, **options: Any) -> Dataset:
    """Returns the one question of `read_all`."""
    return read_all(*votes, **options).one()


def read_table(upload: Upload, options: ReadOptions = DEFAULT_OPTIONS) -> pd.DataFrame:
    """Returns any file as one table of text cells, with "" for an empty one. Of several sheets it takes the largest.

    The table's `attrs["doubts"]` holds a message for each way in which the file may have been misread.
    """
    sheets = read_sheets(upload, options, silently)
    named = [sheet for sheet in sheets if sheet.origin.sheet == options.sheet]
    table = flattened(Export.of(max(named or sheets, key=lambda sheet: sheet.frame.size)))
    if table.sheet.fault:
        raise InputError(table.sheet.fault)
    frame = pd.DataFrame({column: text_cells(table.frame[column]).fillna("").array for column in table.columns})
    frame.attrs["doubts"] = tuple(doubt.message for doubt in table.doubts)
    return frame


def table_features(table: pd.DataFrame, *, name: str = "the table", decimal: str = "auto") -> pd.DataFrame:
    """Returns the columns that a classifier may learn from, typed as in `Dataset.features`."""
    content = {str(column): cells.where(cells != "") for column, cells in table.items()}
    kinds = {column: feature_kind(column, cells, Profile.of(cells, 200)) for column, cells in content.items()}
    return pd.DataFrame(typed_features(content, kinds, dict.fromkeys(content, name), decimal)[0], index=table.index)


def list_tables(uploads: Sequence[Upload], options: ReadOptions) -> tuple[TableView, ...]:
    """Returns the tables of files that could not be read, with the roles that `options` gives or else "auto"."""
    files = _Files.load([(each.role, each) for each in uploads if each.role != "embeddings"], options, silently)
    tables, stated = stated_tables(read_exports(files.sheets, options), None, options)
    mappings = {
        export: TableMapping(
            t.name, t.mapping.role, stated[t].layout, dict.fromkeys(export.columns, "auto") | stated[t].roles
        )
        for export, t in tables.items()
    }
    return tuple(view_of(Table(export, mapping)) for export, mapping in mappings.items())


def _read(sources: Sequence[tuple[FileRole, Any]], given: ReadOptions, on_progress: Progress | None) -> Reading:
    report, mapping = on_progress or silently, load_mapping(given.mapping) if given.mapping else None
    options = ReadOptions.from_json(mapping.options).updated(given.to_json()) if mapping else given
    files = _Files.load(sources, options, report)
    guesses = files.readings(options, mapping, _stage(report, _LOADING, 1 - _LOADING))
    found = [next(guesses)]
    first, others = found[0]
    doubts = tuple(d for d in first.doubts if not {"all", d.code} & set(options.accept))
    if doubts or (options.reading or 1) > 1:
        report("Looking for other readings", 0.95)
        edited = chain.from_iterable(
            islice(files.attempt(options, edit, mapping), 1)
            for edit in [*(d.options for d in first.doubts if d.options), *others]
        )
        is_open = any(doubt.code == "two-readings" for doubt in first.doubts)
        # Other layouts and edits of the first reading take turns.
        turns = zip_longest(guesses, edited) if is_open else zip_longest(chain(edited, guesses))
        for each in filter(None, chain.from_iterable(turns)):
            if outline(each[0]) not in [outline(reading) for reading, _ in found]:
                found.append(each)
            if len(found) == _MOST_READINGS:
                break
    if options.reading is not None:
        if not 1 <= options.reading <= len(found):
            raise InputError(f"There is no reading {options.reading}. These files have {len(found)}.")
        found, doubts = [found[options.reading - 1]], ()
    reading = files.beside.joined(found[0][0])
    notes = [Note(doubt.code, doubt.message) for doubt in reading.doubts if doubt not in doubts]
    questions = {
        name: data.with_origin(doubts=doubts, notes=(*notes, *data.notes)) for name, data in reading.questions.items()
    }
    reading = replace(
        reading, questions=questions, doubts=doubts, readings=tuple(each.readings[0] for each, _ in found)
    )
    return reading.require_certain() if options.strict else reading


@dataclass(frozen=True)
class _Files:
    """An upload's sheets, and the pictures and arrays beside them."""

    sheets: list[Sheet]
    beside: Attachments

    @classmethod
    def load(cls, sources: Sequence[tuple[FileRole, Any]], options: ReadOptions, report: Progress) -> "_Files":
        beside, sheets = Attachments(), []
        for done, (role, source) in enumerate(sources):
            if role == "pictures":
                beside.take_pictures(source)
            elif isinstance(source, IN_MEMORY):
                alike = [n for n, (other, _) in enumerate(sources) if other == role]
                sheets.append(sheet_from_frame(source, role, alike.index(done) + 1 if len(alike) > 1 else None))
            else:
                loading = _stage(report, _LOADING * done / len(sources), _LOADING / len(sources))
                sheets += _sheets(source, role, sources, options, beside, loading)
        if not sheets:
            raise NoTable(f"There is {'no table' if sources else 'nothing'} to read. Give a file of votes.")
        return cls([beside.take_from(sheet) for sheet in sheets], beside)

    def readings(
        self, options: ReadOptions, mapping: Mapping | None, report: Progress
    ) -> Iterator[tuple[Reading, list[dict[str, Any]]]]:
        """Yields each reading that can be applied, best first, with the options for further ones, or else raises."""
        stored = mapping.options if mapping else {}
        edits = ReadOptions.from_json(
            {name: value for name, value in options.to_json().items() if value != stored.get(name)}
        )
        by_export, stated = stated_tables(read_exports(self.sheets, options), mapping, edits)
        tables = list(by_export.values())
        known = [table for table in tables if table not in stated]
        if other := recognised(tables, stated):
            result = Guess(doubts=[doubt for table in stated for doubt in table.export.doubts])
            yield (
                _finished(Applied(read_recognised(other, options)), other, result, options, is_guessed=bool(stated)),
                [],
            )
            return
        errors: list[InputError] = []
        is_found = False
        for result in guess(stated, known, options) if stated else [Guess()]:
            mapped = [Table(table.export, result.mappings[table]) if table in stated else table for table in tables]
            result.main, own = (
                result.main or (mapping.main_question if mapping else ""),
                options.updated(result.options),
            )
            try:
                applied, own = self._applied(mapped, result, own, report)
            except InputError as error:
                if not (errors or is_found) and (isinstance(error, AmbiguousInput) or not result.doubts):
                    raise
                errors.append(error)
                continue
            if errors:
                result.doubts.append(Doubt("two-readings", f"{tables[0].name}: the likeliest reading failed."))
            guessed = [
                own for own, table in zip(mapped, tables, strict=True) if table in stated and own.role == "votes"
            ]
            result.doubts += [doubt for table in guessed for doubt in table.export.doubts]
            if any(not stated[table].is_complete for table in stated if result.mappings[table].role == "votes"):
                result.doubts += check(applied, guessed)
            result.doubts += _unmapped(known, options)
            is_found = True
            yield _finished(applied, mapped, result, own, is_guessed=bool(stated)), result.others
        if not is_found:
            raise errors[0]

    def _applied(
        self, tables: Sequence[Table], result: Guess, options: ReadOptions, report: Progress
    ) -> tuple[Applied, ReadOptions]:
        """Returns a guess as applied, and its options. If the layout is in doubt, ticks are one more doubt."""
        try:
            return apply(tables, result.main, options, self.beside.arrays, report), options
        except AmbiguousInput as error:
            if error.option != "ticks" or "two-readings" not in [doubt.code for doubt in result.doubts]:
                raise
        said = f"{tables[0].name}: some answers name several classes, which may mean one of them or all."
        result.doubts.append(Doubt("ticks", said, {"ticks": "each"}))
        return self._applied(tables, result, replace(options, ticks="whole"), report)

    def attempt(
        self, options: ReadOptions, edit: Any, mapping: Mapping | None
    ) -> Iterator[tuple[Reading, list[dict[str, Any]]]]:
        """Yields the readings under further options, or none if those options fail."""
        with suppress(InputError):
            yield from self.readings(options.updated(edit), mapping, silently)


def _unmapped(known: Iterable[Table], options: ReadOptions) -> Iterator[Doubt]:
    """Yields doubts about the columns and rows of which a given mapping says nothing."""
    for table in (table for table in known if table.role == "votes"):
        if new := new_columns(table):
            said = f"{table.name} has the columns {listed(new)}, which the mapping does not mention. Left them out."
            yield Doubt("new-columns", said)
        if table.mapping.layout != "cross-table" and (
            rows := tidied(table, options)[0].mapping.skip_rows[len(table.mapping.skip_rows) :]
        ):
            said = f"{table.name} has rows such as {listed([*rows[0].values()][:1])} that may be figures or remarks."
            yield Doubt("new-rows", f"{said} The mapping does not skip them.")


def _finished(
    applied: Applied, tables: Sequence[Table], result: Guess, options: ReadOptions, *, is_guessed: bool
) -> Reading:
    """Returns the reading with its mapping, its doubts and what a page shows of it."""
    reading, stored = applied.reading, {k: v for k, v in options.to_json().items() if k not in _CHOOSING}
    mapping = Mapping(VERSION, tuple(table.mapping for table in tables), result.main, stored)
    views = tuple(view_of(table, reading, options) for table in tables)
    columns = tuple(c for table, view in zip(tables, views, strict=True) for c in describe_columns(table, view))
    reading = replace(
        reading,
        questions={name: data.with_origin(columns=columns) for name, data in reading.questions.items()},
        doubts=tuple(dict.fromkeys((*result.doubts, *(reading.doubts if is_guessed else ())))),
        tables=views,
        mapping=mapping,
    )
    return replace(reading, readings=(offer_of(reading, applied.dropped),))


def _sheets(
    source: Any,
    role: FileRole,
    sources: Iterable[tuple[FileRole, Any]],
    options: ReadOptions,
    beside: Attachments,
    report: Progress,
) -> list[Sheet]:
    upload = source if isinstance(source, Upload) else upload_from(source, role)
    report(f"Reading {upload.name}", 0.0)
    if beside.take(upload):
        return []
    folders = {
        Path(each).parent for _, each in sources if isinstance(each, str | Path) and Path(each).name == upload.name
    }
    if len(folders) < 2 or not isinstance(source, str | Path):
        return read_sheets(upload, options, report)
    # As in alice/labels.csv and bob/labels.csv, only the folder tells these apart.
    folder = Path(source).absolute().parent.name
    sheets = read_sheets(replace(upload, name=f"{folder}/{upload.name}"), options, report)
    return [sheet.moved(owner=f"{folder}/{sheet.origin.owner}") for sheet in sheets]


def _stage(report: Progress, start: float, length: float) -> Progress:
    return lambda text, done: report(text, start + length * done)
