"""What sits one click away. Nothing here is computed until its section is opened."""

from dataclasses import replace

import streamlit as st

from mlabel_core.charts.fit import (
    accuracies_figure,
    changes_figure,
    differences_figure,
    objective_figure,
    reliability_figure,
)
from mlabel_core.charts.playback.summary import compare, confidence_verdict
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import reliability
from mlabel_core.support.wording import counted
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.fitting import method_title
from mlabel_core.ui.state import current_data
from mlabel_core.ui.widgets import chart, literal

MOST_ROWS = 1_000


def detail_sections(result: Result) -> None:
    """Draws the expanders for the objective, calibration and other methods, computing only those that are open."""
    st.subheader("Look closer")
    for name, title, draw in (
        ("objective", "Objective curve", _objective),
        ("calibration", "Calibration", _calibration),
        ("comparison", "Compare methods", _comparison),
    ):
        with (section := st.expander(title, key=f"section-{name}", on_change="rerun")):
            if section.open:
                draw(result)


def _objective(result: Result) -> None:
    """Draws the objective and the largest move of a posterior at each iteration."""
    if len(result.objective) < 2:
        st.markdown(f"{method_title(result)} made {counted(result.iterations, 'iteration')}, so there is no curve.")
        return
    st.markdown(
        "The objective measures how well the model explains the votes, less the classifier's penalty. Plain EM can "
        "only raise it; shrinkage, Auto or another classifier can make it dip. The loop stops when no posterior moves "
        "by more than the tolerance."
    )
    left, right = st.columns(2)
    with left:
        chart(objective_figure(result.objective))
    if any(result.changes):
        with right:
            chart(changes_figure(result.changes, result.settings.tol))


def _calibration(result: Result) -> None:
    """Draws how often labels of each confidence are right, if there is gold."""
    step = (
        literal(result.calibration.message)
        if result.calibration
        else f"{method_title(result)} reports its raw posteriors, which may be too sure. Auto calibrates them."
    )
    st.markdown(f"Of the items called 90% sure, about 90% should be right. {step}")
    curves = {"Before calibration": result.history[-1].posterior} if result.calibration else {}
    final = "Calibrated" if result.calibration else method_title(result)
    curves[final] = result.probabilities
    tables = {name: reliability(probabilities, result.data) for name, probabilities in curves.items()}
    if any(table.empty for table in tables.values()):
        st.caption(_why_unscored(result))
        return
    st.markdown(f"**{confidence_verdict(tables[final])}**")
    with st.container(width=640):
        chart(reliability_figure(tables))
    st.caption(
        "Each point is a band of confidence, sized by its items, with a 95% interval. Below the line is too sure, "
        "above it too cautious."
    )


def _comparison(result: Result) -> None:
    """Draws how the other methods' labels differ, fitting them first."""
    if result.data.pinned.all():
        st.markdown("Every item is pinned to a trusted class, so the methods cannot differ.")
        return
    settings = replace(result.settings, method="auto")
    comparison = in_background(
        "comparison",
        (current_data(), settings),
        lambda report: compare(result.data, settings, on_progress=report),
        text="Comparing the methods",
    )
    if comparison.stopped:
        st.markdown("You stopped the comparison, so some methods are missing.")
        st.button("Compare again", on_click=discard, args=("comparison",))
    if len(comparison.labels) < 2:
        return
    st.markdown(
        "Every method that this data supports, except Naive, with your settings. Breaking a tie counts as a "
        "difference here, though not as overturning."
    )
    left, right = st.columns(2)
    with left:
        chart(differences_figure(comparison.differences))
    with right:
        if comparison.scores:
            chart(accuracies_figure(comparison.scores))
        else:
            st.caption(_why_unscored(result))
    contested = comparison.contested
    if not len(contested):
        st.markdown("They agree on every item.")
        return
    shown = f" These are the {MOST_ROWS:,} that divide them most." if len(contested) > MOST_ROWS else ""
    st.markdown(f"They differ on {counted(len(contested), 'item')}.{shown}")
    st.dataframe(comparison.table(contested[:MOST_ROWS]), hide_index=True)


def _why_unscored(result: Result) -> str:
    """Returns the sentence that says why the labels cannot be scored against gold."""
    if not result.data.has_gold:
        return "To see how often the labels are right, add gold for some items on the Data page."
    remedy = " Turn off Trust gold, under More settings, to score against it." if result.settings.trust_gold else ""
    return f"Every item that has gold is pinned, so none is left to score the labels on.{remedy}"
