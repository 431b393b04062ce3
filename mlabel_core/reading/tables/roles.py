"""Tells, among the tables of one upload, the votes from the items, the gold, the assessors and the hierarchy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import pandas as pd

from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading.cells import as_text
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.options import ALL_SHEETS, LAYOUTS, ReadOptions, id_key
from mlabel_core.reading.tables.planning import plan_tables
from mlabel_core.reading.tables.table import Table
from mlabel_core.support.wording import listed

_FILE_WORDS = {
    "gold": {"gold", "golden", "truth", "groundtruth", "gt", "key", "true", "solution", "solutions"},
    "items": {"items", "features", "texts", "documents", "metadata"},
    "hierarchy": {"hierarchy", "taxonomy"},
}
_MOST_ASSESSORS = 100_000


def assign_roles(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """Every table with its role. Those that hold votes have their plan."""
    offered = _chosen_sheet([table for table in tables if table.role == "votes"], tables, options.sheet)
    if not offered:
        raise InputError("There is no file of votes. Items, gold and a hierarchy only add to one.")
    unsure = [table for table in offered if len(offered) > 1 and "role" not in options.files.get(table.name, {})]
    named = [table for table in unsure if _named_role(table)]
    planned = plan_tables(offered, options, alone=named if len(named) < len(offered) else ())
    roles = {table: role for table in unsure if (role := _evident_role(table, planned))}
    if len(roles) == len(offered):  # Such as coder_1_items.csv and coder_2_items.csv.
        roles = {table: role for table, role in roles.items() if table not in planned or role != "items"}
    votes = {table: own for table, own in planned.items() if table not in roles}
    if not votes:
        unread = [table for table in offered if table not in roles]
        raise no_label_column(unread[0], options) if unread else _no_votes(offered)
    # Gold that the user has turned into votes does not put the other votes in doubt.
    best = max(votes.values(), key=lambda own: (own.origin.role == "votes", _standing(own)))
    others = {table: replace(table, role=roles.get(table, "items"), role_guessed=True) for table in offered}
    for table, own in list(votes.items()):
        if table in unsure and options.layout == "auto" and _is_outranked(own, best):
            del votes[table]
            others[table] = _demoted(others[table], own, best)
    if best.layout == "per-assessor" and len(votes) == 1 and best.plan.guessed:
        raise no_label_column(best, options)
    left_out = {table: replace(table, role="ignore") for table in tables if table.role == "votes"}
    return [votes.get(table) or others.get(table) or left_out.get(table, table) for table in tables]


def no_label_column(table: Table, options: ReadOptions) -> NoVotes:
    as_asked = "" if options.layout == "auto" else f" with {LAYOUTS[options.layout]}"
    return NoVotes(
        f"{table.name} has no label column or other votes{as_asked}. Its columns are {listed(table.columns, most=8)}. "
        "Name them item, assessor and label, or say which holds the votes (--column NAME=label)."
    )


def _no_votes(tables: Sequence[Table]) -> NoVotes:
    return NoVotes(f"None of {listed([table.name for table in tables])} holds votes. Add the file that does.")


def _chosen_sheet(offered: list[Table], tables: Sequence[Table], wanted: str | None) -> list[Table]:
    if wanted in (None, ALL_SHEETS):
        return offered
    sheets = [table.origin.sheet for table in offered if table.origin.sheet]
    chosen = wanted if wanted in sheets else names.spelled(sheets, str(wanted))
    if chosen is None:
        held = (
            f"The sheets are {listed(sheets, most=12)}." if sheets else "No file is a workbook, so leave --sheet out."
        )
        raise InputError(f'{tables[0].name.partition(", sheet")[0]} has no sheet "{wanted}". {held}')
    return [table for table in offered if table.origin.sheet in (None, chosen) or _named_role(table)]


def _named_role(table: Table) -> str | None:
    words = set(names.words(table.origin.sheet or PurePosixPath(table.origin.owner).name).split())
    return next((role for role, usual in _FILE_WORDS.items() if words & usual), None)


def _evident_role(table: Table, planned: Mapping[Table, Table]) -> str | None:
    if names.find(table.columns, "parent") and names.find(table.columns, "child") and len(table.columns) < 4:
        return "hierarchy"
    own = planned.get(table)
    if not table.export.tool and not _has_usual_votes(table) and _lists_assessors(table, planned):
        return "assessors"
    return None if own and _standing(own) == 4 else _named_role(table)


def _has_usual_votes(table: Table) -> bool:
    is_labelled = table.having("label") or any(names.rank(column, "label") == 0 for column in table.columns)
    return bool(is_labelled or any(names.rank(column, "item") in (0, 1, 2) for column in table.columns))


def _lists_assessors(table: Table, planned: Mapping[Table, Table]) -> bool:
    """Whether its rows are the people who vote in a table of another kind."""
    column = names.find(table.columns, "assessor") or names.find(table.columns, "person") or table.columns[0]
    if len(table.frame) > _MOST_ASSESSORS or table.cells.repetition(column) != 1:
        return False
    voting = [
        own for other, own in planned.items() if 2 * len(set(other.columns) & set(table.columns)) <= len(own.columns)
    ]
    if table in planned and planned[table].layout == "survey":
        voting = [own for own in voting if own.layout != "survey" or len(own.columns) > 2 * len(table.columns)]
    people = set().union(*map(_assessors, voting[:50]))
    listed_here = _ids(table, column)
    is_named = names.says(column, "assessor", "person") or not all(name.isdigit() for name in listed_here)
    return is_named and 2 * len(people & listed_here) > min(len(people), len(listed_here)) > 0


def _ids(table: Table, column: str) -> set[str]:
    return set(map(id_key, as_text(table.cells.coded(column).values[:_MOST_ASSESSORS])))


def _assessors(table: Table) -> set[str]:
    if columns := table.having("assessor"):
        return set().union(*(_ids(table, column) for column in columns))
    if table.layout == "wide":
        return {id_key(vote.name or table.heading(vote.column)) for vote in table.plan.votes}
    return {id_key(table.origin.owner)} if table.layout == "per-assessor" else set()


def _standing(table: Table) -> int:
    """How sure it is that a table holds several assessors' votes, from 0 to 4."""
    if table.export.tool or (table.layout != "per-assessor" and not table.plan.guessed):
        return 4 if table.having("assessor") or table.layout != "long" else 3
    if table.layout == "per-assessor":
        # The weight of a lone file is below 0: only several can bear one another out.
        return 3 if table.plan.weight > 3 and len(table.plan.votes) > 1 else int(not table.plan.guessed)
    return 3 if table.having("assessor") else 2


def _is_outranked(table: Table, best: Table) -> bool:
    if _standing(table) >= min(_standing(best), 3) or table.columns == best.columns:
        return False
    return not (table.plan.guessed and table.layout == best.layout and _share_classes(table, best))


def _share_classes(one: Table, other: Table) -> bool:
    if not (one.having("label") and other.having("label")):
        return False
    if other.layout == "counts":
        theirs = Profile.of(pd.Series(other.having("label")))
    else:
        theirs = Profile.of(pd.concat([other.frame[column].iloc[:2000] for column in other.having("label")[:20]]))
    return one.cells.profile(one.having("label")[0]).share_in(theirs) >= 0.5


def _demoted(table: Table, planned: Table, best: Table) -> Table:
    """One label for each item, beside a table that names its assessors, is gold."""
    labels = planned.having("label")
    shared = [column for column in labels if column in best.plan.questions]
    if len(best.plan.questions) > 1 and shared:
        labels = shared
    elif planned.layout == "per-assessor" and _share_classes(planned, best):
        labels = labels[:1]
    else:
        return table
    said = "took its labels as gold. If they are one more assessor's, choose that layout (--layout per-assessor)."
    return table.assign("gold", labels).noting(table.origin.note("guessed-role", said))
