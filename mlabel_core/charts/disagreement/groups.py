"""Groups of assessors side by side."""

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.groups.comparison import Comparison
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import ACCENT, MUTED, SYMBOLS

_MOST_ROWS = 30
# None is a class's colour, and the symbols tell the groups apart too.
_COLOURS = (ACCENT, "#B8860B", MUTED, "#9C5B8F")


def groups_figure(comparison: Comparison) -> go.Figure:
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


def group_shares_figure(comparison: Comparison) -> go.Figure:
    classes, names = comparison.shown_classes, _names(comparison)
    titles = list(comparison.gauge.data.classes[classes])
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


def _names(comparison: Comparison) -> list[str]:
    return parts.spelled(comparison.grouping.names, 18)
