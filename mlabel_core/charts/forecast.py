"""Expected accuracy against votes bought."""

import plotly.graph_objects as go

from mlabel_core.analysis.allocation.advice import Advice
from mlabel_core.charts.theme import ACCENT, MUTED, themed


def forecast_figure(advice: Advice) -> go.Figure:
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
