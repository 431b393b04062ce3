"""The paper's experiments as charts: our errors are filled, and the published ones hollow."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mlabel_core.charts.theme import ACCENT, MUTED, PALETTE, themed
from mlabel_core.teaching.experiments.outcome import Cell, Outcome, by_distractors
from mlabel_core.teaching.experiments.protocol import CANDIDATE_MODELS, CONDITIONS, MODELS

HEIGHT = 380
_COLOURS = dict(zip(MODELS, (MUTED, PALETTE[5], PALETTE[0], PALETTE[2], PALETTE[3]), strict=True))
_SYMBOLS = dict(zip(MODELS, ("star", "square", "circle", "triangle-up", "triangle-down"), strict=True))
_ERROR_AXIS = {"title": "Test error", "ticksuffix": "%", "rangemode": "tozero"}
_TICKS = dict(zip(CONDITIONS, ("None", "1<br>random", "2<br>random", "3<br>random", "Naive<br>Bayes"), strict=True))
_STEP = 0.19


def comparison_figure(outcome: Outcome) -> go.Figure:
    """Returns a figure of each model's error under each condition, tied to the published error."""
    figure = go.Figure()
    for model in MODELS:
        cells = [cell for cell in outcome.cells if cell.model == model]
        offset = _STEP * (CANDIDATE_MODELS.index(model) - 1.5) if model in CANDIDATE_MODELS else 0
        x = [outcome.conditions.index(cell.condition) + offset for cell in cells]
        if outcome.paper:
            ties = [
                (at, y) for at, cell in zip(x, cells, strict=True) for y in (cell.error, outcome.published(cell), None)
            ]
            figure.add_scatter(
                x=[at for at, _ in ties], y=[y for _, y in ties], mode="lines", hoverinfo="skip", **_dotted(model)
            )
            figure.add_trace(_published(outcome, model, x, cells, mode="markers"))
        figure.add_trace(_ours(model, x, cells, mode="markers"))
    names = [_TICKS[condition] for condition in outcome.conditions]
    xaxis = {"tickvals": list(range(len(names))), "ticktext": names, "tickangle": 0, "tickfont": {"size": 11}}
    xaxis |= {"title": "Distractors", "range": [-0.5, len(names) - 0.5], "zeroline": False}
    for group in range(1, len(names), 2):
        figure.add_vrect(group - 0.5, group + 0.5, fillcolor=MUTED, opacity=0.08, line_width=0, layer="below")
    return themed(figure, height=HEIGHT, xaxis=xaxis, yaxis=_ERROR_AXIS, margin={"t": 8})


def distractors_figure(outcome: Outcome) -> go.Figure:
    """Returns a figure of each model's error against the number of random distractors."""
    figure = go.Figure()
    for model, cells in by_distractors(outcome).items():
        x = list(range(len(cells)))
        if outcome.paper:
            figure.add_trace(_published(outcome, model, x, cells, mode="lines+markers"))
        figure.add_trace(_ours(model, x, cells, mode="lines+markers"))
    xaxis = {"title": "Random distractors per item", "dtick": 1, "zeroline": False}
    return themed(figure, height=HEIGHT, xaxis=xaxis, yaxis=_ERROR_AXIS, margin={"t": 8})


def survival_figure(survival: pd.DataFrame, *, method: str, misled: float) -> go.Figure:
    """Returns a figure of the labels right before and after a fit, as more of the prior misleads."""
    figure = go.Figure()
    for column, name, colour, dash in (("end", method, ACCENT, "solid"), ("start", "The prior alone", MUTED, "dot")):
        figure.add_scatter(
            x=survival.index,
            y=survival[column],
            name=name,
            mode="lines+markers",
            line={"color": colour, "dash": dash, "width": 3 if dash == "solid" else 1.5},
            hovertemplate="%{y:.0f}% right with %{x:.0%} misled",
        )
    figure.add_vline(
        misled, line={"color": MUTED, "width": 1}, annotation={"text": "played above", "y": 0.6, "xshift": 4}
    )
    return themed(
        figure,
        height=300,
        xaxis={"title": "Items whose prior backs a distractor", "tickformat": ".0%", "zeroline": False},
        yaxis={"title": "Labels right", "ticksuffix": "%", "range": [-3, 103]},
    )


def _ours(model: str, x: Sequence[float], cells: Sequence[Cell], *, mode: str) -> go.Scatter:
    """Returns the trace of one model's measured errors, with filled markers."""
    return go.Scatter(
        x=x,
        y=[cell.error for cell in cells],
        error_y={"array": [cell.sd or 0 for cell in cells], "thickness": 1.5, "width": 3},
        text=[f"{CONDITIONS[cell.condition]}: {cell}%" for cell in cells],
        hovertemplate="%{text}",
        name=MODELS[model],
        legendgroup=model,
        mode=mode,
        marker={"color": _COLOURS[model], "symbol": _SYMBOLS[model], "size": 10},
    )


def _published(outcome: Outcome, model: str, x: Sequence[float], cells: Sequence[Cell], *, mode: str) -> go.Scatter:
    """Returns the trace of one model's published errors, with hollow markers."""
    return go.Scatter(
        x=x,
        y=[outcome.published(cell) for cell in cells],
        hovertemplate="Published: %{y}%",
        name=MODELS[model],
        mode=mode,
        marker={"color": _COLOURS[model], "symbol": f"{_SYMBOLS[model]}-open", "size": 10, "line": {"width": 1.5}},
        **_dotted(model),
    )


def _dotted(model: str) -> dict[str, Any]:
    """Returns the attributes of a dotted line in a model's colour, outside the legend."""
    return {"line": {"color": _COLOURS[model], "dash": "dot", "width": 1}, "legendgroup": model, "showlegend": False}
