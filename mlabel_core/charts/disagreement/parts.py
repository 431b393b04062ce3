"""The two shapes that most of these figures take: rows of intervals, and a matrix."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.coefficients.overall import RELIABLE, TENTATIVE
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.charts.theme import ACCENT, MUTED, SEQUENTIAL, plain, themed, translucent
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import told_apart

THRESHOLDS_EXPLAINED = (
    f"Krippendorff asks an alpha of {RELIABLE} of reliable labels, and {TENTATIVE} for tentative conclusions."
)
ALERT = "#D55E00"
MISMATCH = ((0.0, translucent(ALERT, 0.03)), (1.0, translucent(ALERT, 0.9)))
MOST_CELLS_NUMBERED = 12
_MOST_ROOMY_CELLS = 4

# Streamlit would fade everything but the clicked point.
STEADY = {"unselected": {"marker": {"opacity": 1}}}


def spelled(names: Iterable[object], length: int) -> list[str]:
    """Users' names for plotly: short, escaped, and no two alike."""
    return [plain(name) for name in told_apart(names, length)]


def named_axis(names: Sequence[object], *, length: int = 22, title: str = "", down: bool = False) -> dict[str, Any]:
    """Names at whole-number positions: on a category axis, names that look alike once shortened would merge."""
    ends = [-0.5, len(names) - 0.5]
    return {
        "tickmode": "array",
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
    # Slanted names lean into the empty corner: leaning the other way, the last would be dropped for want of room.
    angles = [0, 45, 90] if len(names) <= MOST_CELLS_NUMBERED else [0, -90]
    return named_axis(names, length=20, title=title) | {
        "side": "top",
        "autotickangles": angles,
        "ticklabeloverflow": "allow",
    }


def share_axis(title: str) -> dict[str, Any]:
    return {"range": [-0.02, 1.02], "tickformat": ".0%", "showgrid": True, "title": {"text": title, "standoff": 8}}


def dots(value: Floats, low: Floats, high: Floats, *, offset: float = 0, **trace: Any) -> go.Scatter:
    """A dot and its interval on each row."""
    bars = {"array": high - value, "arrayminus": value - low, "width": 0, "thickness": 2}
    return go.Scatter(
        x=value,
        y=np.arange(len(value)) + offset,
        mode="markers",
        error_x={**bars, "color": translucent(MUTED, 0.7)},
        hoverinfo="text",
        cliponaxis=False,
        **STEADY,
        **trace,
    )


def coefficient_dots(
    names: Sequence[str], found: Sequence[Coefficient], *, percent: bool = False, **trace: Any
) -> go.Scatter:
    value, low, high = np.array([(each.value, each.low, each.high) for each in found], dtype=float).reshape(-1, 3).T
    hover = [f"{name}<br>{each.spelled(percent=percent)}" for name, each in zip(spelled(names, 80), found, strict=True)]
    options: dict[str, Any] = {"hovertext": hover, "marker": {"color": ACCENT, "size": 11}, "showlegend": False}
    return dots(value, low, high, **options | trace)


def coefficient_axis(title: str, found: Iterable[Coefficient]) -> dict[str, Any]:
    lowest = min([0.0, *(end for each in found for end in (each.value, each.low) if end is not None)])
    return share_axis(title) | {"range": [max(lowest, -1) - 0.03, 1.03], "tickformat": ".1f"}


def with_thresholds(figure: go.Figure) -> go.Figure:
    """Shades where alpha allows tentative conclusions, and where it is called reliable."""
    label = {"y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False, "font": {"size": 11}}
    for start, end, opacity, shift in ((TENTATIVE, RELIABLE, 0.1, -6), (RELIABLE, 1, 0.24, 4)):
        figure.add_vrect(start, end, fillcolor=translucent(ACCENT, opacity), line_width=0, layer="below")
        figure.add_annotation(x=start, text=f"{start}", xshift=shift, **label)
    return figure


def ticks(value: Floats, name: str) -> go.Scatter:
    """A mark on each row for the dot to be held against."""
    marker = {"symbol": "line-ns-open", "size": 12, "color": MUTED, "line": {"width": 2}}
    hover = f"{name}: %{{x:.0%}}<extra></extra>"
    return go.Scatter(x=value, y=np.arange(len(value)), mode="markers", marker=marker, name=name, hovertemplate=hover)


def rows_figure(
    traces: Sequence[go.Scatter | go.Bar], names: Sequence[object], xaxis: dict[str, Any], length: int = 22
) -> go.Figure:
    height = 100 + len(names) * (36 if len(names) <= 8 else 24 if len(names) <= 25 else 15)
    legend = {"itemclick": False, "itemdoubleclick": False}
    yaxis = named_axis(names, length=length, down=True) | {"showgrid": True}
    return themed(go.Figure(traces), height=height, xaxis=xaxis, yaxis=yaxis, legend=legend, hovermode="closest")


def matrix_figure(traces: Sequence[Any], names: Sequence[object], *, across: str = "", down: str = "") -> go.Figure:
    n = len(names)
    return themed(
        go.Figure(traces),
        height=min(120 + 52 * n, 440) if n <= MOST_CELLS_NUMBERED else max(200 + 13 * n, 500),
        xaxis=column_axis(names, across),
        yaxis=named_axis(names, length=20, title=down, down=True),
        showlegend=False,
        hovermode="closest",
        hoverdistance=60,
    )


def cells(shares: Floats, colours: Any, *, top: float = 1, **trace: Any) -> go.Heatmap:
    """Cells that are NaN stay empty."""
    gap = 2 if len(shares) <= 25 else 1
    options = {"zmin": 0, "showscale": False, "hoverinfo": "skip", "hoverongaps": False} | trace
    return go.Heatmap(z=shares, colorscale=colours, zmax=top, xgap=gap, ygap=gap, **options)


def confusion_cells(shares: Floats, *, top: float) -> list[go.Heatmap]:
    """Matches in blue, and mismatches in orange on a scale of their own that ends at `top`."""
    diagonal = np.eye(len(shares), dtype=bool)
    return [
        cells(np.where(diagonal, shares, np.nan), SEQUENTIAL),
        cells(np.where(diagonal, np.nan, shares), MISMATCH, top=top),
    ]


def numbers(values: Floats | Ints, darkness: Floats, spelling: str) -> list[go.Scatter]:
    """Writes each cell's value on it, where there is room and `darkness` (0 to 1) is not NaN.

    Small cells lose their percent signs, which on a phone would run into the next number.
    """
    if len(values) > MOST_CELLS_NUMBERED:
        return []
    is_roomy = len(values) <= _MOST_ROOMY_CELLS
    traces = []
    for chosen, colour in ((darkness > 0.72, "white"), (darkness <= 0.72, None)):
        row, column = np.nonzero(chosen)
        text = [format(value, spelling).removesuffix("" if is_roomy else "%") for value in values[chosen]]
        font = {"color": colour, "size": 14 if is_roomy else 12 if len(values) <= 6 else 10, "weight": 600}
        steady = {"textfont": {"color": colour}}
        traces.append(
            go.Scatter(x=column, y=row, text=text, mode="text", textfont=font, hoverinfo="skip", unselected=steady)
        )
    return traces


def targets(row: Ints, column: Ints, hover: Sequence[str], **trace: Any) -> go.Scatter:
    """Unseen points that take a matrix's hovers and clicks, since a heatmap's cells cannot be selected."""
    return go.Scatter(
        x=column,
        y=row,
        mode="markers",
        marker={"opacity": 0, "color": MUTED},
        hovertext=hover,
        hoverinfo="text",
        **trace,
    )
