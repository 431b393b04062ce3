"""A player as one plotly figure with frames, which needs nothing but plotly to play."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import plotly.graph_objects as go

from mlabel_core.charts.playback.items import telling_item
from mlabel_core.charts.playback.recording import Recording
from mlabel_core.charts.player.layout import full_player
from mlabel_core.charts.player.panel import INK, Attributes, Caption, Column, Panel, Player
from mlabel_core.charts.theme import CLEAR, plain
from mlabel_core.inference.result import Result

HEIGHT = 680
FRAME_MS = 400
# Room for each panel's heading and axes: as shares of the wide figure, and in pixels in the stacked one.
_LEFT, _RIGHT, _ABOVE, _BELOW = 0.045, 0.012, 0.09, 0.09
_HEADING_LINE, _CAPTION_LINE, _LEGEND_LINE, _AXIS, _CONTROLS = 15, 19, 20, 55, 60
# Characters in a line.
_WIDE_HEADING, _WIDE_CAPTION, _STACKED_HEADING, _STACKED_CAPTION = 180, 130, 50, 42

_LEGEND = {"orientation": "h", "x": 0, "yanchor": "top", "itemclick": False, "itemdoubleclick": False}


@dataclass(frozen=True)
class _Place:
    """A panel's domains, and the lines of its heading with where they start."""

    across: list[float]
    up: list[float]
    heading: list[str]
    indent: float


def player_figure(result: Result, *, follow: int | None = None, triangle: bool = False) -> go.Figure:
    """Returns the player as an animated plotly figure, open on its last step. `follow` is an item's position.

    A figure cannot reflow, so `layout.meta["stacked"]` holds a `layout` and the frames' `titles` for a narrow screen.
    """
    player = full_player(Recording([result]), telling_item(result) if follow is None else follow, triangle=triangle)
    last = len(player.captions) - 1
    traces: list[Attributes] = []
    moving = {}
    for suffix, panel in _numbered(player):
        for track in panel.tracks:
            if track.moving:
                moving[len(traces)] = track
            traces.append(track.at(last) | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "uid": f"track{len(traces)}"})

    frames = [
        {
            "name": str(step),
            "traces": list(moving),
            "data": [{"type": track.still["type"], **track.changes_at(step)} for track in moving.values()],
            "layout": {"title": _title(caption, _WIDE_CAPTION)},
        }
        for step, caption in enumerate(player.captions)
    ]
    shared = {"paper_bgcolor": CLEAR, "plot_bgcolor": CLEAR, "dragmode": False, "meta": {"stacked": _stacked(player)}}
    return go.Figure(traces, _wide(player) | shared, frames)


def _numbered(player: Player) -> Iterator[tuple[str, Panel]]:
    """Yields each panel with the suffix of its plotly axes."""
    for number, panel in enumerate((panel for column in player.columns for panel in column.panels), start=1):
        yield str(number) if number > 1 else "", panel


def _wide(player: Player) -> Attributes:
    """Returns the plotly layout that sets the panels side by side."""
    columns, height = player.columns, HEIGHT
    if len(columns) > 3:
        # The ledger goes beneath the map instead of squeezing the rest.
        first, *middle, ledger = columns
        columns, height = [Column(1.3, [replace(first.panels[0], share=2.2), *ledger.panels]), *middle], HEIGHT + 160
    places = {}
    for column, (left, right) in zip(columns, _spans([each.share for each in columns]), strict=True):
        for panel, (top, bottom) in zip(column.panels, _spans([each.share for each in column.panels]), strict=True):
            start, end = left + {"table": 0.01, "ledger": 0.13}.get(panel.name, _LEFT), right - _RIGHT
            heading = _heading(panel, max(round((end - start) * _WIDE_HEADING), 24))
            places[panel.name] = _Place([start, end], [1 - bottom + _BELOW, 1 - top - _ABOVE], heading, start)
    return _laid_out(player, places, slider_from=0.14) | {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 92, "b": 8},
        "legend": _LEGEND | {"y": 0.02},
        "title": _title(player.captions[-1], _WIDE_CAPTION),
    }


def _stacked(player: Player) -> Attributes:
    """Returns the layout, and each frame's title, that set one panel beneath another for a narrow screen."""
    panels = [panel for _, panel in _numbered(player)]
    keys = sum(bool(track.still.get("showlegend")) for panel in panels for track in panel.tracks)
    headings = [_heading(panel, _STACKED_HEADING) for panel in panels]
    tops, height = [], 0
    for panel, heading in zip(panels, headings, strict=True):
        tops.append(height + _HEADING_LINE * (len(heading) + 1))
        height = tops[-1] + panel.stacked_height + _AXIS * panel.xaxis.get("visible", True)
        height += _LEGEND_LINE * ((keys + 1) // 2) * (panel is panels[0])
    places = {
        panel.name: _Place(
            [{"table": 0.01, "ledger": 0.4}.get(panel.name, 0.16), 0.97],
            [max(1 - (top + panel.stacked_height) / height, 0), 1 - top / height],
            heading,
            0,
        )
        for panel, heading, top in zip(panels, headings, tops, strict=True)
    }
    titles = [_title(caption, _STACKED_CAPTION) for caption in player.captions]
    above = _CAPTION_LINE * (1 + max(title["text"].count("<br>") for title in titles)) + _CONTROLS
    layout = _laid_out(player, places, slider_from=0.4) | {
        "height": above + height,
        "margin": {"l": 0, "r": 0, "t": above, "b": 0, "autoexpand": False},
        "legend": _LEGEND | {"y": places[panels[0].name].up[0] - (_AXIS - 10) / height},
        "title": titles[-1],
    }
    return {"layout": layout, "titles": titles}


def _laid_out(player: Player, places: Mapping[str, _Place], *, slider_from: float) -> Attributes:
    """Returns the layout's axes, headings and controls for panels in these places."""
    layout: Attributes = {"annotations": [], **(_controls(player, slider_from) if len(player.captions) > 1 else {})}
    for suffix, panel in _numbered(player):
        x, y, place = f"x{suffix}", f"y{suffix}", places[panel.name]
        square = {"scaleanchor": x} if "scaleanchor" in panel.yaxis else {}
        layout[f"xaxis{suffix}"] = panel.xaxis | {"domain": place.across, "anchor": y, "automargin": False}
        layout[f"yaxis{suffix}"] = panel.yaxis | {"domain": place.up, "anchor": x, "automargin": False} | square
        layout["annotations"].append(
            {"text": "<br>".join(place.heading), "font": {"size": 11}, "align": "left", "showarrow": False}
            | {"x": place.indent, "xref": "paper", "xanchor": "left"}
            | {"y": place.up[1], "yref": "paper", "yanchor": "bottom", "yshift": 5}
        )
    return layout


def _spans(shares: list[float]) -> list[tuple[float, float]]:
    """Returns the start and end of each share, laid end to end from 0 to 1."""
    ends = [end / sum(shares) for end in accumulate(shares)]
    return list(zip([0, *ends], ends, strict=False))


def _heading(panel: Panel, width: int) -> list[str]:
    """Returns a panel's title and hint as escaped lines of this width."""
    title, hint = ([plain(line) for line in textwrap.wrap(text, width)] for text in (panel.title, panel.hint))
    return [*(f"<b>{line}</b>" for line in title), *hint]


def _title(caption: Caption, width: int) -> Attributes:
    """Returns a step's caption as a plotly title, wrapped to this width."""
    lead = f"{caption.title}."
    first, *rest = textwrap.wrap(caption.text, width, initial_indent=" " * (len(lead) + 1), break_long_words=False)
    text = "<br>".join([f"<b>{plain(lead)}</b> {plain(first.strip())}", *map(plain, rest)])
    return {"text": text, "x": 0.005, "y": 1, "yanchor": "top", "pad": {"t": 16}, "font": {"size": 14}}


def _controls(player: Player, slider_from: float) -> Attributes:
    """Returns the layout's Play and Pause buttons and its slider of steps."""

    def animate(frames: Any, duration: int) -> Attributes:
        timing = {"frame": {"duration": duration, "redraw": True}, "transition": {"duration": 0}}
        return {"method": "animate", "args": [frames, {"mode": "immediate", "fromcurrent": True, **timing}]}

    place = {"y": 1.0, "yanchor": "bottom", "xanchor": "left", "pad": {"t": 0, "b": 4}}
    buttons = [{"label": "Play", **animate(None, FRAME_MS)}, {"label": "Pause", **animate([None], 0)}]
    stops = [{"label": "", "value": str(step), **animate([str(step)], 0)} for step in range(len(player.captions))]
    slider = {"steps": stops, "active": len(stops) - 1, "currentvalue": {"visible": False}, "ticklen": 0}
    return {
        "updatemenus": [
            {"type": "buttons", "direction": "right", "showactive": False, "buttons": buttons, "x": 0, **place}
            | {"font": {"color": INK}}
        ],
        "sliders": [{**slider, **place, "x": slider_from, "len": 1 - slider_from, "minorticklen": 0}],
    }
