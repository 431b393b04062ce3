"""The parts of the Disagreement page about a study's course: its rounds, drift and how many more items it needs."""

from collections.abc import Mapping

import streamlit as st

from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.rounds.sample_size import MARGINS, USUAL_MARGIN
from mlabel_core.charts.rounds import drift_figure, rounds_figure
from mlabel_core.data.rounds import spelled_time
from mlabel_core.support.wording import listed
from mlabel_core.ui import url
from mlabel_core.ui.state import current_project, update_project
from mlabel_core.ui.widgets import chart, literal

_MOST_DRIFTS = 5
_MARGIN = url.choice("disagreement", "margin", MARGINS, USUAL_MARGIN)


def show_rounds(summary: Summary) -> None:
    """Draws alpha by round with its tables, if the data has rounds."""
    if (rounds := summary.rounds) is None:
        return
    st.subheader("Round by round")
    st.markdown(f"**{literal(rounds.headline)}.** {literal(rounds.detail)}")
    left, right = st.columns(2, gap="large")
    with left:
        chart(rounds_figure({summary.data.question: rounds}), alt="Alpha in each round")
    tables = list(rounds.tables().items())
    right.dataframe(tables[0][1], hide_index=True)
    for column, (title, table) in zip(st.columns(2, gap="large"), tables[1:], strict=False):
        column.caption(title)
        column.dataframe(table, hide_index=True)


def show_rounds_of_questions(summaries: Mapping[str, Summary]) -> None:
    """Draws each question's alpha by round in one plot, if the data has rounds."""
    if rounds := {name: each.rounds for name, each in summaries.items() if each.rounds}:
        st.subheader("Round by round")
        chart(rounds_figure(rounds), alt="Each question's alpha in each round")


def show_drift(summary: Summary) -> None:
    """Draws each assessor who drifts, with the offer to leave out their later votes, and those already left out."""
    cutoffs = dict(current_project().assessors.cutoffs)
    if summary.drift or cutoffs:
        st.subheader("Drift over time")
    for name, start in cutoffs.items():
        row = st.container(horizontal=True, vertical_alignment="center")
        row.markdown(
            literal(f"The votes of {listed([name])} are left out from {spelled_time(start)}."), width="content"
        )
        kept = {other: time for other, time in cutoffs.items() if other != name}
        row.button("Count them again", key=f"uncut-{name}", on_click=update_project, kwargs={"cutoffs": kept})
    for drift in summary.drift[:_MOST_DRIFTS]:
        left, right = st.columns(2, gap="large", vertical_alignment="center")
        left.markdown(literal(drift.message))
        if drift.is_for_worse:
            cut = {"cutoffs": cutoffs | {drift.assessor: drift.start}}
            left.button(
                "Leave out their votes from then", key=f"cut-{drift.assessor}", on_click=update_project, kwargs=cut
            )
        with right:
            chart(drift_figure(drift), key=f"drift-{drift.assessor}", alt="Their agreement with the others over time")
    if rest := [drift.assessor for drift in summary.drift[_MOST_DRIFTS:]]:
        st.caption(literal(f"{listed(rest)} drift too. The report lists them all."))


def show_sample_size(summary: Summary) -> None:
    """Draws how many more items need two votes, unless alpha is already known to the least margin on offer."""
    if (plan := summary.sample_size) is None or plan.margin <= min(MARGINS):
        return
    st.subheader("How many more items?")
    row = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    row.segmented_control(
        "Margin", MARGINS, format_func="± {:g}".format, required=True, label_visibility="collapsed", **_MARGIN.widget()
    )
    row.markdown(plan.sentences(_MARGIN.value), width="stretch")
