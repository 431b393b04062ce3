"""The colours, symbols and layout that every figure shares. They read on a light and on a dark page."""

import html
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from mlabel_core.support.wording import natural_key, shortened

# Okabe and Ito's colour-blind safe set, then Paul Tol's. Past twelve classes the symbols tell them apart.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#C9BB2E", "#7B68C8", "#999999", "#AA3377", "#44AA99", "#8C6D31",
)  # fmt: skip
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon", "star")

# Viridis without its ends, which are lost on a dark and on a light page.
ORDERED = ("#5B3A9B", "#3B64A4", "#26908C", "#3DB874", "#A5CF35", "#EDC51F")

# For quantities that are not a class.
ACCENT = "#5B7C99"
MUTED = "#8A8F98"
UNSURE = "#B4B8BF"
# It reads on any background, and the player swaps it for the page's text colour.
INK = "#747982"
GRID = "rgba(128, 128, 128, 0.18)"
CLEAR = "rgba(0, 0, 0, 0)"
SEQUENTIAL = ((0.0, "rgba(91, 124, 153, 0.06)"), (1.0, "rgba(70, 120, 170, 1)"))

DOTTED = {"color": MUTED, "dash": "dot", "width": 1}
# A click on a legend would hide a trace that the figure needs.
FIXED_LEGEND = {"itemclick": False, "itemdoubleclick": False}

CONFIG = {"displayModeBar": False, "showSendToCloud": False, "scrollZoom": False, "responsive": True}


def class_colours(classes: Iterable[object], later: Sequence[str] = ()) -> list[str]:
    """Returns a list with a colour such as "#0072B2" for each class. Pass all of a dataset's classes, so that each
    keeps its colour.
    """
    return [PALETTE[rank % len(PALETTE)] for rank in _ranks(classes, later)]


def colours_along(classes: Sequence[object], scale: Sequence[int], later: Sequence[str] = ()) -> list[str]:
    """Returns a list with a hex colour for each class: a gradient over the classes at the positions in `scale`, and
    grey for the others. If `scale` is empty, the classes get distinct colours.
    """
    if not scale:
        return class_colours(classes, later)
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in ORDERED])
    places = np.linspace(0, len(stops) - 1, len(scale))
    channels = [np.interp(places, range(len(stops)), channel).round().astype(int).tolist() for channel in stops.T]
    along = {position: f"#{bytes(rgb).hex().upper()}" for position, *rgb in zip(scale, *channels, strict=True)}
    return [along.get(position, MUTED) for position in range(len(classes))]


def class_symbols(classes: Iterable[object], later: Sequence[str] = ()) -> list[str]:
    """Returns a list of plotly marker symbols, one for each class, so that no meaning rests on colour alone."""
    return [SYMBOLS[rank % len(SYMBOLS)] for rank in _ranks(classes, later)]


def _ranks(classes: Iterable[object], later: Sequence[str]) -> list[int]:
    """Returns a list of each class's rank by name. The `later` classes come last, so that a class that arrives in a new
    batch of votes recolours no other.
    """
    arrival = {name: number for number, name in enumerate(later, 1)}
    keys = [(arrival.get(str(name), 0), natural_key(name)) for name in classes]
    return list(np.argsort(sorted(range(len(keys)), key=keys.__getitem__)))


def translucent(colour: str, opacity: float) -> str:
    """Returns a colour such as "#0072B2" as text such as "rgba(0, 114, 178, 0.5)", with this opacity."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity:.3g})"


def error_bars(value: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, **style: object) -> dict[str, object]:
    """Returns a dict for plotly's error bars, without caps, that reach from `low` to `high` around each value."""
    above = np.subtract(high, value)
    below = np.subtract(value, low)
    return {"array": above, "arrayminus": below, "width": 0, "color": colour, **style}


def plain(text: object, length: int = 200) -> str:
    """Returns a user's text cut to `length` and escaped, since plotly renders tags in ticks, legends and hover text."""
    return html.escape(shortened(str(text), length), quote=False)


def themed(figure: go.Figure, *, height: int, **layout: Any) -> go.Figure:
    """Returns the figure with the shared layout. Axes are fixed, so that a finger on a chart scrolls the page."""
    # A legend that stands on the plot sinks into it when a widening chart lets its two rows become one.
    place = {} if "y" in layout.get("legend", {}) else {"yref": "container", "y": 1, "yanchor": "top"}
    shared = {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "dragmode": False,
        "legend": {"orientation": "h", "x": 0, **place},
    }
    # Merged as plain dictionaries, since plotly's own updates took a fifth of all the pages' time.
    own, given = figure.layout.to_plotly_json(), go.Layout(layout).to_plotly_json()
    own.pop("template", None)
    axis = {"fixedrange": True, "automargin": True, "gridcolor": GRID, "zerolinecolor": GRID}
    axes = {name: axis for name in ("xaxis", "yaxis", *own) if name.startswith(("xaxis", "yaxis"))}
    figure.layout = reduce(_merged, (shared, axes, given), own)
    return figure


def _merged(base: Any, over: Any) -> Any:
    """Returns two nested dictionaries merged into one, in which the values of `over` win."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {name: _merged(base.get(name), value) for name, value in over.items()}
