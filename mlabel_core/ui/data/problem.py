"""A reading that failed: why, and the choice or the settings that would mend it."""

import streamlit as st

from mlabel_core.errors import AmbiguousInput, InputError, NoVotes
from mlabel_core.progress import Stopped
from mlabel_core.reading.reader import list_columns
from mlabel_core.ui.data.attempt import Attempt, dismiss, fresh_key, without_flags
from mlabel_core.ui.data.controls import edit_columns, edit_files, edit_options
from mlabel_core.ui.state import remembered
from mlabel_core.ui.widgets import literal


def show_problem(attempt: Attempt) -> None:
    error = attempt.error
    with st.container(border=True):
        if isinstance(error, AmbiguousInput):
            st.warning(literal(without_flags(error)), icon=":material/help:")
            _offer(attempt, error)
        elif isinstance(error, Stopped):
            st.info("The reading was stopped.", icon=":material/stop:")
        else:
            st.error(literal(without_flags(error)), icon=":material/error:")
        with st.container(horizontal=True, vertical_alignment="center"):
            opened = st.toggle("Say how to read it", isinstance(error, NoVotes), key=fresh_key("mend"))
            st.space("stretch")
            if isinstance(error, Stopped):
                st.button("Read again", size="small", on_click=attempt.retry)
            st.button("Dismiss", size="small", on_click=dismiss, help="The data below is still the current data.")
        if opened:
            _mend(attempt)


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


def _mend(attempt: Attempt) -> None:
    try:
        columns = remembered("columns", attempt, lambda: list_columns(attempt.uploads, attempt.options))
    except InputError:
        columns = []
    tabs = iter(st.tabs(["Columns"] * bool(columns) + ["Layout and options", "Files"]))
    if columns:
        with next(tabs):
            edit_columns(attempt, columns, "mend")
    with next(tabs):
        edit_options(attempt, "mend")
    with next(tabs):
        edit_files(attempt, "mend")
