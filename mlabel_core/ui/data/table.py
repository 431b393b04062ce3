"""The user's own table as it was read, with its columns coloured by role and its skipped rows greyed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import streamlit as st

from mlabel_core.reading.options import COLUMN_ROLES, OTHER_LAYOUTS
from mlabel_core.reading.result import Reading, TableView
from mlabel_core.support.wording import told_apart
from mlabel_core.ui.data.attempt import Attempt, fresh_key
from mlabel_core.ui.data.controls import FILE_TITLES
from mlabel_core.ui.templating import rendered
from mlabel_core.ui.url import tied

_MOST_COLUMNS = 60
_WIDTH = 260
_ROLES = {role: text.capitalize() for role, text in COLUMN_ROLES.items()} | {
    "item": "Item's id",
    "assessor": "Assessor",
    "count": "Number of votes",
    "question": "Question",
    "time": "Time of the vote",
    "gold": "Gold (true class)",
    "number": "Feature: number",
    "category": "Feature: category",
    "text": "Feature: text",
    "content": "Only shown",
    "about-assessor": "About the assessor",
    "round": "Round",
    "settled": "Settled answer",
}

_ASSETS = Path(__file__).with_name("templates")
_component = st.components.v2.component(
    "mlabel_table",
    html=(_ASSETS / "frame.html").read_text("utf-8"),
    css=(_ASSETS / "table.css").read_text("utf-8"),
    js=(_ASSETS / "table.js").read_text("utf-8"),
)


def choose_table(tables: Sequence[TableView], scope: str) -> TableView:
    """Returns the file or sheet that the visitor is looking at, which at first is one that holds votes."""
    first = next((at for at, table in enumerate(tables) if table.role == "votes"), 0)
    if len(tables) == 1:
        return tables[0]
    names = told_apart([each.name for each in tables], 40)
    chosen = st.selectbox(f"File, of {len(tables):,}", names, first, key=f"data-{scope}-table", width=_WIDTH)
    return tables[names.index(chosen)]


def show_table(table: TableView, *, rows: int) -> None:
    """Shows the table's header and first rows, with each column's role in words."""
    top = replace(table, rows=table.rows[: rows + [*(row.kind for row in table.rows), "data"].index("data")])
    _component(data={"table": _html(top, list(enumerate(table.columns[: 4 * _MOST_COLUMNS])), alike=0)})


def edit_table(attempt: Attempt, reading: Reading) -> None:
    """Shows one table of the current reading, with a menu over each column that edits the mapping."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        table = choose_table(reading.tables, "current")
        columns, key = list(enumerate(table.columns)), fresh_key(f"roles-{reading.tables.index(table)}")

        def edit(tables: Sequence[TableView], **choices: object) -> None:
            attempt.read_by(reading.mapping, files={each.name: choices for each in tables})

        if len(reading.tables) > 1:
            role = tied(f"{key}-role", table.role, lambda chosen: edit([table], role=chosen))
            st.selectbox("It holds", FILE_TITLES, format_func=FILE_TITLES.__getitem__, width=_WIDTH, **role)
        if len(columns) > _MOST_COLUMNS:
            sought = st.text_input(f"Find among the {len(columns):,} columns", key="data-find").casefold()
            columns = [(position, column) for position, column in columns if sought in column.name.casefold()]
    names = [column.name for column in table.columns]
    alike = [each for each in reading.tables if each.role == table.role and [c.name for c in each.columns] == names]

    def apply() -> None:
        if applied := st.session_state[key].applied:
            edit(alike if applied["toAll"] else [table], columns={names[at]: role for at, role in applied["roles"]})

    # Marks and comparisons have roles of their own, which their columns' names settle.
    menus = 0 if table.layout in OTHER_LAYOUTS else len(alike)
    _component(key=key, data={"table": _html(table, columns[:_MOST_COLUMNS], menus)}, on_applied_change=apply)


def _html(table: TableView, columns: Sequence[object], alike: int) -> str:
    """Returns the table's HTML. `alike` counts the tables that its menus can change, and is 0 for no menus."""
    return rendered("data/templates/table.html", table=table, columns=columns, roles=_ROLES, alike=alike)
