"""The steps of a reading: files → tables → a mapping, given or guessed → a Dataset for each question."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest
from typing import Any

import pandas as pd
from msgspec.structs import replace as changed

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading.apply import Applied, apply, as_wanted
from mlabel_core.reading.cells import text_table
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.comparisons import comparison_roles, comparisons_datasets
from mlabel_core.reading.embeddings import Embeddings, with_embeddings
from mlabel_core.reading.features import typed_features
from mlabel_core.reading.formats import read_sheets
from mlabel_core.reading.guess import Guess, Stated, check, feature_kind, guess, named_role
from mlabel_core.reading.guess import labelled_columns as labelled_columns
from mlabel_core.reading.mapping import NO_MAPPING, VERSION, Mapping, TableMapping, TableRole, load_mapping
from mlabel_core.reading.marks import holds_marks, mark_roles, marks_dataset
from mlabel_core.reading.options import DEFAULT_OPTIONS, OTHER_LAYOUTS, ReadOptions, Upload
from mlabel_core.reading.pictures import with_pictures
from mlabel_core.reading.result import UNNAMED, Reading, TableView
from mlabel_core.reading.sources import Contents, Given, load, report_part
from mlabel_core.reading.stating import stated_tables, unmapped
from mlabel_core.reading.summary import fingerprint, offer_of, view_of
from mlabel_core.reading.table import Table
from mlabel_core.reading.tools import read_exports
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.flattening import flattened
from mlabel_core.support.progress import Progress, silently

# The share of a reading that goes into turning bytes into tables.
_LOADING = 0.7
_MOST_READINGS = 4
# A wider table is not searched for marks or comparisons.
_MOST_COLUMNS = 100
# These options say which reading to take, and so are no part of a mapping.
_CHOOSING = ("accept", "strict", "mapping", "reading")


def read_files(
    sources: Sequence[Given], options: ReadOptions = DEFAULT_OPTIONS, *, on_progress: Progress | None = None
) -> Reading:
    """Returns the likeliest or the chosen Reading of the sources, with its doubts and any other readings on offer.

    `on_progress` gets a stage and the share done, and may raise to stop the reading.
    """
    report = on_progress or silently
    mapping = load_mapping(options.mapping) if options.mapping else NO_MAPPING
    options = ReadOptions.from_json(mapping.options).updated(options.to_json())
    contents = load(sources, options, report_part(report, 0, _LOADING))
    reader = _Reader(contents, mapping, options)
    guessed = reader.readings(report_part(report, _LOADING, 1 - _LOADING))
    found = [next(guessed)]
    doubts = tuple(doubt for doubt in found[0].doubts if {"all", doubt.code}.isdisjoint(options.accept))
    if doubts or (options.reading or 1) > 1:
        report("Looking for other readings", 0.95)
        found = reader.alternatives(found[0], guessed)
    if options.reading is not None:
        if not 1 <= options.reading <= len(found):
            raise InputError(f"There is no reading {options.reading}. These files have {len(found)}.")
        found, doubts = [found[options.reading - 1]], ()
    reading = with_pictures(found[0], contents.pictures, contents.only_pictures)
    if contents.embeddings:
        reading = with_embeddings(reading, Embeddings.from_bytes(contents.embeddings.content))
    accepted = [Note(doubt.code, doubt.message) for doubt in reading.doubts if doubt not in doubts]
    reading = reading.changing(lambda data: data.with_origin(doubts=doubts, notes=(*accepted, *data.notes)))
    reading = replace(reading, doubts=doubts, readings=tuple(each.readings[0] for each in found))
    return reading.require_certain() if options.strict else reading


def read_table(upload: Upload, options: ReadOptions = DEFAULT_OPTIONS) -> pd.DataFrame:
    """Returns any file as one DataFrame of text, with "" for an empty one. Of several sheets it takes the largest.

    The table's `attrs["doubts"]` holds a message for each way in which the file may have been misread.
    """
    sheets = read_sheets(upload, options, silently)
    named = [sheet for sheet in sheets if sheet.origin.sheet == options.sheet]
    table = flattened(Export.of(max(named or sheets, key=lambda sheet: sheet.frame.size)))
    if table.fault:
        raise InputError(table.fault)
    frame = text_table(table.frame)
    frame.attrs["doubts"] = tuple(doubt.message for doubt in table.doubts)
    return frame


def table_features(table: pd.DataFrame, *, name: str = "the table") -> pd.DataFrame:
    """Returns a DataFrame of the columns of a table of texts that a classifier may learn from, each in its type."""
    content = {str(column): cells.where(cells != "") for column, cells in table.items()}
    kinds = {column: feature_kind(column, cells, Profile.of(cells, 200)) for column, cells in content.items()}
    return pd.DataFrame(typed_features(content, kinds, dict.fromkeys(content, name), "auto")[0], index=table.index)


def list_tables(uploads: Sequence[Upload], options: ReadOptions) -> Iterator[TableView]:
    """Yields a `TableView` of each table in files whose reading failed, with the roles that `options` gives or else
    "auto".
    """
    exports = read_exports(load(uploads, options, silently).sheets, options)
    for table, stated in stated_tables(exports, NO_MAPPING, options).items():
        roles = dict.fromkeys(table.export.columns, "auto") | (own := stated or Stated()).roles
        yield view_of(Table(table.export, TableMapping(table.name, table.mapping.role, own.layout, roles)))


@dataclass
class _Reader:
    """Reads tables by a mapping, and guesses what that leaves open. `edits` has options for further readings."""

    contents: Contents
    mapping: Mapping
    options: ReadOptions
    edits: list[dict[str, Any]] = field(default_factory=list)

    def readings(self, report: Progress) -> Iterator[Reading]:
        """Yields each Reading that can be applied, best first. If there is none, it raises the best guess's error."""
        options = self.options
        changes = {name: value for name, value in options.to_json().items() if value != self.mapping.options.get(name)}
        tables = stated_tables(read_exports(self.contents.sheets, options), self.mapping, ReadOptions(**changes))
        stated = {table: own for table, own in tables.items() if own}
        known = [table for table in tables if table not in stated]
        if other := _as_marks_or_comparisons(list(tables), stated):
            reading = _read_marks_or_comparisons(other, options)
            doubts = [doubt for table in stated for doubt in (*table.export.doubts, *reading.doubts)]
            yield self._finished(Applied(reading), other, Guess(doubts=doubts))
            return
        errors = list[InputError]()
        is_found = False
        for result in guess(stated, known, options) if stated else [Guess()]:
            mapped = {table: Table(table.export, result.mappings.get(table, table.mapping)) for table in tables}
            result.main = result.main or self.mapping.main_question
            try:
                applied = self._applied(list(mapped.values()), result, report)
            except InputError as error:
                if not (errors or is_found) and (isinstance(error, AmbiguousInput) or not result.doubts):
                    raise
                errors.append(error)
                continue
            if errors and not _is_layout_open(result.doubts):
                result.doubts.append(Doubt("two-readings", "The likeliest reading of the files gives no votes."))
            guessed = [table for table in stated if mapped[table].role == "votes"]
            result.doubts += [doubt for table in guessed for doubt in table.export.doubts]
            result.doubts += applied.reading.doubts if stated else ()
            if not all(stated[table].is_complete for table in guessed):
                result.doubts += check(applied, [mapped[table] for table in guessed])
            result.doubts += [doubt for table in known if table.role == "votes" for doubt in unmapped(table, options)]
            is_found = True
            self.edits = result.others
            yield self._finished(applied, list(mapped.values()), result)
        if not is_found:
            raise errors[0]

    def alternatives(self, first: Reading, guessed: Iterator[Reading]) -> list[Reading]:
        """Returns a list of the first Reading and up to three unlike it, from changed options or later guesses."""
        edited = self._edited([*(doubt.options for doubt in first.doubts if doubt.options), *self.edits])
        # If the layout is in doubt, other layouts and edits of the first reading take turns.
        turns = zip_longest(islice(guessed, 2), islice(edited, 2)) if _is_layout_open(first.doubts) else ()
        found = {fingerprint(first): first}
        for reading in filter(None, chain(*turns, edited, guessed)):
            found.setdefault(fingerprint(reading), reading)
            if len(found) == _MOST_READINGS:
                break
        return list(found.values())

    def _edited(self, edits: Iterable[Any]) -> Iterator[Reading]:
        """Yields the best Reading under each of these changes to the options, and passes over a change that fails."""
        for edit in edits:
            with suppress(InputError):
                yield next(replace(self, options=self.options.updated(edit)).readings(silently))

    def _applied(self, tables: Sequence[Table], result: Guess, report: Progress) -> Applied:
        """Returns an Applied, which holds the Reading that one guess gives and the counts of the answers left out.

        If the layout is in doubt, what several ticks mean becomes one more doubt and not an error.
        """
        try:
            return apply(tables, result.main, self.options.updated(result.options), self.contents.arrays, report)
        except AmbiguousInput as error:
            if error.option != "ticks" or not _is_layout_open(result.doubts):
                raise
        said = f"{tables[0].name}: some answers name several classes, which may mean one of them or all."
        result.doubts.append(Doubt("ticks", said, {"ticks": "each"}))
        result.options["ticks"] = "whole"
        return self._applied(tables, result, report)

    def _finished(self, applied: Applied, tables: Sequence[Table], result: Guess) -> Reading:
        """Returns the applied Reading with its mapping, doubts, views of its tables and a summary as an `Offer`."""
        kept = {name: each for name, each in (self.options.to_json() | result.options).items() if name not in _CHOOSING}
        mapping = Mapping(VERSION, tuple(table.mapping for table in tables), result.main, kept)
        views = tuple(view_of(table, applied.reading, self.options) for table in tables)
        reading = replace(applied.reading, doubts=tuple(dict.fromkeys(result.doubts)), tables=views, mapping=mapping)
        return replace(reading, readings=(offer_of(reading, applied.dropped),))


def _is_layout_open(doubts: Iterable[Doubt]) -> bool:
    """Returns whether one of the doubts is about which columns hold the answers."""
    return any(doubt.code in ("two-readings", "left-out-columns") for doubt in doubts)


def _as_marks_or_comparisons(tables: Sequence[Table], stated: dict[Table, Stated]) -> list[Table] | None:
    """Returns a list of the `Table`s with their mappings if any holds marks or comparisons, and otherwise None."""
    found = {table: _layout_and_roles(table, own) for table, own in stated.items() if table.role != "ignore"}
    layouts = [table.mapping.layout for table in tables] + [own for t, (own, _) in found.items() if t.role == "votes"]
    if not (layout := next((each for each in layouts if each in OTHER_LAYOUTS), "")):
        return None
    mapped = {}
    for table, (own, roles) in found.items():
        beside: TableRole = "assessors" if "assessors" in table.name else "items"
        role = table.mapping.role if table.role != "votes" else named_role(table) or ("votes" if own else beside)
        mapped[table] = Table(table.export, changed(table.mapping, role=role, layout=own and layout, columns=roles))
    return [mapped.get(table, table) for table in tables]


def _read_marks_or_comparisons(tables: Sequence[Table], options: ReadOptions) -> Reading:
    """Returns the Reading of tables whose layout is marks or comparisons."""
    used = [table for table in tables if table.role != "ignore"]
    is_marks = any(table.mapping.layout == "marks" for table in used)
    notes = [note for table in used for note in table.export.notes]
    tool = next((table.export.tool for table in used if table.role == "votes"), "")
    found = [marks_dataset(used, options)] if is_marks else comparisons_datasets(used)
    questions = {data.question or UNNAMED: data.with_origin(notes=(*notes, *data.notes), tool=tool) for data in found}
    return as_wanted(Reading(questions, None, tuple(questions), found[0].doubts), options, found[0].name)


def _layout_and_roles(table: Table, stated: Stated) -> tuple[str, dict[str, str]]:
    """Returns a pair: "marks" or "comparisons", and each column's role. For any other table both are empty."""
    chosen = {column: role for column, role in stated.roles.items() if table.export.roles.get(column) != role}
    layout = "auto" if stated.layout == table.export.layout else stated.layout
    is_marked = not {"start", "x"}.isdisjoint(chosen.values())
    is_votes = ("label" in chosen.values() and not is_marked) if layout == "auto" else layout not in OTHER_LAYOUTS
    if is_votes or table.frame.shape[1] > _MOST_COLUMNS or table.export.fault:
        return "", {}
    if is_marked or (layout != "comparisons" and holds_marks(table.frame)):
        layout = "marks"
        usual = {column: role for role, column in reversed(mark_roles(table.frame).items())}
    else:
        layout = "comparisons"
        usual = comparison_roles(table.frame, chosen)
        if not usual and {"winner", "ranking", "rank", "best", "won"}.isdisjoint(chosen.values()):
            return "", {}
    roles = {column: role for column, role in usual.items() if role not in chosen.values()} | chosen
    return layout, {column: role for column, role in roles.items() if role != "ignore"}
