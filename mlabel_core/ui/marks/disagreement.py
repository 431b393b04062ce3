"""The Disagreement page for spans and boxes."""

from functools import partial

import streamlit as st
from streamlit.column_config import NumberColumn

from mlabel_core.analysis.marks import ASSESSORS_EXPLAINED, REMEDIES, MarkAgreement
from mlabel_core.charts.marks.figures import f1_figure
from mlabel_core.charts.marks.item import item_html
from mlabel_core.report.marks import marks_report
from mlabel_core.ui import url
from mlabel_core.ui.marks import choose_item, current_marks
from mlabel_core.ui.state import current_access, current_project, remembered, update_project
from mlabel_core.ui.widgets import chart, literal, show_notes

_VIEWS = {"items": "Items", "overall": "Overall", "classes": "Classes", "assessors": "Assessors"}
_FORMATS = dict.fromkeys(("F1", "Low", "High", "Missed", "Extra", "Disputed"), NumberColumn(format="%.2f"))
_MOST_ITEMS = 2000


def marks_disagreement() -> None:
    """Draws the findings, and then the most disputed items or the figures behind the findings."""
    project, view = current_project(), url.choice("disagreement", "marks", _VIEWS, "items")
    found = remembered("marks/agreement", project.data, lambda: MarkAgreement(project.data))
    for column, finding in zip(st.columns(len(found.findings)), found.findings, strict=True):
        card = column.container(border=True, height="stretch")
        card.markdown(f"**{literal(finding.headline)}**\n\n:small[{literal(finding.detail)}]")
    bar = st.container(horizontal=True, vertical_alignment="center")
    bar.segmented_control(
        "View", _VIEWS, format_func=_VIEWS.__getitem__, required=True, label_visibility="collapsed", **view.widget()
    )
    if view.value == "overall":
        _overall(found)
    elif view.value == "assessors":
        _assessors(found)
    elif view.value == "classes":
        chart(f1_figure(found.classes))
        st.dataframe(found.classes, hide_index=True, column_config=_FORMATS)
    merged, final = current_marks()
    report = partial(marks_report, found, merged, final)
    bar.download_button("Report", report, "mlabel-report.html", on_click="ignore", icon=":material/description:")
    if view.value == "items":
        items = found.items.head(_MOST_ITEMS)
        item = choose_item(project.data, items.index.tolist(), "Item, the most disputed first") or 0
        st.container(border=True).html(item_html(project.data, item, final.marks))
        st.caption("Disputed is the number of marks on which two of an item's assessors differ, on average.")
        st.dataframe(items, hide_index=True, column_config=_FORMATS, height=250)
    show_notes(project.data.notes)


def _overall(found: MarkAgreement) -> None:
    for column, (title, figure, meaning) in zip(st.columns(len(found.readings)), found.readings, strict=True):
        value, _, interval = figure.spelled(interval="95% interval ").partition(" ")
        column.metric(title, value)
        column.caption(f"{figure.reason or meaning} {interval}")
    for kind, share in found.split.items():
        st.progress(share, f"**{kind.capitalize()}: {share:.0%} of the disagreement.** {REMEDIES[kind]}")
    if found.methods_sentence:
        st.caption("For a paper's methods")
        st.code(found.methods_sentence, language=None, wrap_lines=True)


def _assessors(found: MarkAgreement) -> None:
    project = current_project()
    left, right = st.columns([2, 3], gap="medium")
    with left:
        chart(f1_figure(found.assessors))
    right.dataframe(found.assessors, hide_index=True, column_config=_FORMATS)
    right.caption(ASSESSORS_EXPLAINED)
    names = [*map(str, found.assessors["Assessor"]), *project.present_excluded]
    if len(names) > 1 and current_access().may("edit"):
        tie = url.tied("marks/excluded", sorted(project.present_excluded), lambda now: update_project(excluded=now))
        right.multiselect(
            "Excluded on every page", sorted(names), select_all=False, max_selections=len(names) - 1, **tie
        )
