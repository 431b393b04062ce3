"""Step 5: from a posterior to a decision."""

import math

import streamlit as st

from mlabel_core.charts.lesson.curves import decision_figure
from mlabel_core.teaching.bayes.deciding import Decision
from mlabel_core.ui import navigation, url
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.widgets import chart

HIGHEST_COST = 20
PRIOR = parts.probability("ill", 0.2)
MISS_COST = url.number(parts.SCOPE, "miss-cost", 1, 1, HIGHEST_COST)
ALARM_COST = url.number(parts.SCOPE, "alarm-cost", 1, 1, HIGHEST_COST)


def show() -> None:
    st.markdown(
        "The ill tend to have higher blood readings than the healthy, but the two overlap, so any boundary makes "
        "mistakes. The best boundary depends on how common the illness is, and on what each mistake costs."
    )
    controls, picture = parts.controls_and_picture()
    with controls:
        decision = Decision(
            parts.chance_slider("Prior: patients who are ill", PRIOR),
            st.slider("Cost of missing an illness", 1, HIGHEST_COST, **MISS_COST.widget()),
            st.slider("Cost of a false alarm", 1, HIGHEST_COST, **ALARM_COST.widget()),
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
        parts.formula(
            r"\text{Say ill when } {P(\text{ill} \mid \text{reading})} > "
            r"\frac{\text{alarm cost}}{\text{alarm cost} + \text{miss cost}} = "
            + parts.quotient(
                str(decision.alarm_cost), f"{decision.alarm_cost} + {decision.miss_cost}", decision.threshold
            )
        )
        _rules(decision)
        st.markdown(
            "The numbers inside a classifier can be chosen by maximum likelihood or MAP too. **Bayesian learning** "
            "does not choose: it averages over all the classifiers that fit the data."
        )
        st.page_link(
            navigation.page("paper"),
            query_params={"scene": "bayesian"},
            label="See MAP beside Bayesian learning",
            icon=":material/play_circle:",
        )


def _rules(decision: Decision) -> None:
    rules = {
        "Maximum likelihood\nignores priors and costs": Decision(0.5).boundary,
        "MAP\nignores costs": Decision(decision.prior_ill).boundary,
        "Least expected cost": decision.boundary,
    }
    rows = [
        (
            name,
            f"{boundary:.1f}" if math.isfinite(boundary) else "none",
            f"{decision.misses(boundary):.1%}",
            f"{decision.false_alarms(boundary):.1%}",
            f"{decision.cost(boundary):.3f}",
        )
        for name, boundary in rules.items()
    ]
    headings = ["Rule", "Boundary", "Missed\nof all patients", "Alarms\nof all patients", "Cost\nper patient"]
    parts.numbers(headings, rows, marked=len(rows) - 1)
