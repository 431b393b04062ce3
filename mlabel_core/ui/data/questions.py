"""The questions of an upload that has several, and what several ticks in one answer mean."""

import pandas as pd
import streamlit as st

from mlabel_core.reading.summary import votes_per_class
from mlabel_core.support.wording import tallied
from mlabel_core.ui.data.attempt import Attempt, fresh_key
from mlabel_core.work.project import Project

TICKS = {"candidates": "One of these", "each": "All of these", "whole": "A class of their own"}
_TICKS_EXPLAINED = (
    "**One of these:** the answer lists candidates for the one true class. **All of these:** each class becomes a "
    "yes/no question, and whoever saw the item without ticking it said no."
)


def choose_ticks(attempt: Attempt) -> None:
    key = fresh_key("ticks")
    st.segmented_control(
        "Several ticks in one answer mean",
        TICKS,
        default=attempt.options.ticks,
        format_func=TICKS.__getitem__,
        required=True,
        help=_TICKS_EXPLAINED,
        key=key,
        on_change=lambda: attempt.retry(ticks=st.session_state[key]),
    )


def show_questions(attempt: Attempt, project: Project) -> None:
    rows = [
        {
            "question": name,
            "items": int((data.votes_per_item > 0).sum()),
            "assessors": None if data.assessors is None else len(data.assessors),
            "votes": tallied(list(votes_per_class(data).items()), most=8),
        }
        for name, data in project.datasets.items()
    ]
    st.dataframe(pd.DataFrame(rows).dropna(axis=1, how="all"), hide_index=True)
    offered, key = project.reading.offered, fresh_key("left-out")

    def apply() -> None:
        kept = tuple(name for name in offered if name not in st.session_state[key])
        attempt.retry(question=kept if len(kept) < len(offered) else None)

    with st.form("data-questions", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        read = {*project.datasets, *project.ticked}
        left_out = [name for name in offered if name not in read]
        most = max(len(offered) - 1, 1)
        st.multiselect(
            "Questions to leave out",
            offered,
            left_out,
            key=key,
            max_selections=most,
            placeholder="None",
            select_all=False,
        )
        st.form_submit_button("Apply", on_click=apply)
