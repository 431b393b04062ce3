"""The two shapes that most of these figures take: rows of intervals, and a matrix."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.intervals import Coefficient, Estimate
from mlabel_core.charts import theme
from mlabel_core.charts.theme import ACCENT, MUTED, SEQUENTIAL, plain, themed, translucent
from mlabel_core.data.dataset import Dataset
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted, told_apart

ALERT = "#D55E00"
MOST_CELLS_NUMBERED = 12
# Streamlit would fade everything but the clicked point.
STEADY = {"unselected": {"marker": {"opacity": 1}}}

_MISMATCH = ((0.0, translucent(ALERT, 0.03)), (1.0, translucent(ALERT, 0.9)))
_MOST_ROOMY_CELLS = 4


def spelled(names: Iterable[object], length: int) -> list[str]:
    """Returns a list of these names, such as those of classes or items, made fit for plotly: short, escaped, and no two
    alike.
    """
    return [plain(name) for name in told_apart(names, length)]


def class_marker(data: Dataset, positions: Ints | Sequence[int]) -> dict[str, Any]:
    """Returns a dict for a plotly marker with the colour and symbol of each of these classes."""
    colours, symbols = (
        of(data.classes, data.origin.later_classes) for of in (theme.class_colours, theme.class_symbols)
    )
    size = 12 if len(positions) <= 25 else 9
    return {"color": [colours[at] for at in positions], "symbol": [symbols[at] for at in positions], "size": size}


def named_axis(names: Sequence[object], *, length: int = 22, title: str = "", down: bool = False) -> dict[str, Any]:
    """Returns a dict for a plotly axis with these names at whole numbers. Categories would merge similar names."""
    ends = [-0.5, len(names) - 0.5]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": spelled(names, length),
        "tickfont": {"size": 12 if len(names) <= 20 else 10},
        "range": ends[::-1] if down else ends,
        "showgrid": False,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 4,
        "title": {"text": title, "standoff": 16},
    }


def column_axis(names: Sequence[object], title: str) -> dict[str, Any]:
    """Returns a dict for a plotly axis with these names along the top."""
    # Slanted names lean into the empty corner: leaning the other way, the last would be dropped for want of room.
    angles = [0, 45, 90] if len(names) <= MOST_CELLS_NUMBERED else [0, -90]
    on_top = {"side": "top", "autotickangles": angles, "ticklabeloverflow": "allow"}
    return named_axis(names, length=20, title=title) | on_top


def share_axis(title: str) -> dict[str, Any]:
    """Returns a dict for a plotly axis from 0 to 100%."""
    return {"range": [-0.02, 1.02], "tickformat": ".0%", "showgrid": True, "title": {"text": title, "standoff": 8}}


def with_error_bars(found: Sequence[Coefficient | Estimate], colour: str) -> tuple[Floats, dict[str, object]]:
    """Returns a pair: an array of the estimates' values, NaN where undefined, and plotly's error bars around them."""
    value, low, high = np.array([(each.value, each.low, each.high) for each in found], dtype=float).reshape(-1, 3).T
    return value, theme.error_bars(value, low, high, colour)


def dots(
    names: Sequence[object], found: Sequence[Coefficient | Estimate], percent: bool, offset: float = 0, **trace: Any
) -> go.Scatter:
    """Returns a plotly trace with a dot and its interval on each named row. Only one with a `name` has a legend."""
    value, bars = with_error_bars(found, translucent(MUTED, 0.7))
    hover = [f"{name}<br>{each.spelled(percent=percent)}" for name, each in zip(spelled(names, 80), found, strict=True)]
    style = {"mode": "markers", "marker": {"color": ACCENT, "size": 11}, "showlegend": "name" in trace, **STEADY}
    rows = np.arange(len(value)) + offset
    style |= {"hovertext": hover, "hoverinfo": "text", "cliponaxis": False}
    return go.Scatter(x=value, y=rows, error_x=bars, **style | trace)


def class_shares_figure(
    data: Dataset, classes: Ints, shares: Sequence[Coefficient], usual: Floats, titles: tuple[str, str]
) -> go.Figure:
    """Returns a figure with a row for each of these classes: a dot at its share, and a tick at the `usual` one.

    `titles` name the shares and the ticks.
    """
    names = list(data.classes[classes])
    tick = {"symbol": "line-ns-open", "size": 12, "color": MUTED, "line": {"width": 2}}
    ticks = go.Scatter(x=usual, mode="markers", marker=tick, name=titles[1], hoverinfo="x+name")
    traces = [ticks, dots(names, shares, True, marker=class_marker(data, classes))]
    return rows_figure(traces, names, share_axis(titles[0]))


def rows_figure(
    traces: Sequence[go.Scatter], names: Sequence[object], xaxis: dict[str, Any], length: int = 22
) -> go.Figure:
    """Returns a figure of these traces with a row for each name, shortened to `length`, down its left side."""
    height = 100 + len(names) * (36 if len(names) <= 8 else 24 if len(names) <= 25 else 17)
    yaxis = named_axis(names, length=length, down=True) | {"showgrid": True}
    return themed(
        go.Figure(traces), height=height, xaxis=xaxis, yaxis=yaxis, legend=theme.FIXED_LEGEND, showlegend=True
    )


def matrix_figure(traces: Sequence[Any], names: Sequence[object], across: str, down: str = "") -> go.Figure:
    """Returns a square figure of these traces, with the names along the top and down the side."""
    height = min(120 + 52 * len(names), 440) if len(names) <= MOST_CELLS_NUMBERED else max(200 + 13 * len(names), 500)
    axes = {"xaxis": column_axis(names, across), "yaxis": named_axis(names, length=20, title=down, down=True)}
    return themed(go.Figure(traces), height=height, showlegend=False, hovermode="closest", hoverdistance=60, **axes)


def confusion_figure(data: Dataset, classes: Ints, shares: Floats, items: Floats, titles: tuple[str, str]) -> go.Figure:
    """Returns a figure of a confusion matrix that shows each row's shares, with matches in blue and mismatches in
    orange on a scale of their own.

    `items` counts what lies behind each cell, and `titles` name the rows and the columns. A cell's `customdata` holds
    its two `classes`.
    """
    names = list(data.classes[classes])
    diagonal = np.eye(len(shares), dtype=bool)
    short = spelled(names, 40)
    top = max(1.4 * shares[~diagonal].max(initial=0), 0.25)
    row, column = np.nonzero((shares > 0) | (len(shares) <= MOST_CELLS_NUMBERED))
    hover = [
        f"{titles[0]} {short[y]},<br>{titles[1]} {short[x]}: {shares[y, x]:.0%}<br>{counted(items[y, x], 'item')}"
        for y, x in zip(row.tolist(), column.tolist(), strict=True)
    ]
    # A heatmap's cells cannot be selected, so unseen points take the hovers and clicks.
    targets = {"x": column, "y": row, "customdata": np.column_stack([classes[row], classes[column]]).tolist()}
    traces = [
        cells(np.where(diagonal, shares, np.nan), SEQUENTIAL),
        cells(np.where(diagonal, np.nan, shares), _MISMATCH, zmax=top),
        *numbers(shares, np.where(shares > 0, shares * diagonal, np.nan)),
        go.Scatter(mode="markers", marker={"opacity": 0, "color": MUTED}, hovertext=hover, hoverinfo="text", **targets),
    ]
    return matrix_figure(traces, names, f"…{titles[1]} (%)", f"{titles[0]}…")


def cells(shares: Floats, colours: Any, **trace: Any) -> go.Heatmap:
    """Returns a plotly heatmap trace of these shares, in which cells that are NaN stay empty."""
    gap = 2 if len(shares) <= 25 else 1
    options = {"zmin": 0, "zmax": 1, "showscale": False, "hoverinfo": "skip", "hoverongaps": False} | trace
    return go.Heatmap(z=shares, colorscale=colours, xgap=gap, ygap=gap, **options)


def numbers(shares: Floats, darkness: Floats) -> list[go.Scatter]:
    """Returns a list of plotly text traces that write each share on its cell of a heatmap. The list is empty if the
    cells are too many.

    `darkness`, from 0 to 1, decides the ink, and NaN leaves a cell blank. Small cells lose their percent signs, which
    on a phone would run into the next number.
    """
    is_roomy = len(shares) <= _MOST_ROOMY_CELLS
    traces = []
    for chosen, colour in ((darkness > 0.6, "white"), (darkness <= 0.6, None)):
        row, column = np.nonzero(chosen)
        text = [f"{share:.0%}".removesuffix("" if is_roomy else "%") for share in shares[chosen]]
        font = {"color": colour, "size": 14 if is_roomy else 12 if len(shares) <= 6 else 10, "weight": 600}
        style = {"mode": "text", "textfont": font, "hoverinfo": "skip", "unselected": {"textfont": {"color": colour}}}
        traces.append(go.Scatter(x=column, y=row, text=text, **style))
    return traces if len(shares) <= MOST_CELLS_NUMBERED else []
