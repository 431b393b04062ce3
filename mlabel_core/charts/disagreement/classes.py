"""Which classes are confused, how firm each class is, and who voted for which class on a few items."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.items import Grid
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.disagreement.parts import STEADY, column_axis, named_axis, spelled
from mlabel_core.charts.theme import MUTED, class_colours, class_symbols, themed
from mlabel_core.data.dataset import Dataset
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted


def confusion_figure(classes: ClassAgreement, chosen: tuple[int, int] | None = None) -> go.Figure:
    """A cell's `customdata` is its two classes' positions. `chosen` is outlined."""
    drawn, (shares, items) = classes.drawn, classes.matrix()
    names = list(classes.data.classes[drawn])
    diagonal = np.eye(len(drawn), dtype=bool)
    top = max(1.4 * shares[~diagonal].max(initial=0), 0.25)
    row, column = np.indices(shares.shape).reshape(2, -1)
    spelled = parts.spelled(names, 40)
    hover = [
        f"After a vote for {spelled[one]},<br>another is for {spelled[other]} {shares[one, other]:.0%} of the time"
        f"<br>{counted(items[one, other], 'item')}"
        for one, other in zip(row, column, strict=True)
    ]
    traces = [
        *parts.confusion_cells(shares, top=top),
        *parts.numbers(shares, np.where(items > 0, shares / np.where(diagonal, 1, top), np.nan), ".0%"),
        parts.targets(row, column, hover, customdata=np.column_stack([drawn[row], drawn[column]]).tolist()),
    ]
    figure = parts.matrix_figure(traces, names, across="…another is for (%)", down="When one vote is for…")
    if chosen is not None and np.isin(chosen, drawn).all():
        y, x = (drawn.tolist().index(position) for position in chosen)
        figure.add_shape(
            type="rect", x0=x - 0.5, x1=x + 0.5, y0=y - 0.5, y1=y + 0.5, line={"color": "#777", "width": 3}
        )
    return figure


def class_agreement_figure(classes: ClassAgreement) -> go.Figure:
    drawn = classes.drawn[np.argsort(classes.confirmed.value[classes.drawn], kind="stable")]
    shares, names = classes.confirmed[drawn], list(classes.data.classes[drawn])
    hover = [
        f"{name}: {value:.0%} ({interval})<br>{counted(count, 'vote')}"
        for name, value, interval, count in zip(
            parts.spelled(names, 60), shares.value, shares.intervals(), shares.count, strict=True
        )
    ]
    marker = class_marker(classes.data, drawn)
    traces = [
        parts.ticks(classes.by_chance[drawn], "By chance alone"),
        parts.dots(shares.value, shares.low, shares.high, marker=marker, hovertext=hover, showlegend=False),
    ]
    figure = parts.rows_figure(traces, names, parts.share_axis("Confirmed by a second vote"))
    return figure.update_layout(showlegend=True)


def class_marker(data: Dataset, positions: Ints) -> dict[str, Any]:
    """Returns a plotly marker with the colour and symbol of each of these classes."""
    colours, symbols = (of(data.classes, data.origin.later_classes) for of in (class_colours, class_symbols))
    return {
        "color": [colours[position] for position in positions],
        "symbol": [symbols[position] for position in positions],
        "size": 12 if len(positions) <= 25 else 9,
    }


_MOST_IN_LEGEND = 12


def grid_figure(grid: Grid, data: Dataset) -> go.Figure:
    """A vote's `customdata` holds its item's position."""
    assert data.assessors is not None
    items, voters = list(data.items[grid.items]), list(data.assessors[grid.assessors])
    n_classes = len(data.classes)
    marker = class_marker(data, np.arange(n_classes))
    choice, present = np.minimum(grid.choice, n_classes), set(grid.choice.tolist())
    legend, item_names, voter_names = spelled(data.classes, 24), spelled(items, 40), spelled(voters, 40)
    chosen = [data.choice_name(each) for each in grid.choice]
    written, hovered = spelled(chosen, 14), spelled(chosen, 60)
    series = [
        (position, legend[position], marker["color"][position], marker["symbol"][position])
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
