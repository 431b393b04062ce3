"""Figures about a fit: its objective, calibration, rivals, and the forecast of what more votes would add."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from mlabel_core.analysis.allocation.advice import Advice
from mlabel_core.charts.theme import ACCENT, MUTED, SEQUENTIAL, themed
from mlabel_core.inference.scoring import Score
from mlabel_core.inference.settings import METHODS


def objective_figure(objective: Sequence[float]) -> go.Figure:
    """Returns a line of EM's objective against the iteration."""
    return _by_iteration(objective, "%{y:,.3f}", {"title": "Objective (penalised log likelihood)"})


def changes_figure(changes: Sequence[float], tol: float) -> go.Figure:
    """Returns a line of the largest move of a posterior at each iteration, with the tolerance dotted."""
    figure = _by_iteration(
        changes,
        "%{y:.2g}",
        {"title": "Largest move of a posterior", "type": "log", "exponentformat": "power", "dtick": 1},
    )
    if tol > 0:
        line = {"color": MUTED, "dash": "dot", "width": 1.5}
        figure.add_scatter(x=[0.5, len(changes) + 0.5], y=[tol, tol], mode="lines", line=line, name="Tolerance")
    return figure


def reliability_figure(curves: Mapping[str, pd.DataFrame]) -> go.Figure:
    """Takes tables from `reliability` by name. The last is drawn strongest."""
    least_sure = min(0.5, *(table["confidence"].min() for table in curves.values()))
    least_right = min(least_sure, *(table["low"].min() for table in curves.values()))
    diagonal = {"color": MUTED, "dash": "dot", "width": 1}
    figure = go.Figure(go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line=diagonal, name="As right as it is sure"))
    for at, (name, table) in enumerate(curves.items(), start=1):
        is_last = at == len(curves)
        colour = ACCENT if is_last else MUTED
        sizes = 6 + 12 * (table["items"] / table["items"].sum()) ** 0.5
        figure.add_scatter(
            x=table["confidence"],
            y=table["accuracy"],
            name=name,
            mode="markers",
            marker={
                "color": colour,
                "size": sizes,
                "opacity": 1,
                "line": {"width": int(not is_last)},
                "symbol": "circle" if is_last else "diamond-open",
            },
            error_y=_interval(table["accuracy"], table["low"], table["high"], colour) | {"visible": is_last},
            customdata=table["items"],
            hovertemplate="%{customdata:,} items called %{x:.0%} sure: %{y:.0%} right<extra></extra>",
        )
    return themed(
        figure,
        height=380,
        xaxis={"title": "Confidence in the label", "range": [least_sure - 0.03, 1.03], "tickformat": ".0%"},
        yaxis={"title": "Labels right", "range": [least_right - 0.03, 1.03], "tickformat": ".0%"},
    )


def accuracies_figure(scores: Mapping[str, Score]) -> go.Figure:
    """Returns each method's accuracy on gold as a dot with its interval."""
    table = pd.DataFrame([*map(vars, scores.values())])
    trace = go.Scatter(
        x=table["value"],
        y=[METHODS[method].title for method in scores],
        mode="markers+text",
        # Written here, since plotly rounds a half up and the rest of the page to even.
        text=[f"{score.value:.1%}" for score in scores.values()],
        textposition="top center",
        cliponaxis=False,
        marker={"color": ACCENT, "size": 10},
        error_x=_interval(table["value"], table["low"], table["high"], ACCENT),
        customdata=table[["low", "high"]],
        hovertemplate="%{y}: %{customdata[0]:.1%} to %{customdata[1]:.1%}<extra></extra>",
    )
    return themed(
        go.Figure(trace),
        height=100 + 42 * len(scores),
        xaxis={"title": "Accuracy on gold, with 95% intervals", "tickformat": ".1~%", "showgrid": True},
        yaxis={"range": [len(scores) - 0.5, -0.7], "showgrid": False},
    )


def differences_figure(differences: pd.DataFrame) -> go.Figure:
    """Returns a heatmap of the number of items on which each two methods differ."""
    titles = [METHODS[method].title for method in differences.index]
    trace = go.Heatmap(
        z=differences.to_numpy(),
        x=titles,
        y=titles,
        zmin=0,
        zmax=2.2 * max(int(differences.to_numpy().max()), 1),
        colorscale=SEQUENTIAL,
        showscale=False,
        xgap=2,
        ygap=2,
        hovertemplate="%{y} and %{x} differ on %{z:,} items<extra></extra>",
    )
    # As a trace of their own the numbers take the page's text colour, in the light and the dark theme.
    cells = go.Scatter(
        x=titles * len(titles),
        y=[title for title in titles for _ in titles],
        text=[f"{count:,}" for count in differences.to_numpy().ravel()],
        mode="text",
        hoverinfo="skip",
    )
    return themed(
        go.Figure([trace, cells]),
        height=100 + 42 * len(titles),
        xaxis={"title": "Items on which two methods differ", "range": [-0.5, len(titles) - 0.5]},
        yaxis={"range": [len(titles) - 0.5, -0.5], "showgrid": False},
    )


def _by_iteration(values: Sequence[float], hover: str, yaxis: Mapping[str, object]) -> go.Figure:
    """Returns a figure with one line of these values against the iteration."""
    trace = go.Scatter(
        x=[*range(1, len(values) + 1)],
        y=values,
        mode="lines+markers",
        line={"color": ACCENT},
        showlegend=False,
        hovertemplate=f"Iteration %{{x}}: {hover}<extra></extra>",
    )
    xaxis = {"title": "Iteration", "dtick": 1 if len(values) < 10 else None}
    return themed(go.Figure(trace), height=300, xaxis=xaxis, yaxis=yaxis)


def _interval(
    value: "pd.Series[float]", low: "pd.Series[float]", high: "pd.Series[float]", colour: str
) -> dict[str, object]:
    """Returns plotly's error bars for these intervals."""
    return {"array": high - value, "arrayminus": value - low, "color": colour, "thickness": 1.5, "width": 0}


def forecast_figure(advice: Advice) -> go.Figure:
    """Returns the expected accuracy against votes bought, with a line for each way of spending them."""
    found, figure = advice.forecast, go.Figure()
    lines = (
        ("In small rounds", found.in_rounds, {"color": ACCENT, "width": 4}),
        ("In one round", found.at_once, {"color": ACCENT, "width": 2, "dash": "dash"}),
        ("Spread evenly", found.evenly, {"color": MUTED, "width": 2, "dash": "dot"}),
    )
    for name, curve, line in lines:
        figure.add_scatter(x=found.votes, y=curve, name=name, mode="lines", line=line, hovertemplate="%{y:.1%}")
    if spent := int(advice.votes.sum()):
        figure.add_scatter(
            x=[spent],
            y=[advice.expected_accuracy],
            name="This list",
            mode="markers",
            marker={"color": ACCENT, "size": 14, "symbol": "diamond"},
            hoverinfo="skip",
        )
    # At least two points high, so that a gain of nothing looks flat.
    span = max(found.reach, 0.02)
    top = min(found.now + 1.1 * span, 1.001)
    return themed(
        figure,
        height=340,
        xaxis={"title": "More votes", "tickformat": ",d", "hoverformat": ",d", "rangemode": "tozero"},
        yaxis={"title": "Labels expected to be right", "tickformat": ".1~%", "range": [top - 1.2 * span, top]},
        legend={"itemclick": False, "itemdoubleclick": False},
        hovermode="x unified",
    )
