"""The player that follows one disputed mark, and F1 with its intervals."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlabel_core.charts.marks.item import spelled_extent
from mlabel_core.charts.theme import ACCENT, MUTED, class_colours, plain, themed
from mlabel_core.inference.marks.merging import MergedMarks

_MOST_EXTENTS, _MOST_ROWS = 5, 30


def course_figure(merged: MergedMarks, cluster: int | None = None) -> go.Figure:
    """Returns bars of a followed cluster's posterior, over its classes and its extents, with a frame an iteration."""
    cluster = next(iter(merged.courses)) if cluster is None else cluster
    course, width, classes = merged.courses[cluster], merged.posterior.shape[1], merged.data.classes
    extents = merged.aligned.candidates[merged.aligned.owner == cluster]
    names = ["Nothing here", *classes[: width - 1]]
    names += [spelled_extent(merged.best, merged.best.item[cluster], extent) for extent in extents]
    colours = [MUTED, *class_colours(classes, merged.data.origin.later_classes)[: width - 1], *[ACCENT] * len(extents)]
    voted, likeliest = np.flatnonzero(course[0, :width]), width + np.argsort(-course[-1, width:])[:_MOST_EXTENTS]
    shown = np.r_[voted, likeliest if len(extents) > 1 else []].astype(int)
    rows = np.arange(len(shown)) + 0.6 * (shown >= width)
    style = {"orientation": "h", "texttemplate": "%{x:.0%}", "textposition": "outside", "hoverinfo": "skip"}
    frames = [{"name": str(number), "data": [{"type": "bar", "x": row[shown]}]} for number, row in enumerate(course)]
    moving = {"frame": {"duration": 400, "redraw": False}, "transition": {"duration": 300}, "mode": "immediate"}
    steps = [{"label": frame["name"], "method": "animate", "args": [[frame["name"]], moving]} for frame in frames]
    play = {"label": "▶ Play", "method": "animate", "args": [None, moving]}
    ticks = [plain(names[at], 28) for at in shown]
    bars = go.Bar(x=course[-1, shown], y=rows, marker_color=[colours[at] for at in shown], **style)
    return themed(
        go.Figure(bars, frames=frames),
        height=150 + 34 * len(shown),
        xaxis={"range": [0, 1.15], "visible": False},
        yaxis={"tickvals": rows, "ticktext": ticks, "autorange": "reversed", "showgrid": False, "zeroline": False},
        sliders=[{"steps": steps, "active": len(steps) - 1, "currentvalue": {"prefix": "Iteration "}, "pad": {"t": 8}}],
        updatemenus=[{"type": "buttons", "buttons": [play], "showactive": False, "x": -0.02, "y": 0, "pad": {"t": 36}}],
    )


def f1_figure(table: pd.DataFrame) -> go.Figure:
    """Returns a dot and an interval for each of the first rows of `MarkAgreement.classes` or `.assessors`."""
    table = table.head(_MOST_ROWS)
    rows, names = np.arange(len(table)), [plain(name, 28) for name in table.iloc[:, 0]]
    reach = {"array": table["High"] - table["F1"], "arrayminus": table["F1"] - table["Low"], "width": 0}
    dots = go.Scatter(x=table["F1"], y=rows, mode="markers", marker={"color": ACCENT, "size": 9}, error_x=reach)
    return themed(
        go.Figure(dots.update(hovertemplate="%{x:.2f}<extra></extra>")),
        height=90 + 24 * len(table),
        xaxis={"range": [-0.02, 1.02], "title": "F1, with its 95% interval"},
        yaxis={"tickvals": rows, "ticktext": names, "range": [len(rows) - 0.5, -0.5], "zeroline": False},
    )
