"""One item with every assessor's marks, as HTML that a page, the report and a notebook can all show."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from mlabel_core.charts.theme import class_colours
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.marks import Marks, iou, marks_of
from mlabel_core.reading.pictures.thumbnails import thumbnail
from mlabel_core.support.arrays import Floats
from mlabel_core.support.templating import templates_in
from mlabel_core.work.marks.export import picture_size

Shown = dict[str, Any]

STYLE = Path(__file__).with_name("item.css")

_LINE = re.compile(r"[^\n]{0,80}(?:\s|$)|[^\n]{1,40}")
_MOST_LINES, _CONTEXT = 60, 150


def item_html(data: Dataset, item: int, merged: Marks, *, focus: Floats | None = None, title: str = "Merged") -> str:
    """Returns underlines beneath a text, bars along a time line, or boxes over a picture or a blank frame.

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
    """Returns a span's words in quotation marks, or else its ends, or a box's size and corner."""
    if marks.kind == "box":
        sides = extent[2:] - extent[:2]
        return "{2:g} × {3:g} at {0:g}, {1:g}".format(*np.r_[extent[:2], sides].round(0 if sides.min() > 5 else 3))
    words = marks.texts[item][max(int(extent[0]), 0) : int(extent[1])] if marks.texts else ""
    return f"“{words}”" if words else f"{extent[0]:g} to {extent[1]:g}"


def _lines(text: str, lanes: list[Shown], focus: Floats | None) -> Iterator[Shown]:
    """Yields each line as pieces, cut wherever a span starts or ends, with the pieces that each span covers."""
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
    """Gives each mark in view its `place`, in per cent of the view, and returns the view's shape and picture."""
    half = extents.shape[1] // 2
    size = picture_size(data, item) if half == 2 else None
    whole = np.r_[np.zeros(half), size or 1.03 * extents[:, half:].max(axis=0, initial=1e-3)]
    view = whole
    if focus is not None:
        reach = 0.8 * (focus[half:] - focus[:half]).max()
        view = np.r_[focus[:half] - reach, focus[half:] + reach]
    sides = view[half:] - view[:half]

    def place(extent: Floats) -> list[float]:
        shares = np.r_[extent[:half] - view[:half], extent[half:] - extent[:half]] / np.tile(sides, 2)
        return list((100 * shares).round(2).tolist())

    for lane in lanes:
        in_view = iou(np.reshape([mark["extent"] for mark in lane["marks"]], (-1, 2 * half)), view) > 0
        chosen = [lane["marks"][at] for at in np.flatnonzero(in_view)]
        lane["marks"] = [mark | {"place": place(np.array(mark["extent"]))} for mark in chosen]
    picture = data.pictures.get(data.items[item])
    shown = {"picture": picture and thumbnail(picture, 1200), "whole": place(whole)}
    return shown | {"view": view, "aspect": sides[0] / sides[-1]}
