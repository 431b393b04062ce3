"""The player's first panel as an ordinary plotly figure."""

import plotly.graph_objects as go

from mlabel_core.charts.player.layout import items_panel
from mlabel_core.charts.player.recording import Recording
from mlabel_core.charts.theme import FIXED_LEGEND, themed
from mlabel_core.inference.result import Result


def player_figure(result: Result) -> go.Figure:
    """Returns a plotly figure of a fit's items, coloured by their final posteriors: a scatter plot if they have
    features, and else a heatmap.
    """
    recording = Recording([result])
    panel = items_panel(recording, recording.runs[0], follow=None)
    figure = go.Figure([track.at(-1) for track in panel.tracks])
    title = {"text": panel.title, "subtitle_text": panel.hint, "x": 0.01}
    legend = FIXED_LEGEND | {"y": 1, "yanchor": "bottom"}
    return themed(figure, height=560, margin_t=120, title=title, legend=legend, xaxis=panel.xaxis, yaxis=panel.yaxis)
