"""The Assessors view: each one's record, the camps among them, their groups and their exclusion."""

from collections.abc import Callable, Collection
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlabel_core.analysis.disagreement.assessors.flags import KINDS
from mlabel_core.analysis.disagreement.assessors.panel import LEAST_OVERLAP
from mlabel_core.analysis.disagreement.assessors.records import MOST_ASSESSORS_DRAWN, AssessorAgreement
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.charts.disagreement import assessors as figures
from mlabel_core.charts.disagreement.assessors import RATERS_EXPLAINED, raters_figure
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed
from mlabel_core.ui import url
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.disagreement.choices import everyone
from mlabel_core.ui.disagreement.groups import show_groups
from mlabel_core.ui.fitting import current_result, current_settings, fitted
from mlabel_core.ui.rounds import show_drift
from mlabel_core.ui.state import current_data, current_project, update_project
from mlabel_core.ui.widgets import chart, literal

_PARTS = {"each": "One by one", "camps": "Who agrees with whom", "raters": "Leniency and noise", "groups": "Groups"}
_CHARTS = {"verdict": "Against the others", "gold": "Against gold", "habits": "Class habits"}


def show_assessors(summary: Summary) -> None:
    if summary.data.assessors is None:
        st.info(
            "This data does not say who gave each vote, so assessors cannot be compared. The other three views need "
            "no names. To compare assessors, load a file with a row per vote or a column per assessor."
        )
        return
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        parts = [name for name in _PARTS if name != "raters" or summary.everyone.level != "nominal"]
        options = choices.picked("assessor-part", parts, "each")
        part = st.pills(
            "Part", format_func=_PARTS.__getitem__, required=True, label_visibility="collapsed", wrap=True, **options
        )
        buttons = st.container(horizontal=True, width="content")
    show_exclusion(summary, buttons)
    if summary.assessors is None:
        st.info("No vote names a single class, so assessors cannot be compared.")
    elif part == "groups":
        show_groups(summary)
    elif part == "raters":
        _show_raters(summary)
    elif part == "camps":
        _show_camps(summary.assessors)
    else:
        show_drift(summary)
        _show_each(summary.assessors, summary.everyone.banded.class_order)


def _show_each(assessors: AssessorAgreement, class_order: Ints) -> None:
    names = [str(name) for name in assessors.names]
    ranked = [names[who] for who in assessors.ranking]
    chooser = choices.picked("assessor", ranked, ranked[0])
    who = names.index(st.session_state["assessor"])

    def choose(position: int) -> None:
        choices.pick("assessor", names[position])
        choices.reveal("one-assessor")

    left, right = st.columns(2, gap="large")
    with left:
        st.caption(
            "Agreement is how often the other votes on an item match an assessor's, leaving their own out. "
            f"Click a point to inspect them. {assessors.flag_limits}"
        )
        choices.clickable_chart(figures.assessors_figure(assessors, who), "assessors", choose)
    with right.container(border=True, key="one-assessor"):
        short = choices.short_names(names)
        kinds = {names[each]: f" · {KINDS[flag.kind].lower()}" for each, flag in assessors.flags.items()}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.selectbox("Assessor", format_func=lambda name: short(name) + kinds.get(name, ""), **chooser)
            st.button(
                "Exclude", icon=":material/person_off:", disabled=len(names) < 2, on_click=exclude, args=([names[who]],)
            )
        _show_one(assessors, who, class_order)
    _show_table(assessors, lambda row: choose(assessors.ranking[row]))


def _show_one(assessors: AssessorAgreement, who: int, class_order: Ints) -> None:
    if flag := assessors.flags.get(who):
        st.warning(f"**{KINDS[flag.kind]}.** {literal(flag.evidence)}", icon=":material/flag:")
    measures = {"Agreement": assessors.agreement, "Accuracy on gold": assessors.accuracy}
    with st.container(horizontal=True):
        st.metric("Votes", f"{assessors.volume[who]:,}")
        for title, shares in measures.items():
            if shares.count[who]:
                with st.container(gap=None):
                    meaning = f"With its 95% interval, on {counted(shares.count[who], 'item')}."
                    st.metric(title, f"{shares.value[who]:.0%}", help=meaning)
                    st.caption(shares.interval(who))
    offered = [name for name in _CHARTS if name != "gold" or assessors.accuracy.count[who]]
    options = choices.picked("assessor-chart", offered, "verdict")
    shown = st.segmented_control(
        "Chart", format_func=_CHARTS.__getitem__, required=True, label_visibility="collapsed", wrap=True, **options
    )
    profile, classes = assessors.profile(who, against_gold=shown == "gold", order=class_order), assessors.data.classes
    hints = []
    if shown == "habits":
        chart(figures.habits_figure(profile, assessors.data))
    elif shown == "gold":
        chart(figures.assessor_confusion_figure(profile, classes, reference="Gold"))
    elif profile.row_totals.any():
        chart(figures.assessor_confusion_figure(profile, classes, reference="The others' verdict"))
        hints.append("The verdict is the others' most voted class, with poor assessors counting for less.")
        hints.append("Items on which the others are tied, or did not vote, are left out.")
    else:
        hints.append("On each of this assessor's items the others are tied, or did not vote.")
    if len(profile.classes) < len(classes):
        hints.append(f"These are the {len(profile.classes)} commonest of {len(classes):,} classes on their items.")
    if hints:
        st.caption(" ".join(hints))


def _show_table(assessors: AssessorAgreement, on_click: Callable[[int], None]) -> None:
    share = st.column_config.NumberColumn(format="percent", step=0.01)
    interval = st.column_config.TextColumn("95% interval")
    columns = {
        "Votes": st.column_config.NumberColumn(format="localized"),
        "Agreement": share,
        "Gold accuracy": share,
        "Agreement interval": interval,
        "Gold interval": interval,
    }
    choices.show_table(
        assessors.table,
        column_config=columns | {"Flag": st.column_config.TextColumn(width=170)},
        placeholder="",
        **choices.clickable_rows("assessor-table", on_click),
    )


def _show_raters(summary: Summary) -> None:
    """Only Auto models them, whichever method gives the labels."""
    scale = {"level": summary.everyone.level, "order": summary.everyone.order}
    settings = current_project().fit_settings(method="auto", **scale)
    result = current_result() if settings == current_settings() else fitted(current_data(), settings, slot="raters")
    if result.raters is None or result.raters.dropna().empty:
        st.info("These ratings are too few to tell the assessors' leniency from their noise.")
        return
    st.caption(RATERS_EXPLAINED)
    left, right = st.columns([3, 2], gap="large")
    with left:
        chart(raters_figure(result.raters, result.data))
    table = result.raters.rename(columns=str.capitalize).sort_values("Leniency").rename_axis("Assessor").reset_index()
    columns = {
        "Leniency": st.column_config.NumberColumn(format="%+.2f"),
        "Noise": st.column_config.NumberColumn(format="%.2f"),
    }
    with right:
        choices.show_table(table, column_config=columns, placeholder="")


def _show_camps(assessors: AssessorAgreement) -> None:
    n = len(assessors.names)
    if n < 2:
        st.info("There is only one assessor.")
        return
    st.caption(
        "How often each two assessors match. Those who vote alike are placed together, so a camp shows as a strong "
        f"block along the diagonal. × marks a pair with fewer than {LEAST_OVERLAP} shared items."
    )
    most = MOST_ASSESSORS_DRAWN
    if n > most:
        options = choices.picked("busiest", sorted({20, most, min(n, 70)}), most)
        most = st.segmented_control(f"The busiest of {n:,} assessors", required=True, **options)
    with st.container(width=min(360 + 70 * n, 1000)):
        chart(figures.pairwise_figure(assessors.pairwise(most), assessors.names))


def exclude(names: Collection[str]) -> None:
    _set_excluded({*current_project().excluded, *names})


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
