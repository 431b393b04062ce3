"""The paper's experiments as charts: our errors are filled, and the published ones hollow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlabel_core.charts.theme import ACCENT, DOTTED, MUTED, PALETTE, themed
from mlabel_core.teaching.experiments.paper import CANDIDATE_MODELS, CONDITIONS, MODELS, Cell, Outcome

HEIGHT = 380
_COLOURS = dict(zip(MODELS, (MUTED, PALETTE[5], PALETTE[0], PALETTE[2], PALETTE[3]), strict=True))
_SYMBOLS = dict(zip(MODELS, ("star", "square", "circle", "triangle-up", "triangle-down"), strict=True))
_ERROR_AXIS = {"title": "Test error", "ticksuffix": "%", "rangemode": "tozero"}
_TICKS = dict(zip(CONDITIONS, ("None", "1<br>random", "2<br>random", "3<br>random", "Naive<br>Bayes"), strict=True))
_STEP = 0.19


def comparison_figure(outcome: Outcome) -> go.Figure:
    """Returns a figure of each model's test error for each kind of distractor (a wrong candidate class) in training,
    joined by a dotted line to any error that the paper published.
    """
    figure = go.Figure()
    conditions = list(outcome.errors)
    for model in MODELS:
        cells = outcome.cells(model)
        offset = _STEP * (CANDIDATE_MODELS.index(model) - 1.5) if model in CANDIDATE_MODELS else 0
        x = [conditions.index(cell.condition) + offset for cell in cells]
        if outcome.paper:
            ties = [y for cell in cells for y in (cell.error, cell.published, None)]
            figure.add_scatter(x=np.repeat(x, 3), y=ties, mode="lines", hoverinfo="skip", **_dotted(model))
        _add_errors(figure, model, x, cells, mode="markers")
    names = [_TICKS[condition] for condition in conditions]
    xaxis = {"tickvals": list(range(len(names))), "ticktext": names, "tickangle": 0, "tickfont": {"size": 11}}
    xaxis |= {"title": "Distractors", "range": [-0.5, len(names) - 0.5], "zeroline": False}
    for group in range(1, len(names), 2):
        figure.add_vrect(group - 0.5, group + 0.5, fillcolor=MUTED, opacity=0.08, line_width=0, layer="below")
    return themed(figure, height=HEIGHT, xaxis=xaxis, yaxis=_ERROR_AXIS, margin={"t": 8})


def distractors_figure(outcome: Outcome) -> go.Figure:
    """Returns a figure of each model's error against the number of random distractors."""
    figure = go.Figure()
    for model in CANDIDATE_MODELS:
        # With no distractor, every model is the supervised one.
        cells = [cell for cell in outcome.cells("supervised", model) if cell.condition != "naive-bayes"]
        _add_errors(figure, model, list(range(len(cells))), cells, mode="lines+markers")
    xaxis = {"title": "Random distractors per item", "dtick": 1, "zeroline": False}
    return themed(figure, height=HEIGHT, xaxis=xaxis, yaxis=_ERROR_AXIS, margin={"t": 8})


def survival_figure(survival: pd.DataFrame, *, method: str, misled: float) -> go.Figure:
    """Returns a figure of the percentage of labels right before and after a fit, against the share of items whose prior
    favours a wrong class.
    """
    figure = go.Figure()
    shared = {"x": survival.index, "mode": "lines+markers", "hovertemplate": "%{y:.0f}% right with %{x:.0%} misled"}
    figure.add_scatter(y=survival["end"], name=method, line={"color": ACCENT, "width": 3}, **shared)
    figure.add_scatter(y=survival["start"], name="The prior alone", line=DOTTED, **shared)
    label = {"text": "played above", "y": 0.6, "xshift": 4}
    figure.add_vline(misled, line={"color": MUTED, "width": 1}, annotation=label)
    xaxis = {"title": "Items whose prior backs a distractor", "tickformat": ".0%", "zeroline": False}
    yaxis = {"title": "Labels right", "ticksuffix": "%", "range": [-3, 103]}
    return themed(figure, height=300, xaxis=xaxis, yaxis=yaxis)


def _add_errors(figure: go.Figure, model: str, x: Sequence[float], cells: Sequence[Cell], *, mode: str) -> None:
    """Adds one model's errors to the figure: any published ones as hollow markers, and the measured ones filled."""
    shared = {"x": x, "name": MODELS[model], "mode": mode}
    filled = {"color": _COLOURS[model], "symbol": _SYMBOLS[model], "size": 10}
    if published := [cell.published for cell in cells if cell.published is not None]:
        hollow = filled | {"symbol": f"{_SYMBOLS[model]}-open", "line": {"width": 1.5}}
        figure.add_scatter(y=published, hovertemplate="Published: %{y}%", marker=hollow, **shared, **_dotted(model))
    figure.add_scatter(
        y=[cell.error for cell in cells],
        error_y={"array": [cell.sd or 0 for cell in cells], "thickness": 1.5, "width": 3},
        text=[f"{CONDITIONS[cell.condition]}: {cell.measured}%" for cell in cells],
        hovertemplate="%{text}",
        legendgroup=model,
        marker=filled,
        **shared,
    )


def _dotted(model: str) -> dict[str, Any]:
    """Returns a dictionary of the trace attributes for a dotted line in a model's colour, left out of the legend."""
    return {"line": DOTTED | {"color": _COLOURS[model]}, "legendgroup": model, "showlegend": False}
