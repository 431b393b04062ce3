"""A player as the JSON that the page's script plays."""

import html
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from plotly.io.json import to_json_plotly

from mlabel_core.charts.playback.items import telling_item
from mlabel_core.charts.playback.recording import Recording
from mlabel_core.charts.player.layout import full_player, side_by_side
from mlabel_core.charts.player.panel import INK, VEIL, Attributes, Panel, Player, Track
from mlabel_core.charts.theme import CLEAR, CONFIG

ASSETS = Path(__file__).with_name("assets")
_LAYOUT = {
    "paper_bgcolor": CLEAR,
    "plot_bgcolor": CLEAR,
    "dragmode": False,
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": "#262730", "bordercolor": "#8A8F98", "font": {"color": "white"}, "align": "left"},
    "showlegend": False,
}


def described(recording: Recording, follow: int | None, *, triangle: bool = False) -> str:
    """Returns the JSON of one run's player, or of several side by side. The recording keeps the latest."""

    def describe() -> str:
        if len(recording.runs) > 1:
            return player_json(side_by_side(recording, triangle=triangle), run=recording.name)
        item = telling_item(recording.runs[0].result) if follow is None else follow
        return player_json(full_player(recording, item, triangle=triangle), run=recording.name)

    return recording.memo.get("described", (follow, triangle), describe)


def player_json(player: Player, *, run: str) -> str:
    """Returns a player as JSON for the page's script, which keeps its place while the name `run` stays the same."""
    columns = [{"share": column.share, "panels": [*map(_panel, column.panels)]} for column in player.columns]
    captions = [*map(asdict, player.captions)]
    story = player.story and asdict(player.story)
    text: str = to_json_plotly(
        {"run": run, "captions": captions, "story": story, "columns": columns, "config": CONFIG, "ink": INK}
    )
    return text


def _panel(panel: Panel) -> Attributes:
    """Returns one panel as the page's script takes it."""
    # Margins that are wide enough from the start spare plotly a second drawing.
    left, bottom = (4 if axis.get("visible") is False else 38 for axis in (panel.yaxis, panel.xaxis))
    margin = {"l": left, "r": 8, "t": 4, "b": bottom}
    return {
        **{name: getattr(panel, name) for name in ("name", "title", "hint", "share", "stacked_height", "motion")},
        "picture": panel.picture and vars(panel.picture),
        "layout": {**_LAYOUT, "margin": margin, "xaxis": panel.xaxis, "yaxis": panel.yaxis},
        "keys": [_key(track.still) for track in panel.tracks if track.still.get("showlegend")],
        # Each trace costs plotly time at every step, so those that only fill the legend are left out.
        "tracks": [_track(track, at) for at, track in enumerate(panel.tracks) if track.still.get("x") != [None]],
        "veil": next((_withdrawn(track) for track in panel.tracks if track.still.get("uid") == VEIL), None),
    }


def _key(trace: Attributes) -> Attributes:
    """Returns a trace's entry in the page's own legend, since plotly's would take a quarter of a small panel."""
    look = trace.get("marker") or trace["line"]
    shape = look.get("symbol") or f"line {look.get('dash', 'solid')}"
    return {"name": html.unescape(trace["name"]), "shape": shape, "colour": look["color"]}


def _track(track: Track, position: int) -> Attributes:
    """Returns one track as the page's script takes it, with its still and its moving attributes."""
    if track.still.get("uid") == VEIL:
        return {"still": track.at(0), "moving": {}}
    moving = {path: _without_repeats(values) for path, values in track.moving.items()}
    # A trace without a uid inherits that of the last drawing's trace in its place, which may have been the veil.
    return {"still": track.still | {"uid": f"track{position}"}, "moving": moving}


def _withdrawn(veil: Track) -> list[float]:
    """Returns how far the veil over later iterations has slid at each step, as a share of its width."""
    start, *_, end = veil.moving["x"][0]
    return [round((corners[0] - start) / (end - start), 4) if end > start else 1 for corners in veil.moving["x"]]


def _without_repeats(by_step: Sequence[Any]) -> Attributes:
    """Returns the `values` without consecutive repeats, and under `at` each step's place among them."""
    values: list[Any] = []
    at = []
    for value in by_step:
        if not values or value != values[-1]:
            values.append(value)
        at.append(len(values) - 1)
    return {"values": values, "at": at}
