"""Leaving assessors out on every page, seeing what that changes, and undoing it."""

from collections.abc import Collection

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.support.wording import listed, natural_key
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.state import current_project, update_project
from mlabel_core.ui.widgets import literal


def exclude(names: Collection[str]) -> None:
    _set_excluded({*current_project().excluded, *names})


def everyone() -> list[str]:
    """Every assessor's name, excluded or not."""
    assessors = current_project().all_data.assessors
    return [] if assessors is None else sorted(map(str, assessors), key=natural_key)


def show_exclusion(summary: Summary, buttons: DeltaGenerator) -> None:
    assessors, names, excluded = summary.assessors, everyone(), current_project().excluded
    if assessors is not None and len(assessors.flags) > 1 and len(assessors.suspects) < len(assessors.names):
        buttons.button(
            "Exclude the flagged",
            icon=":material/flag:",
            help="Of two who copy, the one with more votes stays. Judged afresh, others may then be flagged.",
            on_click=exclude,
            args=([str(name) for name in assessors.names[assessors.suspects]],),
        )
    with buttons.popover("Choose whom to exclude"):
        st.session_state["excluded"] = [name for name in names if name in excluded]
        st.multiselect(
            "Excluded on every page",
            names,
            key="excluded",
            placeholder="Nobody",
            select_all=False,
            wrap=True,
            width=320,
            on_change=lambda: _set_excluded(st.session_state["excluded"]),
        )
    if summary.exclusion is None:
        return
    with st.container(border=True, key="exclusion", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Without {literal(listed(summary.exclusion.names))}**, on every page", width="stretch")
            earlier = choices.choices().picked.get("excluded-before")
            if earlier and earlier != excluded:
                st.button("Undo the last change", icon=":material/undo:", on_click=_set_excluded, args=(earlier,))
            st.button("Bring everyone back", icon=":material/group_add:", on_click=_set_excluded, args=((),))
        with st.container(horizontal=True):
            for change in summary.exclusion.changes:
                st.metric(
                    change.title,
                    change.after,
                    change.difference or None,
                    delta_color="off",
                    delta_description=f"from {change.before}",
                    width=240,
                )
        st.caption(summary.exclusion.consequence)


def _set_excluded(names: Collection[str]) -> None:
    if set(names) >= set(everyone()):
        st.toast("At least one assessor has to stay.")
        return
    choices.pick("excluded-before", current_project().excluded)
    update_project(excluded=names)
    choices.reveal("exclusion")
