"""The way to the readers of spans and boxes and of comparisons, whose tables hold no plain votes."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from msgspec.structs import replace as changed

from mlabel_core.reading.cells import text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.comparisons import comparison_roles, comparisons_datasets
from mlabel_core.reading.guess import Stated, named_role
from mlabel_core.reading.mapping import TableRole
from mlabel_core.reading.marks import mark_roles, marks_dataset
from mlabel_core.reading.options import OTHER_LAYOUTS, ReadOptions
from mlabel_core.reading.result import UNNAMED, Reading
from mlabel_core.reading.table import Table

_MOST_COLUMNS = 100


def recognised(tables: Sequence[Table], stated: dict[Table, Stated]) -> list[Table] | None:
    """Returns the tables with their mappings if any holds marks or comparisons, and otherwise None."""
    found = {table: _layout_and_roles(table, own) for table, own in stated.items() if table.role != "ignore"}
    layouts = [table.mapping.layout for table in tables] + [own for t, (own, _) in found.items() if t.role == "votes"]
    if not (layout := next((each for each in layouts if each in OTHER_LAYOUTS), "")):
        return None

    def mapped(table: Table) -> Table:
        own, roles = found[table]
        beside: TableRole = "assessors" if "assessors" in table.name else "items"
        role = table.mapping.role if table.role != "votes" else named_role(table) or ("votes" if own else beside)
        return Table(table.export, changed(table.mapping, role=role, layout=layout if own else "", columns=roles))

    return [mapped(table) if table in found else table for table in tables]


def read_recognised(tables: Sequence[Table], options: ReadOptions) -> Reading:
    """Returns the reading of tables whose layout is marks or comparisons."""
    used = [table for table in tables if table.role != "ignore"]
    voting = [table for table in used if table.role == "votes"]
    if any(table.mapping.layout == "marks" for table in used):
        # One column may have two roles, as a picture's name does, and a mapping holds only one of them.
        usual = [(mark_roles(table.frame) or {}) if table.mapping.layout else {} for table in used]
        roles = [own | {r: c for c, r in t.mapping.columns.items()} for t, own in zip(used, usual, strict=True)]
        given = [(t.name, t.role, t.frame, own, t.export.origin.owner) for t, own in zip(used, roles, strict=True)]
        found = {"": marks_dataset(given, options)}
    else:
        owners = {table: table.export.origin.owner if len(voting) > 1 else "" for table in used}
        found = comparisons_datasets([(t.name, t.role, _texts(t.frame), t.mapping.columns, owners[t]) for t in used])
    notes, tool = [note for table in used for note in table.export.notes], voting[0].export.tool if voting else ""
    questions = {
        name or UNNAMED: replace(data, question=name).with_origin(
            notes=(*notes, *data.notes), tool=tool or data.origin.tool
        )
        for name, data in found.items()
    }
    first = next(iter(questions))
    return Reading(questions, first if len(questions) == 1 else None, tuple(questions), questions[first].doubts)


def _layout_and_roles(table: Table, stated: Stated) -> tuple[str, dict[str, str]]:
    """Returns "marks" or "comparisons" with each column's role, or an empty layout for any other table."""
    chosen = {column: role for column, role in stated.roles.items() if table.export.roles.get(column) != role}
    layout = "auto" if stated.layout == table.export.layout else stated.layout
    is_marked = bool({"start", "x"} & set(chosen.values()))
    if layout not in ("auto", *OTHER_LAYOUTS) or table.frame.shape[1] > _MOST_COLUMNS or table.export.sheet.fault:
        return "", {}
    if layout == "auto" and "label" in chosen.values() and not is_marked:
        return "", {}
    marks = (
        {} if layout == "comparisons" else {c: role for role, c in reversed((mark_roles(table.frame) or {}).items())}
    )
    is_plain = all(names.find(table.export.columns, kind) for kind in ("item", "label")) and table.frame.shape[1] < 4
    is_compared = not (marks or is_plain) and comparison_roles(_texts(table.frame.iloc[:500]), chosen)
    found = (comparison_roles(_texts(table.frame), chosen) or {}) if is_compared else marks
    roles = {column: role for column, role in found.items() if role not in chosen.values()} | chosen
    roles = {column: role for column, role in roles.items() if role != "ignore"}
    if marks or is_marked:
        return "marks", roles
    is_stated = not {"winner", "ranking", "rank", "best", "won"}.isdisjoint(roles.values())
    return ("comparisons", roles) if found or is_stated else ("", {})


def _texts(frame: pd.DataFrame) -> pd.DataFrame:
    """Returns the table's cells as text, with "" for an empty one."""
    return pd.DataFrame({column: text_cells(cells).fillna("") for column, cells in frame.items()})
