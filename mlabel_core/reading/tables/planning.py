"""Finds a plan for each table that may hold votes. Tables with the same columns are weighed as one."""

from collections.abc import Sequence
from dataclasses import replace

from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.structure import stacked
from mlabel_core.reading.layouts.plan import Plan
from mlabel_core.reading.layouts.shape import Shape
from mlabel_core.reading.layouts.weighing import weigh
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tables.rows import block_headings, furniture
from mlabel_core.reading.tables.table import Table, title_of
from mlabel_core.support.wording import counted, listed, shortened

_GROUPS_COMPARED = 10


def plan_tables(tables: Sequence[Table], options: ReadOptions, alone: Sequence[Table] = ()) -> dict[Table, Table]:
    """Each table in which votes were found, with its plan. Those that stand `alone` are weighed with no other."""
    planned = {}
    for group in [*_groups([table for table in tables if table not in alone]), *([table] for table in alone)]:
        trimmed = [_trimmed(table, options) for table in group]
        if plan := weigh(shape_of(trimmed, options), group[0].layout):
            for position, (table, own) in enumerate(zip(group, trimmed, strict=True)):
                if (applied := _applied(plan, own, position)).plan.votes:
                    planned[table] = applied
    return {table: planned[table] for table in tables if table in planned}


def shape_of(tables: Sequence[Table], options: ReadOptions) -> Shape:
    first = tables[0]
    cells = first.cells if len(tables) == 1 else stacked([table.frame for table in tables])
    given = {column: role for table in tables for column, role in table.plan.roles.items()}
    if first.layout != "survey" and not first.export.tool and "gold" not in given.values():
        given |= dict.fromkeys(names.find_all((c for c in cells.frame.columns if c not in given), "gold"), "gold")
    questions: dict[str, tuple[str, ...]] = {}
    for table in tables:
        for name, columns in table.export.questions.items():
            questions[name] = tuple(dict.fromkeys((*questions.get(name, ()), *columns)))
    insisted = (table for table in tables if options.files.get(table.name, {}).get("role") == "votes")
    return Shape(
        title_of(tables),
        cells,
        given,
        {table.name: table.origin.owner for table in tables} if len(tables) == 1 else _owners(tables),
        headings={column: each for table in tables for column, each in table.export.headings.items()},
        levels={column: each for table in tables for column, each in table.export.levels.items()},
        wording={column: each for table in tables for column, each in table.export.wording.items()},
        questions=questions,
        asked=options.questions,
        decided=frozenset((*options.without, *(table.origin.owner for table in insisted))),
        has_header=first.export.sheet.has_header,
        typed=first.typed,
        tool=first.export.tool,
    )


def _owners(tables: Sequence[Table]) -> dict[str, str]:
    """By the tables' names, which two uploads may share."""
    owners: dict[str, str] = {}
    for position, table in enumerate(tables):
        owners[f"{table.name} ({position + 1})" if table.name in owners else table.name] = table.origin.owner
    return owners


def _groups(tables: Sequence[Table]) -> list[list[Table]]:
    groups: list[list[Table]] = []
    for table in tables:
        if group := next((each for each in groups[-_GROUPS_COMPARED:] if _are_alike(table, each[0])), None):
            group.append(table)
        else:
            groups.append([table])
    return groups


def _are_alike(one: Table, other: Table) -> bool:
    """Whether they were made from one template, to which somebody may have added a column or two."""
    kinds = {(each.layout, each.export.tool, each.typed, each.export.sheet.has_header) for each in (one, other)}
    shared = set(one.columns) & set(other.columns)
    if len(kinds) > 1 or any(one.plan.roles.get(column) != other.plan.roles.get(column) for column in shared):
        return False
    if one.typed and not (one.frame.index.name is None and one.frame.dtypes.equals(other.frame.dtypes)):
        return False
    extra = set(one.columns) ^ set(other.columns)
    if extra and (one.export.tool or not one.export.sheet.has_header):
        return False
    extra = {c for c in extra if not (names.says(c, "remark", "bookkeeping", "time") or c.startswith("column "))}
    extra = {c for c in extra if (one if c in one.frame else other).cells.fill(c) > 0.5}
    is_decisive = any(names.says(column, "item", "assessor", "label", "gold", "candidates") for column in extra)
    return len(shared) > 1 - (one.columns == other.columns) and not is_decisive and 3 * len(extra) <= len(shared)


def _trimmed(table: Table, options: ReadOptions) -> Table:
    """Only a sheet that people keep by hand has instructions, figures and merged cells."""
    export = table.export
    if export.tool or export.sheet.cells is None or options.rows == "all":
        return table
    if skipped := furniture(export.frame):
        table = table.trimmed(skipped, ())
        rows = export.frame.iloc[skipped[:4]].to_numpy(object).tolist()
        captions = [shortened(next(filter(None, map(text_of, row)), ""), 30) for row in rows]
        why = f"of instructions or figures, such as {listed(captions[:3])} (--rows all)"
        table = table.noting(*table.origin.skipped(len(skipped), "row", why))
    if filled := block_headings(table.frame):
        said = (
            f"filled the gaps in {counted(len(filled), 'column')} from the cell above: {listed(filled)} (--rows all)."
        )
        table = table.trimmed(skipped, filled).noting(table.origin.note("merged-cells", said))
    return table


def _applied(plan: Plan, table: Table, position: int) -> Table:
    """The group's plan for one of its tables. The first carries what there is to say."""
    own = replace(
        plan,
        roles={column: role for column, role in plan.roles.items() if column in table.frame},
        votes=tuple(vote for vote in plan.votes if vote.column in table.frame),
        notes=(*table.plan.notes, *(() if position else plan.notes)),
        doubts=() if position else plan.doubts,
        rivals=() if position else plan.rivals,
    )
    return replace(table, plan=own, role="ignore" if position in plan.left_out else table.role)
