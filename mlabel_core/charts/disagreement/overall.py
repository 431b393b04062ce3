"""The coefficients with their intervals: of one question, of its parts, of each question and of groups of assessors."""

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.coefficients.overall import Agreement
from mlabel_core.analysis.disagreement.coefficients.splits import Split
from mlabel_core.analysis.disagreement.groups.comparison import GroupComparison
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.analysis.disagreement.items import SPLITS, ItemAgreement
from mlabel_core.analysis.disagreement.reliability import Reliability
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import ACCENT, MUTED, SYMBOLS, translucent
from mlabel_core.support.wording import counted

_SHORT_TITLES = {
    "krippendorff_alpha": "Alpha",
    "icc_single": "ICC, single",
    "icc_average": "ICC, average",
    "icc_consistency": "ICC, consistency",
    "kappa_linear": "Kappa, linear",
    "kappa_quadratic": "Kappa, quadratic",
    "ac2_linear": "AC2, linear",
    "ac2_quadratic": "AC2, quadratic",
    "cohen_kappa": "Cohen's kappa",
    "fleiss_kappa": "Fleiss's kappa",
    "gwet_ac1": "Gwet's AC1",
}


def coefficients_figure(found: Agreement) -> go.Figure:
    """Those that correct for chance."""
    shown = {
        title: each
        for key, title in _SHORT_TITLES.items()
        if (each := found.coefficients.get(key)) and each.value is not None
    }
    names, values = list(shown), list(shown.values())
    axis = parts.coefficient_axis("Value and 95% interval", values)
    return parts.with_thresholds(parts.rows_figure([parts.coefficient_dots(names, values)], names, axis))


def vote_splits_figure(items: ItemAgreement) -> go.Figure:
    shown = {name: n for name, n in items.splits.items() if n or name == SPLITS[0]}
    total = sum(shown.values())
    colours = [ACCENT, translucent(ACCENT, 0.7), translucent(ACCENT, 0.45), translucent(parts.ALERT, 0.5), parts.ALERT]
    bars = go.Bar(
        x=list(shown.values()),
        y=list(range(len(shown))),
        orientation="h",
        marker_color=[colours[SPLITS.index(name)] for name in shown],
        text=[f"{n:,} ({n / total:.0%})" for n in shown.values()],
        textposition="outside",
        cliponaxis=False,
        hovertext=[f"{name}: {counted(n, 'item')}" for name, n in shown.items()],
        hoverinfo="text",
    )
    axis = {"range": [0, 1.5 * max(shown.values())], "title": {"text": "Items", "standoff": 8}, "showgrid": True}
    return parts.rows_figure([bars], list(shown), axis).update_yaxes(showgrid=False)


def split_figure(split: Split, overall: Coefficient) -> go.Figure:
    names = list(split.parts)
    alphas = [found.krippendorff_alpha for found in split.parts.values()]
    axis = parts.coefficient_axis("Alpha and 95% interval", alphas)
    figure = parts.rows_figure([parts.coefficient_dots(names, alphas)], names, axis)
    if overall.value is not None:
        figure.add_vline(overall.value, line={"color": MUTED, "dash": "dot", "width": 1})
        figure.add_annotation(x=overall.value, y=1, yref="paper", yanchor="bottom", text="All items", showarrow=False)
    return figure


MOST_ROWS = 40
_MOST_MARKS = 200


def reliability_figure(table: Reliability) -> go.Figure:
    """The weakest first. A dot's `customdata` holds its question's place in the table."""
    rows = table.weakest_first[:MOST_ROWS]
    names, alphas = [row.question for row in rows], [row.alpha for row in rows]
    places = [[list(table.summaries).index(name)] for name in names]
    traces = [parts.coefficient_dots(names, alphas, customdata=places, name="Everyone")]
    without = table.without_each.loc[names]
    row, column = np.nonzero(without.notna().to_numpy())
    if 0 < len(row) <= _MOST_MARKS:
        left_out, values = parts.spelled(without.columns, 40), without.to_numpy()[row, column]
        marks = go.Scatter(
            x=values,
            y=row + 0.3,
            mode="markers",
            name="Without one assessor",
            marker={"symbol": "triangle-up", "size": 7, "color": MUTED},
            hovertext=[f"Without {left_out[who]}: {value:z.2f}" for who, value in zip(column, values, strict=True)],
            hoverinfo="text",
            **parts.STEADY,
        )
        traces = [marks, traces[0].update(showlegend=True)]
    axis = parts.coefficient_axis("Alpha and 95% interval", alphas)
    axis["range"][0] = min([axis["range"][0], *(without.to_numpy()[row, column] - 0.03)])
    figure = parts.with_thresholds(parts.rows_figure(traces, names, axis))
    return figure.update_layout(margin_t=52, height=figure.layout.height + 20, legend_traceorder="reversed")


_MOST_ROWS = 30
# None is a class's colour, and the symbols tell the groups apart too.
_COLOURS = (ACCENT, "#B8860B", MUTED, "#9C5B8F")


def groups_figure(comparison: GroupComparison) -> go.Figure:
    """Agreement within each group, then between each two: the lowest of those, if there are many."""
    between = [each for each in comparison.between if each.beyond_chance.value is not None]
    rows = [*comparison.within.values(), *sorted(between, key=lambda each: each.beyond_chance.value or 0)][:_MOST_ROWS]
    found, short = [each.beyond_chance for each in rows], dict(zip(comparison.within, _names(comparison), strict=True))
    is_within = np.array([each.first == each.second for each in rows])
    marker = {
        "color": np.where(is_within, ACCENT, parts.ALERT).tolist(),
        "symbol": np.where(is_within, "circle", "diamond").tolist(),
        "size": 11,
    }
    trace = parts.coefficient_dots([each.title for each in rows], found, marker=marker)
    figure = parts.rows_figure([trace], rows, parts.coefficient_axis("Agreement beyond chance", found))
    titles = [
        f"Within {short[each.first]}" if within else f"{short[each.first]} with<br>{short[each.second]}"
        for each, within in zip(rows, is_within, strict=True)
    ]
    return figure.update_yaxes(ticktext=titles).update_layout(height=100 + 40 * len(rows))


def group_shares_figure(comparison: GroupComparison) -> go.Figure:
    classes, names = comparison.shown_classes, _names(comparison)
    titles = list(comparison.scaled.banded.data.classes[classes])
    traces = []
    for place, (name, shares) in enumerate(zip(names, comparison.shares.values(), strict=True)):
        shown = shares[classes]
        hover = zip(parts.spelled(titles, 60), shown.value, shown.intervals(), strict=True)
        traces.append(
            parts.dots(
                shown.value,
                shown.low,
                shown.high,
                offset=0.6 * ((place + 0.5) / len(names) - 0.5),
                name=name,
                marker={"color": _COLOURS[place % len(_COLOURS)], "symbol": SYMBOLS[place % len(SYMBOLS)], "size": 10},
                hovertext=[f"{name}<br>{title}: {value:.0%} ({interval})" for title, value, interval in hover],
            )
        )
    figure = parts.rows_figure(traces, titles, parts.share_axis("Share of the group's votes"))
    return figure.update_layout(showlegend=True, height=110 + len(classes) * (16 + 16 * len(names)))


def _names(comparison: GroupComparison) -> list[str]:
    return parts.spelled(comparison.grouping.names, 18)
