"""The coefficients, how the items' votes split, and agreement across parts of the data."""

import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.coefficients.estimate import Coefficient
from mlabel_core.analysis.disagreement.coefficients.overall import Agreement
from mlabel_core.analysis.disagreement.coefficients.splits import Split
from mlabel_core.analysis.disagreement.items import SPLITS, ItemAgreement
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import ACCENT, MUTED, translucent
from mlabel_core.support.wording import counted

_SHORT_TITLES = {
    "krippendorff_alpha": "Alpha",
    "icc_single": "ICC, single",
    "icc_average": "ICC, average",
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
