"""The questions' alphas side by side."""

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.questions.table import Reliability
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import MUTED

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
