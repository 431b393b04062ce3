"""What the visitor has chosen on the page, and the assessment that follows from it."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from mlabel_core.analysis.judging import epsilon as epsilons
from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.analysis.judging.marking import marked_judges
from mlabel_core.analysis.judging.tables import HINTS
from mlabel_core.data.scales import numeric_order
from mlabel_core.ui import url
from mlabel_core.ui.state import current_project, remembered, update_project
from mlabel_core.work.project import Project

VIEWS = {"test": "The test", "rate": "The rate", "mistakes": "Its mistakes"}

view = url.choice("judges", "view", VIEWS, "test")
epsilon = url.number("judges", "epsilon", epsilons.DEFAULT, 0.0, epsilons.STEPS[-1])
audit_only = url.choice("judges", "audit-only", (False, True), False)

_MEAN = "Mean rating"


def current_assessment() -> Assessment | None:
    """None without a judge. Every decision counts at once, since no fit is involved."""
    project = current_project()
    if not marked_judges(project.undecided):
        return None
    log, only = project.log, bool(project.log.audit) and audit_only.value
    found = remembered(
        "judges",
        (project.undecided, log.labels, log.audit, project.scale, only),
        lambda: Assessment.of(project.pinned(log.labels), *project.scale, audit_only=only),
    )
    return remembered("judges-epsilon", (found, epsilon.value), lambda: found.at_epsilon(epsilon.value))


def pick(label: str, name: str, options: Sequence[str], **widget: Any) -> str:
    """A choice among the data's own names, kept in the address. A name that this data lacks gives the first."""
    parameter = url.Parameter("judges", name, "", str)
    if parameter.value not in options:
        parameter.set("")
    tied = parameter.widget()
    st.session_state[tied["key"]] = parameter.value or options[0]
    return str(st.selectbox(label, options, **tied, **widget))


def pick_judge(found: Assessment) -> Judge:
    names = list(found.judges)
    if len(names) == 1:
        return found.judges[names[0]]
    return found.judges[pick("Judge", "judge", names, width=240, help="From the best to the worst.")]


def pick_focus(found: Assessment) -> str | None:
    """The class whose rate is shown, or None for the mean rating."""
    first = _MEAN if found.focus is None else found.focus
    chosen = pick("Rate of", "class", list(dict.fromkeys([first, *found.classes])), width=180)
    return None if found.focus is None and chosen == _MEAN else chosen


def offer_ratings(project: Project) -> None:
    ordered = project.scale[0] != "nominal"
    if ordered or len(numeric_order(project.as_read.classes)) > 2:
        st.session_state["judges-ratings"] = ordered
        st.toggle(
            "These are ratings",
            key="judges-ratings",
            on_change=lambda: update_project(level="nominal" if ordered else "ordinal"),
            help="A near miss then counts less than a far one. This sets the level of measurement on every page.",
        )


def show_table(table: pd.DataFrame, **options: Any) -> Any:
    hints = {name: st.column_config.Column(help=HINTS[name]) for name in table.columns if name in HINTS}
    return st.dataframe(table, hide_index=True, column_config=hints, **options)
