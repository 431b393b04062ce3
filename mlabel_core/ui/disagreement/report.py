"""The button that makes the report."""

import streamlit as st

from mlabel_core.analysis.disagreement.groups.facts import LEAST_REPORTED
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.report import report_html
from mlabel_core.support.wording import listed
from mlabel_core.ui.disagreement.choices import current_table
from mlabel_core.ui.disagreement.overall import current_split
from mlabel_core.ui.fitting import result_or_refusal
from mlabel_core.ui.judges.choices import epsilon
from mlabel_core.ui.state import current_project, latest_decisions
from mlabel_core.ui.widgets import literal


@st.dialog("Report")
def offer_report(summary: Summary) -> None:
    project, decided = current_project(), latest_decisions()
    st.write(
        "One HTML file that opens offline and prints well, with the findings, the charts, the playable convergence "
        "plot and the settings. It names the assessors and quotes items, so share it as you would the data."
    )
    if project.has_several:
        st.write(f"It opens with the reliability table, then covers {literal(listed([project.question]))} in detail.")
    if summary.comparisons:
        st.write(f"It never says who is in which group, and leaves out groups of fewer than {LEAST_REPORTED}.")
    outcome, split = result_or_refusal(), current_split(summary)
    table = current_table() if project.has_several else None
    allowance = epsilon.value if project.judges else epsilon.default
    st.download_button(
        "Download the report",
        lambda: report_html(summary, outcome, split, project=decided(project), table=table, epsilon=allowance),
        file_name="mlabel-report.html",
        mime="text/html",
        type="primary",
        icon=":material/download:",
        on_click="ignore",
    )
