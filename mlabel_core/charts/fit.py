"""Figures about a fit: its objective, its calibration, the other methods, and what more votes would add."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlabel_core.analysis.allocation.advice import Advice
from mlabel_core.analysis.disagreement.intervals import Estimate
from mlabel_core.charts.disagreement.parts import cells, dots, matrix_figure, rows_figure
from mlabel_core.charts.theme import ACCENT, DOTTED, FIXED_LEGEND, MUTED, SEQUENTIAL, error_bars, themed
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import Score
from mlabel_core.inference.settings import METHODS


def convergence_figures(result: Result) -> Iterator[go.Figure]:
    """Yields a figure of EM's objective against the iteration and then, if any posterior moved, a figure of the largest
    move at each iteration with the tolerance dotted.
    """
    yield _by_iteration(result.objective, ",.3f", title="Objective (penalised log likelihood)")
    if any(result.changes):
        title = "Largest move of a posterior"
        figure = _by_iteration(result.changes, ".2g", title=title, type="log", exponentformat="power", dtick=1)
        if tol := result.settings.tol:
            ends = [0.5, len(result.changes) + 0.5]
            figure.add_scatter(x=ends, y=[tol, tol], mode="lines", line=DOTTED, name="Tolerance")
        yield figure


def _by_iteration(values: Sequence[float], spelling: str, **yaxis: object) -> go.Figure:
    """Returns a figure with one line of these values against the iteration, which hover in the format `spelling`."""
    line = go.Scatter(x=[*range(1, len(values) + 1)], y=values, mode="lines+markers", line_color=ACCENT)
    line.update(showlegend=False, hovertemplate=f"Iteration %{{x}}: %{{y:{spelling}}}<extra></extra>")
    xaxis = {"title": "Iteration", "dtick": 1 if len(values) < 10 else None}
    return themed(go.Figure(line), height=300, xaxis=xaxis, yaxis=yaxis)


def reliability_figure(curves: Mapping[str, pd.DataFrame]) -> go.Figure:
    """Returns a figure of how often labels are right against how sure they are, from named tables of bands of
    confidence. The last table is drawn strongest, with its intervals.
    """
    figure = go.Figure(go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line=DOTTED, name="As right as it is sure"))
    hover = "%{customdata:,} items called %{x:.0%} sure: %{y:.0%} right<extra></extra>"
    for name, bands in curves.items():
        sizes = 6 + 12 * (bands["items"] / bands["items"].sum()) ** 0.5
        marker = {"color": MUTED, "size": sizes, "opacity": 1, "line_width": 1, "symbol": "diamond-open"}
        points = {"x": bands["confidence"], "y": bands["accuracy"], "customdata": bands["items"]}
        figure.add_scatter(name=name, mode="markers", marker=marker, hovertemplate=hover, **points)
    intervals = error_bars(bands["accuracy"], bands["low"], bands["high"], ACCENT, thickness=1.5)
    figure.data[-1].update(marker={"color": ACCENT, "line_width": 0, "symbol": "circle"}, error_y=intervals)
    least_sure = min(0.5, *(bands["confidence"].min() for bands in curves.values()))
    least_right = min(least_sure, *(bands["low"].min() for bands in curves.values()))
    xaxis = {"title": "Confidence in the label", "range": [least_sure - 0.03, 1.03], "tickformat": ".0%"}
    yaxis = {"title": "Labels right", "range": [least_right - 0.03, 1.03], "tickformat": ".0%"}
    return themed(figure, height=380, xaxis=xaxis, yaxis=yaxis)


def accuracies_figure(scores: Mapping[str, Score]) -> go.Figure:
    """Returns a figure of each method's accuracy on gold, as a dot with its interval."""
    titles = [METHODS[method].title for method in scores]
    found = [Estimate(score.value, score.low, score.high) for score in scores.values()]
    # Written here, since plotly rounds a half up and the rest of the page to even.
    text = [f"{each.value:.1%}" for each in found]
    trace = dots(titles, found, percent=True, mode="markers+text", text=text, textposition="top center")
    xaxis = {"title": "Accuracy on gold, with 95% intervals", "tickformat": ".1~%", "showgrid": True}
    # As tall as the figure of differences, which stands beside it.
    return rows_figure([trace], titles, xaxis).update_layout(height=120 + 52 * len(titles))


def differences_figure(differences: pd.DataFrame) -> go.Figure:
    """Returns a heatmap of the number of items on which each two methods differ."""
    titles = [METHODS[method].title for method in differences.index]
    counts = differences.to_numpy()
    shades = cells(counts, SEQUENTIAL, zmax=2.2 * max(counts.max(), 1))
    # As a trace of their own the numbers take the page's text colour, in the light and the dark theme.
    row, column = np.indices(counts.shape).reshape(2, -1)
    numbers = go.Scatter(x=column, y=row, text=counts.ravel(), texttemplate="%{text:,}", mode="text", hoverinfo="skip")
    return matrix_figure([shades, numbers], titles, "Items on which two methods differ")


def forecast_figure(advice: Advice) -> go.Figure:
    """Returns a figure of the expected accuracy against votes bought, with a line for each way of spending them."""
    found, figure = advice.forecast, go.Figure()
    lines = (
        ("In small rounds", found.in_rounds, {"color": ACCENT, "width": 4}),
        ("In one round", found.at_once, {"color": ACCENT, "width": 2, "dash": "dash"}),
        ("Spread evenly", found.evenly, DOTTED | {"width": 2}),
    )
    for name, curve, line in lines:
        figure.add_scatter(x=found.votes, y=curve, name=name, mode="lines", line=line, hovertemplate="%{y:.1%}")
    if spent := int(advice.votes.sum()):
        diamond = {"mode": "markers", "marker": {"color": ACCENT, "size": 14, "symbol": "diamond"}}
        figure.add_scatter(x=[spent], y=[advice.expected_accuracy], name="This list", hoverinfo="skip", **diamond)
    # At least two points high, so that a gain of nothing looks flat.
    span = max(found.reach, 0.02)
    top = min(found.now + 1.1 * span, 1.001)
    xaxis = {"title": "More votes", "tickformat": ",d", "hoverformat": ",d", "rangemode": "tozero"}
    yaxis = {"title": "Labels expected to be right", "tickformat": ".1~%", "range": [top - 1.2 * span, top]}
    return themed(figure, height=340, xaxis=xaxis, yaxis=yaxis, legend=FIXED_LEGEND, hovermode="x unified")
