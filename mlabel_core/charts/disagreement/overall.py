"""Agreement compared across parts of the data and groups of assessors."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from mlabel_core.charts.disagreement.parts import dots, rows_figure, share_axis
from mlabel_core.charts.theme import ACCENT, MUTED, plain
from mlabel_core.disagreement.coefficients.estimate import Coefficient
from mlabel_core.disagreement.coefficients.splits import Split
from mlabel_core.disagreement.groups.comparison import GroupAgreement


def split_figure(split: Split, overall: Coefficient) -> go.Figure:
    names = list(split.parts)
    alphas = [found.krippendorff_alpha for found in split.parts.values()]
    lowest = min([0.0, *(alpha.low for alpha in alphas if alpha.low is not None)])
    axis = share_axis("Alpha and 95% interval") | {"range": [lowest - 0.03, 1.03], "tickformat": ".1f"}
    figure = rows_figure([_dots(names, alphas, percent=False)], names, axis)
    if overall.value is not None:
        figure.add_vline(overall.value, line={"color": MUTED, "dash": "dot", "width": 1})
        figure.add_annotation(x=overall.value, y=1, yref="paper", yanchor="bottom", text="All items", showarrow=False)
    return figure


def groups_figure(groups: Sequence[GroupAgreement]) -> go.Figure:
    names = [found.title for found in groups]
    trace = _dots(names, [found.percent for found in groups], percent=True)
    return rows_figure([trace], names, share_axis("Percent agreement"), length=40)


def _dots(names: Sequence[str], found: Sequence[Coefficient], *, percent: bool) -> go.Scatter:
    value, low, high = np.array([(each.value, each.low, each.high) for each in found], dtype=float).reshape(-1, 3).T
    hover = [f"{plain(name)}<br>{each.spelled(percent=percent)}" for name, each in zip(names, found, strict=True)]
    return dots(value, low, high, hovertext=hover, marker={"color": ACCENT, "size": 11}, showlegend=False)
