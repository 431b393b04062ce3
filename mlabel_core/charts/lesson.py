"""The lesson's plots: overlapping classes, densities, a filter's mistakes, six pets and a share of opinion."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mlabel_core.charts.theme import ACCENT, FIXED_LEGEND, MUTED, PALETTE, themed, translucent
from mlabel_core.support.arrays import Floats
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.teaching.bayes.pets import DOG, KILOGRAMS, NAMES, HalfStep, Pet
from mlabel_core.teaching.bayes.side_trips import DEGREES, FEELS, READINGS, Belief, Decision, Densities
from mlabel_core.teaching.bayes.spam import HeldOut

BLUE, ORANGE, GREEN, _, _, RED = PALETTE[:6]

_SHARES = np.linspace(0.004, 0.996, 249)
_POSTERIOR_AXIS = {"title": "Posterior", "range": [-0.04, 1.06], "tickvals": [0, 0.5, 1], "tickformat": ".0%"}


def decision_figure(decision: Decision) -> go.Figure:
    """Returns a figure of the blood readings of the ill and the healthy, with misses and false alarms shaded. Beneath
    are the two posteriors, or the expected costs if the mistakes' costs differ, which cross at the boundary.
    """
    boundary = float(np.clip(decision.boundary, READINGS[0], READINGS[-1]))
    equal_costs = decision.miss_cost == decision.alarm_cost
    products = decision.products(READINGS)
    lower = decision.posteriors(READINGS) if equal_costs else decision.expected_costs(READINGS)
    mistaken = (np.linspace(READINGS[0], boundary, 60), np.linspace(boundary, READINGS[-1], 60))
    sides = (("ill", "missed", ORANGE, "solid", "/"), ("healthy", "false alarms", BLUE, "dash", "."))
    traces = []
    for side, (name, mistake, colour, dash, hatch) in enumerate(sides):
        shading = {"shape": hatch, "fgcolor": colour, "bgcolor": translucent(colour, 0.2), "size": 5}
        wrong = decision.products(mistaken[side])[side]
        traces.append(_line(READINGS, products[side], colour, dash, name=name, yaxis="y2", legendrank=1))
        traces.append(_area(mistaken[side], wrong, fillpattern=shading, name=mistake, yaxis="y2"))
        traces.append(_line(READINGS, lower[side], colour, dash, showlegend=False))
    axis = _POSTERIOR_AXIS if equal_costs else {"title": "Expected cost"}
    figure = _two_panels(traces, x="Blood reading", upper="Prior × likelihood", lower=axis, marker=boundary)
    if not equal_costs:
        look = {"xref": "paper", "yanchor": "bottom", "showarrow": False}
        figure.add_annotation(text="of saying healthy", x=0.99, xanchor="right", y=max(lower[0]), **look)
        figure.add_annotation(text="of saying ill", x=0.01, xanchor="left", y=max(lower[1]), **look)
    return figure


def temperature_figure(densities: Densities, temperature: float, *, behind: Densities | None = None) -> go.Figure:
    """Returns a figure of each class of day's likelihood against temperature, above its posterior. The likelihoods of
    `behind` are drawn faintly, for comparison.
    """
    traces, names = [], []
    posteriors = densities.posteriors
    for position, (name, colour) in enumerate(zip(FEELS, (BLUE, GREEN, ORANGE, RED), strict=True)):
        dash = ("solid", "dash")[position % 2] if behind else "solid"
        if behind:
            traces.append(_area(DEGREES, behind.likelihoods[position], fillcolor=translucent(colour, 0.22), yaxis="y2"))
        traces.append(_line(DEGREES, densities.likelihoods[position], colour, dash, yaxis="y2"))
        traces.append(_line(DEGREES, posteriors[position], colour, dash))
        centre = float(np.average(DEGREES, weights=densities.likelihoods[position]))
        names.append({"text": name, "x": centre, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False})
    figure = _two_panels(traces, x="Temperature (°C)", upper="Likelihood", lower=_POSTERIOR_AXIS, marker=temperature)
    return figure.update_layout(showlegend=False, annotations=names)


def mistakes_figure(held_out: HeldOut, thresholds: Sequence[float], chosen: float) -> go.Figure:
    """Returns a plot of how the spam filter trades one kind of mistake for the other as the threshold rises."""
    places = np.arange(len(thresholds), dtype=float)
    blocked, missed = np.transpose([held_out.mistakes(threshold) for threshold in thresholds])
    figure = go.Figure(_line(places, blocked, BLUE, "dash", name="real mail blocked"))
    figure.add_trace(_line(places, missed, ORANGE, "solid", name="spam let through"))
    ticks = list(range(thresholds.index(0.5) % 3, len(thresholds), 3))
    xaxis = {"title": "Threshold", "tickvals": ticks, "ticktext": [percent(thresholds[place]) for place in ticks]}
    yaxis = {"title": "Messages", "rangemode": "tozero"}
    marker = _upright(thresholds.index(chosen))
    return themed(figure, height=240, hovermode=False, shapes=[marker], xaxis=xaxis, yaxis=yaxis)


def pets_figure(pets: Sequence[Pet], step: HalfStep, chosen: int) -> go.Figure:
    """Returns a plot of each pet's prior and current label by its size, with the classifier's curve."""
    sizes = [pet.kilograms for pet in pets]
    prior, posterior = step.prior[:, DOG], step.posterior[:, DOG]
    # A gap after each pet parts its line from the next one's.
    moves = np.column_stack([prior, posterior, np.full(len(pets), np.nan)]).ravel()
    is_dog = posterior > 0.5
    rings = {"symbol": "circle-open", "size": 13, "color": MUTED, "line": {"width": 2}}
    labels = {
        "size": [28 if pet == chosen else 20 for pet in range(len(pets))],
        "color": np.where(is_dog, ORANGE, BLUE),
        "symbol": np.where(is_dog, "square", "circle"),
        "opacity": 1,
        "line": {"width": 0},
    }
    names = {"text": [f"<b>{name}</b>" for name in NAMES], "textfont": {"color": np.where(is_dog, "#000", "#fff")}}
    width, ticks = 4 if step.is_m_step else 2, ["0%<br>cat", "50%", "100%<br>dog"]
    traces = [
        _line(KILOGRAMS, step.curve, ACCENT, "solid", width, name="prediction from size", visible=step.number > 0),
        _line(np.repeat(sizes, 3), moves, MUTED, "dot", showlegend=False),
        go.Scatter(x=sizes, y=prior, mode="markers", name="π from votes", marker=rings),
        go.Scatter(x=sizes, y=posterior, mode="markers+text", name="current label", marker=labels, **names),
    ]
    xaxis = {"title": "Size (kg)", "range": [KILOGRAMS[0], KILOGRAMS[-1]]}
    yaxis = {"title": "Chance of dog", "range": [-0.08, 1.08], "tickvals": [0, 0.5, 1], "ticktext": ticks}
    return themed(go.Figure(traces), height=320, hovermode=False, showlegend=True, xaxis=xaxis, yaxis=yaxis)


def share_figure(prior: Belief, votes: str) -> go.Figure:
    """Returns a figure of the posterior density of the share of people who would say yes, with the prior and a few
    posteriors after fewer votes.
    """
    posterior, faint = prior.after(votes), translucent(BLUE, 0.45)
    traces = [_line(_SHARES, prior.density(_SHARES), MUTED, "dash", name="prior")]
    for number in np.unique(np.geomspace(1, len(votes) - 1, 5).round().astype(int)).tolist() if votes[1:] else ():
        earlier = prior.after(votes[:number]).density(_SHARES)
        traces.append(_line(_SHARES, earlier, faint, "solid", 1, name="after fewer votes", showlegend=number == 1))
    inside = np.linspace(*posterior.interval, 120).clip(_SHARES[0], _SHARES[-1])
    density = posterior.density(_SHARES)
    traces.append(_line(_SHARES, density, BLUE, "solid", 3, name="posterior", visible=bool(votes)))
    traces.append(_area(inside, posterior.density(inside), fillcolor=translucent(BLUE, 0.2), name="95% interval"))
    legend = FIXED_LEGEND | {"traceorder": "normal"}
    xaxis = {"title": "Share of people who would say yes", "range": [0, 1], "tickformat": ".0%"}
    yaxis = {"title": "How likely (density)", "range": [0, max(4, 1.08 * density.max())]}
    return themed(go.Figure(traces), height=320, hovermode=False, legend=legend, xaxis=xaxis, yaxis=yaxis)


def _area(x: Floats, y: Floats, **trace: Any) -> go.Scatter:
    """Returns a trace that shades the area under these points, with no line."""
    return go.Scatter(x=x, y=y, mode="none", fill="tozeroy", **trace)


def _line(x: Floats, y: Floats, colour: str, dash: str, width: int = 2, **trace: Any) -> go.Scatter:
    """Returns a trace that joins these points by a line."""
    return go.Scatter(x=x, y=y, mode="lines", line={"color": colour, "dash": dash, "width": width}, **trace)


def _upright(x: float) -> dict[str, Any]:
    """Returns a dict for a plotly shape: a vertical line across the whole plot at x."""
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": {"color": MUTED, "width": 2}}


def _two_panels(traces: Sequence[go.Scatter], *, x: str, upper: str, lower: dict[str, Any], marker: float) -> go.Figure:
    """Returns a figure of two stacked panels that share an x axis, with a vertical line at `marker`."""
    top = {"title": upper, "domain": [0.5, 1], "showticklabels": False, "showgrid": False, "rangemode": "tozero"}
    figure = go.Figure(traces, layout={"yaxis2": top})
    bottom = {"domain": [0, 0.42], **lower}
    xaxis = {"title": x, "zeroline": False}
    return themed(figure, height=400, hovermode=False, shapes=[_upright(marker)], xaxis=xaxis, yaxis=bottom)
