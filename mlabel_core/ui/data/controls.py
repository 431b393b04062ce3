"""The controls that edit a reading: its table's roles, its options, its questions and its classes.

A `scope` keeps apart the widgets of a waiting reading and those of the current one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from mlabel_core.reading.options import COLUMN_ROLES, DEFAULT_OPTIONS, FILE_ROLES, LAYOUTS, OTHER_LAYOUTS
from mlabel_core.reading.result import Reading, TableView
from mlabel_core.reading.summary import preview_questions, votes_per_class
from mlabel_core.support.wording import told_apart
from mlabel_core.ui.data.attempt import Attempt, fresh_key
from mlabel_core.ui.url import tied
from mlabel_core.ui.widgets import literal, rendered
from mlabel_core.work.opening import options_with
from mlabel_core.work.project import Project

_WIDTH = 240
_MOST_COLUMNS = 60
_AUTO = "Decide for me"
_LAYOUTS = {name: text.capitalize() for name, text in (LAYOUTS | OTHER_LAYOUTS).items()}
_REPEATS = {"latest": "Keep the latest", "all": "Count them all", "ticks": "Join them as ticks"}
_TICKS = {"ask": "Ask me", "candidates": "One of these", "each": "All of these", "whole": "A class of their own"}
# Each option that is chosen from a menu, with its title and the title of each value.
_MENUS: dict[str, tuple[str, dict[str, str]]] = {
    "layout": ("Layout of every file", {"auto": _AUTO} | _LAYOUTS),
    "header": ("First row", {"auto": _AUTO, "yes": "Names the columns", "no": "Is data"}),
    "repeats": ("An assessor's repeated votes", _REPEATS),
    "ticks": ("Several ticks in one answer", _TICKS),
    "empty": ("An empty cell among the votes", {"auto": _AUTO, "no-vote": "Is no vote", "no": 'Means "no"'}),
    "rows": ("Rows of instructions or figures", {"auto": "Skip them", "all": "Keep every row"}),
    "predictions": ("A tool's model predictions", {"ignore": "Are left out", "votes": "Are votes"}),
    "decimal": ("Decimal mark in features", {"auto": _AUTO, "point": "Point: 1,234.5", "comma": "Comma: 1.234,5"}),
    "dates": ("Dates", {"auto": _AUTO, "day-first": "Day first: 31/01/2025", "month-first": "Month first: 01/31/2025"}),
}
# Each option that is typed, with its title, its placeholder and its help.
_TEXTS = {
    "class_separator": ("Superclass separator", "None", "With /, a vote for animal means animal/cat or animal/dog."),
    "encoding": ("Text encoding", _AUTO, "Such as cp1250, cp1251, gbk or shift_jis, if letters look wrong."),
    "sheet": ("Sheet", "Ask me", "Which to read, of a workbook with several. Empty it to choose again."),
}

_CSS, _JS = ((Path(__file__).parent / f"templates/table.{kind}").read_text("utf-8") for kind in ("css", "js"))
_table = st.components.v2.component("mlabel_table", html='<div class="reading"></div>', css=_CSS, js=_JS)


def show_tabs(tabs: Mapping[str, Callable[[], None]], key: str) -> None:
    """Shows a tab for each title, and calls the function of only the open one."""
    for tab, show in zip(st.tabs(list(tabs), key=key, on_change="rerun") if tabs else (), tabs.values(), strict=True):
        if tab.open:
            with tab:
                show()


def choose_table(tables: Sequence[TableView], scope: str) -> TableView:
    """Draws a menu of the files and sheets if there are several, and returns the chosen one's `TableView`. The menu
    starts at the first that holds votes.
    """
    if len(tables) == 1:
        return tables[0]
    names = told_apart([each.name for each in tables], 40)
    first = next((at for at, table in enumerate(tables) if table.role == "votes"), 0)
    chosen = st.selectbox(f"File, of {len(tables):,}", names, first, key=f"data-{scope}-table", width=_WIDTH)
    return tables[names.index(chosen)]


def show_table(table: TableView, *, rows: int) -> None:
    """Shows the table's header and first rows, with each column's role in words."""
    top = replace(table, rows=table.rows[: rows + [*(row.kind for row in table.rows), "data"].index("data")])
    _table(data={"table": _html(top, list(enumerate(table.columns[: 4 * _MOST_COLUMNS])), alike=0)})


def edit_table(attempt: Attempt, reading: Reading) -> None:
    """Shows one table of the current reading, with a menu over each column that edits the mapping."""
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        table = choose_table(reading.tables, "current")
    columns, key = list(enumerate(table.columns)), fresh_key(f"roles-{reading.tables.index(table)}")
    names = [column.name for column in table.columns]
    alike = [each for each in reading.tables if each.role == table.role and [c.name for c in each.columns] == names]
    if len(reading.tables) > 1:
        role = tied(f"{key}-role", table.role, lambda chosen: edit([table], role=chosen))
        row.selectbox("It holds", FILE_ROLES, format_func=FILE_ROLES.__getitem__, width=_WIDTH, **role)
    if len(columns) > _MOST_COLUMNS:
        sought = row.text_input(f"Find among the {len(columns):,} columns", key="data-find").casefold()
        columns = [(position, column) for position, column in columns if sought in column.name.casefold()]

    def edit(tables: Sequence[TableView], **choices: object) -> None:
        """Asks to read by the current mapping, with these choices for each of these tables."""
        attempt.read_by(reading.mapping, files={each.name: choices for each in tables})

    def apply() -> None:
        """Asks to read with the roles that the visitor has picked in the columns' menus."""
        if applied := st.session_state[key].applied:
            edit(alike if applied["toAll"] else [table], columns={names[at]: role for at, role in applied["roles"]})

    # Marks and comparisons have roles of their own, which their columns' names settle.
    menus = 0 if table.layout in OTHER_LAYOUTS else len(alike)
    _table(key=key, data={"table": _html(table, columns[:_MOST_COLUMNS], menus)}, on_applied_change=apply)


def _html(table: TableView, columns: Sequence[object], alike: int) -> str:
    """Returns the HTML that previews a file's columns and rows. `alike` is the number of tables that the menus of
    column roles can change, and is 0 for no menus.
    """
    return rendered("data/templates/table.html", table=table, columns=columns, roles=COLUMN_ROLES, alike=alike)


def edit_options(attempt: Attempt, scope: str) -> None:
    """Shows the options that hold for every file, as a form."""
    options, keys = attempt.options, {name: fresh_key(f"{scope}-{name}") for name in (*_MENUS, *_TEXTS)}
    form = st.form(f"data-{scope}-options", border=False)
    fields = form.container(horizontal=True)
    buttons = form.container(horizontal=True)
    for name, (title, choices) in _MENUS.items():
        index = list(choices).index(getattr(options, name))
        width = 2 * _WIDTH + 16 if name == "layout" else _WIDTH
        fields.selectbox(title, choices, index, choices.__getitem__, key=keys[name], width=width)
    for name, (title, empty, hint) in _TEXTS.items():
        if (value := getattr(options, name) or "") or name != "sheet":
            fields.text_input(title, value, placeholder=empty, help=hint, key=keys[name], width=_WIDTH)

    def apply() -> None:
        """Asks to read with the form's options. Another layout, header or sheet forgets the columns' roles."""
        chosen: dict[str, Any] = {name: st.session_state.get(key) or None for name, key in keys.items()}
        if any(chosen[name] != getattr(options, name) for name in ("layout", "header", "sheet")):
            roles = {name: {"role": own["role"]} for name, own in options.files.items() if "role" in own}
            chosen.update(columns={}, files=roles, mapping=None)
        attempt.request(**chosen)

    buttons.form_submit_button("Apply", type="primary", on_click=apply)
    if options != DEFAULT_OPTIONS:
        hint = "Forgets every choice about the reading, with the merged classes and the settled doubts."
        buttons.form_submit_button("Guess again", on_click=attempt.request, args=(DEFAULT_OPTIONS,), help=hint)


def edit_questions(attempt: Attempt, project: Project) -> None:
    """Shows each question's votes, and a form that leaves questions out."""
    st.dataframe(preview_questions(project.datasets), hide_index=True)
    offered, key = project.reading.offered, fresh_key("left-out")
    left_out = [name for name in offered if name not in project.datasets and name not in project.reading.ticked]

    def apply() -> None:
        """Asks to read only the questions that the visitor has not left out."""
        kept = tuple(name for name in offered if name not in st.session_state[key])
        attempt.request(question=kept if len(kept) < len(offered) else None)

    with st.form("data-questions", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect("Questions to leave out", offered, left_out, key=key, max_selections=max(len(offered) - 1, 1))
        st.form_submit_button("Apply", on_click=apply)


def edit_classes(attempt: Attempt, project: Project) -> None:
    """Shows the votes for each class of this question, and a form that renames, merges or drops classes."""
    votes, (renamed, no_vote) = votes_per_class(project.as_read), project.merges
    chosen_key, name_key = fresh_key("classes"), fresh_key("class-name")

    def read_with(rename: Mapping[str, str], dropped: Sequence[str]) -> None:
        """Asks to read with these as the question's renamed classes and the values that mean no vote."""
        attempt.request(options_with(project, rename=rename, no_vote=dropped))

    def written() -> list[str]:
        """Returns the chosen classes, and what the file calls those of them that were renamed before."""
        chosen = st.session_state[chosen_key]
        return [*(old for old, new in renamed.items() if new in chosen), *chosen]

    def rename() -> None:
        """Asks to read with the chosen classes under the typed name, or else under the name of the first."""
        if chosen := st.session_state[chosen_key]:
            renames = {**renamed, **dict.fromkeys(written(), st.session_state[name_key].strip() or chosen[0])}
            read_with({old: new for old, new in renames.items() if old != new}, no_vote)

    def drop() -> None:
        """Asks to read with the chosen classes taken as no vote."""
        if dropped := written():
            read_with(renamed, list(dict.fromkeys([*no_vote, *dropped])))

    tally, changes = st.columns(2, gap="medium")
    bar = st.column_config.ProgressColumn(format="localized", max_value=max(votes.values()), color="gray")
    counts = {"class": list(votes), "votes": list(votes.values())}
    tally.dataframe(counts, hide_index=True, column_config={"votes": bar})
    with changes.form("data-classes", border=False):
        st.multiselect("Classes to change", votes, key=chosen_key, placeholder="Choose one or more", select_all=False)
        st.text_input("New name", key=name_key, placeholder="That of the first one chosen")
        with st.container(horizontal=True):
            st.form_submit_button("Rename or merge", type="primary", on_click=rename)
            st.form_submit_button("Treat as no vote", on_click=drop)
    made = {**renamed, **dict.fromkeys(no_vote, "no vote")}
    if made:
        changes.caption(" · ".join(f"{literal(old)} → {literal(new)}" for old, new in made.items()))
        changes.button("Undo these changes", size="small", on_click=read_with, args=({}, ()))
