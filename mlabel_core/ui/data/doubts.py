"""The doubts about the current reading, which stand above the figures on every page."""

import shlex
from collections.abc import Mapping
from typing import Any

import streamlit as st

from mlabel_core.cli.reading_flags import as_arguments
from mlabel_core.data.dataset import Doubt
from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import counted
from mlabel_core.ui.data.attempt import without_flags
from mlabel_core.ui.navigation import current_page, page
from mlabel_core.ui.state import current_project, reread
from mlabel_core.ui.widgets import literal

_IN_VIEW = 3


def show_doubts() -> None:
    doubts = current_project().doubts
    if not doubts:
        return
    with st.container(border=True, key="doubts", gap="small"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.markdown(
                ":orange[:material/warning:] **Your data may have been misread.** Settle "
                f"{'this' if len(doubts) == 1 else 'these'} before you rely on the figures.",
                width="content",
            )
            if current_page() != "data":
                st.page_link(page("data"), label="See it on your table", icon=":material/table_view:")
        for position, doubt in enumerate(doubts[:_IN_VIEW]):
            _offer(doubt, f"doubt-{position}-{doubt.code}")
        if waiting := len(doubts[_IN_VIEW:]):
            st.caption(f"{counted(waiting, 'more doubt')} will follow.")


def _offer(doubt: Doubt, key: str) -> None:
    st.markdown(literal(without_flags(doubt.message)))
    with st.container(horizontal=True, gap="small"):
        flags = f"As a command's options: {literal(shlex.join(as_arguments(doubt.options)))}"
        other = literal(doubt.other or "Read it the other way")
        wants_other = bool(doubt.options) and st.button(other, key=f"{key}-other", size="small", help=flags)
        wants_this = st.button("Keep this reading", key=f"{key}-keep", size="small")
    if wants_other or wants_this:
        _read_again(doubt.options if wants_other else {"accept": doubt.code})


def _read_again(changes: Mapping[str, Any]) -> None:
    try:
        with st.spinner("Reading again"):
            reread(current_project().options.updated(changes))
    except InputError as error:
        st.error(f"That reading fails, so this one stays. {literal(without_flags(error))}", icon=":material/error:")
    else:
        st.rerun()
