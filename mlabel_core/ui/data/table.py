"""The user's own table as it was read: columns coloured by role, skipped rows greyed, and a menu over each column."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import streamlit as st

from mlabel_core.reading.options import COLUMN_ROLES, LAYOUTS, ReadOptions
from mlabel_core.reading.result import TableView
from mlabel_core.support.wording import counted, told_apart
from mlabel_core.ui.data.attempt import Attempt, fresh_key, request
from mlabel_core.ui.data.controls import AUTO, FILE_TITLES
from mlabel_core.ui.data.roles import alike, guessed_again, with_choices, with_roles
from mlabel_core.ui.templating import rendered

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
    "auto": AUTO,
}
_LAYOUTS = (
    {"auto": AUTO}
    | {name: text.capitalize() for name, text in LAYOUTS.items()}
    | {
        "wide": "A column per assessor",
        "survey": "A column per item (survey)",
        "counts": "A column of counts per class",
        "candidates": "Candidate classes per item",
        "cross-table": "Two assessors' cross-table",
    }
)

_ASSETS = Path(__file__).with_name("templates")
_component = st.components.v2.component(
    "mlabel_table",
    html=(_ASSETS / "frame.html").read_text("utf-8"),
    css=(_ASSETS / "table.css").read_text("utf-8"),
    js=(_ASSETS / "table.js").read_text("utf-8"),
)


def show_tables(attempt: Attempt, tables: Sequence[TableView], scope: str) -> None:
    """One file or sheet at a time. `scope` keeps apart the controls of a failed reading and of the current one."""
    row = st.container(horizontal=True, vertical_alignment="bottom")
    table = tables[0]
    if len(tables) > 1:
        names = told_apart([each.name for each in tables], 40)
        table = tables[
            names.index(row.selectbox(f"File, of {len(tables):,}", names, key=f"data-{scope}-table", width=_WIDTH))
        ]
    columns = list(enumerate(table.columns))
    with row:
        _file_choices(attempt, table, scope, has_others=len(tables) > 1)
        if len(columns) > _MOST_COLUMNS:
            sought = st.text_input(f"Find among the {len(columns):,} columns", key=f"data-{scope}-find").casefold()
            columns = [(position, column) for position, column in columns if sought in column.name.casefold()]
    twins, key = alike(table, tables), fresh_key(f"{scope}-roles-{tables.index(table)}")

    def apply() -> None:
        if applied := st.session_state[key].applied:
            options, changed = attempt.options, {table.columns[at].name: role for at, role in applied["roles"]}
            for each in twins if applied["toAll"] else [table]:
                options = with_roles(options, tables, each, changed)
            _read_with(attempt, options)

    shown = {"name": table.name, "columns": columns[:_MOST_COLUMNS], "rows": table.rows, "alike": len(twins)}
    has_header = any(each.kind == "header" for each in table.rows)
    html = rendered(
        "data/templates/table.html", roles=_ROLES, has_header=has_header, is_whole=_is_whole(table), **shown
    )
    _component(key=key, data={"table": html}, on_applied_change=apply)
    _footer(attempt, tables, table, scope, hidden=len(columns[_MOST_COLUMNS:]))


def _file_choices(attempt: Attempt, table: TableView, scope: str, *, has_others: bool) -> None:
    def menu(label: str, choice: str, titles: dict[str, str], shown: str) -> None:
        key = fresh_key(f"{scope}-{choice}-{table.name}")

        def change() -> None:
            # The columns' roles belonged to the other shape.
            _read_with(attempt, with_choices(attempt.options, table, columns={}, **{choice: st.session_state[key]}))

        st.selectbox(
            label, titles, list(titles).index(shown), titles.__getitem__, key=key, on_change=change, width=_WIDTH
        )

    if has_others:
        menu("It holds", "role", FILE_TITLES, table.role)
    if table.role == "votes":
        menu("Layout", "layout", _LAYOUTS, table.layout if table.layout in _LAYOUTS else "auto")


def _footer(attempt: Attempt, tables: Sequence[TableView], table: TableView, scope: str, *, hidden: int) -> None:
    parts = [f"{'All' if _is_whole(table) else 'The first and last of'} {counted(table.size, 'row')}."]
    parts += [f"Find the other {hidden:,} columns by name."] * bool(hidden)
    parts.append("Change a column's role with the menu above it. Two columns together may be the item's id.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(" ".join(parts))
        if (guessed := guessed_again(attempt.options, tables, table)) != attempt.options:
            st.button(
                "Guess again", key=f"data-{scope}-guess", size="small", on_click=_read_with, args=(attempt, guessed)
            )


def _is_whole(table: TableView) -> bool:
    return sum(row.kind == "data" for row in table.rows) >= table.size


def _read_with(attempt: Attempt, options: ReadOptions) -> None:
    request(replace(attempt, options=options))
