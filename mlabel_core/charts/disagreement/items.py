"""Who voted for what on a few items."""

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.items import Grid
from mlabel_core.charts.disagreement.parts import STEADY, column_axis, named_axis, spelled
from mlabel_core.charts.theme import MUTED, class_colours, class_symbols, themed
from mlabel_core.data.dataset import Dataset, Names

_MOST_IN_LEGEND = 12


def grid_figure(grid: Grid, data: Dataset, assessors: Names) -> go.Figure:
    """A vote's `customdata` holds its item's position."""
    items, voters = list(data.items[grid.items]), list(assessors[grid.assessors])
    colours, symbols, n_classes = class_colours(data.classes), class_symbols(data.classes), len(data.classes)
    choice, present = np.minimum(grid.choice, n_classes), set(grid.choice.tolist())
    legend, item_names, voter_names = spelled(data.classes, 24), spelled(items, 40), spelled(voters, 40)
    chosen = [data.choice_name(each) for each in grid.choice]
    written, hovered = spelled(chosen, 14), spelled(chosen, 60)
    series = [
        (position, legend[position], colours[position], symbols[position])
        for position in grid.class_order.tolist()
        if position in present
    ]
    if (choice == n_classes).any():
        series.append((n_classes, "Several classes", MUTED, "circle-open"))
    # Past a dozen classes nobody can match markers to a legend, so the names are written out where they fit.
    is_written = len(series) > _MOST_IN_LEGEND and len(voters) <= 10
    figure = go.Figure()
    for position, name, colour, symbol in series:
        votes = np.flatnonzero(choice == position)
        rows, columns = grid.row[votes], grid.column[votes]
        figure.add_scatter(
            x=columns,
            y=rows,
            mode="markers+text" if is_written else "markers",
            name=name,
            marker={"color": colour, "symbol": symbol, "size": 12},
            text=[written[vote] for vote in votes],
            textposition="middle right",
            hovertext=[
                f"{voter_names[column]} on {item_names[row]}:<br><b>{hovered[vote]}</b>"
                for row, column, vote in zip(rows, columns, votes, strict=True)
            ],
            hoverinfo="text",
            customdata=grid.items[rows, None].tolist(),
            **STEADY,
        )
    legend_height = 0 if is_written else min(40 + 4 * len(series), 240)
    return themed(
        figure,
        height=150 + 20 * len(items) + legend_height,
        xaxis=column_axis(voters, "Assessor") | {"showgrid": True},
        yaxis=named_axis(items, length=18, title="Item", down=True) | {"showgrid": True},
        showlegend=not is_written,
        legend={"y": 0, "yanchor": "top", "maxheight": legend_height + 40},
    )
