"""The reading options that follow from changing one table's roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.result import TableView

# To name one column of these roles is to name them all. Any other role that votes need has a single column.
_SHARED = ("item", "label")


def with_roles(options: ReadOptions, table: TableView, changed: Mapping[str, str]) -> ReadOptions:
    """`changed` has columns' new roles by name, with "auto" for one that the reader should guess again."""
    shown = {column.name: column.role for column in table.columns}
    roles = dict(options.files.get(table.name, {}).get("columns", {}))
    for role in {*changed.values(), *(shown[name] for name in changed)}:
        if role in _SHARED:
            roles |= {name: role for name in shown if shown[name] == role}
        elif role in ("assessor", "count", "question", "time") and role in changed.values():
            roles = {name: own for name, own in roles.items() if own != role}
    return with_choices(
        options, table, columns={name: role for name, role in (roles | dict(changed)).items() if role != "auto"}
    )


def with_choices(options: ReadOptions, table: TableView, **choices: Any) -> ReadOptions:
    """With this table's `role`, `layout` or `columns` replaced. An empty one, or "auto", is left to the reader."""
    own = {**options.files.get(table.name, {}), **choices}
    files = {**options.files, table.name: {name: value for name, value in own.items() if value and value != "auto"}}
    return replace(options, files={name: chosen for name, chosen in files.items() if chosen})


def guessed_again(options: ReadOptions, table: TableView) -> ReadOptions:
    names = {column.name for column in table.columns}
    common = {name: role for name, role in options.columns.items() if name not in names}
    return replace(with_choices(options, table, role="auto", layout="auto", columns={}), columns=common)


def alike(table: TableView, tables: Sequence[TableView]) -> list[TableView]:
    """Those with the same role and columns, such as every coder's copy of one sheet."""
    names = [column.name for column in table.columns]
    return [other for other in tables if other.role == table.role and [c.name for c in other.columns] == names]
