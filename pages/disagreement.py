import streamlit as st

from mlabel_core.ui.banner import banner_line, banner_warnings
from mlabel_core.ui.data.attempt import is_waiting
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.disagreement.assessors import show_assessors
from mlabel_core.ui.disagreement.items import open_item_if_asked, show_classes, show_items
from mlabel_core.ui.disagreement.overall import offer_report, show_findings, show_overall, show_questions
from mlabel_core.ui.marks import marks_disagreement
from mlabel_core.ui.navigation import enter
from mlabel_core.ui.ranking import show_causes
from mlabel_core.ui.scale import current_summary
from mlabel_core.ui.state import current_project

enter()
open_item_if_asked()
data = current_project().as_read

with st.container(horizontal=True, vertical_alignment="center"):
    with st.container(gap="medium" if current_project().has_several else "small"):
        st.title("Where the assessors disagree")
        banner_line()
    wants_report = data.marks is None and not is_waiting() and st.button("Report", icon=":material/description:")
with st.container():
    banner_warnings()
    if data.comparisons is not None:
        show_causes()
if data.marks is not None:
    marks_disagreement()
    st.stop()

# With several questions the findings depend on the view, so they stand beneath its switch.
above = st.container()
switch = st.container(key="views")
beneath = st.container()
with switch:
    view = choices.choose_view()
with beneath if current_project().has_several else above:
    with st.spinner("Measuring agreement…"):
        work = current_summary()
        summary = work.disagreement
        findings = [] if view == "questions" or data.comparisons is not None else summary.findings
    if findings:
        show_findings(findings)

if wants_report:
    offer_report(work)
with st.container(key=f"view-{view}"):
    if view == "questions":
        show_questions(work.table)
    elif view == "classes":
        show_classes(summary)
    elif view == "assessors":
        show_assessors(summary)
    elif view == "items":
        show_items(summary)
    else:
        show_overall(work)
choices.scroll_if_asked()
