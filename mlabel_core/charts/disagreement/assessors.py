"""The assessors side by side, one at a time and in pairs, and on a scale their leniency against their noise."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.assessors.panel import Pairwise
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement, AssessorProfile
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.disagreement.parts import spelled
from mlabel_core.charts.theme import ACCENT, MUTED, SEQUENTIAL, themed, translucent
from mlabel_core.data.dataset import Dataset, Names
from mlabel_core.data.tally import ratio
from mlabel_core.support.wording import counted

MOST_ROWS = 30


def assessors_figure(assessors: AssessorAgreement, chosen: int | None = None) -> go.Figure:
    """Returns a figure of the agreement and accuracy of the first 30 assessors in the ranking, with `chosen` shaded.

    A dot's `customdata` holds the assessor's position.
    """
    order, has_gold = assessors.ranking[:MOST_ROWS], bool(assessors.accuracy.count.any())
    names, flagged, ids = list(assessors.names[order]), np.isin(order, list(assessors.flags)), order[:, None].tolist()
    marker = {"color": np.where(flagged, parts.ALERT, ACCENT), "symbol": np.where(flagged, "x", "circle"), "size": 10}
    offset = 0.16 if has_gold else 0
    traces = [parts.dots(names, assessors.agreement.at(order), True, -offset, marker=marker, customdata=ids)]
    if has_gold:
        style = {"name": "Accuracy on gold", "marker": {"color": "#B8860B", "symbol": "diamond-open", "size": 10}}
        traces.append(parts.dots(names, assessors.accuracy.at(order), True, offset, customdata=ids, **style))
    figure = parts.rows_figure(traces, names, parts.share_axis("Agreement with the others"))
    for row in np.flatnonzero(order == chosen):
        figure.add_hrect(row - 0.5, row + 0.5, fillcolor=translucent(ACCENT, 0.14), line_width=0, layer="below")
    return figure.update_layout(height=max(figure.layout.height, min(110 + 60 * len(order), 520)))


def habits_figure(profile: AssessorProfile, data: Dataset) -> go.Figure:
    """Returns a figure of one assessor's share of votes for each class, beside the others' on the same items."""
    names, marker = list(data.classes[profile.classes]), parts.class_marker(data, profile.classes)
    dots = parts.dots(names, profile.habits.at(range(len(names))), True, marker=marker)
    reach = min(np.nanmax([0.1, *profile.habits.high, *profile.usual]) * 1.1, 1.02)
    axis = parts.share_axis("Share of their votes") | {"range": [-0.02 * reach, reach]}
    traces = [parts.ticks(profile.usual, "The others, on the same items"), dots]
    return parts.rows_figure(traces, names, axis)


def assessor_confusion_figure(profile: AssessorProfile, data: Dataset, reference: str) -> go.Figure:
    """Returns the matrix of one assessor's votes for each class of the `reference`, such as "the gold"."""
    counts, totals, names = profile.confusion, profile.row_totals, list(data.classes[profile.classes])
    shares, titles = ratio(counts, totals[:, None], otherwise=0), (f"When {reference} is", "their vote is")
    return parts.confusion_figure(shares, names, titles, lambda *at: counted(counts[at], "item"), profile.classes)


def pairwise_figure(pairs: Pairwise, assessors: Names) -> go.Figure:
    """Returns the matrix of how often each two assessors match. A cross marks two who share few items."""
    names, known = list(assessors[pairs.assessors]), pairs.agreement[pairs.is_reliable]
    short, shown = parts.spelled(names, 40), np.where(pairs.is_reliable, pairs.agreement, np.nan)
    # The scale spans at least 30 points, so that slight differences do not look like camps.
    top = min(max(known.max(initial=0), 0.3), 1)
    bottom = min(known.min(initial=1), top - 0.3)
    hover = [
        f"{short[at[0]]} and {short[at[1]]}<br>match on {pairs.matches[at]:,.0f} of {shared:,.0f} shared items"
        for at, shared in np.ndenumerate(pairs.overlap)
    ]
    row, column = np.nonzero(~pairs.is_reliable & ~np.eye(len(names), dtype=bool))
    bar = {"tickformat": ".0%", "thickness": 10, "outlinewidth": 0, "len": 0.8, "title": "Match"}
    scale = {"zmin": bottom, "zmax": top, "showscale": len(names) > parts.MOST_CELLS_NUMBERED, "colorbar": bar}
    cross = {"symbol": "x-thin-open", "size": 4 if len(names) > 20 else 8, "color": translucent(MUTED, 0.7)}
    traces = [
        parts.cells(shown, SEQUENTIAL, text=np.reshape(hover, shown.shape), hoverinfo="text", **scale),
        *parts.numbers(shown, (shown - bottom) / (top - bottom)),
        go.Scatter(x=column, y=row, mode="markers", marker=cross, hoverinfo="skip"),
    ]
    return parts.matrix_figure(traces, names, "Matches (%)")


RATERS_EXPLAINED = (
    "Leniency is how far someone rates above the average of all the assessors, themselves included, and noise how much "
    "their ratings scatter beyond that (a standard deviation). "
    "Both are in the scale's units, and are drawn towards the crowd's where "
    "someone has few ratings. A larger dot has more."
)

_MOST_NAMED, _MOST_DRAWN = 15, 2000


def raters_figure(raters: pd.DataFrame, data: Dataset) -> go.Figure:
    """Returns a figure of each assessor's leniency against their noise. A team is named, and a crowd's extremes."""
    assert data.votes.assessor is not None
    volume = np.bincount(data.votes.assessor, minlength=len(raters))
    drawn = raters.assign(votes=volume).dropna().nlargest(_MOST_DRAWN, "votes")
    leniency, noise, votes = (drawn[name].to_numpy() for name in ("leniency", "noise", "votes"))
    edges = leniency.argmin(), leniency.argmax(), noise.argmax()
    hover = [
        f"<b>{name}</b>, {counted(n, 'rating')}<br>Leniency {x:+z.2f}<br>Noise {y:.2f}"
        for name, n, x, y in zip(spelled(drawn.index, 60), votes, leniency, noise, strict=True)
    ]
    is_team = len(drawn) <= _MOST_NAMED
    dots = go.Scatter(
        x=leniency,
        y=noise,
        mode="markers+text",
        text=[name if is_team or at in edges else "" for at, name in enumerate(spelled(drawn.index, 16))],
        textposition=np.where(noise.argsort().argsort() % 2 * is_team, "bottom center", "top center").tolist(),
        marker={"color": translucent(ACCENT, 0.8), "size": 4 + (10 if is_team else 7) * np.sqrt(votes / votes.max())},
        hovertext=hover,
        hoverinfo="text",
        cliponaxis=False,
    )
    reach = 1.35 * max(np.abs(leniency).max(), noise.max() / 4)
    xaxis = {"title": "← lower · Leniency · higher →", "range": [-reach, reach], "zerolinecolor": MUTED}
    yaxis = {"title": "Noise", "range": [0, 1.2 * noise.max()]}
    return themed(go.Figure(dots), height=420, xaxis=xaxis | {"zeroline": True}, yaxis=yaxis, showlegend=False)
