"""Step 5: from a posterior to a decision."""

import math

import streamlit as st

from mlabel_core.charts.lesson.curves import decision_figure
from mlabel_core.teaching.bayes.deciding import Decision
from mlabel_core.ui import navigation
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.widgets import chart


def show() -> None:
    """Shows step 5, on where to draw the line between two overlapping classes."""
    st.markdown(
        "The ill tend to have higher blood readings than the healthy, but the two overlap, so any boundary makes "
        "mistakes. The best boundary depends on how common the illness is, and on what each mistake costs."
    )
    controls, picture = parts.controls_and_picture()
    with controls:
        decision = Decision(
            parts.chance_slider("Prior: patients who are ill", parts.probability("ill", 0.2)),
            parts.slider("Cost of missing an illness", "miss-cost", 1, 1, 20),
            parts.slider("Cost of a false alarm", "alarm-cost", 1, 1, 20),
        )
    with picture:
        if math.isfinite(decision.boundary):
            crossing = "posteriors" if decision.miss_cost == decision.alarm_cost else "expected costs"
            parts.answer("Say “ill” above a reading of ", f"{decision.boundary:.1f}", f", where the {crossing} cross.")
        else:
            parts.answer("A prior of 0% or 100% is certainty. No reading can move it, so there is no boundary.")
        chart(decision_figure(decision), alt="The readings of the ill and the healthy, with the boundary between them")
        st.markdown(
            "With equal costs, pick the class with the higher posterior: **maximum a posteriori**, or MAP. With equal "
            "priors too, that is the class with the higher likelihood: **maximum likelihood**."
        )
        alarm, both = str(decision.alarm_cost), f"{decision.alarm_cost} + {decision.miss_cost}"
        parts.formula(
            r"\text{Say ill when } {P(\text{ill} \mid \text{reading})} > \frac{\text{alarm cost}}"
            r"{\text{alarm cost} + \text{miss cost}} = " + parts.quotient(alarm, both, decision.threshold)
        )
        _rules(decision)
        st.markdown(
            "The numbers inside a classifier can be chosen by maximum likelihood or MAP too. **Bayesian learning** "
            "does not choose: it averages over all the classifiers that fit the data."
        )
        paper = navigation.page("paper")
        st.page_link(paper, query_params={"scene": "bayesian"}, label="See MAP beside Bayesian learning")


def _rules(decision: Decision) -> None:
    """Shows a table of the boundary, mistakes and cost under each of three rules for deciding."""
    rules = {
        "Maximum likelihood\nignores priors and costs": Decision(0.5).boundary,
        "MAP\nignores costs": Decision(decision.prior_ill).boundary,
        "Least expected cost": decision.boundary,
    }
    rows = []
    for name, at in rules.items():
        mistakes = f"{decision.misses(at):.1%}", f"{decision.false_alarms(at):.1%}"
        rows.append((name, f"{at:.1f}" if math.isfinite(at) else "none", *mistakes, f"{decision.cost(at):.3f}"))
    headings = ["Rule", "Boundary", "Missed\nof all patients", "Alarms\nof all patients", "Cost\nper patient"]
    parts.numbers(headings, rows, marked=len(rows) - 1)
