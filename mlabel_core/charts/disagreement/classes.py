"""Which classes are confused, how firm each class is, and who voted for which class on a few items."""

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.items import Grid
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import MUTED, themed
from mlabel_core.data.dataset import Dataset
from mlabel_core.support.wording import counted

_MOST_IN_LEGEND = 12


def confusion_figure(classes: ClassAgreement, chosen: tuple[int, int] | None = None) -> go.Figure:
    """Returns the matrix of confusions, with the `chosen` cell outlined. A cell's `customdata` is its two classes."""
    drawn, (shares, items) = classes.drawn, classes.matrix()
    names, titles = list(classes.data.classes[drawn]), ("When one vote is for", "another is for")
    figure = parts.confusion_figure(shares, names, titles, lambda *cell: counted(items[cell], "item"), drawn)
    if chosen is not None and np.isin(chosen, drawn).all():
        y, x = (drawn.tolist().index(position) for position in chosen)
        figure.add_shape(x0=x - 0.5, x1=x + 0.5, y0=y - 0.5, y1=y + 0.5, line={"color": "#777", "width": 3})
    return figure


def class_agreement_figure(classes: ClassAgreement) -> go.Figure:
    """Returns a figure of how often a second vote confirms each class, the least often first."""
    drawn = classes.drawn[np.argsort(classes.confirmed.value[classes.drawn], kind="stable")]
    names, marker = list(classes.data.classes[drawn]), parts.class_marker(classes.data, drawn)
    dots = parts.dots(names, classes.confirmed.at(drawn), True, marker=marker)
    traces = [parts.ticks(classes.by_chance[drawn], "By chance alone"), dots]
    return parts.rows_figure(traces, names, parts.share_axis("Confirmed by a second vote"))


def grid_figure(grid: Grid, data: Dataset) -> go.Figure:
    """Returns a figure with a marker for each vote in the grid. A vote's `customdata` holds its item's position."""
    assert data.assessors is not None
    items, voters = list(data.items[grid.items]), list(data.assessors[grid.assessors])
    classes, legend = grid.class_order[np.isin(grid.class_order, grid.choice)], parts.spelled(data.classes, 24)
    marker = parts.class_marker(data, classes)
    series = [*zip(classes, [legend[at] for at in classes], marker["color"], marker["symbol"], strict=True)]
    if (choice := np.minimum(grid.choice, len(legend))).max() == len(legend):
        series.append((len(legend), "Several classes", MUTED, "circle-open"))
    chosen = [*map(data.choice_name, grid.choice)]
    item_names = parts.spelled(items, 40)
    voter_names = parts.spelled(voters, 40)
    cells = zip(grid.row, grid.column, parts.spelled(chosen, 60), strict=True)
    hover = np.array([f"{voter_names[column]} on {item_names[row]}:<br><b>{vote}</b>" for row, column, vote in cells])
    # Past a dozen classes nobody can match markers to a legend, so the names are written out where they fit.
    is_written, written = len(series) > _MOST_IN_LEGEND and len(voters) <= 10, np.array(parts.spelled(chosen, 14))
    style = {"mode": "markers+text" if is_written else "markers", "textposition": "middle right", "hoverinfo": "text"}
    traces = []
    for position, name, colour, symbol in series:
        votes = choice == position
        places = {
            "x": grid.column[votes],
            "y": grid.row[votes],
            "customdata": grid.items[grid.row[votes], None].tolist(),
        }
        texts = {"name": name, "text": written[votes], "hovertext": hover[votes]}
        traces.append(
            go.Scatter(marker={"color": colour, "symbol": symbol, "size": 12}, **places | texts | style, **parts.STEADY)
        )
    legend_height = 0 if is_written else min(40 + 4 * len(series), 240)
    return themed(
        go.Figure(traces),
        height=150 + 20 * len(items) + legend_height,
        xaxis=parts.column_axis(voters, "Assessor") | {"showgrid": True},
        yaxis=parts.named_axis(items, length=18, title="Item", down=True) | {"showgrid": True},
        showlegend=not is_written,
        legend={"y": 0, "yanchor": "top", "maxheight": legend_height + 40},
    )
