"""Alpha from round to round, and a drifting assessor's agreement over time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.coefficients.overall import RELIABLE, TENTATIVE
from mlabel_core.analysis.rounds.change import Rounds
from mlabel_core.analysis.rounds.drift import LEAST_SEGMENT, Drift
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import ACCENT, DOTTED, PALETTE, SYMBOLS, error_bars, themed, translucent
from mlabel_core.data.rounds import spelled_time

MOST_LINES, _MOST_POINTS = len(PALETTE), 300


def rounds_figure(questions: Mapping[str, Rounds]) -> go.Figure:
    """Returns a figure with a line for each of the first questions, through its alpha and interval in each round."""
    shown = dict(list(questions.items())[:MOST_LINES])
    names = list(dict.fromkeys(name for rounds in shown.values() for name in rounds.latest.data.rounds))
    figure = go.Figure()
    for place, (title, rounds) in enumerate(zip(parts.spelled(shown, 24), shown.values(), strict=True)):
        alphas = [rounds.agreements[name].krippendorff_alpha for name in rounds.measured]
        value, low, high = np.array([(each.value, each.low, each.high) for each in alphas], float).reshape(-1, 3).T
        colour = PALETTE[place] if len(shown) > 1 else ACCENT
        figure.add_scatter(
            x=[names.index(name) + 0.3 * ((place + 0.5) / len(shown) - 0.5) for name in rounds.measured],
            y=value,
            name=title,
            mode="lines+markers",
            marker={"color": colour, "size": 10, "symbol": SYMBOLS[place % len(SYMBOLS)]},
            error_y=error_bars(value, low, high, translucent(colour, 0.5)),
            hovertext=[f"{title}<br>{each.spelled()}" for each in alphas],
            hoverinfo="text",
        )
    for threshold in (TENTATIVE, RELIABLE):
        figure.add_hline(threshold, line=DOTTED, annotation={"text": f"{threshold}", "font": {"size": 11}})
    yaxis = {"title": "Alpha and 95% interval", "rangemode": "tozero", "showgrid": False}
    xaxis = parts.named_axis(names, title="Round")
    return themed(figure, height=320, xaxis=xaxis, yaxis=yaxis, showlegend=len(shown) > 1)


def drift_figure(drift: Drift) -> go.Figure:
    """Returns a figure of an assessor's running agreement with the others, vote by vote, shaded after the change."""
    count = len(drift.times)
    window = max(count // 10, LEAST_SEGMENT)
    running = pd.Series(drift.matches).rolling(window, min_periods=1, center=True).mean().to_numpy()
    shown = np.unique(np.linspace(0, count - 1, _MOST_POINTS).astype(int))
    hover = [f"{spelled_time(drift.times[at])}: {running[at]:.0%}" for at in shown.tolist()]
    figure = go.Figure(go.Scatter(x=shown + 1, y=running[shown], line_color=ACCENT, hovertext=hover, hoverinfo="text"))
    start = np.searchsorted(drift.times, drift.start) + 0.5
    figure.add_vrect(start, count, fillcolor=translucent(parts.ALERT, 0.15), line_width=0, layer="below")
    yaxis = parts.share_axis(f"Matches, over {window:,} votes")
    return themed(figure, height=240, xaxis={"title": "Their votes, in order of time"}, yaxis=yaxis, margin={"t": 8})
