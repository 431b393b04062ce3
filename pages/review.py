import streamlit as st

from mlabel_core.inference.result import Result
from mlabel_core.ui import url
from mlabel_core.ui.banner import data_banner
from mlabel_core.ui.cautions import fit_notes
from mlabel_core.ui.data.attempt import is_waiting
from mlabel_core.ui.fitting import current_result, results_of
from mlabel_core.ui.marks import marks_review
from mlabel_core.ui.navigation import enter
from mlabel_core.ui.ranking import download_ranking
from mlabel_core.ui.review.deciding import settle_conflict
from mlabel_core.ui.review.queue_view import STYLE, audit_view, method_line, queue_view, stranded_warnings
from mlabel_core.ui.review.saved_work import ask_name, saved_work_panel
from mlabel_core.ui.review.tables import decisions_view, export_view, next_view
from mlabel_core.ui.scale import current_level, offer_scale
from mlabel_core.ui.state import current_project

VIEWS = {"queue": "Queue", "audit": "Audit", "decisions": "Decisions", "next": "Next votes", "export": "Export"}

enter()
st.html(STYLE)
view = url.choice("review", "view", VIEWS, "queue")

if is_waiting():
    st.title("Review")
    data_banner()  # It ends the page, whose buttons would otherwise share or download the earlier data.

with st.container(gap="xsmall"):
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="review-title"):
        st.title("Review", width="content")
        if current_project().data.marks is None:
            titles = VIEWS.__getitem__
            st.segmented_control(
                "View", VIEWS, format_func=titles, required=True, label_visibility="collapsed", **view.widget()
            )
        st.space("stretch")
        saved_work_panel()
    data_banner()
    ask_name()
    if current_project().data.marks is not None:
        marks_review()
        st.stop()
    current_level()
    project = current_project()
    stranded_warnings(project)
    # The queue goes back and forth between an item's questions, so each question's fit is kept.
    fit = results_of(project, [project.question])[project.question] if project.has_several else None
    result = fit if isinstance(fit, Result) else current_result()
    method_line(project, result)
with st.container(gap="xxsmall", key="review-notes"):
    if view.value in ("queue", "next"):
        fit_notes(result)
    if view.value == "queue":
        offer_scale(project)

if settle_conflict(project):
    st.stop()
if view.value == "queue":
    queue_view(project, result)
elif view.value == "audit":
    audit_view(project, result)
elif view.value == "decisions":
    decisions_view(project, view)
elif view.value == "next":
    next_view(project, result)
else:
    if project.data.comparisons is not None:
        download_ranking()
    export_view(project, result)
