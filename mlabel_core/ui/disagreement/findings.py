"""The top of the page: the findings, each with a way to its evidence, and the report."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mlabel_core.analysis.disagreement.findings import Finding
from mlabel_core.analysis.disagreement.groups.groupings import LEAST_REPORTED
from mlabel_core.report.page import report_html
from mlabel_core.support.wording import listed
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.fitting import result_or_refusal
from mlabel_core.ui.state import latest_decisions
from mlabel_core.ui.widgets import literal
from mlabel_core.work.summary import WorkSummary

_LINKS = {
    "overall": "See the figures",
    "classes": "See these items",
    "assessors": "See the evidence",
    "items": "See the most contested",
    "groups": "Compare groups",
}


def show_findings(findings: list[Finding]) -> None:
    """Draws the first finding across the page, with its advice, and the rest as a row of cards."""
    first, *rest = findings
    words, button = st.container(border=True, key="first-finding").columns([5, 1], vertical_alignment="center")
    advice = f" **{literal(first.advice)}**" if first.advice else ""
    words.markdown(f"##### {literal(first.headline)}\n{literal(first.detail)}{advice}")
    button.button(
        _LINKS[first.view], "finding-0", on_click=_open_evidence, args=(first,), type="primary", width="stretch"
    )
    per_row = len(rest) if len(rest) <= 4 else 3
    columns = [column for _ in range(0, len(rest), per_row or 1) for column in st.columns(per_row)]
    for number, (column, finding) in enumerate(zip(columns, rest, strict=False), 1):
        with column.container(border=True, height="stretch", gap="xsmall", vertical_alignment="distribute"):
            with st.container(gap="xxsmall"):
                st.markdown(f"**{literal(finding.headline)}**")
                st.markdown(f":small[{literal(finding.detail)}]")
            link = partial(_open_evidence, finding)
            st.button(f"{_LINKS[finding.view]} →", key=f"finding-{number}", type="tertiary", on_click=link)


def _open_evidence(finding: Finding) -> None:
    """Turns to the finding's view, opened on the classes, the assessor or the groups that the finding is about."""
    picks = choices.picks()
    for key in ("first-class", "second-class", "compare", "item-order", "item-search", "item-form"):
        picks.pop(key, None)
    picks["assessor-part"] = "groups" if finding.view == "groups" else "each"
    picks["assessor"], picks["assessor-chart"] = finding.assessor, "habits" if finding.shows_habits else "verdict"
    choices.view().set("assessors" if finding.view == "groups" else finding.view)
    choices.reveal("cell-items" if finding.view == "classes" else "one-assessor" if finding.assessor else "views")


@st.dialog("Report")
def offer_report(work: WorkSummary) -> None:
    """Draws the dialog from which the report is downloaded."""
    project, decided = work.project, latest_decisions()
    st.write(
        "One HTML file that opens offline and prints well, with the findings, the charts, the playable convergence "
        "plot and the settings. It names the assessors and quotes items, so share it as you would the data."
    )
    if project.has_several:
        st.write(f"It opens with the reliability table, then covers {literal(listed([project.question]))} in detail.")
    if work.disagreement.comparisons:
        st.write(f"It never says who is in which group, and leaves out groups of fewer than {LEAST_REPORTED}.")
    outcome = result_or_refusal()

    def html() -> str:
        latest = replace(work, project=decided(project))
        return report_html(latest.disagreement, outcome, latest)

    options: dict[str, Any] = {"type": "primary", "icon": ":material/download:", "on_click": "ignore"}
    st.download_button("Download the report", html, "mlabel-report.html", "text/html", **options)
