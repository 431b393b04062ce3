"""What one table says about items."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from mlabel_core.reading.cells import Cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.tables.table import Table
from mlabel_core.support.arrays import Ints

ABOUT_ITEMS = ("number", "category", "text", "content")


@dataclass(frozen=True, eq=False)
class Facts:
    """`item` has, for each row of `columns`, its item's position or -1."""

    table: Table
    item: Ints
    columns: Mapping[str, Cells]


def item_columns(table: Table) -> dict[str, Cells]:
    if table.layout == "cross-table":
        return {}
    if table.layout == "survey":
        return _texts_in_headings(table)
    about = [column for column in table.columns if table.plan.roles.get(column, "content") in ABOUT_ITEMS]
    ids = table.having("item")
    # An item known only by its text is still shown, and learned from, by that text.
    if not any(names.rank(column, "item") in (0, 1, 2, 3) or names.is_id(column) for column in ids):
        about += [column for column in ids if table.export.tool or names.says(column, "text")]
    return {column: table.frame[column] for column in about}


def _texts_in_headings(table: Table) -> dict[str, Cells]:
    wording = table.export.wording
    titles = [vote.name or wording.get(vote.column, str(table.heading(vote.column))) for vote in table.plan.votes]
    # A grid's column is headed "Question [item]".
    texts = pd.Series([re.sub(r"^[^\[]*\[(.+)\]$", r"\1", title) for title in titles], dtype="str")
    return {"text": texts} if texts.nunique() > 1 and texts.str.count(" ").mean() >= 2 else {}
