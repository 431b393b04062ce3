"""The panels that follow the whole fit from step to step: its labels, its accuracy and whom it trusts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlabel_core.analysis.outcome.items import mean_ratings
from mlabel_core.charts.player.panel import Attributes, Panel, Track, axis, bars_panel, numbers, scatter, strands
from mlabel_core.charts.player.recording import Clock, Run
from mlabel_core.charts.theme import ACCENT, INK, MUTED, translucent
from mlabel_core.data.scales import Scale
from mlabel_core.inference.scoring import Score
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.wording import counted

_DASHES = ("dot", "dash", "solid", "dashdot")
_PROBABILITY = axis(range=[-0.06, 1.06], tickvals=[0, 0.5, 1], tickformat=".0%")
_MOST_TICKS = 6


def timeline(
    clock: Clock, name: str, title: str, hint: str, lines: Sequence[Track], yaxis: Attributes, *over: Track
) -> Panel:
    """Returns a `Panel` (an animated chart) of lines against the iteration, in which a grey veil covers the iterations
    still to come. The traces in `over` are drawn above the veil.
    """
    shown = clock.numbers
    end = clock.steps[-1].stage
    stride = -(-len(shown) // _MOST_TICKS)
    last_gap = stride * (0.9 if clock.calibrated else 0.6)
    ticks = {at: str(shown[at]) for at in range(0, end, stride) if end - at >= last_gap}
    ticks[end] = "cal." if clock.calibrated else str(shown[-1])
    margin = 0.04 * max(end, 1)
    low, high = yaxis["range"]
    right = end + margin
    # The script slides the veil over the plot, which is quicker than drawing it again.
    grey = translucent(MUTED, 0.25)
    veil = scatter("none", uid="veil", x=[0, 0, right, right], y=[low, high, high, low], fill="toself", fillcolor=grey)
    slid = clock.by_stage([*(round(at / right, 4) for at in range(end)), 1])
    xaxis = axis("Iteration" if shown[-1] < len(shown) else "Iteration (later ones thinned)", range=[-margin, right])
    xaxis.update(tickvals=[*ticks], ticktext=[*ticks.values()], tickangle=0, ticklabeloverflow="allow", showgrid=False)
    return Panel(name, title, hint, [*lines, veil, *over], xaxis, yaxis, veil=slid)


def level_line(clock: Clock, value: float, **style: object) -> Track:
    """Returns a `Track` (a plotly trace for an animated chart) of a horizontal line at this value, across all
    iterations.
    """
    return scatter("lines", (), x=[-1, clock.steps[-1].stage + 2], y=[value] * 2, **style)


def moving_figure(values: Sequence[float], shown: Sequence[int], spelling: str, colour: str, side: str) -> Track:
    """Returns a `Track` (an animated plotly trace) of a dot that runs along a line of values by iteration, with the
    current value written in the format `spelling`.

    `shown` holds each step's position among the values. The text stands on the dot's "top" or "bottom" `side`.
    """
    steps = []
    for at in shown:
        text = f"<b>{values[at]:{spelling}}</b>"
        position = f"{side} {'right' if at <= (len(values) - 1) / 2 else 'left'}"
        steps.append({"x": [at], "y": numbers([values[at]], 0.1), "text": [text], "textposition": position})
    return scatter("markers+text", steps, marker_color=colour, marker_size=8, cliponaxis=False)


def labels_panel(run: Run, follow: int) -> Panel:
    """Returns a `Panel` (an animated chart) of each item's probability of its final label, against the iteration."""
    labels, marked = run.result.label_positions[run.items], run.overturned[run.items]
    heights = run.posteriors(run.items)[:, np.arange(len(labels)), labels]
    colours = np.array(run.look.colours)[labels]
    faint, strong = (0.5, 1) if len(labels) <= 40 else (0.2, 0.6)
    tracks = [_lines(heights[:, ~marked], translucent(MUTED, faint), 1)]
    for colour in np.unique(colours[marked]).tolist():
        tracks.append(_lines(heights[:, marked & (colours == colour)], translucent(colour, strong), 1))
    tracks.append(_lines(run.posteriors(follow)[:, [run.result.label_positions[follow]]], INK, 2.5))
    hint = ("Colour: overturned. " if marked.any() else "") + "Bold: followed."
    return timeline(run.clock, "labels", "Each item's probability of its final label", hint, tracks, _PROBABILITY)


def means_panel(run: Run, scale: Scale, follow: int) -> Panel:
    """Returns a `Panel` (an animated chart) of each item's posterior mean rating, against the iteration."""
    means = mean_ratings(run.posteriors(np.append(run.items, follow)), scale)
    low, high = scale.values[[0, -1]].tolist()
    faint = translucent(MUTED, 0.5 if len(run.items) <= 40 else 0.2)
    tracks = [_lines(means[:, :-1], faint, 1, high - low), _lines(means[:, -1:], INK, 2.5, high - low)]
    yaxis = axis(range=[low - 0.06 * (high - low), high + 0.06 * (high - low)], nticks=6)
    return timeline(run.clock, "labels", "Each item's posterior mean", "Bold: followed.", tracks, yaxis)


def accuracy_panel(runs: Sequence[Run], majority: Score) -> Panel:
    """Returns a `Panel` (an animated chart) of each fit's accuracy on gold against the iteration, with majority vote's
    accuracy dotted.
    """
    clock = runs[0].clock
    several = len(runs) > 1
    lines, marks = [], []
    for at, run in enumerate(runs):
        dash = _DASHES[(at + 3 - min(len(runs), 3)) % len(_DASHES)]
        style: Attributes = {"line_color": ACCENT, "line_width": 2.5, "line_dash": dash}
        lines.append(scatter("lines", y=run.accuracies, name=run.title, showlegend=several, **style))
        # Side by side, the panel is tall enough for a falling line's figure to hang clear beneath it.
        side = "bottom" if several and run.accuracies[-1] < run.accuracies[0] else "top"
        marks.append(moving_figure(run.accuracies, [step.stage for step in clock.steps], ".1%", ACCENT, side))
    baseline = level_line(clock, majority.value, line_color=MUTED, line_width=1, line_dash="dot")
    shown = [majority.value, *(value for run in runs for value in run.accuracies)]
    room = max(max(shown) - min(shown), 0.03)
    gap = next(gap for gap in (1, 2, 5, 10, 20, 50) if gap >= 100 * room / 3)
    ticks = [percent / 100 for percent in range(0, 101, gap)]
    yaxis = axis(range=[min(shown) - 0.15 * room, max(shown) + 0.45 * room], tickformat=".0%", tickvals=ticks)
    hint = f"On {counted(majority.items, 'gold item')}. Majority: {majority.value:.1%}."
    return timeline(clock, "accuracy", "Accuracy", hint, lines, yaxis, *marks, baseline)


def classes_panel(run: Run, item: int, named: list[int]) -> Panel:
    """Returns a `Panel` (an animated chart) of one item's posterior against the iteration, with a line for every class.
    The `named` classes carry a symbol.
    """
    heights = run.posteriors(item)
    shown = named[::-1]
    colours, symbols = np.array(run.look.colours), np.array(run.look.symbols)
    lines = [_lines(heights[:, colours == colour], colour, 2.5) for colour in np.unique(colours)[::-1].tolist()]
    marker = {"color": colours[shown].tolist(), "symbol": symbols[shown].tolist(), "size": 10}
    places = run.clock.by_stage([{"x": [at] * len(shown), "y": numbers(row[shown])} for at, row in enumerate(heights)])
    hover = "%{text}: %{y:.1%}<extra></extra>"
    marks = scatter("markers", places, marker=marker, text=run.look.names(30, shown), hovertemplate=hover)
    return timeline(run.clock, "followed", "Posterior of each class", "", lines, _PROBABILITY, marks)


def _lines(heights: Floats, colour: str, width: float, span: float = 1.0) -> Track:
    """Returns one `Track` (a plotly trace for an animated chart) that draws a line for each column of `heights`, which
    has a row for each iteration shown and for any calibration.
    """
    stages = [*range(len(heights)), None] * heights.shape[1]
    return scatter("lines", x=stages, y=strands(heights, span), line_color=colour, line_width=width)


def trust_panel(run: Run) -> Panel:
    """Returns a `Panel` (an animated chart) with a bar for each assessor's accuracy as it is estimated at each step,
    beside their accuracy on any gold.
    """
    data, votes = run.data, run.data.single_votes
    assert data.assessors is not None and votes.assessor is not None
    names, voters = data.assessors, votes.assessor

    def shares_right(truth: Floats | Bools) -> Floats:
        """Returns the share of each assessor's votes that are right by `truth`, an array of items × classes."""
        right = np.bincount(voters, truth[votes.item, votes.choice], len(names))
        return right / np.maximum(np.bincount(voters, truth.sum(axis=1)[votes.item], len(names)), 1e-12)

    # An M-step learns from the posteriors of the iteration before. At the start nobody is trusted above another.
    learned = [np.full(len(names), np.nan), *(shares_right(each.posterior) for each in run.iterations[:-1])]
    xaxis = axis("Votes right", range=[0, 1.3], tickvals=[0, 0.5, 1], tickformat=".0%")
    panel = bars_panel(f"Whom {run.title} trusts", names, np.array(run.clock.by_model(learned)), xaxis, ".0%")
    bars, figures = panel.tracks
    tracks = [Track(bars.still | {"name": "as learned", "showlegend": True}, bars.steps), figures]
    if data.has_gold:
        true = numbers(shares_right(data.gold[:, None] == np.arange(len(data.classes))))
        diamond: Attributes = {"marker_symbol": "diamond", "marker_size": 8, "marker_color": INK}
        tracks.append(scatter("markers", x=true, y=figures.still["y"], name="true", **diamond))
    return replace(panel, name="trust", tracks=tracks)
