"""What a player is made of: columns of panels, whose traces change from step to step.

Traces are plain dictionaries, because plotly's validation of every frame would take longer than the fit. As in plotly's
own functions, an underscore names a nested attribute: `marker_color`.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from plotly.io.json import to_json_plotly

from mlabel_core.charts.theme import ACCENT, CLEAR, CONFIG, GRID, INK, MUTED, plain
from mlabel_core.data.picture import Thumbnail
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import told_apart

Attributes = dict[str, Any]

# The page's script, which plays the JSON of a Player, with its `html` and `css`.
ASSETS = {path.suffix[1:]: path.read_text("utf-8") for path in Path(__file__).with_name("assets").glob("player.*")}
_LAYOUT = {"paper_bgcolor": CLEAR, "plot_bgcolor": CLEAR, "dragmode": False, "hovermode": "closest"}
_HOVER_LABEL = {"bgcolor": "#262730", "bordercolor": MUTED, "font": {"color": "white"}, "align": "left"}


@dataclass(frozen=True)
class Track:
    """One plotly trace: the attributes that stay `still`, and for each of the `steps` those that move, if any do."""

    still: Attributes
    steps: Sequence[Attributes] = ()

    def at(self, step: int) -> Attributes:
        """Returns a dict of all of the plotly trace's attributes at one step of the animation."""
        return self.still | self.steps[step] if self.steps else self.still

    def to_json(self, position: int) -> Attributes:
        """Returns a dict of this animated trace for the page's script, with its `still` and `moving` attributes, each
        keyed by a dotted path such as "marker.color".
        """
        names = self.steps[0] if self.steps else ()
        moving = {name: _without_repeats([step[name] for step in self.steps]) for name in names}
        # A trace without a uid inherits that of the last drawing's trace in its place, which may have been the veil.
        parts = {"still": {"uid": f"track{position}", **self.still}, "moving": moving}
        return {part: {name.replace("_", "."): value for name, value in own.items()} for part, own in parts.items()}

    def legend_key(self) -> Attributes:
        """Returns a dict with the `name`, `shape` and `colour` of this trace's entry in the page's own legend."""
        trace = self.still
        shape = trace.get("marker_symbol") or f"line {trace.get('line_dash', 'solid')}"
        colour = trace.get("marker_color") or trace["line_color"]
        return {"name": html.unescape(trace["name"]), "shape": shape, "colour": colour}


@dataclass(frozen=True)
class Panel:
    """One plot on fixed axes. `title` and `hint` are plain text, not yet escaped.

    Attributes:
        stacked_height: its height in pixels on a narrow screen.
        motion: how it gets from step to step. Points glide, shapes that would be mangled on the way fade, and traces
            that plotly cannot update in place are redrawn.
        share: its part of its column's height.
        veil: how far the trace whose uid is "veil" has slid at each step, as a share of that trace's width.
    """

    name: str
    title: str
    hint: str
    tracks: Sequence[Track]
    xaxis: Attributes
    yaxis: Attributes
    stacked_height: int = 170
    motion: Literal["glide", "fade", "redraw"] = "glide"
    share: float = 1.0
    picture: Thumbnail | None = None
    veil: Sequence[float] | None = None

    def to_json(self) -> Attributes:
        """Returns a dict of this animated chart for the page's script, with its fields, a plotly `layout`, its legend's
        `keys` and its traces under `tracks`.
        """
        # Margins that are wide enough from the start spare plotly a second drawing.
        left, bottom = (4 if axis.get("visible") is False else 38 for axis in (self.yaxis, self.xaxis))
        margin = {"l": left, "r": 8, "t": 4, "b": bottom}
        layout = _LAYOUT | {"margin": margin, "hoverlabel": _HOVER_LABEL, "showlegend": False}
        return {name: value for name, value in vars(self).items() if name not in ("xaxis", "yaxis")} | {
            "picture": self.picture and vars(self.picture),
            "layout": layout | {"xaxis": self.xaxis, "yaxis": self.yaxis},
            # Plotly's legend would take a quarter of a small panel.
            "keys": [track.legend_key() for track in self.tracks if track.still.get("showlegend")],
            # Each trace costs plotly time at every step, so those that only fill the legend are left out.
            "tracks": [track.to_json(at) for at, track in enumerate(self.tracks) if track.still.get("x") != [None]],
        }


@dataclass(frozen=True)
class Column:
    """Panels one above another. `share` is the column's part of the player's width."""

    share: float
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Caption:
    """A few words in bold, and the sentences that follow them. Both are plain text."""

    title: str
    text: str


@dataclass(frozen=True)
class Player:
    """Columns of panels that move together, with a caption for each step and a `story` that holds for all steps."""

    captions: Sequence[Caption]
    columns: Sequence[Column]
    story: Caption | None = None

    def to_json(self, run: str) -> str:
        """Returns the animation's charts and captions as JSON text for the page's script, which stays at its current
        step while the id `run` stays the same.
        """
        columns = [{"share": each.share, "panels": [*map(Panel.to_json, each.panels)]} for each in self.columns]
        words = {"captions": [*map(vars, self.captions)], "story": self.story and vars(self.story)}
        return str(to_json_plotly({"run": run, "columns": columns, "config": CONFIG, "ink": INK, **words}))


def scatter(mode: str, steps: Sequence[Attributes] = (), **still: Any) -> Track:
    """Returns a `Track`, a plotly scatter trace with the attributes that change at each of the `steps`. It is in the
    legend if it has a `name`, and silent on hover by default.
    """
    silent = {} if "hovertemplate" in still else {"hoverinfo": "skip"}
    return Track({"type": "scatter", "mode": mode, "showlegend": "name" in still, **silent, **still}, steps)


def axis(title: str | None = None, **attributes: Any) -> Attributes:
    """Returns a dict for a plotly axis that cannot be zoomed, with this title and these attributes."""
    titled = {"title": {"text": title, "standoff": 4}} if title else {}
    return {"fixedrange": True, "automargin": True, "gridcolor": GRID, "zeroline": False, **titled, **attributes}


def hidden_axis(low: float, high: float) -> Attributes:
    """Returns a dict for an invisible plotly axis over this range."""
    return {"fixedrange": True, "visible": False, "range": [low, high]}


def numbers(values: ArrayLike, span: float = 1.0) -> list[Any]:
    """Returns a list of coordinates, with no more digits than a screen shows on an axis of this span. NaN is None."""
    rounded = np.round(np.asarray(values, float), 3 - int(np.floor(np.log10(span))))
    return list(np.where(np.isnan(rounded), np.array(None), rounded).tolist())


def coordinates(points: Floats, spans: Sequence[float] = (1, 1)) -> Attributes:
    """Returns a dict with a plotly trace's `x` and `y` lists, from an array of points × 2, rounded to suit axes of
    these spans.
    """
    return {"x": numbers(points[:, 0], spans[0]), "y": numbers(points[:, 1], spans[1])}


def strands(values: ArrayLike, span: float = 1.0) -> list[Any]:
    """Returns one list of coordinates for a line through each column of `values`, with a gap between the lines.

    Plotly draws that much more quickly than a trace for each line.
    """
    lines = np.asarray(values, float).T
    return numbers(np.column_stack([lines, np.full(len(lines), np.nan)]).ravel(), span)


def bars_panel(title: str, names: Iterable[object], steps: Floats, xaxis: Attributes, spelling: str) -> Panel:
    """Returns a `Panel` (an animated chart) with a named bar for each column of `steps`, an array of steps × bars, and
    each bar's value written beside it.

    The values have the format `spelling`, and stand in the last fifth of the x axis. A NaN has neither bar nor text.
    """
    rows = list(range(steps.shape[1]))
    low, high = xaxis["range"]
    lengths = [{"x": strands([0 * values, values])} for values in np.nan_to_num(steps)]
    figures = [{"text": ["" if np.isnan(value) else format(value, spelling) for value in values]} for values in steps]
    beside = [high - 0.185 * (high - low)] * len(rows)
    bars = scatter("lines", lengths, y=strands([rows, rows]), line_color=ACCENT, line_width=9)
    text = scatter("text", figures, x=beside, y=rows, textposition="middle right", cliponaxis=False)
    ticks: Attributes = {"tickvals": rows, "ticktext": [*map(plain, told_apart(names, 24))]}
    yaxis = axis(range=[len(rows) - 0.5, -0.5], showgrid=False, ticklabelstandoff=5, **ticks)
    return Panel(title, title, "", [bars, text], xaxis, yaxis, stacked_height=60 + 22 * len(rows))


def _without_repeats(by_step: Sequence[Any]) -> Attributes:
    """Returns a dictionary of the `values` without consecutive repeats, and under `at` each step's place among them."""
    at = accumulate((before != after for before, after in pairwise(by_step)), initial=0)
    return {"values": [value for value, _ in groupby(by_step)], "at": list(at)}
