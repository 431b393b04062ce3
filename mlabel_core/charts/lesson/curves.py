"""The lesson's plots: overlapping classes, densities, a filter's mistakes, six pets and a share of opinion."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mlabel_core.charts.theme import ACCENT, MUTED, PALETTE, themed, translucent
from mlabel_core.support.arrays import Floats
from mlabel_core.teaching.bayes.deciding import READINGS, Decision
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.teaching.bayes.pets import DOG, KILOGRAMS, NAMES, HalfStep, Pet
from mlabel_core.teaching.bayes.share import Belief
from mlabel_core.teaching.bayes.spam import FilterErrors
from mlabel_core.teaching.bayes.temperature import DEGREES, FEELS, Densities

BLUE, ORANGE, GREEN, _, _, RED = PALETTE[:6]

_SHARES = np.linspace(0.004, 0.996, 249)
_POSTERIOR_AXIS = {"title": "Posterior", "range": [-0.04, 1.06], "tickvals": [0, 0.5, 1], "tickformat": ".0%"}


def decision_figure(decision: Decision) -> go.Figure:
    """Returns a plot of the two classes with their mistakes shaded, above the curves that cross at the boundary."""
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
        traces += [
            _line(READINGS, products[side], colour, dash, name=name, yaxis="y2", legendrank=1),
            go.Scatter(
                x=mistaken[side], y=wrong, mode="none", fill="tozeroy", fillpattern=shading, name=mistake, yaxis="y2"
            ),
            _line(READINGS, lower[side], colour, dash, showlegend=False),
        ]
    notes = [] if equal_costs else [(0.99, "right", "of saying healthy"), (0.01, "left", "of saying ill")]
    axis = _POSTERIOR_AXIS if equal_costs else {"title": "Expected cost"}
    figure = _two_panels(traces, x="Blood reading", upper="Prior × likelihood", lower=axis, marker=boundary)
    labels = [
        {"text": text, "x": x, "xref": "paper", "xanchor": anchor, "y": max(lower[side]), "yanchor": "bottom"}
        for side, (x, anchor, text) in enumerate(notes)
    ]
    return figure.update_layout(annotations=[{**label, "showarrow": False} for label in labels])


def temperature_figure(densities: Densities, temperature: float, *, behind: Densities | None = None) -> go.Figure:
    """Returns a plot of each class's likelihood above its posterior. `behind` is drawn faintly, for comparison."""
    traces, names = [], []
    posteriors = densities.posteriors
    for position, (name, colour) in enumerate(zip(FEELS, (BLUE, GREEN, ORANGE, RED), strict=True)):
        dash = ("solid", "dash")[position % 2] if behind else "solid"
        if behind:
            faint = {"fill": "tozeroy", "fillcolor": translucent(colour, 0.22), "mode": "none"}
            traces.append(go.Scatter(x=DEGREES, y=behind.likelihoods[position], yaxis="y2", **faint))
        traces += [
            _line(DEGREES, densities.likelihoods[position], colour, dash, yaxis="y2"),
            _line(DEGREES, posteriors[position], colour, dash),
        ]
        centre = float(np.average(DEGREES, weights=densities.likelihoods[position]))
        names.append({"text": name, "x": centre, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False})
    figure = _two_panels(traces, x="Temperature (°C)", upper="Likelihood", lower=_POSTERIOR_AXIS, marker=temperature)
    return figure.update_layout(showlegend=False, annotations=names)


def mistakes_figure(thresholds: Sequence[float], mistakes: Sequence[FilterErrors], chosen: float) -> go.Figure:
    """Returns a plot of how one kind of mistake is traded for the other as the threshold rises."""
    places, here = np.arange(len(thresholds), dtype=float), thresholds.index(chosen)
    kinds = (
        ("real mail blocked", [each.false_positives for each in mistakes], BLUE, "dash"),
        ("spam let through", [each.missed_spam for each in mistakes], ORANGE, "solid"),
    )
    traces = [_line(places, np.array(counts), colour, dash, name=name) for name, counts, colour, dash in kinds]
    ticks = [place for place in range(len(thresholds)) if place % 3 == thresholds.index(0.5) % 3]
    return themed(
        go.Figure(traces),
        height=240,
        hovermode=False,
        shapes=[_upright(here)],
        xaxis={"title": "Threshold", "tickvals": ticks, "ticktext": [percent(thresholds[place]) for place in ticks]},
        yaxis={"title": "Messages", "rangemode": "tozero"},
    )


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
    return themed(
        go.Figure(traces),
        height=320,
        hovermode=False,
        showlegend=True,
        xaxis={"title": "Size (kg)", "range": [KILOGRAMS[0], KILOGRAMS[-1]]},
        yaxis={"title": "Chance of dog", "range": [-0.08, 1.08], "tickvals": [0, 0.5, 1], "ticktext": ticks},
    )


def share_figure(prior: Belief, votes: str) -> go.Figure:
    """Returns a plot of the posterior over a share, with the prior and a few posteriors on the way."""
    posterior, faint = prior.after(votes), translucent(BLUE, 0.45)
    traces = [_line(_SHARES, prior.density(_SHARES), MUTED, "dash", name="prior")]
    for number in np.unique(np.geomspace(1, len(votes) - 1, 5).round().astype(int)).tolist() if votes[1:] else ():
        earlier = prior.after(votes[:number]).density(_SHARES)
        traces.append(_line(_SHARES, earlier, faint, "solid", 1, name="after fewer votes", showlegend=number == 1))
    inside = np.linspace(*posterior.interval, 120).clip(_SHARES[0], _SHARES[-1])
    shading = {"fill": "tozeroy", "fillcolor": translucent(BLUE, 0.2)}
    traces += [
        _line(_SHARES, posterior.density(_SHARES), BLUE, "solid", 3, name="posterior", visible=bool(votes)),
        go.Scatter(x=inside, y=posterior.density(inside), mode="none", name="95% interval", **shading),
    ]
    return themed(
        go.Figure(traces),
        height=320,
        hovermode=False,
        legend={"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
        xaxis={"title": "Share of people who would say yes", "range": [0, 1], "tickformat": ".0%"},
        yaxis={"title": "How likely (density)", "range": [0, max(4, 1.08 * posterior.density(_SHARES).max())]},
    )


def _line(x: Floats, y: Floats, colour: str, dash: str, width: int = 2, **trace: Any) -> go.Scatter:
    """Returns a trace that joins these points by a line."""
    return go.Scatter(x=x, y=y, mode="lines", line={"color": colour, "dash": dash, "width": width}, **trace)


def _upright(x: float) -> dict[str, Any]:
    """Returns a vertical line across the whole plot at x, as a plotly shape."""
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": {"color": MUTED, "width": 2}}


def _two_panels(traces: Sequence[go.Scatter], *, x: str, upper: str, lower: dict[str, Any], marker: float) -> go.Figure:
    """Returns a figure of two stacked panels that share an x axis, with a vertical line at `marker`."""
    top = {"title": upper, "domain": [0.5, 1], "showticklabels": False, "showgrid": False, "rangemode": "tozero"}
    return themed(
        go.Figure(traces, layout={"yaxis2": top}),
        height=400,
        hovermode=False,
        shapes=[_upright(marker)],
        xaxis={"title": x, "zeroline": False},
        yaxis={"domain": [0, 0.42], **lower},
    )
