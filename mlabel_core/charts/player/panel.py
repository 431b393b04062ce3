"""What a player is made of, and how the classes look in it.

Traces are plain dictionaries, because plotly's validation of every frame would take longer than the fit.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from mlabel_core.charts.playback.items import class_names
from mlabel_core.charts.playback.rated import scale_in
from mlabel_core.charts.theme import GRID, class_symbols, colours_along, plain
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.reading.pictures.thumbnails import Thumbnail
from mlabel_core.support.arrays import Floats, Ints

Attributes = dict[str, Any]

# For marks that belong to no class. It reads on any background, and the page swaps it for its text colour.
INK = "#747982"
# The uid of the rectangle that covers the iterations still to come.
VEIL = "veil"


@dataclass(frozen=True)
class Track:
    """One plotly trace. `moving` maps a dotted attribute, such as "marker.color", to its value at each step."""

    still: Attributes
    moving: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def changes_at(self, step: int) -> Attributes:
        """Returns the trace's moving attributes at a step, nested as plotly takes them."""
        return _nested({path: values[step] for path, values in self.moving.items()}, {})

    def at(self, step: int) -> Attributes:
        """Returns the whole trace at a step."""
        return _nested({path: values[step] for path, values in self.moving.items()}, self.still)


@dataclass(frozen=True, kw_only=True)
class Panel:
    """One plot on fixed axes. `title` and `hint` are plain text, not yet escaped.

    `share` is its part of its column's height, and `stacked_height` its height in pixels on a narrow screen.
    `motion` is how it gets from step to step: points glide, shapes that would be mangled on the way fade, and traces
    that plotly cannot update in place are redrawn.
    """

    name: str
    title: str
    hint: str = ""
    tracks: Sequence[Track]
    xaxis: Attributes
    yaxis: Attributes
    share: float = 1.0
    stacked_height: int = 170
    motion: Literal["glide", "fade", "redraw"] = "glide"
    picture: Thumbnail | None = None


@dataclass(frozen=True)
class Column:
    share: float
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Caption:
    title: str
    text: str


@dataclass(frozen=True)
class Player:
    """Columns of panels that move together, with a caption for each step and a `story` that holds for all."""

    captions: Sequence[Caption]
    columns: Sequence[Column]
    story: Caption | None = None


def axis(title: str | None = None, **attributes: Any) -> Attributes:
    """Returns a fixed plotly axis with this title and these attributes."""
    titled = {"title": {"text": title, "standoff": 4}} if title else {}
    return {"fixedrange": True, "automargin": True, "gridcolor": GRID, "zeroline": False, **titled, **attributes}


def hidden_axis(low: float, high: float) -> Attributes:
    """Returns an invisible plotly axis over this range."""
    return {"fixedrange": True, "visible": False, "range": [low, high]}


def scatter(mode: str, **attributes: Any) -> Attributes:
    """Returns a trace that stays out of the legend, and is silent on hover unless it is given something to say."""
    silent = {} if "hovertemplate" in attributes else {"hoverinfo": "skip"}
    return {"type": "scatter", "mode": mode, "showlegend": False, **silent, **attributes}


def numbers(values: Floats, span: float = 1.0) -> list[Any]:
    """Returns coordinates with no more digits than a screen can show on an axis of this span. NaN breaks a line."""
    rounded = np.round(values, 3 - int(np.floor(np.log10(span))))
    listed: list[Any] = np.where(np.isnan(rounded), np.array(None), rounded).tolist()
    return listed


def strands(values: Floats) -> Floats:
    """Returns an array of stages × items as one line that breaks between items, which draws quicker than many lines."""
    return np.vstack([values, np.full(values.shape[1], np.nan)]).T.ravel()


def _nested(values: Attributes, onto: Attributes) -> Attributes:
    """Returns `onto` with these values set at their dotted paths."""
    merged = dict(onto)
    for path, value in values.items():
        head, _, rest = path.partition(".")
        merged[head] = _nested({rest: value}, merged.get(head, {})) if rest else value
    return merged


@dataclass(frozen=True)
class Look:
    """`colours` and `symbols` have an entry a class. `order` lists the class positions, those of a `scale` first."""

    data: Dataset
    colours: list[str]
    symbols: list[str]
    order: list[int]
    scale: list[int]

    def names(self, length: int) -> list[str]:
        """Returns the classes' names, cut to about `length` and escaped for plotly."""
        return [plain(name) for name in class_names(self.data, length)]

    @property
    def palette(self) -> list[str]:
        """Returns the distinct colours of the classes."""
        return list(dict.fromkeys(self.colours))

    @property
    def bands(self) -> Ints:
        """Returns each class's place in the palette."""
        palette = self.palette
        return np.array([palette.index(colour) for colour in self.colours])

    def shades(self, palest: list[str]) -> list[list[Any]]:
        """Returns a colour scale with a band for each colour. From 0 to their number, n + 0.99 is colour n in full."""
        palette = self.palette
        stops = [
            [(band + reach) / len(palette), shade]
            for band, pair in enumerate(zip(palest, palette, strict=True))
            for reach, shade in zip((0, 0.99), pair, strict=True)
        ]
        return [*stops, [1, palette[-1]]]


def look_of(result: Result) -> Look:
    """Returns the colours, symbols and order of a fit's classes."""
    data, ordered = result.data, scale_in(result)
    scale: list[int] = ordered.classes.tolist() if ordered else []
    colours, symbols = (
        colours_along(list(data.classes), scale, data.origin.later_classes),
        class_symbols(data.classes, data.origin.later_classes),
    )
    if scale:
        symbols = ["circle" if position in scale else "square" for position in range(len(colours))]
    return Look(data, colours, symbols, data.order_with(scale), scale)
