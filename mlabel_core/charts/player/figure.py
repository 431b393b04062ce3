"""A fit's player as one plotly figure with frames, which needs nothing but plotly to play."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.outcome.items import telling_item
from mlabel_core.charts.player.layout import full_player
from mlabel_core.charts.player.panel import INK, LAYOUT, Attributes, Caption, Column, Panel, Track
from mlabel_core.charts.player.recording import Recording
from mlabel_core.charts.theme import plain
from mlabel_core.inference.result import Result

FRAME_MS = 400
# Room for each panel's heading and axes, as shares of the figure.
_LEFT = {"table": 0.01, "ledger": 0.13}
_RIGHT = 0.012
_ABOVE_AND_BELOW = 0.09
# Characters in a line across the whole figure.
_HEADING_WIDTH = 180
_CAPTION_WIDTH = 130
_LEGEND = {"orientation": "h", "x": 0, "y": 0.02, "yanchor": "top", "itemclick": False, "itemdoubleclick": False}


def player_figure(result: Result) -> go.Figure:
    """Returns a fit's player as an animated plotly figure, open on its last step."""
    player = full_player(Recording([result]), telling_item(result))
    columns, height = player.columns, 680
    if len(columns) > 3:
        # The ledger goes beneath the map instead of squeezing the rest.
        first, *middle, ledger = columns
        columns, height = [Column(1.3, [replace(first.panels[0], share=2.2), *ledger.panels]), *middle], 840
    titles = [_title(caption) for caption in player.captions]
    layout: Attributes = {"height": height, "margin": {"l": 8, "r": 8, "t": 92, "b": 8}, "annotations": [], **LAYOUT}
    layout |= {"legend": _LEGEND, "title": titles[-1], **(_controls(len(titles)) if len(titles) > 1 else {})}
    tracks = []
    for number, (panel, across, up) in enumerate(_placed(list(columns)), start=1):
        x, y = f"x{number}", f"y{number}"
        layout[f"xaxis{number}"] = panel.xaxis | {"domain": across, "anchor": y, "automargin": False}
        layout[f"yaxis{number}"] = panel.yaxis | {"domain": up, "anchor": x, "automargin": False}
        layout["annotations"].append(_heading(panel, across, up))
        tracks += [Track(track.still | {"xaxis": x, "yaxis": y}, track.steps) for track in panel.tracks]

    moving = [at for at, track in enumerate(tracks) if track.steps]
    frames = []
    for step, title in enumerate(titles):
        changes = [{"type": tracks[at].still["type"], **tracks[at].steps[step]} for at in moving]
        frames.append({"name": str(step), "traces": moving, "data": changes, "layout": {"title": title}})
    return go.Figure([track.at(-1) | {"uid": f"track{at}"} for at, track in enumerate(tracks)], layout, frames)


def _placed(columns: list[Column]) -> Iterator[tuple[Panel, list[float], list[float]]]:
    """Yields each panel with the parts of the figure's width and height that its plot takes, each as a pair of ends."""
    for column, (left, right) in zip(columns, _spans([each.share for each in columns]), strict=True):
        for panel, (top, bottom) in zip(column.panels, _spans([each.share for each in column.panels]), strict=True):
            across = [left + _LEFT.get(panel.name, 0.045), right - _RIGHT]
            yield panel, across, [1 - bottom + _ABOVE_AND_BELOW, 1 - top - _ABOVE_AND_BELOW]


def _spans(shares: list[float]) -> list[tuple[float, float]]:
    """Returns the start and end of each share, when all are laid end to end from 0 to 1."""
    ends = (np.cumsum(shares) / sum(shares)).tolist()
    return list(zip([0, *ends], ends, strict=False))


def _heading(panel: Panel, across: list[float], up: list[float]) -> Attributes:
    """Returns the plotly annotation that sets a panel's title and hint above its plot."""
    width = max(round((across[1] - across[0]) * _HEADING_WIDTH), 24)
    title, hint = ([plain(line) for line in textwrap.wrap(text, width)] for text in (panel.title, panel.hint))
    text = "<br>".join([*(f"<b>{line}</b>" for line in title), *hint])
    place = {"x": across[0], "y": up[1], "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "font": {"size": 11}, "align": "left", "showarrow": False, "yshift": 5, **place}


def _title(caption: Caption) -> Attributes:
    """Returns a step's caption as a plotly title, wrapped to the figure's width."""
    lead, *rest = map(plain, textwrap.wrap(f"{caption.title}. {caption.text}", _CAPTION_WIDTH))
    text = "<br>".join([lead.replace(f"{caption.title}.", f"<b>{caption.title}.</b>", 1), *rest])
    return {"text": text, "x": 0.005, "y": 1, "yanchor": "top", "pad": {"t": 16}, "font": {"size": 14}}


def _controls(n_steps: int) -> Attributes:
    """Returns the part of a plotly layout that holds the Play and Pause buttons and the slider of steps."""

    def animate(label: str, frames: list[str | None] | None, duration: int) -> Attributes:
        """Returns a button or a slider's stop that plays these frames: None is all of them, and [None] pauses."""
        timing = {"frame": {"duration": duration, "redraw": True}, "transition": {"duration": 0}}
        arguments = [frames, {"mode": "immediate", "fromcurrent": True, **timing}]
        return {"label": label, "method": "animate", "args": arguments}

    place = {"y": 1.0, "yanchor": "bottom", "xanchor": "left", "pad": {"t": 0, "b": 4}}
    buttons = [animate("Play", None, FRAME_MS), animate("Pause", [None], 0)]
    menu = {"type": "buttons", "direction": "right", "showactive": False, "buttons": buttons, "font": {"color": INK}}
    stops = [{"value": str(step), **animate("", [str(step)], 0)} for step in range(n_steps)]
    unmarked = {"currentvalue": {"visible": False}, "ticklen": 0, "minorticklen": 0}
    slider = {"steps": stops, "active": n_steps - 1, **unmarked}
    return {"updatemenus": [{**menu, **place, "x": 0}], "sliders": [{**slider, **place, "x": 0.14, "len": 0.86}]}
