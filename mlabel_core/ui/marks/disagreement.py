"""The Disagreement page for spans and boxes."""

from typing import Any

import streamlit as st
from streamlit.column_config import NumberColumn

from mlabel_core.analysis.marks import ASSESSORS_EXPLAINED, REMEDIES, MarkAgreement
from mlabel_core.charts.marks.figures import f1_figure
from mlabel_core.charts.marks.item import item_html
from mlabel_core.charts.theme import CONFIG
from mlabel_core.report.marks import marks_report
from mlabel_core.ui import url
from mlabel_core.ui.marks import current_marks
from mlabel_core.ui.state import current_access, current_project, remembered, update_project
from mlabel_core.ui.widgets import literal, show_notes

_FORMATS = dict.fromkeys(("F1", "Low", "High", "Missed", "Extra", "Disputed"), NumberColumn(format="%.2f"))


def marks_disagreement() -> None:
    """Draws the findings, and then the most disputed items and the figures behind the findings."""
    project, (merged, final) = current_project(), current_marks()
    found = remembered("marks/agreement", project.data, lambda: MarkAgreement(project.data))
    for column, finding in zip(st.columns(len(found.findings)), found.findings, strict=True):
        card = column.container(border=True, height="stretch")
        card.markdown(f"**{literal(finding.headline)}**\n\n:small[{literal(finding.detail)}]")
    items, overall, classes, assessors = st.tabs(["Items", "Overall", "Classes", "Assessors"])
    with items:
        names = dict(found.items["Item"].astype(str).items())
        item: Any = st.selectbox("Item, the most disputed first", names, format_func=names.__getitem__, width=340)
        st.container(border=True).html(item_html(project.data, item, final.marks))
        st.caption("Disputed is the number of marks on which two of an item's assessors differ, on average.")
        st.dataframe(found.items, hide_index=True, column_config=_FORMATS, height=250)
    for column, (title, figure, meaning) in zip(overall.columns(len(found.readings)), found.readings, strict=True):
        value, _, interval = figure.spelled(interval="95% interval ").partition(" ")
        column.metric(title, value)
        column.caption(f"{figure.reason or meaning} {interval}")
    for kind, share in found.split.items():
        overall.progress(share, f"**{kind.capitalize()}: {share:.0%} of the disagreement.** {REMEDIES[kind]}")
    for tab, table in ((classes, found.classes), (assessors, found.assessors)):
        left, right = tab.columns([2, 3], gap="medium")
        left.plotly_chart(f1_figure(table), config=CONFIG, key=f"marks/{table.columns[0]}")
        right.dataframe(table, hide_index=True, column_config=_FORMATS)
    right.caption(ASSESSORS_EXPLAINED)
    everyone = sorted([*map(str, found.assessors["Assessor"]), *project.present_excluded])
    if len(everyone) > 1 and current_access().may("edit"):
        tie = url.tied("marks/excluded", sorted(project.present_excluded), lambda now: update_project(excluded=now))
        right.multiselect("Excluded on every page", everyone, select_all=False, max_selections=len(everyone) - 1, **tie)
    show_notes(project.data.notes)
    st.download_button("Download the report", lambda: marks_report(found, merged, final), "mlabel-report.html")
