"""The playground's scene of candidate numbers, which has controls of its own."""

from dataclasses import asdict, replace
from typing import Any

import streamlit as st

from mlabel_core.charts.player.regression import regression_player
from mlabel_core.teaching.experiments.regression import run_regression
from mlabel_core.teaching.experiments.scenes import Line
from mlabel_core.ui import url
from mlabel_core.ui.player import play
from mlabel_core.ui.state import remembered

_RANGES: dict[str, tuple[Any, Any]] = {
    "items": (10, 300),
    "noise": (0.1, 2.0),
    "distractors": (0, 5),
    "seed": (0, 999_999),
}
PARAMETERS = {
    name: url.number("scene-regression", name, value, *_RANGES[name]) for name, value in asdict(Line()).items()
}
_CODE = """import mlabel_core as ml

model = ml.MultipleLabelRegressor().fit(X, [[4.1, -2.6, 0.3], [1.2, 5.9], ...])
model.predict(new_X)"""


def stage_line() -> tuple[Line, bool]:
    """Draws the controls in the sidebar. Returns the line as set, and whether that changes the scene."""
    with st.sidebar:
        st.subheader("Simulated items")
        st.slider("Items", *_RANGES["items"], step=10, **PARAMETERS["items"].widget())
        noise = "How far the true numbers lie from their line, as a standard deviation."
        st.slider("Noise", *_RANGES["noise"], step=0.1, format="%g", help=noise, **PARAMETERS["noise"].widget())
        distractors = "Wrong numbers on each item, drawn evenly from the whole range."
        st.slider("Distractors", *_RANGES["distractors"], help=distractors, **PARAMETERS["distractors"].widget())
        st.number_input("Seed", *_RANGES["seed"], help="Another seed draws other items.", **PARAMETERS["seed"].widget())
    line = Line(**{name: parameter.value for name, parameter in PARAMETERS.items()})
    return line, replace(line, seed=Line().seed) != Line()


def show_regression(line: Line) -> None:
    """Draws the regression scene's player, its outcome and the code to try."""
    run = remembered("regression", line, lambda: run_regression(line))
    play(regression_player(run).to_json(repr(line)), key="playground-player")
    st.markdown(
        f"On new items, EM's line is off by **{run.states[-1].error:.2f}** and the naive average's by "
        f"**{run.naive.error:.2f}**. A line fitted to the true numbers alone is off by {run.supervised_error:.2f}."
    )
    st.caption("Change the items and distractors in the sidebar (» on a phone). The address keeps your choices.")
    st.subheader("On your own numbers")
    st.markdown("Give each item a list of candidates. It takes priors too, and any scikit-learn regressor.")
    st.code(_CODE, wrap_lines=True)
