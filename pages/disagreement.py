import streamlit as st

from mlabel_core.ui.banner import data_banner
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.disagreement.assessors import show_assessors
from mlabel_core.ui.disagreement.classes import show_classes
from mlabel_core.ui.disagreement.findings import show_findings
from mlabel_core.ui.disagreement.items import open_item_if_asked, show_items
from mlabel_core.ui.disagreement.overall import show_overall
from mlabel_core.ui.disagreement.report import offer_report
from mlabel_core.ui.navigation import enter

enter()
open_item_if_asked()

with st.container(horizontal=True, vertical_alignment="center"):
    with st.container(gap="small"):
        st.title("Where the assessors disagree")
        data_banner()
    wants_report = st.button("Report", icon=":material/description:")

with st.spinner("Measuring agreement…"):
    summary, refusal = choices.current_summary()
    findings = summary.findings
show_findings(findings)

with st.container(key="views"):
    view = st.segmented_control(
        "View",
        choices.VIEWS,
        format_func=choices.VIEWS.__getitem__,
        required=True,
        label_visibility="collapsed",
        width="stretch",
        **choices.view.widget(),
    )
if wants_report:
    offer_report(summary)
with st.container(key=f"view-{view}"):
    if view == "classes":
        show_classes(summary)
    elif view == "assessors":
        show_assessors(summary)
    elif view == "items":
        show_items(summary)
    else:
        show_overall(summary, refusal)
choices.scroll_if_asked()
