"""The steps of a reading: files → tables → a mapping, given or guessed → a Dataset for each question."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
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
from mlabel_core.reading.guess import Guess, Stated, check, feature_kind, guess
from mlabel_core.reading.guess import labelled_columns as labelled_columns
from mlabel_core.reading.mapping import NO_MAPPING, VERSION, Mapping, TableMapping, load_mapping
from mlabel_core.reading.marks_and_comparisons import read_recognised, recognised
from mlabel_core.reading.offers import offer_of, outline
from mlabel_core.reading.options import DEFAULT_OPTIONS, FileRole, ReadOptions, Upload
from mlabel_core.reading.pictures.embedding import Embeddings
from mlabel_core.reading.result import Reading, TableView
from mlabel_core.reading.sources import BESIDE_VOTES, by_role, upload_from
from mlabel_core.reading.stating import stated_tables, unmapped
from mlabel_core.reading.table import Table
from mlabel_core.reading.tools import read_exports
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.flattening import flattened
from mlabel_core.reading.views import view_of
from mlabel_core.support.progress import Progress, silently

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


def read_all(*votes: Any, on_progress: Progress | None = None, **options: Any) -> Reading:
    """Returns what `read_files` does, for paths, file objects, DataFrames or lists of them.

    `options` may also hold the sources of each role in BESIDE_VOTES, such as `items`.
    """
    sources = by_role(votes, **{role: options.pop(role, None) for role in BESIDE_VOTES})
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
    sheets, _ = _load([(each.role, each) for each in uploads if each.role != "embeddings"], options, silently)
    views = []
    for table, stated in stated_tables(read_exports(sheets, options), NO_MAPPING, options).items():
        roles = dict.fromkeys(table.export.columns, "auto") | (own := stated or Stated()).roles
        views.append(view_of(Table(table.export, TableMapping(table.name, table.mapping.role, own.layout, roles))))
    return tuple(views)


def _read(sources: Sequence[tuple[FileRole, Any]], given: ReadOptions, on_progress: Progress | None) -> Reading:
    """Returns the first or the chosen reading of the sources, with any doubts that are not accepted."""
    report, mapping = on_progress or silently, load_mapping(given.mapping) if given.mapping else NO_MAPPING
    options = ReadOptions.from_json(mapping.options).updated(given.to_json())
    sheets, beside = _load(sources, options, report)
    reader = _Reader(sheets, beside.arrays, mapping)
    guesses = reader.readings(options, _stage(report, _LOADING, 1 - _LOADING))
    found = [first := next(guesses)]
    doubts = tuple(doubt for doubt in first.doubts if not {"all", doubt.code} & set(options.accept))
    if doubts or (options.reading or 1) > 1:
        report("Looking for other readings", 0.95)
        edited = reader.edited(options, [*(doubt.options for doubt in first.doubts if doubt.options), *reader.edits])
        # If the layout is in doubt, other layouts and edits of the first reading take turns.
        turns = chain(*zip_longest(islice(guesses, 2), islice(edited, 2))) if _is_open(first.doubts) else ()
        for each in filter(None, chain(turns, edited, guesses)):
            found += [] if outline(each) in map(outline, found) else [each]
            if len(found) == _MOST_READINGS:
                break
    if options.reading is not None:
        if not 1 <= options.reading <= len(found):
            raise InputError(f"There is no reading {options.reading}. These files have {len(found)}.")
        found, doubts = [found[options.reading - 1]], ()
    reading, offers = beside.joined(found[0]), tuple(each.readings[0] for each in found)
    notes = [Note(doubt.code, doubt.message) for doubt in reading.doubts if doubt not in doubts]
    noted = {
        name: data.with_origin(doubts=doubts, notes=(*notes, *data.notes)) for name, data in reading.questions.items()
    }
    reading = replace(reading, questions=noted, doubts=doubts, readings=offers)
    return reading.require_certain() if options.strict else reading


def _is_open(doubts: Iterable[Doubt]) -> bool:
    """Returns whether it is in doubt which columns hold the answers."""
    return any(doubt.code in ("two-readings", "left-out-columns") for doubt in doubts)


@dataclass
class _Reader:
    """An upload's sheets and arrays, with any given mapping. `edits` collects the options for further readings."""

    sheets: list[Sheet]
    arrays: list[Upload]
    mapping: Mapping
    edits: list[dict[str, Any]] = field(default_factory=list)

    def readings(self, options: ReadOptions, report: Progress) -> Iterator[Reading]:
        """Yields each reading that can be applied, best first. If there is none, it raises the first one's error."""
        edits = {name: value for name, value in options.to_json().items() if value != self.mapping.options.get(name)}
        tables = stated_tables(read_exports(self.sheets, options), self.mapping, ReadOptions.from_json(edits))
        stated = {table: own for table, own in tables.items() if own}
        known = [table for table in tables if table not in stated]
        if other := recognised(list(tables), stated):
            reading = read_recognised(other, options)
            doubts = [doubt for table in stated for doubt in (*table.export.doubts, *reading.doubts)]
            yield _finished(Applied(reading), other, Guess(doubts=doubts), options)
            return
        errors, is_found = list[InputError](), False
        for result in guess(stated, known, options) if stated else [Guess()]:
            mapped = {table: Table(table.export, result.mappings.get(table, table.mapping)) for table in tables}
            result.main = result.main or self.mapping.main_question
            try:
                applied = self._applied(list(mapped.values()), result, options, report)
            except InputError as error:
                if not (errors or is_found) and (isinstance(error, AmbiguousInput) or not result.doubts):
                    raise
                errors.append(error)
                continue
            if errors and not _is_open(result.doubts):
                result.doubts.append(Doubt("two-readings", "The likeliest reading of the files gives no votes."))
            guessed = [table for table in stated if mapped[table].role == "votes"]
            result.doubts += [doubt for table in guessed for doubt in table.export.doubts]
            result.doubts += applied.reading.doubts if stated else ()
            if not all(stated[table].is_complete for table in guessed):
                result.doubts += check(applied, [mapped[table] for table in guessed])
            result.doubts += [doubt for table in known if table.role == "votes" for doubt in unmapped(table, options)]
            is_found, self.edits = True, result.others
            yield _finished(applied, list(mapped.values()), result, options)
        if not is_found:
            raise errors[0]

    def edited(self, options: ReadOptions, edits: Iterable[Any]) -> Iterator[Reading]:
        """Yields the first reading under each of these further options, unless they fail."""
        for edit in edits:
            with suppress(InputError):
                yield next(self.readings(options.updated(edit), silently))

    def _applied(self, tables: Sequence[Table], result: Guess, options: ReadOptions, report: Progress) -> Applied:
        """Returns a guess as applied. If its layout is in doubt, what several ticks mean is one more doubt."""
        try:
            return apply(tables, result.main, options.updated(result.options), self.arrays, report)
        except AmbiguousInput as error:
            if error.option != "ticks" or not _is_open(result.doubts):
                raise
        said = f"{tables[0].name}: some answers name several classes, which may mean one of them or all."
        result.doubts.append(Doubt("ticks", said, {"ticks": "each"}))
        result.options["ticks"] = "whole"
        return self._applied(tables, result, options, report)


def _finished(applied: Applied, tables: Sequence[Table], result: Guess, options: ReadOptions) -> Reading:
    """Returns the reading with its mapping, its doubts and what a page shows of it."""
    stored = {name: value for name, value in (options.to_json() | result.options).items() if name not in _CHOOSING}
    mapping = Mapping(VERSION, tuple(table.mapping for table in tables), result.main, stored)
    views = tuple(view_of(table, applied.reading, options) for table in tables)
    reading = replace(applied.reading, doubts=tuple(dict.fromkeys(result.doubts)), tables=views, mapping=mapping)
    return replace(reading, readings=(offer_of(reading, applied.dropped),))


def _load(
    sources: Sequence[tuple[FileRole, Any]], options: ReadOptions, report: Progress
) -> tuple[list[Sheet], Attachments]:
    """Returns the sources' sheets, and the pictures and arrays beside them."""
    beside, sheets = Attachments(), []
    paths = Counter(path.name for path in {Path(each) for _, each in sources if isinstance(each, str | Path)})
    for done, (role, source) in enumerate(sources):
        if role == "pictures":
            beside.take_pictures(source)
        elif isinstance(source, IN_MEMORY):
            alike = [n for n, (other, _) in enumerate(sources) if other == role]
            sheets.append(sheet_from_frame(source, role, alike.index(done) + 1 if len(alike) > 1 else None))
        else:
            upload = source if isinstance(source, Upload) else upload_from(source, role)
            loading = _stage(report, _LOADING * done / len(sources), _LOADING / len(sources))
            loading(f"Reading {upload.name}", 0.0)
            # As in alice/labels.csv and bob/labels.csv, only the folder may tell two files apart.
            is_twin = paths[upload.name] > 1 and isinstance(source, str | Path)
            folder = f"{Path(source).absolute().parent.name}/" if is_twin else ""
            own = (
                [] if beside.take(upload) else read_sheets(replace(upload, name=folder + upload.name), options, loading)
            )
            sheets += [sheet.moved(owner=folder + sheet.origin.owner) for sheet in own]
    if not sheets:
        raise NoTable(f"There is {'no table' if sources else 'nothing'} to read. Give a file of votes.")
    return [beside.take_from(sheet) for sheet in sheets], beside


def _stage(report: Progress, start: float, length: float) -> Progress:
    """Returns a reporter that maps one stage's progress onto its share of the whole."""
    return lambda text, done: report(text, start + length * done)
