"""The figures of a ranking: the leaderboard, the matrix of wins, and the scores settling."""

from collections.abc import Iterable

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.ranking.leaderboard import Ranking
from mlabel_core.charts.disagreement.parts import named_axis
from mlabel_core.charts.player.panel import Caption, Column, Player, axis, bars_panel
from mlabel_core.charts.theme import ACCENT, MUTED, PALETTE, plain, themed, translucent
from mlabel_core.support.arrays import Floats

MOST_ON_LEADERBOARD, MOST_IN_MATRIX, MOST_PLAYED = 60, 20, 15
_SCORE = "Score (log odds)"


def leaderboard_figure(ranking: Ranking) -> go.Figure:
    """Returns a figure of the best options' scores with their 95% intervals."""
    top = ranking.leaders.head(MOST_ON_LEADERBOARD)
    points = go.Scatter(
        x=top["score"],
        mode="markers",
        marker={"color": ACCENT, "size": 9, "symbol": np.where(top["comparisons"] > 0, "circle", "circle-open")},
        error_x={"array": top["score_high"] - top["score"], "color": ACCENT, "width": 0},
        customdata=top[["option", "rank_low", "rank_high"]].map(plain),
        hovertemplate="%{customdata[0]}: %{x:.2f}, rank %{customdata[1]} to %{customdata[2]}<extra></extra>",
    )
    rows = named_axis(top["option"].tolist(), length=24, down=True) | {"tickfont": {"size": 12}}
    return themed(go.Figure(points), height=90 + 20 * len(top), xaxis=axis(_SCORE, side="top"), yaxis=rows)


def wins_figure(ranking: Ranking) -> go.Figure:
    """Returns a heat map of the share of votes that each of the best options won against each other one."""
    top = ranking.leaders.head(MOST_IN_MATRIX)
    wins, names = ranking.wins[top.index][:, top.index].toarray(), [*map(plain, top["option"])]
    games = wins + wins.T
    cells = go.Heatmap(
        z=wins / np.where(games > 0, games, np.nan),
        x0=1,
        zmin=0,
        zmax=1,
        colorscale=[PALETTE[5], translucent(MUTED, 0.25), PALETTE[0]],
        colorbar={"tickformat": ".0%", "thickness": 10, "orientation": "h", "y": 0, "yanchor": "top", "len": 0.7},
        text=[[f"{a} against {b}: {games[i, j]:,.0f} votes" for j, b in enumerate(names)] for i, a in enumerate(names)],
        hovertemplate="%{text}, %{z:.0%} won<extra></extra>",
        hoverongaps=False,
        xgap=1,
        ygap=1,
    )
    rows = named_axis([f"{name} #{number}" for number, name in enumerate(top["option"], 1)], length=24, down=True)
    columns = {"side": "top", "showgrid": False, "zeroline": False, "tick0": 1, "dtick": 1 + len(top) // 12}
    return themed(go.Figure(cells), height=130 + 22 * len(top), xaxis=columns, yaxis=rows)


def settling_player(ranking: Ranking) -> Player:
    """Returns a `Player`, the animated bar charts and captions of the best options' scores and the busiest assessors'
    reliabilities at each iteration.
    """
    model = ranking.model
    top = ranking.leaders.query("comparisons > 0").head(MOST_PLAYED)
    columns = [_column("The best options", _SCORE, top["option"], model.scores[:, top.index])]
    if ranking.data.assessors is not None and len(ranking.data.assessors) > 1:
        busiest = np.argsort(-model.answers.sum(axis=1), kind="stable")[:MOST_PLAYED]
        names, values = ranking.data.assessors[busiest], model.reliabilities[:, busiest]
        columns.append(_column("The busiest assessors", "Reliability (0 is guessing)", names, values))
    step = "The scores move to fit the votes, and each assessor is weighed by how well their votes fit the scores."
    captions = [Caption(f"Iteration {number}", step) for number in range(1, len(model.scores))]
    captions[-1] = Caption(captions[-1].title, "These are the final scores. Press Play to watch them settle.")
    return Player([Caption("Start", "All options are equal, and every assessor is trusted alike."), *captions], columns)


def _column(title: str, unit: str, names: Iterable[object], steps: Floats) -> Column:
    """Returns a `Column` of an animation's layout, which holds one chart of named bars with their values written beside
    them. `steps` has a row for each iteration.
    """
    low, high = min(steps.min(), 0) - 0.1, steps.max() + 0.1
    return Column(1, [bars_panel(title, names, steps, axis(unit, range=[low, high + (high - low) / 4]), "z.2f")])
