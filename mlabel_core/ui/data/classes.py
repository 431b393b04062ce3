"""Merging and renaming classes, and saying which values mean no vote."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from mlabel_core.reading.summary import votes_per_class
from mlabel_core.ui.data.attempt import Attempt, fresh_key, request
from mlabel_core.ui.widgets import literal
from mlabel_core.work.project import Project


def edit_classes(attempt: Attempt, project: Project) -> None:
    """Of the question that is shown."""
    votes, (renamed, no_vote) = votes_per_class(project.as_read), project.merges

    def change(rename: Mapping[str, str] = renamed, no_vote: Sequence[str] = no_vote) -> None:
        request(replace(attempt, options=project.options_with(rename=rename, no_vote=no_vote)))

    tally, changes = st.columns(2, gap="medium")
    bar = st.column_config.ProgressColumn(format="localized", max_value=max(votes.values()), color="gray")
    tally.dataframe(
        pd.DataFrame({"class": list(votes), "votes": list(votes.values())}),
        hide_index=True,
        column_config={"votes": bar},
    )
    chosen_key, name_key = fresh_key("classes"), fresh_key("class-name")

    def written() -> list[str]:
        """The chosen classes, and what the file calls those that were renamed before."""
        chosen = st.session_state[chosen_key]
        return [*(old for old, new in renamed.items() if new in chosen), *chosen]

    def rename() -> None:
        if chosen := st.session_state[chosen_key]:
            new = st.session_state[name_key].strip() or chosen[0]
            renames = {**renamed, **dict.fromkeys(written(), new)}
            change(rename={old: new for old, new in renames.items() if old != new})

    def drop() -> None:
        if dropped := written():
            change(no_vote=tuple(dict.fromkeys([*no_vote, *dropped])))

    with changes.form("data-classes", border=False):
        st.multiselect("Classes to change", votes, key=chosen_key, placeholder="Choose one or more", select_all=False)
        st.text_input("New name", key=name_key, placeholder="That of the first one chosen")
        with st.container(horizontal=True):
            st.form_submit_button("Rename or merge", type="primary", on_click=rename)
            st.form_submit_button("Treat as no vote", on_click=drop)
    made = [f"{literal(old)} → {literal(new)}" for old, new in renamed.items() if old not in no_vote]
    made += [f"{literal(value)} → no vote" for value in no_vote]
    if made:
        changes.caption(" · ".join(made))
        changes.button("Undo these changes", size="small", on_click=lambda: change(rename={}, no_vote=()))
