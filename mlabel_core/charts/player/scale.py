"""One item's posterior over an ordered scale, with its ratings above and its score beneath."""

import numpy as np

from mlabel_core.charts.playback.rated import RatedItem, is_fine, rated_item
from mlabel_core.charts.playback.recording import Recording, Run
from mlabel_core.charts.player.panel import INK, Panel, Track, axis, look_of, numbers, scatter, strands
from mlabel_core.charts.theme import MUTED
from mlabel_core.data.scales import Scale
from mlabel_core.support.arrays import Floats

MOST_RATINGS = 30
# Characters that the ticks' names share.
_TICK_ROOM = 56


def scale_panel(recording: Recording, run: Run, scale: Scale, item: int) -> Panel:
    """Returns the panel of one item's posterior as bars along the scale, with its ratings and score."""
    look, rated = look_of(run.result), rated_item(run.result, scale, item)
    heights = run.posteriors(np.array([item]))[:, 0, scale.classes]
    # A fine scale ends far lower than it starts, on its few votes, which are then cut off.
    top = min(1.0, 1.5 * heights[-1].max()) if is_fine(run.result) else 1.0
    step, span = float(np.median(np.diff(np.unique(scale.values)))), float(np.ptp(scale.values))
    names = look.names(max(_TICK_ROOM // len(scale.values), 4))
    ticks = {"tickvals": scale.values.tolist(), "ticktext": [names[at] for at in scale.classes]}
    bars = {
        "type": "bar",
        "x": scale.values.tolist(),
        "width": 0.85 * step,
        "marker": {"color": [look.colours[at] for at in scale.classes], "line": {"width": 0}},
        "hovertext": [look.names(30)[at] for at in scale.classes],
        "hovertemplate": "%{hovertext}: %{customdata:.1%}<extra></extra>",
        "showlegend": False,
    }
    by_step = [heights[each.stage] for each in recording.steps]
    moving = {
        "y": [numbers(np.minimum(shares, top), top) for shares in by_step],
        "customdata": [numbers(shares, 0.5) for shares in by_step],
    }
    reached = np.concatenate([scale.values, () if rated.adjusted is None else rated.adjusted[:MOST_RATINGS]])
    margin = max(0.6 * step, 0.03 * span)
    return Panel(
        name="scale",
        title="Posterior over the scale",
        tracks=[Track(bars, moving), *_ratings(rated, top, span), *_score(rated, top, span)],
        xaxis=axis(
            "Rating",
            range=[reached.min() - margin, reached.max() + margin],
            tickangle=0,
            showgrid=False,
            **({} if is_fine(run.result) else ticks),
        ),
        yaxis=axis("Posterior", range=[-0.18 * top, 1.42 * top], tickvals=[0, top / 2, top], tickformat=".0%"),
        share=1.5,
        stacked_height=230,
        motion="redraw",
    )


def _ratings(rated: RatedItem, top: float, span: float) -> list[Track]:
    """Returns the tracks of an item's ratings, each joined to where it counts once leniency is taken off."""
    given = rated.ratings[:MOST_RATINGS]
    if not len(given):
        return []
    rows = top * np.linspace(1.1, 1.35, len(given))

    def marks(values: Floats, name: str, symbol: str) -> Track:
        marker = {"symbol": symbol, "size": 7, "color": INK}
        return Track(scatter("markers", x=numbers(values, span), y=numbers(rows, top), marker=marker) | _key(name))

    if rated.adjusted is None:
        return [marks(given, "rating", "circle-open")]
    adjusted = rated.adjusted[:MOST_RATINGS]
    x, y = numbers(strands(np.stack([given, adjusted])), span), numbers(strands(np.stack([rows, rows])), top)
    return [
        Track(scatter("lines", x=x, y=y, line={"color": MUTED, "width": 1})),
        marks(given, "rating", "circle-open"),
        marks(adjusted, "less leniency", "circle"),
    ]


def _score(rated: RatedItem, top: float, span: float) -> list[Track]:
    """Returns the tracks of an item's score and its interval, or none if it has no score."""
    if rated.score is None:
        return []
    score, low, high = numbers(np.array(rated.score), span)
    marker = {"symbol": "diamond", "size": 9, "color": INK}
    return [
        Track(scatter("lines", x=[low, high], y=[-0.1 * top] * 2, line={"color": INK, "width": 1.5})),
        Track(scatter("markers", x=[score], y=[-0.1 * top], marker=marker) | _key("final score, 95% interval")),
    ]


def _key(name: str) -> dict[str, object]:
    """Returns the attributes that put a trace in the legend under this name."""
    return {"name": name, "showlegend": True}
