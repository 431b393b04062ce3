"""The regression scene: a line that finds the true numbers among their distractors."""

import numpy as np

from mlabel_core.charts.player.panel import Attributes, Caption, Column, Panel, Player, axis, numbers, scatter
from mlabel_core.charts.player.plane import ranges_around
from mlabel_core.charts.player.recording import Clock
from mlabel_core.charts.player.timelines import level_line, moving_figure, timeline
from mlabel_core.charts.theme import INK, MUTED, PALETTE, UNSURE, translucent
from mlabel_core.teaching.experiments.regression import GRID, RegressionRun

_BLUE = PALETTE[0]
_EM: Attributes = {"line_color": _BLUE, "line_width": 2.5}
_NAIVE: Attributes = {"name": "naive average", "line_color": PALETTE[5], "line_dash": "dash"}
_SUPERVISED: Attributes = {"name": "fitted to the true numbers", "line_color": MUTED, "line_dash": "dot"}
_CAPTIONS = {
    "start": "Each item is a column of candidates, and all are equally likely.",
    "m": "The line and its noise are fitted to the candidates as they are now weighed.",
    "e": "Each candidate is weighed by how near it lies to the line.",
}


def regression_player(run: RegressionRun) -> Player:
    """Returns a `Player`, the animated charts and captions of EM fitting a line to candidate numbers: the candidates,
    the line's error and the share of true numbers found.
    """
    clock = Clock(range(len(run.states)))
    texts = [_CAPTIONS[step.phase] for step in clock.steps]
    texts[1] = "The line is fitted to the equal candidates, which gives the naive average."
    ending = "Converged: the posteriors have stopped moving." if run.converged else "The iterations ran out."
    texts[-1] = f"{ending} Press Play to watch."
    captions = [Caption(clock.title(step), text) for step, text in zip(clock.steps, texts, strict=True)]
    progress = Column(1, [_errors(run, clock), _found(run, clock)])
    return Player(captions, [Column(2, [_candidates(run, clock)]), progress])


def _candidates(run: RegressionRun, clock: Clock) -> Panel:
    """Returns a `Panel` (an animated chart) of the candidate numbers, shaded by posterior, with the fitted line."""
    points = np.column_stack([np.repeat(run.x, run.values.shape[1]), run.values.ravel()])
    largest = 9 if len(run.x) <= 150 else 6
    states = [run.states[number] for number in clock.numbers]
    lines = [{"y": numbers(state.line)} for state in states]
    bands = [{"y": numbers(np.r_[each.line + 2 * each.noise, each.line[::-1] - 2 * each.noise])} for each in states]
    weights = []
    for posterior in (state.posterior.ravel() for state in states):
        sizes = 3.5 + (largest - 3.5) * posterior
        weights.append({"marker_color": numbers(posterior, 10), "marker_size": sizes.round(1).tolist()})
    band: Attributes = {"fill": "toself", "fillcolor": translucent(_BLUE, 0.1), "line_width": 0}
    ring: Attributes = {"marker_symbol": "circle-open", "marker_color": INK, "marker_line_width": 0.8}
    dot = {"colorscale": [[0, UNSURE], [1, _BLUE]], "cmin": 0, "cmax": 1, "opacity": 1, "line": {"width": 0}}
    tracks = [
        scatter("markers", x=[None], y=[None], name="candidate", marker_color=_BLUE, marker_symbol="circle"),
        scatter("lines", clock.by_model(bands), x=numbers(np.r_[GRID, GRID[::-1]]), **band),
        scatter("markers", x=numbers(run.x), y=numbers(run.true), name="true number", marker_size=largest + 5, **ring),
        scatter("markers", clock.by_stage(weights), x=numbers(points[:, 0]), y=numbers(points[:, 1]), marker=dot),
        scatter("lines", x=numbers(GRID), y=numbers(run.naive.line), line_width=2.5, **_NAIVE),
        scatter("lines", clock.by_model(lines), x=numbers(GRID), name="EM", **_EM),
    ]
    across, up = ranges_around(points).tolist()
    xaxis = axis("Feature x", range=across, showgrid=False)
    yaxis = axis("Candidate y", range=up, showgrid=False)
    hint = "Larger and bluer is more probable. The band is twice the fitted noise. The fit never sees the rings."
    return Panel("candidates", "Candidates by posterior", hint, tracks, xaxis, yaxis, stacked_height=380, motion="fade")


def _errors(run: RegressionRun, clock: Clock) -> Panel:
    """Returns a `Panel` (an animated chart) of the fitted line's error on new items, against the iteration."""
    errors = [run.states[number].error for number in clock.numbers]
    naive = level_line(clock, run.naive.error, line_width=1.5, **_NAIVE)
    supervised = level_line(clock, run.supervised_error, line_width=1.5, **_SUPERVISED)
    line = scatter("lines", y=numbers(errors), **_EM)
    mark = moving_figure(errors, [step.model for step in clock.steps], ".2f", _BLUE, "top")
    yaxis = axis(range=[0, 1.3 * max(np.nanmax(errors), run.supervised_error)])
    return timeline(clock, "error", "Error on new items", "Root mean square.", [line], yaxis, naive, supervised, mark)


def _found(run: RegressionRun, clock: Clock) -> Panel:
    """Returns a `Panel` (an animated chart) of the share of items whose likeliest candidate is their true number,
    against the iteration.
    """
    found = [run.found(number) for number in clock.numbers]
    line = scatter("lines", y=numbers(found), **_EM)
    mark = moving_figure(found, [step.stage for step in clock.steps], ".0%", _BLUE, "top")
    yaxis = axis(range=[-0.06, 1.2], tickvals=[0, 0.5, 1], tickformat=".0%")
    return timeline(clock, "found", "Items whose true number leads", "Ties count in part.", [line], yaxis, mark)
