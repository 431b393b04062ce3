"""The log-odds ledger: a waterfall in which each line of evidence pushes the odds towards one of two classes."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import plotly.graph_objects as go

from mlabel_core.charts.theme import MUTED, plain, themed, translucent
from mlabel_core.support.ledger import LedgerLine
from mlabel_core.support.wording import abridged, roughly

MOST_LINES = 14

_DECADE = math.log(10)
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_ARROWHEADS = {1: "triangle-right", -1: "triangle-left", 0: "circle"}
_ZERO_WIDTH = "\u200b"


def ledger_figure(lines: Sequence[LedgerLine], *, favoured: str, rival: str, colours: tuple[str, str]) -> go.Figure:
    """Returns a waterfall figure with a bar for how far each piece of evidence moves the odds between two classes.
    `colours` are those of the class `favoured`, on the right, and of the class `rival`.
    """
    traces = ledger_traces(lines, favoured=favoured, rival=rival, colours=colours)
    xaxis = ledger_axis([lines], favoured=favoured, rival=rival)
    yaxis = {"type": "category", "showgrid": False, "tickfont": {"size": 13}}
    height = 96 + 28 * len(traces[0]["y"])
    return themed(go.Figure(traces), height=height, font_size=13, margin={"t": 8}, xaxis=xaxis, yaxis=yaxis)


def ledger_traces(
    lines: Sequence[LedgerLine], *, favoured: str, rival: str, colours: tuple[str, str]
) -> list[dict[str, Any]]:
    """Returns a list of three plotly traces, as dictionaries, that draw a waterfall of evidence for one class against
    another: the bars, their arrowheads and the odds written beside them.
    """
    lines = _folded(lines)
    sides = (plain(favoured, 18), plain(rival, 18))
    totals = [0.0, *_positions(lines)]
    result = sum(line.log_odds for line in lines)
    # Invisible suffixes keep equal names on separate rows, and names such as "001" from being read as numbers.
    names = [*(plain(abridged(line.name, 24)) for line in lines), "<b>Result</b>"]
    rows = [name + _ZERO_WIDTH * (1 + names[:row].count(name)) for row, name in enumerate(names)]
    figures = [_worded(line.log_odds, sides, is_factor=row > 0) for row, line in enumerate(lines)]
    figures.append(f"<b>{_worded(result, sides)}</b>")

    # Plotly draws rows from the bottom up, so from here on the result comes first.
    lines = [LedgerLine("Result", result), *reversed(lines)]
    figures = figures[::-1]
    starts, ends = [0.0, *totals[-2::-1]], [totals[-1], *totals[:0:-1]]
    signs = [(line.log_odds > 0) - (line.log_odds < 0) for line in lines]
    solid = [{1: colours[0], -1: colours[1], 0: MUTED}[sign] for sign in signs]
    fills = [solid[0], *(translucent(colour, 0.55) for colour in solid[1:])]
    heads = {"marker_color": solid, "marker_symbol": [_ARROWHEADS[sign] for sign in signs], "marker_size": 13}
    hints = [f"{plain(line.name, 80)}: {text}" for line, text in zip(lines, figures, strict=True)]
    hover = {"customdata": hints, "hovertemplate": "%{customdata}<extra></extra>"}
    labels = {"text": [f"\u2002 {text}" for text in figures], "textposition": "middle right", "cliponaxis": False}
    lengths = [end - start for start, end in zip(starts, ends, strict=True)]
    traces: list[dict[str, Any]] = [
        {"type": "bar", "x": lengths, "base": starts, "orientation": "h", "width": 0.5, "marker_color": fills, **hover},
        {"type": "scatter", "x": ends, "mode": "markers", "hoverinfo": "skip", **heads},
        {"type": "scatter", "x": list(map(max, starts, ends)), "mode": "text", "hoverinfo": "skip", **labels},
    ]
    return [trace | {"y": rows[::-1], "showlegend": False} for trace in traces]


def ledger_axis(ledgers: Sequence[Sequence[LedgerLine]], *, favoured: str, rival: str) -> dict[str, Any]:
    """Returns a dict for a plotly x axis, marked in odds, that is wide enough for the waterfall of each of these
    ledgers. A ledger is a list of `LedgerLine`s, each with the log odds of one piece of evidence.

    Pass every frame's ledger to keep an animation still.
    """
    reached = [position for lines in ledgers for position in _positions(_folded(lines))]
    low, high = min([-_DECADE, *reached]), max([_DECADE, *reached])
    span = high - low
    step = math.ceil(span / _DECADE / 3.5)
    decades = range(math.ceil(low / _DECADE / step) * step, math.floor(high / _DECADE) + 1, step)
    return {
        "range": [low - 0.06 * span, high + 0.42 * span],
        "tickvals": [decade * _DECADE for decade in decades],
        "ticktext": [_worded(decade * _DECADE, ("", "")) for decade in decades],
        "tickangle": 0,
        "showgrid": True,
        "zeroline": True,
        "zerolinecolor": MUTED,
        "title": {"text": f"← {plain(rival, 14)} · odds · {plain(favoured, 14)} →"},
    }


def _folded(lines: Sequence[LedgerLine]) -> list[LedgerLine]:
    """Returns a list of at most MOST_LINES `LedgerLine`s, each the log odds of a piece of evidence: the first, the
    strongest others in order, and the rest summed as one.
    """
    if len(lines) <= MOST_LINES:
        return list(lines)
    by_strength = sorted(range(1, len(lines)), key=lambda row: -abs(lines[row].log_odds))
    kept, rest = by_strength[: MOST_LINES - 2], by_strength[MOST_LINES - 2 :]
    others = LedgerLine(f"{len(rest):,} others", sum(lines[row].log_odds for row in rest))
    return [lines[0], *(lines[row] for row in sorted(kept)), others]


def _positions(lines: Sequence[LedgerLine]) -> list[float]:
    """Returns a list of where each bar of a waterfall of evidence ends, which is the running total of log odds.

    Certainty lies just beyond the finite totals, and a contradiction at 0.
    """
    totals = list(accumulate(line.log_odds for line in lines))
    edge = 1.3 * max([2 * _DECADE, *(abs(total) for total in totals if math.isfinite(total))])
    return [0.0 if math.isnan(total) else max(-edge, min(edge, total)) for total in totals]


def _worded(log_odds: float, sides: tuple[str, str], *, is_factor: bool = False) -> str:
    """Returns log odds as text: "24 : 1", or as a factor "× 24", or "not spam" if they rule one of the sides out."""
    if not math.isfinite(log_odds):
        return "both ruled out" if math.isnan(log_odds) else f"not {sides[log_odds > 0]}"
    if is_factor:
        return f"{'×' if log_odds >= 0 else '÷'} {_size(log_odds)}"
    return f"{_size(log_odds)} : 1" if log_odds >= 0 else f"1 : {_size(log_odds)}"


def _size(log_odds: float) -> str:
    """Returns the ratio exp(|log_odds|) as text, rounded for reading, or as a power of ten where it is huge."""
    decades = abs(log_odds) / _DECADE
    if decades > 4.999:
        return "10" + str(round(decades)).translate(_SUPERSCRIPTS)
    size = 10**decades
    return roughly(size) if size >= 1000 else f"{round(size, 0 if size >= 10 else 1 if size >= 2 else 2):g}"
