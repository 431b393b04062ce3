"""Pictures of spans and boxes: one item with everyone's marks as HTML, the course of one disputed mark, and F1."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.charts.disagreement.parts import dots, rows_figure
from mlabel_core.charts.theme import ACCENT, MUTED, class_colours, plain, themed
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.marks import Marks, iou, marks_of
from mlabel_core.data.picture import thumbnail
from mlabel_core.inference.marks import MergedMarks
from mlabel_core.reading.nested import records
from mlabel_core.support.arrays import Floats
from mlabel_core.support.templating import templates_in
from mlabel_core.work.marks import picture_size

Shown = dict[str, Any]

STYLE = Path(__file__).with_name("item.css")

_LINE = re.compile(r"[^\n]{0,80}(?:\s|$)|[^\n]{1,40}")
_MOST_LINES, _CONTEXT = 60, 150
_MOST_EXTENTS, _MOST_ROWS = 5, 30


def item_html(data: Dataset, item: int, merged: Marks, *, focus: Floats | None = None, title: str = "Merged") -> str:
    """Returns the HTML of one item's marks: underlines beneath a text, bars along a time line, or boxes on a picture.

    The `merged` marks are drawn heavier, under `title`. With a `focus` only the surroundings of that extent are shown.
    """
    marks, colours = marks_of(data), class_colours(data.classes, data.origin.later_classes)
    assert data.assessors is not None
    own, lanes = marks.where(marks.item == item), list[Shown]()
    saw = marks.seen[marks.seen[:, 0] == item, 1]
    people = [(str(data.assessors[who]), own.where(own.assessor == who)) for who in saw]
    for name, made in (*people, (title, merged.where(merged.item == item))):
        rows = sorted(zip(made.extent.tolist(), made.label.tolist(), strict=True))
        shown = [{"extent": extent, "label": data.classes[label], "colour": colours[label]} for extent, label in rows]
        lanes.append({"name": name, "marks": shown, "is_merged": len(lanes) == len(people)})
    values: Shown = {"kind": marks.kind, "lanes": lanes}
    if marks.kind == "text" and marks.texts[item]:
        lines = _lines(marks.texts[item], lanes, focus)
        values |= {"lines": list(islice(lines, _MOST_LINES)), "goes_on": any(lines)}
    else:
        values |= _frame(data, item, own.extent, lanes, focus)
    legend = {data.classes[label]: colours[label] for label in np.unique(own.label)}
    return templates_in(__package__).get_template("item.html").render(values, legend=legend)


def spelled_extent(marks: Marks, item: int, extent: Floats) -> str:
    """Returns a text for an extent: a span's words in quotation marks or else its ends, or a box's size and corner."""
    if marks.kind == "box":
        sides = extent[2:] - extent[:2]
        return "{2:g} × {3:g} at {0:g}, {1:g}".format(*np.r_[extent[:2], sides].round(0 if sides.min() > 5 else 3))
    words = marks.texts[item][max(int(extent[0]), 0) : int(extent[1])] if marks.texts else ""
    return f"“{words}”" if words else f"{extent[0]:g} to {extent[1]:g}"


def _lines(text: str, lanes: list[Shown], focus: Floats | None) -> Iterator[Shown]:
    """Yields a dict for each displayed line of a text. `pieces` is the line cut wherever a span starts or ends, and
    `lanes` has each assessor's spans and the merged ones, with the pieces that each span covers.
    """
    low, high = (0, len(text)) if focus is None else focus
    for start, end in (line.span() for line in _LINE.finditer(text) if line[0]):
        if end < low - _CONTEXT or start > high + _CONTEXT:
            continue
        inside = [[m for m in lane["marks"] if m["extent"][0] < end and m["extent"][1] > start] for lane in lanes]
        edges = np.array([edge for marks in inside for mark in marks for edge in mark["extent"]])
        cuts = np.unique(np.r_[start, end, edges].clip(start, end)).astype(int)
        rows = [
            lane | {"marks": [m | {"columns": np.searchsorted(cuts, np.clip(m["extent"], start, end))} for m in marks]}
            for lane, marks in zip(lanes, inside, strict=True)
        ]
        pieces = [(text[a:b], focus is not None and low <= a and b <= high) for a, b in pairwise(cuts)]
        yield {"pieces": pieces, "lanes": rows if len(edges) else []}


def _frame(data: Dataset, item: int, extents: Floats, lanes: list[Shown], focus: Floats | None) -> Shown:
    """Returns a dict for drawing an item's boxes or time spans: the extent in `view`, its `aspect` ratio, any
    `picture`, and where the `whole` item lies.

    It also leaves in `lanes` only the marks in view, and gives each its `place`, in per cent of the view.
    """
    half = extents.shape[1] // 2
    size = picture_size(data, item) if half == 2 else None
    whole = np.r_[np.zeros(half), size or 1.03 * extents[:, half:].max(axis=0, initial=1e-3)]
    view = whole
    if focus is not None:
        reach = 0.8 * (focus[half:] - focus[:half]).max()
        view = np.r_[focus[:half] - reach, focus[half:] + reach]
    sides = view[half:] - view[:half]

    def place(extent: Floats) -> list[float]:
        """Returns an extent's corner and sides, in per cent of the view."""
        shares = np.r_[extent[:half] - view[:half], extent[half:] - extent[:half]] / np.tile(sides, 2)
        return list((100 * shares).round(2).tolist())

    for lane in lanes:
        in_view = iou(np.reshape([mark["extent"] for mark in lane["marks"]], (-1, 2 * half)), view) > 0
        chosen = [lane["marks"][at] for at in np.flatnonzero(in_view)]
        lane["marks"] = [mark | {"place": place(np.array(mark["extent"]))} for mark in chosen]
    picture = data.pictures.get(data.items[item])
    shown = {"picture": picture and thumbnail(picture, 1200), "whole": place(whole)}
    return shown | {"view": view, "aspect": sides[0] / sides[-1]}


def course_figure(merged: MergedMarks, cluster: int | None = None) -> go.Figure:
    """Returns an animated bar chart of the posterior over the class and extent of one cluster (the assessors' marks of
    one thing), iteration by iteration.
    """
    cluster = next(iter(merged.courses)) if cluster is None else cluster
    course, width, classes = merged.courses[cluster], merged.posterior.shape[1], merged.data.classes
    extents = merged.aligned.candidates[merged.aligned.owner == cluster]
    names = ["Nothing here", *classes[: width - 1]]
    names += [spelled_extent(merged.best, merged.best.item[cluster], extent) for extent in extents]
    colours = [MUTED, *class_colours(classes, merged.data.origin.later_classes)[: width - 1], *[ACCENT] * len(extents)]
    voted, likeliest = np.flatnonzero(course[0, :width]), width + np.argsort(-course[-1, width:])[:_MOST_EXTENTS]
    shown = np.r_[voted, likeliest if len(extents) > 1 else []].astype(int)
    rows = np.arange(len(shown)) + np.where(shown >= width, 0.6, 0)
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
    """Returns a figure with a dot and an interval for each of the first rows of a table of F1 by class or assessor."""
    names = table.iloc[:_MOST_ROWS, 0].tolist()
    found = [Coefficient(row["F1"], row["Low"], row["High"]) for row in records(table.head(_MOST_ROWS))]
    xaxis = {"range": [-0.02, 1.02], "title": "F1, with its 95% interval"}
    return rows_figure([dots(names, found, percent=False)], names, xaxis, length=28)
