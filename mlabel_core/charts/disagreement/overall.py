"""The coefficients with their intervals: of one question, of its parts, of each question and of groups of assessors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.coefficients.overall import RELIABLE, TENTATIVE, Agreement
from mlabel_core.analysis.disagreement.coefficients.splits import Split
from mlabel_core.analysis.disagreement.groups.comparison import GroupComparison
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.analysis.disagreement.reliability import Reliability
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import ACCENT, MUTED, SYMBOLS, translucent

MOST_ROWS = 40
THRESHOLDS_EXPLAINED = (
    f"Krippendorff asks an alpha of {RELIABLE} of reliable labels, and {TENTATIVE} for tentative conclusions."
)
# None is a class's colour, and the symbols tell the groups apart too.
_GROUP_COLOURS = (ACCENT, "#B8860B", MUTED, "#9C5B8F")


def coefficients_figure(found: Agreement) -> go.Figure:
    """Returns a figure of the usual coefficients that correct for chance."""
    shown = {each.title: found.coefficients[each.key] for each in found.readings if each.key != "percent_agreement"}
    return _with_thresholds(_intervals_figure(shown, "Value and 95% interval"))


def split_figure(split: Split, overall: Coefficient) -> go.Figure:
    """Returns a figure of each part's alpha, with a line at the `overall` one."""
    figure = _intervals_figure({name: each.krippendorff_alpha for name, each in split.parts.items()})
    if overall.value is not None:
        figure.add_vline(overall.value, line={"color": MUTED, "dash": "dot", "width": 1})
        figure.add_annotation(x=overall.value, y=1, yref="paper", yanchor="bottom", text="All items", showarrow=False)
    return figure


def reliability_figure(table: Reliability) -> go.Figure:
    """Returns a figure of each question's alpha, the weakest first. A dot's `customdata` is its place in the table."""
    alphas = {row.question: row.alpha for row in table.weakest_first[:MOST_ROWS]}
    figure = _intervals_figure(alphas, customdata=[[list(table.summaries).index(name)] for name in alphas])
    return _with_thresholds(figure)


def groups_figure(comparison: GroupComparison) -> go.Figure:
    """Returns a figure of the agreement within each group, then between each two: the lowest, if there are many."""
    between = sorted(comparison.between, key=lambda each: each.beyond_chance.value or 0)
    rows = [*comparison.within.values(), *between][:MOST_ROWS]
    short = dict(zip(comparison.within, parts.spelled(comparison.within, 18), strict=True))
    is_within = np.array([each.first == each.second for each in rows])
    marker = {"color": np.where(is_within, ACCENT, parts.ALERT), "symbol": np.where(is_within, "circle", "diamond")}
    found = {each.title: each.beyond_chance for each in rows}
    figure = _intervals_figure(found, "Agreement beyond chance", marker=marker | {"size": 11})
    titles = [
        f"Within {short[each.first]}" if within else f"{short[each.first]} with<br>{short[each.second]}"
        for each, within in zip(rows, is_within, strict=True)
    ]
    return figure.update_yaxes(ticktext=titles).update_layout(height=100 + 40 * len(rows))


def group_shares_figure(comparison: GroupComparison) -> go.Figure:
    """Returns a figure of each group's share of votes for each of the commonest classes."""
    classes, names = comparison.shown_classes, parts.spelled(comparison.grouping.names, 18)
    titles, traces = list(comparison.scaled.banded.data.classes[classes]), []
    for place, (name, shares) in enumerate(zip(names, comparison.shares.values(), strict=True)):
        marker = {"color": _GROUP_COLOURS[place % 4], "symbol": SYMBOLS[place % len(SYMBOLS)], "size": 10}
        offset = 0.6 * ((place + 0.5) / len(names) - 0.5)
        traces.append(parts.dots(titles, shares.at(classes), True, offset, name=name, marker=marker))
    figure = parts.rows_figure(traces, titles, parts.share_axis("Share of the group's votes"))
    return figure.update_layout(height=110 + len(classes) * (16 + 16 * len(names)))


def _intervals_figure(
    found: Mapping[str, Coefficient], title: str = "Alpha and 95% interval", **trace: Any
) -> go.Figure:
    """Returns a figure with a row for each named coefficient."""
    lowest = min([0.0, *(end for each in found.values() for end in (each.value, each.low) if end is not None)])
    axis = parts.share_axis(title) | {"range": [max(lowest, -1) - 0.03, 1.03], "tickformat": ".1f"}
    return parts.rows_figure([parts.dots([*found], [*found.values()], False, **trace)], [*found], axis, length=30)


def _with_thresholds(figure: go.Figure) -> go.Figure:
    """Returns the figure, shaded where alpha allows tentative conclusions and where it is called reliable."""
    label = {"y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False, "font": {"size": 11}}
    for start, end, opacity, shift in ((TENTATIVE, RELIABLE, 0.1, -6), (RELIABLE, 1, 0.24, 4)):
        figure.add_vrect(start, end, fillcolor=translucent(ACCENT, opacity), line_width=0, layer="below")
        figure.add_annotation(x=start, text=f"{start}", xshift=shift, **label)
    return figure
