"""The panels that follow the whole fit from step to step: its labels, its accuracy and whom it trusts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlabel_core.charts.playback.rated import mean_ratings
from mlabel_core.charts.playback.recording import Clock, Recording, Run, run_title
from mlabel_core.charts.playback.summary import shares_right
from mlabel_core.charts.player.panel import INK, VEIL, Panel, Track, axis, look_of, numbers, scatter, strands
from mlabel_core.charts.theme import ACCENT, MUTED, plain, translucent
from mlabel_core.data.scales import Scale
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import counted, told_apart

_DASHES = ("dot", "dash", "solid", "dashdot")
_PROBABILITY = {"range": [-0.06, 1.06], "tickvals": [0, 0.5, 1], "tickformat": ".0%"}
_MOST_TICKS = 6
# Classes that never reach this probability lie on one another, and share one grey trace.
_VISIBLE = 0.01


def labels_panel(recording: Recording, run: Run, follow: int) -> Panel:
    """Returns the panel of each item's probability of its final label, against the iteration."""
    result, items = run.result, recording.items
    labels, marked = result.label_positions[items], result.overturned[items]
    heights = run.posteriors(items)[:, np.arange(len(items)), labels]
    colours = np.array(look_of(result).colours)[labels]
    faint = 0.5 if len(items) <= 40 else 0.2
    tracks = [_strands(heights[:, ~marked], translucent(MUTED, faint), 1)]
    tracks += [
        _strands(heights[:, marked & (colours == colour)], translucent(colour, 2 * faint + 0.2 * (faint < 0.5)), 1)
        for colour in np.unique(colours[marked]).tolist()
    ]
    tracks.append(_strands(run.posteriors(np.array([follow]))[:, :, result.label_positions[follow]], INK, 2.5))
    hint = ("Colour: overturned. " if marked.any() else "") + "Bold: followed."
    return timeline(recording, "labels", "Each item's probability of its final label", hint, tracks, _PROBABILITY)


def means_panel(recording: Recording, run: Run, scale: Scale, follow: int) -> Panel:
    """Returns the panel of each item's posterior mean on a scale, against the iteration."""
    means, followed = (mean_ratings(run.posteriors(items), scale) for items in (recording.items, np.array([follow])))
    low, high = scale.values[[0, -1]].tolist()
    faint = translucent(MUTED, 0.5 if len(recording.items) <= 40 else 0.2)
    tracks = [_strands(means, faint, 1, high - low), _strands(followed, INK, 2.5, high - low)]
    heights = {"range": [low - 0.06 * (high - low), high + 0.06 * (high - low)], "nticks": 6}
    return timeline(recording, "labels", "Each item's posterior mean", "Bold: followed.", tracks, heights)


def accuracy_panel(recording: Recording, majority: float, scored: int) -> Panel:
    """Returns the panel of each run's accuracy on gold against the iteration, with majority vote dotted."""
    runs, several = recording.runs, len(recording.runs) > 1
    low = min(majority, *(min(run.accuracies) for run in runs))
    high = max(majority, *(max(run.accuracies) for run in runs))
    room = max(high - low, 0.03)
    end = len(runs[0].stages) - 1
    dotted = {"color": MUTED, "width": 1, "dash": "dot"}
    baseline = scatter("lines", x=[-1, end + 2], y=[majority] * 2, line=dotted)
    lines, marks = [], []
    for at, run in enumerate(runs):
        line = {"color": ACCENT, "width": 2.5, "dash": _DASHES[(at + 3 - min(len(runs), 3)) % len(_DASHES)]}
        name = run_title(run.result.settings)
        lines.append(Track(scatter("lines", y=run.accuracies, line=line, name=name, showlegend=several)))
        now = [run.accuracies[step.stage] for step in recording.steps]
        # Side by side, the panel is tall enough for a falling line's figure to hang clear beneath it.
        side = "bottom" if several and now[-1] < now[0] else "top"
        marks.append(
            Track(
                scatter("markers+text", marker={"color": ACCENT, "size": 8}, cliponaxis=False),
                {
                    "x": [[step.stage] for step in recording.steps],
                    "y": [[value] for value in now],
                    "text": [[f"<b>{value:.1%}</b>"] for value in now],
                    "textposition": [
                        f"{side} {'right' if step.stage <= end / 2 else 'left'}" for step in recording.steps
                    ],
                },
            )
        )
    hint = f"On {counted(scored, 'gold item')}. Majority: {majority:.1%}."
    gap = next(gap for gap in (1, 2, 5, 10, 20, 50) if gap >= 100 * room / 3)
    ticks = [percent / 100 for percent in range(0, 101, gap)]
    scale = {"range": [low - 0.15 * room, high + 0.45 * room], "tickformat": ".0%", "tickvals": ticks}
    return timeline(recording, "accuracy", "Accuracy", hint, lines, scale, over=[*marks, Track(baseline)])


def classes_panel(recording: Recording, run: Run, item: int, *, named: Sequence[int]) -> Panel:
    """Returns the panel of one item's posterior, with a line for every class. Those in `named` carry a symbol."""
    classes, look = recording.data.classes, look_of(run.result)
    heights = run.posteriors(np.array([item]))[:, 0]
    colours, symbols = np.array(look.colours), np.array(look.symbols)
    strokes = np.where((heights.max(axis=0) >= _VISIBLE) | np.isin(range(len(classes)), named), colours, MUTED)
    lines = [_strands(heights[:, strokes == colour], colour, 2.5) for colour in np.unique(strokes)[::-1].tolist()]
    shown = list(named)[::-1]
    marker = {"color": colours[shown].tolist(), "symbol": symbols[shown].tolist(), "size": 10}
    names = [look.names(30)[position] for position in shown]
    marks = Track(
        scatter("markers", marker=marker, text=names, hovertemplate="%{text}: %{y:.1%}<extra></extra>"),
        {
            "x": [[step.stage] * len(shown) for step in recording.steps],
            "y": [numbers(heights[step.stage, shown]) for step in recording.steps],
        },
    )
    return timeline(recording, "followed", "Posterior of each class", "", lines, _PROBABILITY, over=[marks])


def _strands(heights: Floats, colour: str, width: float, span: float = 1.0) -> Track:
    """Returns one track that draws a line for each column of `heights`, an array of stages × lines."""
    stages = [*range(len(heights)), None] * heights.shape[1]
    return Track(scatter("lines", x=stages, y=numbers(strands(heights), span), line={"color": colour, "width": width}))


def timeline(
    clock: Clock,
    name: str,
    title: str,
    hint: str,
    lines: Sequence[Track],
    scale: dict[str, Any],
    *,
    over: Sequence[Track] = (),
) -> Panel:
    """Returns a panel of lines against the iteration, in which the iterations still to come are veiled."""
    shown = clock.numbers
    end = len(shown) - 1 + clock.calibrated
    stride = -(-len(shown) // _MOST_TICKS)
    ticks = {at: str(shown[at]) for at in range(0, end, stride) if end - at >= stride * (0.6 + 0.3 * clock.calibrated)}
    ticks[end] = "cal." if clock.calibrated else str(shown[-1])
    margin = 0.04 * max(end, 1)
    low, high = scale["range"]
    edges = [step.stage if step.stage < end else end + margin for step in clock.steps]
    veil = Track(
        scatter("none", uid=VEIL, y=[low, high, high, low], fill="toself", fillcolor=translucent(MUTED, 0.25)),
        {"x": [[edge, edge, end + margin, end + margin] for edge in edges]},
    )
    return Panel(
        name=name,
        title=title,
        hint=hint,
        tracks=[*lines, veil, *over],
        xaxis=axis(
            "Iteration" if shown[-1] < len(shown) else "Iteration (later ones thinned)",
            range=[-margin, end + margin],
            tickvals=list(ticks),
            ticktext=list(ticks.values()),
            tickangle=0,
            ticklabeloverflow="allow",
            showgrid=False,
        ),
        yaxis=axis(**scale),
    )


def trust_panel(recording: Recording, run: Run) -> Panel:
    """Returns the panel of each assessor's accuracy as it is estimated at each step, beside the true one."""
    data = recording.data
    names = [plain(name) for name in told_apart(() if data.assessors is None else data.assessors, 12)]
    rows = np.arange(len(names), dtype=float)
    # An M-step learns from the posteriors of the iteration before. At the start nobody is trusted above another.
    learned = [np.zeros(len(names)), *(shares_right(data, iteration.posterior) for iteration in run.iterations[:-1])]
    by_step = [learned[step.model] for step in recording.steps]
    tracks = [
        Track(
            scatter("lines", y=numbers(strands(np.stack([rows, rows]))), name="as learned", showlegend=True)
            | {"line": {"color": ACCENT, "width": 9}},
            {"x": [numbers(strands(np.stack([0 * shares, shares]))) for shares in by_step]},
        ),
        Track(
            scatter("text", x=[1.06] * len(rows), y=rows.tolist(), textposition="middle right", cliponaxis=False),
            {"text": [[(f"{share:.0%}" if shares.any() else "") for share in shares] for shares in by_step]},
        ),
    ]
    if data.has_gold:
        true = shares_right(data, data.gold[:, None] == np.arange(len(data.classes)))
        marker = {"symbol": "diamond", "size": 8, "color": INK}
        tracks.append(
            Track(scatter("markers", x=numbers(true), y=rows.tolist(), marker=marker, name="true", showlegend=True))
        )
    return Panel(
        name="trust",
        title=f"Whom {run_title(run.result.settings)} trusts",
        tracks=tracks,
        xaxis=axis("Votes right", range=[0, 1.3], tickvals=[0, 0.5, 1], tickformat=".0%"),
        yaxis=axis(
            range=[len(names) - 0.5, -0.5], tickvals=rows.tolist(), ticktext=names, showgrid=False, ticklabelstandoff=5
        ),
        stacked_height=60 + 22 * len(names),
    )
