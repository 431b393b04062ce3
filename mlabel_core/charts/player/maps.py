"""The panels of all items, coloured by posterior: the map of the features, the triangle of three classes, and the
heatmap that stands in for the map where there are no features.
"""

import numpy as np

from mlabel_core.analysis.outcome.items import has_fine_scale, tally
from mlabel_core.charts.player.panel import Attributes, Panel, Track, axis, coordinates, hidden_axis, scatter, strands
from mlabel_core.charts.player.plane import GAP, Plane, ranges_around
from mlabel_core.charts.player.recording import Look, Run
from mlabel_core.charts.theme import INK, MUTED, PALETTE, UNSURE, plain, translucent
from mlabel_core.inference.scoring import TIE_TOLERANCE
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import told_apart

MOST_COLUMNS = 50
MOST_NAMES = 20
_MOST_SPACED = 30
_MOST_DOTTED_REGIONS = 5
# In characters: about three lines of keys, each with a swatch as wide as four.
_LEGEND_ROOM, _SWATCH = 140, 4
_SHADES = 10
_SCALE_KEYS = 6
_CORNERS = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])
_TIE: Attributes = {"name": "tie: no class leads", "marker_color": UNSURE, "marker_symbol": "cross"}
_SQUARE: Attributes = {"marker_symbol": "square-open", "marker_size": 24, "marker_color": INK, "marker_line_width": 2.5}


def map_panel(run: Run, plane: Plane, follow: int | None) -> Panel:
    """Returns a `Panel` (an animated chart) of items as points placed by their features and coloured by posterior, over
    the classifier's decision regions.
    """
    items, look = _with_last(run.items, follow), run.look
    points = plane.locate(items)
    marked = run.overturned[items]
    ranges = plane.ranges if plane.wide else ranges_around(points)
    spans = np.diff(ranges)[:, 0].tolist()
    dots = _dots(run, items)
    keys = _class_keys(look)
    ties = [_TIE] if any("cross" in step["marker_symbol"] for step in dots.steps) else []
    legend = [scatter("markers", x=[None], y=[None], marker_size=10, **key) for key in keys + ties]
    rings = scatter("markers", showlegend=bool(marked.any()), **_rings(items), **coordinates(points[marked], spans))
    tracks = [*legend, *_regions(run, plane), rings, Track(dots.still | coordinates(points, spans), dots.steps)]
    if follow is not None:
        square = _SQUARE | coordinates(points[-1:], spans)
        tracks.append(scatter("markers", name="followed", cliponaxis=False, **square))

    titles = [plain(column, 40) for column in plane.columns] or ["First principal component", "Second component"]
    style = {"showgrid": False, "showticklabels": bool(plane.columns)}
    xaxis = axis(titles[0], range=ranges[0].tolist(), **style)
    yaxis = axis(titles[1], range=ranges[1].tolist(), **style) if len(titles) > 1 else hidden_axis(*ranges[1])
    hint = "Colour is the likeliest rating." if look.scale else "Grey is unsure."
    hint += f" {shading_hint(plane)}" if any(run.regions) else ""
    hint += "" if keys else " Point at an item for its class."
    hint += "" if run.data.votes_per_item[items].all() else " Small points have no votes."
    return Panel("map", "Items by posterior", hint, tracks, xaxis, yaxis, stacked_height=340, motion="fade")


def shading_hint(plane: Plane) -> str:
    """Returns the sentence that explains how the classifier's decision regions are shaded behind the items."""
    *others, last = (f"{odds / (1 + odds):.0%}" for odds in plane.odds)
    return f"Shades: {', '.join(others)} and {last} sure." if plane.wide else "Shading is the classifier's prediction."


def triangle_panel(run: Run, follow: int | None) -> Panel:
    """Returns a `Panel` (an animated chart) of the items' posteriors over three classes as points in a triangle, in
    which each corner is certainty of one class.
    """
    items = _with_last(run.items, follow)
    dots = _dots(run, items)
    paths = run.posteriors(items)[:, :, run.look.order] @ _CORNERS
    places = run.clock.by_stage([coordinates(points) for points in paths])
    moving = [place | {"marker_color": step["marker_color"]} for place, step in zip(places, dots.steps, strict=True)]
    ringed = run.clock.by_stage([coordinates(points[run.overturned[items]]) for points in paths])
    # The dotted lines are where two classes tie for the lead.
    ties = np.stack([np.tile(_CORNERS.mean(axis=0), (3, 1)), (_CORNERS + np.roll(_CORNERS, 1, axis=0)) / 2])
    names = [f"<b>{name}</b>" for name in run.look.names(12, run.look.order)]
    # An unseen marker holds each name clear of the items that gather in its corner.
    corners: Attributes = coordinates(_CORNERS) | {"marker_size": 26, "marker_opacity": 0}

    def lines(points: Floats, **style: object) -> Track:
        """Returns the track of thin lines, from an array of points × lines × 2."""
        return scatter("lines", (), x=strands(points[..., 0]), y=strands(points[..., 1]), line_width=1, **style)

    tracks = [
        lines(_CORNERS[[0, 1, 2, 0], None], line_color=UNSURE),
        lines(ties, line_color=UNSURE, line_dash="dot"),
        lines(paths, line_color=translucent(UNSURE, 0.3)),
        scatter("markers+text", text=names, textposition=["middle left", "middle right", "middle right"], **corners),
        scatter("markers", ringed, showlegend=False, **_rings(items)),
        Track(dots.still, moving),
    ]
    if follow is not None:
        followed = run.clock.by_stage([coordinates(points[-1:]) for points in paths])
        tracks.append(scatter("markers", followed, cliponaxis=False, **_SQUARE))
    xaxis = hidden_axis(-0.17, 1.17)
    yaxis = hidden_axis(-0.08, 0.95) | {"scaleanchor": "x"}
    return Panel("triangle", "Probability triangle", "A corner is certainty.", tracks, xaxis, yaxis, stacked_height=280)


def heatmap_panel(run: Run, follow: int | None) -> Panel:
    """Returns a `Panel` (an animated chart) with a row per item and a column per class, shaded by posterior."""
    result = run.result
    look = run.look
    items = np.sort(_with_last(run.items, follow))
    final = result.probabilities[items]
    items = items[np.lexsort([-final.max(axis=1), np.argsort(look.order)[result.label_positions[items]]])]
    commonest = set(np.argsort(-final.sum(axis=0), kind="stable")[:MOST_COLUMNS].tolist())
    classes = [position for position in look.order if position in commonest or position in look.scale]

    posteriors = run.posteriors(items)[:, :, classes]
    # A fine scale spreads an item's probability too thinly to see, so its cells are shaded against the strongest.
    strength = posteriors / posteriors.max(axis=2, keepdims=True) if has_fine_scale(result) else posteriors
    shades = run.clock.by_stage([{"z": z} for z in (look.bands[classes] + 0.99 * strength).round(2).tolist()])
    colours = look.colour_scale([translucent(colour, 0.04) for colour in look.palette])
    cells = {"type": "heatmap", "colorscale": colours, "zmin": 0, "zmax": len(look.palette), "showscale": False}
    gaps = {"xgap": 2 if len(classes) <= _MOST_SPACED else 0, "ygap": 1 if len(items) <= _MOST_SPACED else 0}
    # A row is an item, so an unseen bar over each row takes the hover, and its text is not sent for every cell.
    rows = {"type": "bar", "orientation": "h", "x": [len(classes)] * len(items), "base": -0.5, "width": 1, "opacity": 0}
    tracks = [Track(cells | gaps | {"hoverinfo": "skip"}, shades), Track(rows | _hovers(run, items))]

    edge = -0.5 - 0.025 * len(classes)
    arrow: Attributes = {"name": "overturned", "marker_symbol": "triangle-right", "marker_color": INK}
    for is_marked, mark in ((run.overturned, arrow), (result.is_tied, _TIE)):
        if marked := np.flatnonzero(is_marked[items]).tolist():
            tracks.append(scatter("markers", x=[edge] * len(marked), y=marked, marker_size=7, cliponaxis=False, **mark))
    if follow is not None:
        row, right = items.tolist().index(follow), len(classes) - 0.5
        reach = 0.5 if len(items) <= _MOST_SPACED else 0.9
        x, y = [-0.5, right, right, -0.5, -0.5], [row + side * reach for side in (-1, -1, 1, 1, -1)]
        tracks.append(scatter("lines", x=x, y=y, name="followed", line_color=INK, line_width=1.5))

    names = [*map(plain, told_apart(run.data.items[items], 14))] if len(items) <= MOST_NAMES else []
    xaxis = _named_axis("Rating" if look.scale else "Class", look.names(14, classes))
    xaxis |= {"range": [2 * edge + 0.5, len(classes) - 0.45], "autotickangles": [0, -35, -90]}
    yaxis = _named_axis(None if names else "Items, sorted by final label", names) | {"range": [len(items) + 0.2, -1.2]}
    hint = "A row is an item. Stronger colour is more probable."
    hint += f" Only the {MOST_COLUMNS} commonest classes are shown." if len(classes) < len(look.order) else ""
    return Panel("map", "Items by posterior", hint, tracks, xaxis, yaxis, stacked_height=380, motion="redraw")


def _named_axis(title: str | None, names: list[str]) -> Attributes:
    """Returns a dict for a plotly axis with these names as its ticks, thinned if there are many."""
    stride = len(names) // (MOST_NAMES + 1) + 1
    font = {"size": 11 if len(names) < 15 else 9}
    ticks = {"tickvals": [*range(0, len(names), stride)], "ticktext": names[::stride], "tickfont": font}
    return axis(title, showgrid=False, showticklabels=bool(names), ticklabeloverflow="allow", **ticks)


def _with_last(items: Ints, follow: int | None) -> Ints:
    """Returns an array of the items' positions with any item `follow` last, so that it is always drawn and on top."""
    return items if follow is None else np.append(items[items != follow], follow)


def _hovers(run: Run, items: Ints) -> Attributes:
    """Returns a dict of the plotly trace attributes that show each item's name, votes and label on hover, and report
    the item's position on a click.
    """
    result = run.result
    rows = []
    labels = run.look.names(30, result.label_positions[items])
    for item, name, label in zip(items.tolist(), told_apart(run.data.items[items], 60), labels, strict=True):
        final = f"{'a tie' if result.is_tied[item] else label} ({result.probabilities[item].max():.0%})"
        rows.append([item, plain(name), f"Votes: {plain(tally(run.data, item))}<br>Final label: {final}"])
    template = "<b>%{customdata[1]}</b><br>%{customdata[2]}<extra></extra>"
    return {"customdata": rows, "hovertemplate": template, "showlegend": False}


def _dot_size(items: Ints) -> int:
    """Returns the size in pixels of a dot, which is smaller the more items there are."""
    return 13 if len(items) <= 40 else 9 if len(items) <= 300 else 7


def _dots(run: Run, items: Ints) -> Track:
    """Returns a `Track` (an animated plotly trace) of the items' dots, as yet without coordinates, whose colours and
    symbols follow their posteriors.
    """
    look, posteriors = run.look, run.posteriors(items)
    # The column of zeros is the runner-up where there is only one class.
    ranked = np.partition(np.pad(posteriors, [(0, 0), (0, 0), (1, 0)]), -2)
    lead = ranked[..., -1] - ranked[..., -2]
    labels = posteriors.argmax(axis=2)
    is_clear = lead > TIE_TOLERANCE
    # On a scale, a close second is a neighbour and no cause for doubt.
    strength = np.where(is_clear, 1, 0) if look.scale else np.sqrt(lead)
    colours = (look.bands[labels] + np.round(strength * (_SHADES - 1)) * 0.99 / (_SHADES - 1)).round(2).tolist()
    symbols = np.where(is_clear, np.array(look.symbols)[labels], "cross").tolist()
    stages = [{"marker_color": one, "marker_symbol": other} for one, other in zip(colours, symbols, strict=True)]
    voted = run.data.votes_per_item[items] > 0
    size = _dot_size(items)
    sizes = size if voted.all() else np.where(voted, size + 2, size - 3).tolist()
    shades = {"colorscale": look.colour_scale([UNSURE] * len(look.palette)), "cmin": 0, "cmax": len(look.palette)}
    marker = {"size": sizes, "opacity": 1, "line": {"width": 0}, **shades}
    return scatter("markers", run.clock.by_stage(stages), marker=marker, **_hovers(run, items))


def _rings(items: Ints) -> Attributes:
    """Returns a dict of the plotly trace attributes for the rings around overturned items, whose label is not their
    most voted class. The rings are sized to fit these items' dots.
    """
    ring = {"marker_symbol": "circle-open", "marker_color": INK, "marker_line_width": 1.2}
    return {"name": "overturned", "marker_size": _dot_size(items) + 7, **ring}


def _class_keys(look: Look) -> list[Attributes]:
    """Returns a list with a dict of the legend's name and marker for each class. Of a long rating scale it has only a
    few, and it is empty if the names would crowd out the plot.
    """
    shown = look.order
    if len(shown) > len(PALETTE) and look.scale:
        places = np.unique(np.linspace(0, len(look.scale) - 1, _SCALE_KEYS).round().astype(int))
        shown = [look.scale[at] for at in places]
    elif len(shown) > len(PALETTE) and sum(len(name) + _SWATCH for name in look.names(18, shown)) > _LEGEND_ROOM:
        return []
    keys = zip(shown, look.names(18, shown), strict=True)
    return [{"name": name, "marker_color": look.colours[at], "marker_symbol": look.symbols[at]} for at, name in keys]


def _regions(run: Run, plane: Plane) -> list[Track]:
    """Returns a list of `Track`s (animated plotly traces) that shade the classifier's decision regions in each class's
    colour, and may dot the first boundary to show how far it moved.
    """

    def outlined(by_iteration: list[list[Floats]], **style: object) -> Track:
        """Returns the track that draws each iteration's outlines in turn."""
        joined = [coordinates(np.vstack(outlines or [GAP]), plane.spans.tolist()) for outlines in by_iteration]
        return scatter("lines", run.clock.by_model(joined), **style)

    colours = run.look.colours
    regions = run.regions
    tracks = []
    edges = [{"width": 0}] * len(plane.odds) + [{"color": translucent(MUTED, 0.6), "width": 1}]
    for colour in sorted({colours[position] for drawn in regions for position in drawn}):
        for shade, edge in enumerate(edges):
            own = [[region[shade] for at, region in drawn.items() if colours[at] == colour] for drawn in regions]
            tracks.append(outlined(own, fill="toself", fillcolor=translucent(colour, 0.09), line=edge))
    has_moved = len(regions) > 2 and run.result.iterations > 1
    if has_moved and not plane.wide and 1 < len(regions[1]) <= _MOST_DOTTED_REGIONS:
        first = [region[-1] for region in regions[1].values()][:-1]
        from_second = [[], [], *[first] * (len(regions) - 2)]
        dotted = {"line_color": INK, "line_width": 1, "line_dash": "dot", "opacity": 0.55}
        tracks.append(outlined(from_second, name="first boundary", legendrank=2000, **dotted))
    return tracks
