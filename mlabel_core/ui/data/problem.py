"""A reading that failed: why, and the choice or the settings that would mend it."""

from dataclasses import replace

import streamlit as st

from mlabel_core.data.errors import AmbiguousInput, InputError, NoTable, NoVotes
from mlabel_core.reading.reader import list_tables
from mlabel_core.reading.result import TableView
from mlabel_core.support.progress import Stopped
from mlabel_core.support.wording import listed, shortened
from mlabel_core.ui.data.attempt import Attempt, dismiss, fresh_key, request, without_flags
from mlabel_core.ui.data.controls import choose_file_role, edit_files, edit_options
from mlabel_core.ui.data.joining import MayBelong, refers_to
from mlabel_core.ui.data.table import show_tables
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import literal


def show_problem(attempt: Attempt) -> None:
    error, work = attempt.error, current_project()
    tables = () if isinstance(error, Stopped) else _tables(attempt)
    lacks_votes = isinstance(error, NoVotes) and bool(tables)
    is_addition = isinstance(error, MayBelong) or ((lacks_votes or isinstance(error, NoTable)) and not work.sample)
    with st.container(border=True):
        if is_offered := attempt.is_new and attempt.may_join and is_addition:
            _offer_to_add(attempt, shares_ids=refers_to(tables, work))
        elif isinstance(error, AmbiguousInput):
            st.warning(literal(without_flags(error)), icon=":material/help:")
            _offer(attempt, error)
        elif isinstance(error, Stopped):
            st.info("The reading was stopped.", icon=":material/stop:")
        else:
            st.error(literal(without_flags(error)), icon=":material/error:")
        with st.container(horizontal=True, vertical_alignment="center"):
            opened = not is_offered and st.toggle("Say how to read it", lacks_votes, key=fresh_key("mend"))
            st.space("stretch")
            if isinstance(error, Stopped):
                st.button("Read again", size="small", on_click=attempt.retry)
            if not is_offered:
                st.button("Dismiss", size="small", on_click=dismiss, help="The data below is still the current data.")
        if opened:
            _mend(attempt, tables)


def _tables(attempt: Attempt) -> tuple[TableView, ...]:
    def listing() -> tuple[TableView, ...]:
        try:
            return list_tables(attempt.uploads, attempt.options)
        except InputError:
            return ()

    return remembered("failed-tables", attempt, listing)


def _offer_to_add(attempt: Attempt, *, shares_ids: bool) -> None:
    files, work = listed([upload.name for upload in attempt.uploads]), shortened(current_project().name, 40)
    reason = "The ids match." if shares_ids else "Alone, no votes were found there."
    st.info(f"**Add {literal(files)} to {literal(work)}?** {reason}", icon=":material/library_add:")
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        role = choose_file_role("It holds", fresh_key("joining"))

    def add() -> None:
        current = Attempt.of_current()
        request(replace(current, uploads=(*current.uploads, *(replace(each, role=role) for each in attempt.uploads))))

    with row:
        st.button("Add to this work", type="primary", on_click=add)
        st.button("Start new work with it", on_click=request, args=(replace(attempt, may_join=False),))
        st.button("Dismiss", on_click=dismiss)


def _offer(attempt: Attempt, error: AmbiguousInput) -> None:
    key = fresh_key("choice")
    st.radio(
        "Choose one to go on",
        error.choices,
        index=None,
        format_func=lambda choice: literal(error.choices[choice]),
        key=key,
        on_change=lambda: attempt.retry(**{error.option: st.session_state[key]}),
    )


def _mend(attempt: Attempt, tables: tuple[TableView, ...]) -> None:
    tabs = iter(st.tabs(["Your table"] * bool(tables) + ["Options", "Files"]))
    if tables:
        with next(tabs):
            show_tables(attempt, tables, "mend")
    with next(tabs):
        edit_options(attempt, "mend")
    with next(tabs):
        edit_files(attempt, "mend")
