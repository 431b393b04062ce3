"""The reading options that follow from changing one table's roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.result import TableView

_OF_ONE_COLUMN = {"assessor", "count", "question", "time"}
_OF_VOTES = {"item", "label", *_OF_ONE_COLUMN}


def with_roles(
    options: ReadOptions, tables: Sequence[TableView], table: TableView, changed: Mapping[str, str]
) -> ReadOptions:
    """`changed` has the new roles of `table`'s columns by name, with "auto" for one to be guessed again.

    The reader weighs all columns together, so a change to the votes also fixes the rest of them as they are shown.
    """
    touched = {*changed.values(), *(column.role for column in table.columns if column.name in changed)}
    if table.layout == "per-assessor" or (touched & _OF_VOTES and table.layout != "cross-table"):
        for each in _read_with(table, tables):
            # A column of assessors, gained or lost, is another layout.
            options = _as_shown(options, each, "auto" if "assessor" in touched else each.layout)
    replaced = _OF_ONE_COLUMN.intersection(changed.values())
    roles = {name: role for name, role in _chosen(options, table).items() if role not in replaced} | dict(changed)
    return with_choices(options, table, columns={name: role for name, role in roles.items() if role != "auto"})


def _read_with(table: TableView, tables: Sequence[TableView]) -> list[TableView]:
    """Itself and, if it is one assessor's, the others'."""
    return [each for each in tables if each is table or each.layout == table.layout == "per-assessor"]


def _as_shown(options: ReadOptions, table: TableView, layout: str) -> ReadOptions:
    shown = {column.name: column.role for column in table.columns if column.role in _OF_VOTES}
    role = {"role": table.role} if table.role == "ignore" else {}
    return with_choices(options, table, **role, layout=layout, columns=shown | _chosen(options, table))


def _chosen(options: ReadOptions, table: TableView) -> dict[str, str]:
    return dict(options.files.get(table.name, {}).get("columns", {}))


def with_choices(options: ReadOptions, table: TableView, **choices: Any) -> ReadOptions:
    """With this table's `role`, `layout` or `columns` replaced. An empty one, or "auto", is left to the reader."""
    own = {**options.files.get(table.name, {}), **choices}
    files = {**options.files, table.name: {name: value for name, value in own.items() if value and value != "auto"}}
    return replace(options, files={name: chosen for name, chosen in files.items() if chosen})


def guessed_again(options: ReadOptions, tables: Sequence[TableView], table: TableView) -> ReadOptions:
    for each in _read_with(table, tables):
        options = with_choices(options, each, role="auto", layout="auto", columns={})
    names = {column.name for column in table.columns}
    return replace(options, columns={name: role for name, role in options.columns.items() if name not in names})


def alike(table: TableView, tables: Sequence[TableView]) -> list[TableView]:
    """Those with the same role and columns, such as every coder's copy of one sheet."""
    names = [column.name for column in table.columns]
    return [other for other in tables if other.role == table.role and [c.name for c in other.columns] == names]
