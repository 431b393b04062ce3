"""The fit behind the review: its method, the decisions that it cannot use, and its labels without any decision."""

from dataclasses import replace

import streamlit as st

from mlabel_core.inference.fitting import run
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Ints
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, shortened
from mlabel_core.ui.background import in_background
from mlabel_core.ui.fitting import fit_again, method_title
from mlabel_core.ui.state import current_access, remembered, update_project
from mlabel_core.ui.widgets import literal
from mlabel_core.work.project import Project


def method_line(project: Project, result: Result) -> None:
    """Says if the labels come from a stopped fit or from a method other than Auto, and offers the remedy."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if result.stopped:
            st.caption(":orange[The fit was stopped before it converged, so these labels are rough.]", width="content")
            st.button("Fit again", size="small", on_click=fit_again)
        elif result.method != "auto":
            st.caption(
                f"Labels from {method_title(result)}. For labels that you will use, Auto is recommended.",
                width="content",
            )
            settings = {**project.chosen.settings, "method": "auto"}
            st.button("Use Auto", size="small", on_click=update_project, kwargs={"settings": settings})


def stranded_warnings(project: Project) -> None:
    """Warns of decisions whose item, class or question the present reading lacks."""
    if project.stranded:
        st.warning(
            f"The present reading lacks the item, class or question of {counted(project.stranded, 'decision')}. "
            "Nothing is lost: Decisions lists them, and they count again once the Data page reads what they name.",
            icon=":material/warning:",
        )
    lost = [name for name in project.logs.orphans if name not in project.reading.offered]
    if len(lost) == 1 and (access := current_access()).may("edit"):
        adopt = f"Count them as answers to {literal(shortened(project.question, 40))}"
        if st.button(adopt, key="adopt-decisions", size="small"):
            access.edit(lambda latest: replace(latest, moved={**latest.moved, lost[0]: project.question}))
            st.rerun()


def baseline_labels(project: Project, result: Result) -> Ints:
    """Returns the labels of a fit without the decisions, which the audit scores and a refit is compared with."""
    data, settings = project.undecided, result.settings
    if project.data is data and result.stopped:
        return result.label_positions

    def fit(report: Progress) -> Ints:
        return run(data, settings, on_progress=report, history_bytes=0).label_positions

    def labels() -> Ints:
        if project.data is data:
            return result.label_positions
        return in_background(
            "review-baseline", (data, settings), fit, text="Fitting without decisions", stoppable=False
        )

    return remembered("review-baseline", (data, settings), labels)
