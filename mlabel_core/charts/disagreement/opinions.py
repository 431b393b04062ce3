"""Opinions: every item's on one map, and one item's beside its votes and its posterior."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from mlabel_core.analysis.opinion.estimate import CONSENSUS, DIVISIONS, Opinions
from mlabel_core.charts.disagreement.parts import ALERT, STEADY, named_axis
from mlabel_core.charts.theme import ACCENT, DOTTED, FIXED_LEGEND, MUTED, plain, themed
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted, told_apart

MOST_CLASSES = 8

_MARKS = ((ALERT, "diamond"), (MUTED, "circle-open"), (ACCENT, "circle"))
_CORNERS = np.array([[0, 0], [0.5, np.sqrt(3) / 2], [1, 0]])
_GUIDE = {"mode": "lines", "hoverinfo": "skip", "showlegend": False}


def triangle_figure(opinions: Opinions, items: Ints, chosen: int) -> go.Figure:
    """Returns a figure of these items as points in a triangle, placed by their opinions on three classes. At a corner,
    everyone would choose that corner's class.
    """
    figure = go.Figure()
    outline = _CORNERS[[0, 1, 2, 0]]
    figure.add_scatter(x=outline[:, 0], y=outline[:, 1], line={"color": MUTED, "width": 1}, **_GUIDE)
    for corner, name, shift in zip(_CORNERS, told_apart(opinions.classes, 20), (-16, 16, -16), strict=True):
        edge = CONSENSUS * corner + (1 - CONSENSUS) * _CORNERS[(corner != _CORNERS).any(axis=1)]
        figure.add_scatter(x=edge[:, 0], y=edge[:, 1], line=DOTTED, **_GUIDE)
        anchor = ("left", "center", "right")[int(2 * corner[0])]
        text = f"all say {plain(name)}"
        figure.add_annotation(x=corner[0], y=corner[1], text=text, showarrow=False, yshift=shift, xanchor=anchor)
    _add_items(figure, opinions, opinions.shares @ _CORNERS, items, chosen)
    xaxis = {"visible": False, "range": [-0.04, 1.04], "constrain": "domain"}
    return themed(figure, height=400, xaxis=xaxis, yaxis=xaxis | {"range": [-0.09, 0.95], "scaleanchor": "x"})


def division_figure(opinions: Opinions, items: Ints, chosen: int) -> go.Figure:
    """Returns a figure of each of these items' largest share of opinion against its number of votes."""
    figure = go.Figure()
    _add_items(figure, opinions, np.c_[opinions.shares.max(axis=1), opinions.votes], items, chosen)
    figure.add_vline(CONSENSUS, line=DOTTED)
    most, lowest = opinions.votes.max(), 1 / len(opinions.classes)
    xaxis = {"title": "Share who would choose the top class", "range": [lowest - 0.03, 1.03], "tickformat": ".0%"}
    yaxis = {"title": "Votes", "range": [-0.06 * most, 1.12 * most], "dtick": 1 if most <= 8 else None}
    return themed(figure, height=400, xaxis=xaxis, yaxis=yaxis)


def _add_items(figure: go.Figure, opinions: Opinions, places: Floats, items: Ints, chosen: int) -> None:
    """Adds the items to the figure at their `places`, and rings the `chosen` one. Items in one place share a mark."""
    for division, (name, (colour, symbol)) in enumerate(zip(DIVISIONS.values(), _MARKS, strict=True)):
        among = items[opinions.division[items] == division]
        _, first, sizes = np.unique(places[among].round(2), axis=0, return_index=True, return_counts=True)
        shown = among[first]
        hints = [f"{plain(opinions.items[item], 40)}: {counted(opinions.votes[item], 'vote')}" for item in shown]
        for at in np.flatnonzero(sizes > 1):
            hints[at] += f", and {counted(sizes[at] - 1, 'more item')}"
        marker = {"color": colour, "symbol": symbol, "size": np.minimum(5 + 2 * np.sqrt(sizes), 26), "opacity": 0.8}
        texts = {"name": name, "hovertext": hints, "hoverinfo": "text", "customdata": shown[:, None].tolist()}
        figure.add_scatter(x=places[shown, 0], y=places[shown, 1], mode="markers", marker=marker, **texts, **STEADY)
    ring = {"symbol": "square-open", "size": 22, "color": "#009E73", "line": {"width": 2}}
    x, y = places[[chosen]].T
    figure.add_scatter(x=x, y=y, mode="markers", name="Shown", marker=ring, hoverinfo="skip", **STEADY)
    figure.update_layout(legend={"itemsizing": "constant", **FIXED_LEGEND})


def side_by_side_figure(
    opinions: Opinions, item: int, order: list[int], posterior: Floats | None, colours: list[str]
) -> go.Figure:
    """Returns a figure of one item's votes, opinions and any posterior, as bars for the classes in `order`."""
    counts, shares = opinions.counts[item], opinions.shares[item]
    largest = np.argsort(-(shares if posterior is None else shares + posterior))[:MOST_CLASSES]
    rows = [position for position in order if position in largest]
    low, high = (end[0] for end in opinions.interval(np.array([item])))
    panels = {"Votes": counts / max(counts.sum(), 1), "Opinions": shares}
    panels |= {} if posterior is None else {"Posterior": posterior}
    whiskers = {"array": (high - shares)[rows], "arrayminus": (shares - low)[rows], "color": MUTED}
    style = {"mode": "text", "textposition": "middle right", "hoverinfo": "skip"}
    figure = make_subplots(cols=len(panels), shared_yaxes=True, subplot_titles=list(panels), horizontal_spacing=0.05)
    for column, (name, values) in enumerate(panels.items(), 1):
        bars = {"marker_color": [colours[row] for row in rows], "error_x": whiskers if name == "Opinions" else None}
        figure.add_bar(x=values[rows], orientation="h", hoverinfo="skip", row=1, col=column, **bars)
        texts = [f" {counts[row]:,g}" if name == "Votes" else f" {_percent(values[row])}" for row in rows]
        ends = high if name == "Opinions" else values
        figure.add_scatter(x=ends[rows], text=texts, cliponaxis=False, row=1, col=column, **style)
    figure.update_annotations(font_size=14).update_xaxes(range=[0, 1.45], showticklabels=False, showgrid=False)
    figure.update_yaxes(showgrid=False, zeroline=False)
    axis = named_axis(opinions.classes[rows].tolist(), length=16, down=True)
    return themed(figure, height=60 + 38 * len(rows), showlegend=False, yaxis=axis, bargap=0.4)


def _percent(share: float) -> str:
    """Returns a share as text such as "42%", or ">99%" if it would round up to a false 100%."""
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
