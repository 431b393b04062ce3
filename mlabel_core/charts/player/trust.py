"""Whom a fit trusts: each assessor's accuracy as it is estimated at each step, beside the true one."""

import numpy as np

from mlabel_core.charts.playback.recording import Recording, Run, run_title
from mlabel_core.charts.playback.summary import shares_right
from mlabel_core.charts.player.panel import INK, Panel, Track, axis, numbers, scatter, strands
from mlabel_core.charts.theme import ACCENT, plain
from mlabel_core.support.wording import told_apart


def trust_panel(recording: Recording, run: Run) -> Panel:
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
            {"text": [[f"{share:.0%}" * bool(shares.any()) for share in shares] for shares in by_step]},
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
