"""The regression scene: a line that finds the true numbers among their distractors."""

from typing import Any

import numpy as np

from mlabel_core.charts.playback.plane import ranges_around
from mlabel_core.charts.playback.recording import Clock, Step, thinned
from mlabel_core.charts.player.panel import INK, Caption, Column, Panel, Player, Track, axis, numbers, scatter
from mlabel_core.charts.player.points import UNSURE
from mlabel_core.charts.player.timelines import timeline
from mlabel_core.charts.theme import MUTED, PALETTE, translucent
from mlabel_core.support.arrays import Floats
from mlabel_core.teaching.experiments.regression import GRID, RegressionRun

_EM, _NAIVE = PALETTE[0], PALETTE[5]


def regression_player(run: RegressionRun) -> Player:
    """Returns the player of the regression scene."""
    clock = Clock(thinned(range(len(run.states))))
    *captions, last = [_caption(clock, step) for step in clock.steps]
    ending = "Converged: the posteriors have stopped moving." if run.converged else "The iterations ran out."
    return Player(
        [*captions, Caption(last.title, f"{ending} Press Play to watch.")],
        [Column(2, [_points(run, clock)]), Column(1, [_errors(run, clock), _found(run, clock)])],
    )


def _caption(clock: Clock, step: Step) -> Caption:
    """Returns the title and sentence that describe one half-step of the regression."""
    number = clock.numbers[step.model]
    if step.phase == "start":
        return Caption("Start", "Each item is a column of candidates, and all are equally likely.")
    if step.phase == "e":
        return Caption(f"Iteration {number} · E-step", "Each candidate is weighed by how near it lies to the line.")
    text = "The line and its noise are fitted to the candidates as they are now weighed."
    first = "The line is fitted to the equal candidates, which gives the naive average."
    return Caption(f"Iteration {number} · M-step", first if number == 1 else text)


def _points(run: RegressionRun, clock: Clock) -> Panel:
    """Returns the panel of the candidate numbers, shaded by posterior, with the fitted line."""
    states = [run.states[number] for number in clock.numbers]
    points = np.column_stack([np.repeat(run.x, run.values.shape[1]), run.values.ravel()])
    across, up = ranges_around(points)
    weights = [states[step.stage].posterior.ravel() for step in clock.steps]
    models = [states[step.model] for step in clock.steps]
    largest = 9 if len(run.x) <= 150 else 6

    def line(name: str, **look: object) -> dict[str, object]:
        return scatter("lines", x=numbers(GRID), name=name, showlegend=True, line=look)

    band = scatter("lines", x=numbers(np.r_[GRID, GRID[::-1]]), fill="toself", fillcolor=translucent(_EM, 0.1))
    edges = [np.r_[model.line + 2 * model.noise, (model.line - 2 * model.noise)[::-1]] for model in models]
    ring = {"symbol": "circle-open", "size": largest + 5, "color": INK, "line": {"width": 0.8}}
    dot = {"colorscale": [[0, UNSURE], [1, _EM]], "cmin": 0, "cmax": 1, "opacity": 1, "line": {"width": 0}}
    key = {"color": _EM, "symbol": "circle"}
    tracks = [
        Track(scatter("markers", x=[None], y=[None], marker=key, name="candidate", showlegend=True)),
        Track(band | {"line": {"width": 0}}, {"y": [numbers(edge) for edge in edges]}),
        Track(
            scatter("markers", x=numbers(run.x), y=numbers(run.true), marker=ring, name="true number", showlegend=True)
        ),
        Track(
            scatter("markers", x=numbers(points[:, 0]), y=numbers(points[:, 1]), marker=dot),
            {
                "marker.color": [weight.round(2).tolist() for weight in weights],
                "marker.size": [(3.5 + (largest - 3.5) * weight).round(1).tolist() for weight in weights],
            },
        ),
        Track(line("naive average", color=_NAIVE, width=2.5, dash="dash") | {"y": numbers(run.naive.line)}),
        Track(line("EM", color=_EM, width=2.5), {"y": [numbers(model.line) for model in models]}),
    ]
    return Panel(
        name="candidates",
        title="Candidates by posterior",
        hint="Larger and bluer is more probable. The band is twice the fitted noise. The fit never sees the rings.",
        tracks=tracks,
        xaxis=axis("Feature x", range=across.tolist(), showgrid=False),
        yaxis=axis("Candidate y", range=up.tolist(), showgrid=False),
        stacked_height=380,
        motion="fade",
    )


def _errors(run: RegressionRun, clock: Clock) -> Panel:
    """Returns the panel of the line's error on new items, against the iteration."""
    errors = np.array([run.states[number].error for number in clock.numbers])
    levels = [
        _level(clock, run.naive.error, "naive average", _NAIVE, "dash"),
        _level(clock, run.supervised_error, "fitted to the true numbers", MUTED, "dot"),
    ]
    line, mark = _curve(clock, errors, [step.model for step in clock.steps], ".2f")
    scale = {"range": [0, 1.3 * max(np.nanmax(errors), run.supervised_error)]}
    return timeline(clock, "error", "Error on new items", "Root mean square.", [line], scale, over=[*levels, mark])


def _found(run: RegressionRun, clock: Clock) -> Panel:
    """Returns the panel of the share of items whose true number leads, against the iteration."""
    found = np.array([run.found(number) for number in clock.numbers])
    line, mark = _curve(clock, found, [step.stage for step in clock.steps], ".0%")
    scale = {"range": [-0.06, 1.2], "tickvals": [0, 0.5, 1], "tickformat": ".0%"}
    return timeline(clock, "found", "Items whose true number leads", "Ties count in part.", [line], scale, over=[mark])


def _level(clock: Clock, value: float, name: str, colour: str, dash: str) -> Track:
    """Returns the track of a named horizontal line at this value."""
    line = {"color": colour, "width": 1.5, "dash": dash}
    return Track(scatter("lines", x=[-1, len(clock.numbers) + 1], y=[value] * 2, line=line, name=name, showlegend=True))


def _curve(clock: Clock, values: Floats, shown: list[int], spelling: str) -> tuple[Track, Track]:
    """Returns the tracks of a line against the iteration and of its moving figure. `shown` is each step's place."""
    moving: dict[str, list[Any]] = {
        "x": [[at] for at in shown],
        "y": [numbers(values[[at]]) for at in shown],
        "text": [[f"{values[at]:{spelling}}"] for at in shown],
        "textposition": [f"top {'right' if at <= len(values) / 2 else 'left'}" for at in shown],
    }
    mark = scatter("markers+text", marker={"color": _EM, "size": 8}, textfont={"weight": 700}, cliponaxis=False)
    return Track(scatter("lines", y=numbers(values), line={"color": _EM, "width": 2.5})), Track(mark, moving)
