"""Putting assessors in groups, and the agreement within and between them."""

import streamlit as st

from mlabel_core.charts.disagreement.overall import groups_figure
from mlabel_core.disagreement.groups.comparison import GROUPS_EXPLAINED, MOST_GROUPS, UNGROUPED, groups_table
from mlabel_core.disagreement.summary import Summary
from mlabel_core.ui.disagreement.exclusion import everyone
from mlabel_core.ui.state import current_project, update_project
from mlabel_core.ui.widgets import chart, literal
from mlabel_core.wording import natural_key


def show_groups(summary: Summary) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        _edit_groups()
    with right:
        if not summary.groups:
            st.info(
                "Put some assessors in a group, such as language models, to see how well they agree with each other "
                f"and with {UNGROUPED}."
            )
            return
        chart(groups_figure(summary.groups))
        st.dataframe(groups_table(summary.groups), hide_index=True)
        st.caption(GROUPS_EXPLAINED)


def _edit_groups() -> None:
    groups, names = current_project().groups, everyone()
    titles = sorted(set(groups.values()), key=natural_key)
    for number, title in enumerate(titles):
        key = f"group-{number}"
        st.session_state[key] = [name for name in names if groups.get(name) == title]
        st.multiselect(literal(title), names, key=key, wrap=True, on_change=_fill, args=(title, key))
    if titles:
        st.caption("Emptying a group removes it.")
    with st.form("new-group", clear_on_submit=True):
        st.text_input("Name of a new group", key="new-group-name", placeholder="language models", max_chars=60)
        st.multiselect("Its members", names, key="new-group-members", placeholder="Type to search", wrap=True)
        st.form_submit_button("Add the group", disabled=len(titles) >= MOST_GROUPS - 1, on_click=_add)


def _add() -> None:
    groups, members = current_project().groups, st.session_state["new-group-members"]
    if not members:
        st.toast("Choose the group's members first.")
        return
    title = st.session_state["new-group-name"].strip() or f"group {len(set(groups.values())) + 1}"
    update_project(groups={**groups, **dict.fromkeys(members, title)})


def _fill(title: str, key: str) -> None:
    others = {name: group for name, group in current_project().groups.items() if group != title}
    update_project(groups=others | dict.fromkeys(st.session_state[key], title))
