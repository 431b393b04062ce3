"""The Assessors view: each one's record, their exclusion, and their groups and camps side by side."""

from collections.abc import Collection
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlabel_core.analysis.disagreement.assessors.records import KINDS, AssessorAgreement, AssessorProfile
from mlabel_core.analysis.disagreement.groups.comparison import MOST_GROUPS, UNGROUPED, AssessorGroups, GroupComparison
from mlabel_core.analysis.disagreement.groups.labels import group_labels
from mlabel_core.analysis.disagreement.groups.views import LEAST_MEMBERS, LEAST_VOTES
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.judging.marking import assessor_names
from mlabel_core.charts.disagreement import figures
from mlabel_core.data.rounds import spelled_time
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, natural_key
from mlabel_core.ui import url
from mlabel_core.ui.background import in_background
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.fitting import fitted
from mlabel_core.ui.state import current_data, current_project, update_project
from mlabel_core.ui.widgets import chart, literal, showing_errors
from mlabel_core.work.export import table_bytes

_PARTS = {"each": "One by one", "camps": "Who agrees with whom", "raters": "Leniency and noise", "groups": "Groups"}
_CHARTS = {"verdict": "Against the others", "gold": "Against gold", "habits": "Class habits"}
_MOST_ITEMS = 200
_MOST_DRIFTS = 5


def show_assessors(summary: Summary) -> None:
    """Draws the Assessors view: the exclusion, then the part that the visitor has chosen."""
    if summary.data.assessors is None:
        st.info("This data does not say who gave each vote. To compare assessors, load a file that names them.")
        return
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        parts = {name: title for name, title in _PARTS.items() if name != "raters" or summary.scaled.level != "nominal"}
        part = choices.switch("assessor-part", parts, st.pills)
        buttons = st.container(horizontal=True, width="content")
    _show_exclusion(summary, buttons)
    if summary.assessors is None:
        st.info("No vote names a single class, so assessors cannot be compared.")
    elif part == "groups":
        _show_groups(summary)
    elif part == "raters":
        _show_raters(summary)
    elif part == "camps":
        st.caption(figures.pairwise_caption(summary.assessors))
        with st.container(width=min(360 + 70 * len(summary.assessors.names), 1000)):
            chart(figures.pairwise_figure(summary.assessors))
    else:
        _show_drift(summary)
        _show_each(summary.assessors, summary.scaled.banded.class_order)


def _show_drift(summary: Summary) -> None:
    """Draws each assessor who drifts, with the offer to leave out their later votes, and those already left out."""
    cutoffs = dict(current_project().assessors.cutoffs)
    if summary.drift or cutoffs:
        st.subheader("Drift over time")
    for name, start in cutoffs.items():
        kept = {other: time for other, time in cutoffs.items() if other != name}
        sentence = f"The votes of {listed([name])} are left out from {spelled_time(start)}."
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(literal(sentence), width="content")
            st.button("Count them again", key=f"uncut-{name}", on_click=update_project, kwargs={"cutoffs": kept})
    for drift in summary.drift[:_MOST_DRIFTS]:
        left, right = st.columns(2, gap="large", vertical_alignment="center")
        left.markdown(literal(drift.message))
        if drift.is_for_worse:
            cut = partial(update_project, cutoffs=cutoffs | {drift.assessor: drift.start})
            left.button("Leave out their votes from then", key=f"cut-{drift.assessor}", on_click=cut)
        with right:
            alt = "Their agreement with the others over time"
            chart(figures.drift_figure(drift), key=f"drift-{drift.assessor}", alt=alt)
    if rest := [drift.assessor for drift in summary.drift[_MOST_DRIFTS:]]:
        st.caption(literal(f"{listed(rest)} drift too. The report lists them all."))


def _show_each(assessors: AssessorAgreement, class_order: Ints) -> None:
    """Draws the chart and the table of all the assessors, beside the record of the chosen one."""
    names = [str(name) for name in assessors.names]
    ranked = [names[who] for who in assessors.ranking]
    chooser = choices.picked("assessor", ranked, ranked[0])
    who = names.index(st.session_state["assessor"])

    def choose(position: int) -> None:
        """Makes the assessor at this position the chosen one, and scrolls to their record."""
        choices.pick("assessor", names[position])
        choices.reveal("one-assessor")

    left, right = st.columns(2, gap="large")
    with left:
        most = figures.MOST_ASSESSORS
        limits = literal(assessors.flag_limits)
        cut = f"These are the first {most} of the table." if len(names) > most else ""
        st.caption(f"{figures.AGREEMENT_EXPLAINED} Click a point to inspect them. {cut} {limits}")
        choices.clickable_chart(figures.assessors_figure(assessors, who), "assessors", choose)
    with right.container(border=True, key="one-assessor"):
        short = choices.short_names(names)
        kinds = {names[each]: f" · {KINDS[flag.kind].lower()}" for each, flag in assessors.flags.items()}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.selectbox("Assessor", format_func=lambda name: short(name) + kinds.get(name, ""), **chooser)
            st.button("Exclude", icon=":material/person_off:", on_click=_exclude, args=([names[who]],))
        _show_one(assessors, who, class_order)
    share, interval = st.column_config.NumberColumn(format="percent", step=0.01), "95% interval"
    columns = {"Agreement": share, "Gold accuracy": share, "Agreement interval": interval, "Gold interval": interval}
    clicks = choices.clicks("assessor-table", lambda row: choose(int(assessors.ranking[row])))
    choices.show_table(assessors.table, column_config=columns, **clicks)


def _show_one(assessors: AssessorAgreement, who: int, class_order: Ints) -> None:
    """Draws one assessor's flag, figures and chart."""
    if flag := assessors.flags.get(who):
        st.warning(f"**{KINDS[flag.kind]}.** {literal(flag.evidence)}", icon=":material/flag:")
    with st.container(horizontal=True):
        st.metric("Votes", f"{assessors.volume[who]:,}")
        for title, shares in (("Agreement", assessors.agreement), ("Accuracy on gold", assessors.accuracy)):
            if shares.count[who]:
                meaning = f"The 95% interval is {shares.interval(who)}, on {counted(shares.count[who], 'item')}."
                st.metric(title, f"{shares.value[who]:.0%}", help=meaning)
    offered = {name: title for name, title in _CHARTS.items() if name != "gold" or assessors.accuracy.count[who]}
    shown = choices.switch("assessor-chart", offered)
    profile = AssessorProfile(assessors, who, class_order, against_gold=shown == "gold")
    if shown == "habits":
        chart(figures.habits_figure(profile))
    else:
        chart(figures.assessor_confusion_figure(profile, "the gold" if shown == "gold" else "the verdict"))
    if shown == "verdict":
        st.caption("The verdict is the others' most voted class, with poor assessors counting for less.")
    if len(profile.classes) < (total := len(assessors.data.classes)):
        st.caption(f"These are the {len(profile.classes)} commonest of {total:,} classes on their items.")


def _show_raters(summary: Summary) -> None:
    """Draws each assessor's leniency and noise. They come from Auto, whichever method gives the labels."""
    settings = current_project().fit_settings(method="auto", level=summary.scaled.level, order=summary.scaled.order)
    result = fitted(current_data(), settings, slot="raters")
    if result.raters is None or result.raters.dropna().empty:
        st.info("These ratings are too few to tell the assessors' leniency from their noise.")
        return
    st.caption(figures.RATERS_EXPLAINED)
    table = result.raters.rename(columns=str.capitalize).sort_values("Leniency").rename_axis("Assessor").reset_index()
    choices.chart_beside_table(figures.raters_figure(result.raters, result.data), table.round(2), "Leniency and noise")


def _exclude(names: Collection[str]) -> None:
    """Adds these assessors to those who are excluded on every page."""
    _set_excluded({*current_project().assessors.excluded, *names})


def _show_exclusion(summary: Summary, buttons: DeltaGenerator) -> None:
    """Draws the controls that exclude assessors in `buttons`, then the figures before and after."""
    assessors = summary.assessors
    project = current_project()
    names = assessor_names(project.as_read)
    excluded = project.assessors.excluded
    if assessors is not None and len(assessors.flags) > 1 and len(assessors.suspects) < len(assessors.names):
        hint = "Of two who copy, the one with more votes stays. Judged afresh, others may then be flagged."
        suspects = [str(name) for name in assessors.names[assessors.suspects]]
        buttons.button("Exclude the flagged", icon=":material/flag:", help=hint, on_click=_exclude, args=(suspects,))
    with buttons.popover("Choose whom to exclude"):
        tied = url.tied("excluded", [name for name in names if name in excluded], _set_excluded)
        options: dict[str, Any] = {"placeholder": "Nobody", "select_all": False, "wrap": True, "width": 320}
        st.multiselect("Excluded on every page", names, format_func=choices.short_names(names), **options, **tied)
    if summary.exclusion is None:
        return
    with st.container(border=True, key="exclusion", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Without {literal(listed(summary.exclusion.names))}**, on every page", width="stretch")
            earlier = choices.picks().get("excluded-before")
            if earlier and earlier != excluded:
                st.button("Undo the last change", icon=":material/undo:", on_click=_set_excluded, args=(earlier,))
            st.button("Bring everyone back", icon=":material/group_add:", on_click=_set_excluded, args=((),))
        choices.show_table(summary.exclusion.table, width=620)
        st.caption(summary.exclusion.consequence)


def _set_excluded(names: Collection[str]) -> None:
    """Makes these the excluded assessors, unless nobody would be left, and remembers the earlier ones."""
    if set(names) >= set(assessor_names(current_project().as_read)):
        st.toast("At least one assessor has to stay.")
        return
    choices.pick("excluded-before", current_project().assessors.excluded)
    update_project(excluded=names)
    choices.reveal("exclusion")


def _show_groups(summary: Summary) -> None:
    """Draws the chosen comparison of groups, the editor of the user's own groups and the camps found."""
    groups = summary.groups
    cause = summary.cause
    if cause and cause not in summary.findings:
        st.markdown(f"**{literal(cause.headline)}.** {literal(cause.detail)}")
    if offered := {each.grouping.column: each for each in [*groups.comparisons.values(), groups.camps] if each}:
        opening = groups.dividing.grouping.column if groups.dividing else next(iter(offered))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = offered[st.selectbox("Compare by", width=300, **choices.picked("compare", [*offered], opening))]
            if st.button("Labels for each group", icon=":material/download:", disabled=len(chosen.tallies) < 2):
                _offer_labels(chosen)
        _show_comparison(chosen)
    else:
        st.info(
            f"Put some assessors in a group to see how well they agree with each other and with {UNGROUPED}, or add "
            "a table of facts about them, such as their language or training, on the Data page."
        )
    left, right = st.columns(2, gap="large")
    with choices.section(left, "Your own groups", "Emptying a group removes it."):
        _edit_groups()
    with choices.section(right, "Camps in the votes"):
        _show_camps(groups)


def _show_comparison(comparison: GroupComparison) -> None:
    """Draws a comparison's verdict, its agreement and class shares, and the items that divide its groups."""
    st.markdown(literal(comparison.verdict))
    st.subheader("Within and between the groups")
    choices.chart_beside_table(figures.groups_figure(comparison), comparison.table(), "The groups' agreement")
    st.caption(figures.GROUPS_EXPLAINED)
    st.subheader("Each group's classes")
    choices.show_table(comparison.shares_table())
    if len(comparison.dividing):
        st.subheader("The items that divide them most")
        choices.show_table(comparison.items_table(_MOST_ITEMS), most_rows=7)


def _show_camps(groups: AssessorGroups) -> None:
    """Draws the camps found in the votes with a button that adopts them as groups, or says why there are none."""
    if (camps := groups.camps) is None:
        needed = f"{2 * LEAST_MEMBERS} assessors with {LEAST_VOTES} votes each"
        too_few = f"The votes are too few to tell. It takes {needed}, and many items on which several of them meet."
        st.markdown("The assessors fall into no camps beyond chance." if groups.camp_search[1] else too_few)
        return
    st.markdown("Two camps stand out. They were drawn on some of the items, and hold on the rest.")
    for name, members in camps.members.items():
        st.caption(f"**{name.capitalize()}**: {literal(listed(members, most=30))}")
    adopted = {who: name for name, members in camps.members.items() for who in members}
    own = current_project().assessors.groups
    if own != adopted:
        label = "Replace my groups with these camps" if own else "Adopt these camps as groups"
        st.button(label, icon=":material/groups:", on_click=update_project, kwargs={"groups": adopted})


@st.dialog("Labels for each group")
def _offer_labels(comparison: GroupComparison) -> None:
    """Draws the dialog that fits each group's votes alone and offers their labels for download."""
    st.write(
        "A row per item, with each group's label and confidence from a fit of that group's votes alone. Decisions "
        "and gold stand for one true class, so they play no part."
    )
    settings = current_project().fit_settings()
    work = partial(group_labels, comparison.scaled.data, comparison.grouping, settings)
    key = comparison, settings
    with showing_errors():
        labels = in_background("group-labels", key, lambda _: work(), text="Fitting", stoppable=False)
        content = table_bytes(labels, "csv")
        st.download_button("Download as CSV", content, "labels-by-group.csv", type="primary", on_click="ignore")


def _edit_groups() -> None:
    """Draws a list of members for each of the user's groups, and a form for a new group."""
    groups, names = current_project().assessors.groups, assessor_names(current_project().as_read)
    short = choices.short_names(names)
    titles = sorted(set(groups.values()), key=natural_key)
    for number, title in enumerate(titles):
        tied = url.tied(
            f"group-{number}", [name for name in names if groups.get(name) == title], partial(_set_members, title)
        )
        st.multiselect(literal(title), names, format_func=short, wrap=True, **tied)
    with st.form("new-group", clear_on_submit=True):
        st.text_input("Name of a new group", key="new-group-name", placeholder="language models", max_chars=60)
        st.multiselect("Its members", names, format_func=short, key="new-group-members", wrap=True)
        st.form_submit_button("Add the group", disabled=len(titles) >= MOST_GROUPS - 1, on_click=_add_group)


def _add_group() -> None:
    """Saves the group that the form for a new group describes."""
    groups, members = current_project().assessors.groups, st.session_state["new-group-members"]
    if not members:
        st.toast("Choose the group's members first.")
        return
    title = st.session_state["new-group-name"].strip() or f"group {len(set(groups.values())) + 1}"
    update_project(groups={**groups, **dict.fromkeys(members, title)})


def _set_members(title: str, members: list[str]) -> None:
    """Makes these assessors the only members of the user's group of this title."""
    others = {name: group for name, group in current_project().assessors.groups.items() if group != title}
    update_project(groups=others | dict.fromkeys(members, title))
