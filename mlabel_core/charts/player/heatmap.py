"""Posteriors as items × classes, for data that has no features to map."""

import numpy as np

from mlabel_core.charts.playback.items import item_names
from mlabel_core.charts.playback.rated import is_fine, shown_overturned
from mlabel_core.charts.playback.recording import Recording, Run
from mlabel_core.charts.player.panel import INK, Panel, Track, axis, look_of, scatter
from mlabel_core.charts.player.points import ITEM_HOVER, TIED, item_hovers
from mlabel_core.charts.theme import plain, translucent

MOST_COLUMNS = 50
MOST_NAMES = 20
_MOST_SPACED = 30


def heatmap_panel(recording: Recording, run: Run, follow: int | None) -> Panel:
    """Returns the panel of items × classes that stands in for the map where there are no features."""
    data, result, look = recording.data, run.result, look_of(run.result)
    items = recording.items if follow is None else np.union1d(recording.items, [follow])
    final = result.probabilities[items]
    items = items[np.lexsort([-final.max(axis=1), np.argsort(look.order)[result.label_positions[items]]])]
    commonest = set(np.argsort(-final.sum(axis=0), kind="stable")[:MOST_COLUMNS].tolist())
    classes = [position for position in look.order if position in commonest or position in look.scale]

    posteriors = run.posteriors(items)[:, :, classes]
    # A fine scale spreads an item's probability too thinly to see, so its cells are shaded against the strongest.
    strength = posteriors / posteriors.max(axis=2, keepdims=True) if is_fine(result) else posteriors
    cells = (look.bands[classes] + 0.99 * strength).round(2).tolist()
    hovers = item_hovers(result, items)
    edge = -0.5 - 0.025 * len(classes)
    marked = np.flatnonzero(shown_overturned(result)[items]).tolist()
    tracks = [
        Track(
            {
                "type": "heatmap",
                "colorscale": look.shades([translucent(colour, 0.04) for colour in look.palette]),
                "zmin": 0,
                "zmax": len(look.palette),
                "showscale": False,
                "xgap": 2 if len(classes) <= _MOST_SPACED else 0,
                "ygap": 1 if len(items) <= _MOST_SPACED else 0,
                # A row is an item, so its story is sent once a row and not once a cell.
                "hoverinfo": "skip",
            },
            {"z": [cells[step.stage] for step in recording.steps]},
        ),
        Track(
            {
                "type": "bar",
                "orientation": "h",
                "x": [len(classes)] * len(items),
                "base": -0.5,
                "width": 1,
                "opacity": 0,
                "showlegend": False,
                "customdata": hovers,
                "hovertemplate": ITEM_HOVER,
            }
        ),
        Track(
            scatter("markers", x=[edge] * len(marked), y=marked, name="overturned", showlegend=bool(marked))
            | {"marker": {"symbol": "triangle-right", "size": 7, "color": INK}, "cliponaxis": False}
        ),
    ]
    if tied := np.flatnonzero(result.is_tied[items]).tolist():
        marks = scatter("markers", x=[edge] * len(tied), y=tied, showlegend=True, cliponaxis=False) | TIED
        tracks.append(Track(marks | {"marker": marks["marker"] | {"size": 7}}))
    if follow is not None:
        row, right = int(np.flatnonzero(items == follow)[0]), len(classes) - 0.5
        reach = 0.5 if len(items) <= _MOST_SPACED else 0.9
        corners = {"x": [-0.5, right, right, -0.5, -0.5], "y": [row + side * reach for side in (-1, -1, 1, 1, -1)]}
        line = {"color": INK, "width": 1.5}
        tracks.append(Track(scatter("lines", line=line, name="followed", showlegend=True, **corners)))

    names = look.names(14)
    row_names = [plain(name) for name in item_names(data, items, 14)] if len(items) <= MOST_NAMES else []
    some = f" Only the {MOST_COLUMNS} commonest classes are shown." if len(classes) < len(data.classes) else ""
    return Panel(
        name="map",
        title="Items by posterior",
        hint=f"A row is an item. Stronger colour is more probable.{some}",
        tracks=tracks,
        xaxis=_named_axis("Rating" if look.scale else "Class", [names[position] for position in classes])
        | {"range": [2 * edge + 0.5, len(classes) - 0.45], "autotickangles": [0, -35, -90]},
        yaxis=_named_axis(None if row_names else "Items, sorted by final label", row_names)
        | {"range": [len(items) + 0.2, -1.2]},
        stacked_height=380,
        motion="redraw",
    )


def _named_axis(title: str | None, names: list[str]) -> dict[str, object]:
    """Returns an axis with these names as its ticks, thinned if there are many."""
    stride = len(names) // (MOST_NAMES + 1) + 1
    ticks = {
        "tickvals": [*range(0, len(names), stride)],
        "ticktext": names[::stride],
        "tickfont": {"size": 11 if len(names) < 15 else 9},
        "ticklabeloverflow": "allow",
    }
    return axis(title, showgrid=False, showticklabels=bool(names), **ticks)
