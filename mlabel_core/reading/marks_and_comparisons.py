"""The way to the readers of spans and boxes and of comparisons, whose tables hold no plain votes."""

from collections.abc import Sequence

from msgspec.structs import replace

from mlabel_core.reading.comparisons import comparison_roles, comparisons_datasets
from mlabel_core.reading.guess import Stated, named_role
from mlabel_core.reading.mapping import TableRole
from mlabel_core.reading.marks import holds_marks, mark_roles, marks_dataset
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
    mapped = {}
    for table, (own, roles) in found.items():
        beside: TableRole = "assessors" if "assessors" in table.name else "items"
        role = table.mapping.role if table.role != "votes" else named_role(table) or ("votes" if own else beside)
        mapped[table] = Table(table.export, replace(table.mapping, role=role, layout=own and layout, columns=roles))
    return [mapped.get(table, table) for table in tables]


def read_recognised(tables: Sequence[Table], options: ReadOptions) -> Reading:
    """Returns the Reading of tables whose layout is marks or comparisons."""
    used = [table for table in tables if table.role != "ignore"]
    is_marks = any(table.mapping.layout == "marks" for table in used)
    notes = [note for table in used for note in table.export.notes]
    tool = next((table.export.tool for table in used if table.role == "votes"), "")
    found = [marks_dataset(used, options)] if is_marks else comparisons_datasets(used)
    questions = {data.question or UNNAMED: data.with_origin(notes=(*notes, *data.notes), tool=tool) for data in found}
    return Reading(questions, None if found[1:] else next(iter(questions)), tuple(questions), found[0].doubts)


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
