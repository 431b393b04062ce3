"""Groups of assessors side by side: those that the files give, the user's own, and camps found in the votes."""

from functools import partial

import streamlit as st

from mlabel_core.analysis.disagreement.groups.camps import LEAST_MEMBERS
from mlabel_core.analysis.disagreement.groups.comparison import GROUPS_EXPLAINED, GroupComparison
from mlabel_core.analysis.disagreement.groups.groupings import MOST_GROUPS, UNGROUPED
from mlabel_core.analysis.disagreement.groups.labels import group_labels
from mlabel_core.analysis.disagreement.groups.perspectives import Perspectives
from mlabel_core.analysis.disagreement.groups.views import LEAST_VOTES
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.charts.disagreement.overall import group_shares_figure, groups_figure
from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import listed, natural_key
from mlabel_core.ui import url
from mlabel_core.ui.background import in_background
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.disagreement.choices import everyone
from mlabel_core.ui.state import current_project, update_project
from mlabel_core.ui.widgets import chart, literal, show_error
from mlabel_core.work.export import table_bytes

_MOST_ITEMS = 200


def show_groups(summary: Summary) -> None:
    assert summary.perspectives is not None
    if summary.cause and summary.cause.headline not in [finding.headline for finding in summary.findings]:
        st.markdown(f"**{literal(summary.cause.headline)}.** {literal(summary.cause.detail)}")
    found = filter(None, [*summary.comparisons.values(), summary.perspectives.camp_comparison])
    if offered := {each.grouping.column: each for each in found}:
        opening = summary.dividing.grouping.column if summary.dividing else next(iter(offered))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            column = st.selectbox("Compare by", width=300, **choices.picked("compare", [*offered], opening))
            comparison = offered[str(column)]
            if st.button("Labels for each group", icon=":material/download:", disabled=len(comparison.tallies) < 2):
                _offer_labels(comparison)
        _show_comparison(comparison)
    else:
        st.info(
            f"Put some assessors in a group to see how well they agree with each other and with {UNGROUPED}, or add "
            "a table of facts about them, such as their language or training, on the Data page."
        )
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Your own groups")
        _edit_groups()
    with right:
        st.subheader("Camps in the votes")
        _show_camps(summary.perspectives)


def _show_comparison(comparison: GroupComparison) -> None:
    st.markdown(literal(comparison.verdict))
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Within and between the groups")
        chart(groups_figure(comparison))
        choices.show_table(comparison.table())
    with right:
        st.subheader("Each group's classes")
        chart(group_shares_figure(comparison))
        choices.show_table(comparison.shares_table())
    st.caption(GROUPS_EXPLAINED)
    if len(comparison.dividing):
        st.subheader("The items that divide them most")
        table = comparison.items_table(_MOST_ITEMS)
        choices.show_table(table, height=35 * min(len(table), 7) + 38)


def _show_camps(perspectives: Perspectives) -> None:
    if (camps := perspectives.camp_comparison) is None:
        st.markdown(
            "The assessors fall into no camps beyond chance."
            if perspectives.camps.views
            else f"The votes are too few to tell. It takes {2 * LEAST_MEMBERS} assessors with {LEAST_VOTES} votes "
            "each, and many items on which several of them meet."
        )
        return
    st.markdown("Two camps stand out. They were drawn on some of the items, and hold on the rest.")
    for name, members in camps.members.items():
        st.caption(f"**{name.capitalize()}**: {literal(listed(members, most=30))}")
    adopted, own = {who: name for name, members in camps.members.items() for who in members}, current_project().groups
    if own != adopted:
        label = "Replace my groups with these camps" if own else "Adopt these camps as groups"
        st.button(label, icon=":material/groups:", on_click=update_project, kwargs={"groups": adopted})


@st.dialog("Labels for each group")
def _offer_labels(comparison: GroupComparison) -> None:
    st.write(
        "A row per item, with each group's label and confidence from a fit of that group's votes alone. Decisions "
        "and gold stand for one true class, so they play no part."
    )
    data, settings = comparison.scaled.data, current_project().fit_settings()
    try:
        labels = in_background(
            "group-labels",
            (comparison, settings),
            lambda _: group_labels(data, comparison.grouping, settings),
            text="Fitting each group",
            stoppable=False,
        )
    except InputError as error:
        show_error(error)
        return
    content = table_bytes(labels, "csv")
    st.download_button("Download as CSV", content, "labels-by-group.csv", "text/csv", type="primary", on_click="ignore")


def _edit_groups() -> None:
    groups, names = current_project().groups, everyone()
    short = choices.short_names(names)
    titles = sorted(set(groups.values()), key=natural_key)
    for number, title in enumerate(titles):
        tied = url.tied(f"group-{number}", [name for name in names if groups.get(name) == title], partial(_fill, title))
        st.multiselect(literal(title), names, format_func=short, wrap=True, **tied)
    if titles:
        st.caption("Emptying a group removes it.")
    with st.form("new-group", clear_on_submit=True):
        st.text_input("Name of a new group", key="new-group-name", placeholder="language models", max_chars=60)
        st.multiselect(
            "Its members", names, format_func=short, key="new-group-members", placeholder="Type to search", wrap=True
        )
        st.form_submit_button("Add the group", disabled=len(titles) >= MOST_GROUPS - 1, on_click=_add)


def _add() -> None:
    groups, members = current_project().groups, st.session_state["new-group-members"]
    if not members:
        st.toast("Choose the group's members first.")
        return
    title = st.session_state["new-group-name"].strip() or f"group {len(set(groups.values())) + 1}"
    update_project(groups={**groups, **dict.fromkeys(members, title)})


def _fill(title: str, members: list[str]) -> None:
    others = {name: group for name, group in current_project().groups.items() if group != title}
    update_project(groups=others | dict.fromkeys(members, title))
