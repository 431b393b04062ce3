"""The top of the page: the findings, each with a way to its evidence, and the report."""

from itertools import groupby

import streamlit as st

from mlabel_core.analysis.disagreement.findings import Finding
from mlabel_core.analysis.disagreement.groups.groupings import LEAST_REPORTED
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.report import report_html
from mlabel_core.support.wording import listed
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.disagreement.choices import current_table
from mlabel_core.ui.disagreement.overall import current_split
from mlabel_core.ui.fitting import result_or_refusal
from mlabel_core.ui.judges.choices import epsilon
from mlabel_core.ui.state import current_project, latest_decisions
from mlabel_core.ui.widgets import literal

_LEADS = {
    "overall": "See the coefficients",
    "classes": "See these items",
    "assessors": "See the evidence",
    "items": "See the most contested",
    "groups": "Compare groups",
}


def show_findings(findings: list[Finding]) -> None:
    """The cause of the disagreement has a row to itself."""
    for is_cause, run in groupby(findings, lambda finding: finding.view == "groups"):
        row = list(run)
        if is_cause:
            words, button = st.container(border=True).columns([6, 1], vertical_alignment="center")
            words.markdown(f"**{literal(row[0].headline)}.** :small[{literal(row[0].detail)}]")
            with button:
                _lead(row[0])
            continue
        for column, finding in zip(st.columns(len(row)), row, strict=True):
            with column.container(border=True, height="stretch", gap="xsmall", vertical_alignment="distribute"):
                with st.container(gap="xxsmall"):
                    st.markdown(f"**{literal(finding.headline)}**")
                    st.markdown(f":small[{literal(finding.detail)}]")
                _lead(finding)


def _lead(finding: Finding) -> None:
    st.button(
        _LEADS[finding.view],
        key=f"finding-{finding.view}",
        type="tertiary",
        size="small",
        icon=":material/arrow_forward:",
        icon_position="right",
        on_click=_lead_to,
        args=(finding.view,),
    )


def _lead_to(view: str) -> None:
    # Each view opens on what its finding is about.
    for key in ("first-class", "second-class", "assessor", "assessor-part", "compare", "item-order", "item-search"):
        choices.choices().picked.pop(key, None)
    if view == "groups":
        choices.pick("assessor-part", view)
    choices.view().set("assessors" if view == "groups" else view)
    choices.reveal("cell-items" if view == "classes" else "views")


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
