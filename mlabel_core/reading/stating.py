"""What is stated about each table before anything is guessed: by a tool, by the reading options or by a mapping."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace as changed

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
from mlabel_core.reading.columns import names
from mlabel_core.reading.guess import Stated, rounds_in
from mlabel_core.reading.mapping import Mapping, TableMapping
from mlabel_core.reading.options import OTHER_LAYOUTS, ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.reading.tools.export import Export
from mlabel_core.support.wording import listed

# Naming one column of these roles means naming them all.
_EXCLUSIVE = {"item", "assessor", "label", "time", "gold", "question", "count", "round"}
# A table must have a mapping's columns of these roles, and its answer columns, to be read by it.
_ESSENTIAL = ("item", "assessor", "question", "count", "round", "gold", "label", "parent", "child")


def stated_tables(
    exports: Sequence[Export], mapping: Mapping | None, edits: ReadOptions
) -> tuple[dict[Export, Table], dict[Table, Stated]]:
    """Returns a Table for each export, and what is stated about those whose mapping is still to be completed."""
    found = [_found(export, edits.columns) for export in exports]
    if unknown := [name for name in edits.columns if not any(name in each for each in found)]:
        raise _no_column(exports[0], unknown)
    voting = {name for each in found if any(edits.columns[name] == "label" for name in each) for name in each}
    entries = _entries(exports, mapping) if mapping else {}
    tables, stated = {}, {}
    for export, columns in zip(exports, found, strict=True):
        origin, entry = export.origin, entries.get(export)
        chosen: dict[str, Any] = {**edits.files.get(origin.file, {}), **edits.files.get(origin.name, {})}
        own = _found(export, chosen.get("columns", {}))
        if unknown := [name for name in chosen.get("columns", {}) if name not in own]:
            raise _no_column(export, unknown)
        # Leaving out the votes' column "label" for another must not leave out the gold file's.
        is_bystander = len(exports) > 1 and not any(edits.columns[name] == "label" for name in columns)
        roles = {
            column: edits.columns[name]
            for name, column in columns.items()
            if not (is_bystander and name in voting and edits.columns[name] == "ignore" and names.says(name, "label"))
        } | {column: chosen["columns"][name] for name, column in own.items()}
        base = entry or TableMapping(origin.name, origin.role, source=export.sheet.source)  # type: ignore[arg-type]
        table = tables[export] = Table(
            export, changed(base, role=chosen.get("role", base.role), round=str(chosen.get("round", base.round)))
        )
        layout = chosen.get("layout", edits.layout if table.role == "votes" else "auto")
        is_edited = (
            roles or layout != "auto" or table.role != base.role or (base.role == "votes" and edits.empty != "auto")
        )
        if entry is None or is_edited:
            stated[table] = _stated(export, entry if table.role == base.role else None, layout, roles, chosen)
    return tables, stated


def _stated(
    export: Export, entry: TableMapping | None, layout: str, roles: dict[str, str], chosen: dict[str, Any]
) -> Stated:
    """Returns a tool's or a mapping's statements, with the user's in their place."""
    before = {**export.roles, **dict.fromkeys(export.about_assessors, "about-assessor")}
    asked = {column: name for name, columns in export.questions.items() for column in columns}
    if entry and layout in ("auto", entry.layout):
        before = entry.columns | {answer.column: "label" for answer in entry.answers}
        before |= {answer.assessor_column: "assessor" for answer in entry.answers if answer.assessor_column}
        asked, layout = {a.column: a.question for a in entry.answers if a.question}, entry.layout or "auto"
    replaced = _EXCLUSIVE.intersection(roles.values())
    before = {column: "ignore" if role in replaced else role for column, role in before.items()}
    asked = chosen.get("questions") or (
        {} if "label" in replaced else {c: q for c, q in asked.items() if c not in roles}
    )
    is_complete = bool(chosen.get("complete") or (entry and entry.layout == layout))
    return Stated(
        export.layout if layout == "auto" else layout,
        before | dict.fromkeys(asked, "label") | roles,
        asked,
        is_complete,
    )


def _entries(exports: Sequence[Export], mapping: Mapping) -> dict[Export, TableMapping]:
    """Returns each export's part of the mapping: the one of its name or, failing that, the one with its columns."""
    entries, unused = {}, list(mapping.tables)
    for entry in mapping.tables:
        ReadOptions(
            layout=entry.layout or "auto", columns={c: r for c, r in entry.columns.items() if entry.layout != "marks"}
        )
        if entry.role == "votes" and not (entry.answers or entry.layout in OTHER_LAYOUTS):
            raise InputError(f"The mapping reads {entry.name} as votes, but names no answer column. Add one.")
    for export in exports:
        named = (entry for entry in unused if entry.name == export.origin.name and not _missing(entry, export))
        if found := next(named, None):
            entries[export] = _respelled(found, export)
            unused.remove(found)
    for export in (export for export in exports if export not in entries):
        fitting = [
            each for each in (*unused, *mapping.tables) if each.columns or each.answers if not _missing(each, export)
        ]
        fitting = [
            each
            for each in fitting
            if export.origin.role in ("votes", each.role) and 2 * len(_named(each)) > len(export.columns)
        ]
        same_sheet = [
            each for each in mapping.tables if export.origin.sheet and each.name.endswith(f'"{export.origin.sheet}"')
        ]
        if alike := max(
            [*(each for each in same_sheet if not _missing(each, export)), *fitting],
            key=lambda each: (each in same_sheet, len(_found(export, _named(each)))),
            default=None,
        ):
            titles = [
                *(
                    each.name.rpartition(".")[0]
                    for each in mapping.tables
                    if each.assessor == alike.assessor or each.round
                ),
                export.origin.owner,
            ]
            owner, round_name = rounds_in(titles)[-1]
            entry = changed(
                alike, name=export.origin.name, assessor=alike.assessor and owner, round=alike.round and round_name
            )
            entries[export] = _respelled(entry, export)
    votes = [entry for entry in mapping.tables if entry.role == "votes"]
    if votes and not any(entry.role == "votes" for entry in entries.values()):
        raise _no_column(exports[0], _missing(votes[0], exports[0]) or exports[0].columns, ", which the mapping names")
    return entries


def new_columns(table: Table) -> list[str]:
    """Returns the filled columns that a table's mapping does not mention."""
    named = set(_named(table.mapping))
    return [
        c for c in table.export.columns if table.role == "votes" and c not in named and table.frame[c].notna().any()
    ]


def _named(entry: TableMapping) -> list[str]:
    return [*entry.columns, *filter(None, (c for a in entry.answers for c in (a.column, a.assessor_column)))]


def _missing(entry: TableMapping, export: Export) -> list[str]:
    needed = [*entry.having(*_ESSENTIAL), *entry.fill_down, *(c for c in _named(entry) if c not in entry.columns)]
    found = _found(export, needed)
    return [column for column in needed if column not in found]


def _respelled(entry: TableMapping, export: Export) -> TableMapping:
    """Returns the entry with the export's own spelling of each column, and without the columns that it lacks."""
    own = _found(export, _named(entry))
    return changed(
        entry,
        columns={own[column]: role for column, role in entry.columns.items() if column in own},
        answers=tuple(
            changed(a, column=own[a.column], assessor_column=own.get(a.assessor_column, "")) for a in entry.answers
        ),
        fill_down=tuple(own.get(column, column) for column in entry.fill_down),
    )


def _found(export: Export, wanted: Iterable[str]) -> dict[str, str]:
    """Returns the export's column for each of these names that it has, in any letter case."""
    known = {folded(column): column for column in reversed(export.columns)} if wanted else {}
    found = {name: name if name in export.frame else known.get(folded(name)) for name in wanted}
    return {name: column for name, column in found.items() if column}


def _no_column(export: Export, unknown: list[str], why: str = "") -> InputError:
    return InputError(
        f"{export.origin.name} has no column {listed(unknown)}{why}. It has {listed(export.columns, most=12)}."
    )
