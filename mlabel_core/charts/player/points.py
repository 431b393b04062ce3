"""Items as points coloured by their posterior: on the map of the features, and on the probability triangle."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlabel_core.charts.playback.items import class_names, item_names, tally
from mlabel_core.charts.playback.plane import GAP, Plane, ranges_around
from mlabel_core.charts.playback.rated import shown_overturned
from mlabel_core.charts.playback.recording import Recording, Run, leads
from mlabel_core.charts.player.panel import (
    INK,
    Look,
    Panel,
    Track,
    axis,
    hidden_axis,
    look_of,
    numbers,
    scatter,
    strands,
)
from mlabel_core.charts.theme import MUTED, PALETTE, plain, translucent
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import TIE_TOLERANCE
from mlabel_core.support.arrays import Floats, Ints

UNSURE = "#B4B8BF"
TIED: dict[str, Any] = {
    "name": "tie: no class leads",
    "marker": {"color": UNSURE, "symbol": "cross", "size": 10},
}
_SHADES = 10
_MOST_DOTTED_REGIONS = 5
# In characters: about three lines of keys, each with a swatch as wide as four.
_LEGEND_ROOM, _SWATCH = 140, 4
_SCALE_KEYS = 6
_CORNERS = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])
ITEM_HOVER = "<b>%{customdata[1]}</b><br>%{customdata[2]}<extra></extra>"


def map_panel(recording: Recording, run: Run, plane: Plane, follow: int | None) -> Panel:
    """Returns the panel of items as points on the plane, coloured by posterior, over the classifier's regions."""
    items = _with(recording.items, follow)
    points = plane.locate(items)
    ranges, look = plane.ranges if plane.wide else ranges_around(points), look_of(run.result)
    x, y = (numbers(points[:, at], high - low) for at, (low, high) in enumerate(ranges))
    marked = np.flatnonzero(shown_overturned(run.result)[items])
    dots = _dots(recording, run, items)
    tracks = [
        *_regions(recording, run, plane, look),
        Track(_rings(len(items), len(marked)) | {"x": [x[at] for at in marked], "y": [y[at] for at in marked]}),
        Track(dots.still | {"x": x, "y": y}, dots.moving),
    ]
    if follow is not None:
        tracks.append(Track(followed_mark() | {"x": x[-1:], "y": y[-1:]}))

    titles = [plain(column, 40) for column in plane.columns] or ["First principal component", "Second component"]
    axes = [
        axis(title, range=ranges[at].tolist(), showgrid=False, showticklabels=bool(plane.columns))
        for at, title in enumerate(titles)
    ]
    return Panel(
        name="map",
        title="Items by posterior",
        hint=("Colour is the likeliest rating." if look.scale else "Grey is unsure.")
        + f" {shading_hint(plane)}" * any(run.regions)
        + (" Point at an item for its class." if not _class_keys(look) else "")
        + (" Small points have no votes." if not recording.data.votes_per_item[items].all() else ""),
        tracks=[*_legend(look, has_ties=any("cross" in step for step in dots.moving["marker.symbol"])), *tracks],
        xaxis=axes[0],
        yaxis=axes[1] if len(axes) > 1 else hidden_axis(*ranges[1]),
        stacked_height=340,
        motion="fade",
    )


def shading_hint(plane: Plane) -> str:
    """Returns the sentence that explains the map's shading."""
    if not plane.wide:
        return "Shading is the classifier's prediction."
    *others, last = (f"{odds / (1 + odds):.0%}" for odds in plane.odds)
    return f"Shades: {', '.join(others)} and {last} sure."


def triangle_panel(recording: Recording, run: Run, follow: int | None) -> Panel:
    """Returns the panel of posteriors over three classes, in which each corner is certainty of one."""
    look, items = look_of(run.result), _with(recording.items, follow)
    order = look.order
    paths = run.posteriors(items)[:, :, order] @ _CORNERS
    marked = shown_overturned(run.result)[items]

    def places(chosen: Any) -> dict[str, list[Any]]:
        by_stage = {name: numbers(paths[:, chosen, at]) for at, name in enumerate("xy")}
        return {name: [values[step.stage] for step in recording.steps] for name, values in by_stage.items()}

    def lines(x: Floats, y: Floats, **line: Any) -> Track:
        return Track(scatter("lines", x=numbers(x), y=numbers(y), line=line))

    # The dotted lines are where two classes tie for the lead.
    ties = np.stack([np.tile(_CORNERS.mean(axis=0), (3, 1)), (_CORNERS + np.roll(_CORNERS, 1, axis=0)) / 2])
    names = [f"<b>{look.names(12)[position]}</b>" for position in order]
    # An unseen marker holds each name clear of the items that gather in its corner.
    unseen = {"size": 26, "opacity": 0}
    corners = scatter("markers+text", x=numbers(_CORNERS[:, 0]), y=numbers(_CORNERS[:, 1]), marker=unseen)
    dots = _dots(recording, run, items)
    tracks = [
        lines(*_CORNERS[[0, 1, 2, 0]].T, color=UNSURE, width=1),
        lines(strands(ties[..., 0]), strands(ties[..., 1]), color=UNSURE, width=1, dash="dot"),
        lines(strands(paths[..., 0]), strands(paths[..., 1]), color=translucent(UNSURE, 0.3), width=1),
        Track(corners | {"text": names, "textposition": ["middle left", "middle right", "middle right"]}),
        Track(_rings(len(items), 0), places(marked)),
        Track(dots.still, {"marker.color": dots.moving["marker.color"], **places(slice(None))}),
    ]
    if follow is not None:
        tracks.append(Track(followed_mark() | {"showlegend": False}, places([-1])))
    return Panel(
        name="triangle",
        title="Probability triangle",
        hint="A corner is certainty.",
        tracks=tracks,
        xaxis=hidden_axis(-0.17, 1.17),
        yaxis=hidden_axis(-0.08, 0.95) | {"scaleanchor": "x"},
        stacked_height=280,
    )


def item_hovers(result: Result, items: Ints) -> list[list[Any]]:
    """Returns, for each item, its position, name and hover text. A click reports the position."""
    data = result.data

    def story(item: int) -> str:
        label = "a tie" if result.is_tied[item] else plain(class_names(data, 30)[result.label_positions[item]])
        return f"Votes: {plain(tally(data, item))}<br>Final label: {label} ({result.probabilities[item].max():.0%})"

    names = item_names(data, items, 60)
    return [[item, plain(name), story(item)] for item, name in zip(items.tolist(), names, strict=True)]


def followed_mark() -> dict[str, Any]:
    """Returns the trace of the square that marks the followed item."""
    marker = {"symbol": "square-open", "size": 24, "color": INK, "line": {"width": 2.5}}
    return scatter("markers", marker=marker, name="followed", showlegend=True, cliponaxis=False)


def _with(items: Ints, follow: int | None) -> Ints:
    """Returns the items' positions with the followed item last, so that it is always drawn and on top."""
    return items if follow is None else np.append(items[items != follow], follow)


def _dot_size(n_items: int) -> int:
    """Returns the size in pixels of a dot, among so many."""
    return 13 if n_items <= 40 else 9 if n_items <= 300 else 7


def _dots(recording: Recording, run: Run, items: Ints) -> Track:
    """Returns the track of the items' dots, whose colours and symbols follow their posteriors."""
    look, posteriors = look_of(run.result), run.posteriors(items)
    labels, lead = posteriors.argmax(axis=2), leads(posteriors)
    # On a scale, a close second is a neighbour and no cause for doubt.
    strength = np.where(lead > TIE_TOLERANCE, 1, 0) if look.scale else np.sqrt(lead)
    colours = (look.bands[labels] + np.round(strength * (_SHADES - 1)) * 0.99 / (_SHADES - 1)).round(2).tolist()
    symbols = np.where(lead > TIE_TOLERANCE, np.array(look.symbols)[labels], "cross").tolist()
    marker = {
        "size": _dot_size(len(items)),
        "opacity": 1,
        "line": {"width": 0},
        "colorscale": look.shades([UNSURE] * len(look.palette)),
        "cmin": 0,
        "cmax": len(look.palette),
    }
    if not (voted := recording.data.votes_per_item[items] > 0).all():
        marker["size"] = np.where(voted, _dot_size(len(items)) + 2, _dot_size(len(items)) - 3).tolist()
    return Track(
        scatter("markers", marker=marker, customdata=item_hovers(run.result, items), hovertemplate=ITEM_HOVER),
        {
            "marker.color": [colours[step.stage] for step in recording.steps],
            "marker.symbol": [symbols[step.stage] for step in recording.steps],
        },
    )


def _rings(n_items: int, in_legend: int) -> dict[str, Any]:
    """Returns the trace of the rings that mark overturned items."""
    marker = {"symbol": "circle-open", "size": _dot_size(n_items) + 7, "color": INK, "line": {"width": 1.2}}
    return scatter("markers", marker=marker, name="overturned", showlegend=bool(in_legend))


def _class_keys(look: Look) -> list[int]:
    """Returns the classes for the legend: none if they would crowd out the map, and of a fine scale only a few."""
    if len(look.order) <= len(PALETTE):
        return look.order
    if look.scale:
        places = np.unique(np.linspace(0, len(look.scale) - 1, _SCALE_KEYS).round().astype(int))
        return [look.scale[at] for at in places]
    return look.order if sum(len(name) + _SWATCH for name in look.names(18)) <= _LEGEND_ROOM else []


def _legend(look: Look, *, has_ties: bool) -> list[Track]:
    """Returns empty tracks that put the classes, and ties if there are any, in the legend."""
    names = look.names(18)
    keys = [
        {"name": names[at], "marker": {"color": look.colours[at], "symbol": look.symbols[at], "size": 10}}
        for at in _class_keys(look)
    ]
    return [
        Track(scatter("markers", x=[None], y=[None], showlegend=True) | key)
        for key in keys + ([TIED] if has_ties else [])
    ]


def _regions(recording: Recording, run: Run, plane: Plane, look: Look) -> list[Track]:
    """Returns a track of decision regions for each colour, and the first boundary dotted to show how far it moved."""
    colours = look.colours
    spans = np.diff(plane.ranges)[:, 0]

    def outlines(by_iteration: Sequence[list[Floats]]) -> dict[str, list[Any]]:
        joined = [np.vstack(parts or [GAP]) for parts in by_iteration]
        by_axis = {name: [numbers(points[:, at], spans[at]) for points in joined] for at, name in enumerate("xy")}
        return {name: [values[step.model] for step in recording.steps] for name, values in by_axis.items()}

    tracks = []
    for colour in sorted({colours[position] for drawn in run.regions for position in drawn}):
        own = [[region for at, region in drawn.items() if colours[at] == colour] for drawn in run.regions]
        filled = scatter("lines", fill="toself", fillcolor=translucent(colour, 0.09))
        edge = {"color": translucent(MUTED, 0.6), "width": 1}
        tracks += [
            *(
                Track(
                    filled | {"line": {"width": 0}}, outlines([[region.clear[at] for region in each] for each in own])
                )
                for at in range(len(plane.odds))
            ),
            Track(filled | {"line": edge}, outlines([[region.whole for region in each] for each in own])),
        ]
    if (
        not plane.wide
        and len(run.regions) > 2
        and run.result.iterations > 1
        and 1 < len(run.regions[1]) <= _MOST_DOTTED_REGIONS
    ):
        first = [region.whole for region in run.regions[1].values()][:-1]
        line = {"color": INK, "width": 1, "dash": "dot"}
        ghost = scatter("lines", line=line, opacity=0.55, name="first boundary", showlegend=True, legendrank=2000)
        tracks.append(Track(ghost, outlines([[], [], *[first] * (len(run.regions) - 2)])))
    return tracks
