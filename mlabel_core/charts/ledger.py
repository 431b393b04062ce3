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
_ZERO_WIDTH = "\u200b"


def ledger_figure(lines: Sequence[LedgerLine], *, favoured: str, rival: str, colours: tuple[str, str]) -> go.Figure:
    """Returns a waterfall of evidence. `colours` are those of `favoured`, which lies to the right, and `rival`."""
    traces = ledger_traces(lines, favoured=favoured, rival=rival, colours=colours)
    figure = go.Figure(traces)
    return themed(
        figure,
        height=96 + 28 * len(traces[0].y),
        showlegend=False,
        margin={"t": 8},
        xaxis=ledger_axis([lines], favoured=favoured, rival=rival),
        yaxis={"type": "category", "showgrid": False, "tickfont": {"size": 13}},
    )


def ledger_traces(
    lines: Sequence[LedgerLine], *, favoured: str, rival: str, colours: tuple[str, str]
) -> list[go.Bar | go.Scatter]:
    """Returns the waterfall's three traces: bars, arrowheads and figures. They name their own rows."""
    lines = _folded(lines)
    total = sum(line.log_odds for line in lines)
    ends = _positions(lines)
    starts = [0.0, *ends][: len(ends)]
    last = ends[-1] if ends else 0.0
    moves = [*(line.log_odds for line in lines), total]
    starts, ends = [*starts, 0.0], [*ends, last]

    # Invisible suffixes keep equal names on separate rows, and names such as "001" from being read as numbers.
    names = [*(plain(abridged(line.name, 24)) for line in lines), "<b>Result</b>"]
    rows = [name + _ZERO_WIDTH * (1 + names[:row].count(name)) for row, name in enumerate(names)]
    sides = (plain(favoured, 18), plain(rival, 18))
    figures = [_odds(move, sides) if row in (0, len(lines)) else _factor(move, sides) for row, move in enumerate(moves)]
    figures[-1] = f"<b>{figures[-1]}</b>"
    solid = [colours[0] if move > 0 else colours[1] if move < 0 else MUTED for move in moves]
    arrows = ["triangle-right" if move > 0 else "triangle-left" if move < 0 else "circle" for move in moves]
    whole_names = [*(plain(line.name, 80) for line in lines), "Result"]

    shared = {"y": rows[::-1], "showlegend": False}
    return [
        go.Bar(
            x=[end - start for start, end in zip(starts, ends, strict=True)][::-1],
            base=starts[::-1],
            orientation="h",
            width=0.5,
            marker={"color": [solid[-1], *(translucent(colour, 0.55) for colour in solid[-2::-1])]},
            customdata=[f"{name}: {text}" for name, text in zip(whole_names, figures, strict=True)][::-1],
            hovertemplate="%{customdata}<extra></extra>",
            **shared,
        ),
        go.Scatter(
            x=ends[::-1],
            mode="markers",
            marker={"color": solid[::-1], "symbol": arrows[::-1], "size": 13},
            hoverinfo="skip",
            **shared,
        ),
        go.Scatter(
            x=[max(start, end) for start, end in zip(starts, ends, strict=True)][::-1],
            mode="text",
            text=[f"\u2002 {text}" for text in figures[::-1]],
            textposition="middle right",
            textfont={"size": 13},
            cliponaxis=False,
            hoverinfo="skip",
            **shared,
        ),
    ]


def ledger_axis(ledgers: Sequence[Sequence[LedgerLine]], *, favoured: str, rival: str) -> dict[str, Any]:
    """Returns an x axis, marked in odds, that holds all of these ledgers: pass every frame's to keep an animation
    still.
    """
    reached = [position for lines in ledgers for position in _positions(_folded(lines))]
    low, high = min([-_DECADE, *reached]), max([_DECADE, *reached])
    span = high - low
    step = math.ceil(span / _DECADE / 3.5)
    decades = range(math.ceil(low / _DECADE / step) * step, math.floor(high / _DECADE) + 1, step)
    return {
        "range": [low - 0.06 * span, high + 0.42 * span],
        "tickvals": [decade * _DECADE for decade in decades],
        "ticktext": [_odds(decade * _DECADE, ("", "")) for decade in decades],
        "tickangle": 0,
        "showgrid": True,
        "zeroline": True,
        "zerolinecolor": MUTED,
        "title": {"text": f"← {plain(rival, 14)} · odds · {plain(favoured, 14)} →"},
    }


def _folded(lines: Sequence[LedgerLine]) -> list[LedgerLine]:
    """Returns the first line and the strongest others in their order, then the rest as one line."""
    if len(lines) <= MOST_LINES:
        return list(lines)
    by_strength = sorted(range(1, len(lines)), key=lambda row: -abs(lines[row].log_odds))
    kept, rest = by_strength[: MOST_LINES - 2], by_strength[MOST_LINES - 2 :]
    others = LedgerLine(f"{len(rest):,} others", sum(lines[row].log_odds for row in rest))
    return [lines[0], *(lines[row] for row in sorted(kept)), others]


def _positions(lines: Sequence[LedgerLine]) -> list[float]:
    """Returns the running total of log odds, with certainty just beyond the finite totals and a contradiction at 0."""
    totals = list(accumulate(line.log_odds for line in lines))
    edge = 1.3 * max([2 * _DECADE, *(abs(total) for total in totals if math.isfinite(total))])
    return [0.0 if math.isnan(total) else max(-edge, min(edge, total)) for total in totals]


def _odds(log_odds: float, sides: tuple[str, str]) -> str:
    """Returns log odds as text, such as "24 : 1"."""
    if not math.isfinite(log_odds):
        return _certainty(log_odds, sides)
    return f"{_size(log_odds)} : 1" if log_odds >= 0 else f"1 : {_size(log_odds)}"


def _factor(log_odds: float, sides: tuple[str, str]) -> str:
    """Returns a change in log odds as text, such as "× 24" or "÷ 2"."""
    if not math.isfinite(log_odds):
        return _certainty(log_odds, sides)
    return f"{'×' if log_odds >= 0 else '÷'} {_size(log_odds)}"


def _certainty(log_odds: float, sides: tuple[str, str]) -> str:
    """Returns the text for odds that rule a class out, such as "not spam"."""
    return "both ruled out" if math.isnan(log_odds) else f"not {sides[log_odds > 0]}"


def _size(log_odds: float) -> str:
    """Returns exp(|log_odds|), rounded for reading, or as a power of ten where it is huge."""
    decades = abs(log_odds) / _DECADE
    if decades > 4.999:
        return "10" + str(round(decades)).translate(_SUPERSCRIPTS)
    size = 10**decades
    return roughly(size) if size >= 1000 else f"{round(size, 0 if size >= 10 else 1 if size >= 2 else 2):g}"
