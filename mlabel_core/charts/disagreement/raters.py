"""Each assessor's leniency against their noise, on a scale."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlabel_core.charts.disagreement.parts import spelled
from mlabel_core.charts.theme import ACCENT, MUTED, themed, translucent
from mlabel_core.data.dataset import Dataset
from mlabel_core.support.wording import counted

RATERS_EXPLAINED = (
    "Leniency is how far above the others someone rates the same items, and noise how much their ratings scatter "
    "beyond that (a standard deviation). Both are in the scale's units, and are drawn towards the crowd's where "
    "someone has few ratings. A larger dot has more."
)

_MOST_NAMED, _MOST_DRAWN = 15, 2000


def raters_figure(raters: pd.DataFrame, data: Dataset) -> go.Figure:
    """`raters` has a row for each of the data's assessors. A team is named, and of a crowd those at its edges."""
    assert data.votes.assessor is not None
    volume = np.bincount(data.votes.assessor, minlength=len(raters))
    drawn = raters.assign(votes=volume).dropna().nlargest(_MOST_DRAWN, "votes")
    leniency, noise, votes = (drawn[name].to_numpy() for name in ("leniency", "noise", "votes"))
    edges = leniency.argmin(), leniency.argmax(), noise.argmax()
    hover = [
        f"<b>{name}</b>, {counted(n, 'rating')}<br>Leniency {x:+z.2f}<br>Noise {y:.2f}"
        for name, n, x, y in zip(spelled(drawn.index, 60), votes, leniency, noise, strict=True)
    ]
    is_team = len(drawn) <= _MOST_NAMED
    dots = go.Scatter(
        x=leniency,
        y=noise,
        mode="markers+text",
        text=[name * (is_team or at in edges) for at, name in enumerate(spelled(drawn.index, 16))],
        textposition=np.where(noise.argsort().argsort() % 2 * is_team, "bottom center", "top center").tolist(),
        marker={"color": translucent(ACCENT, 0.8), "size": 4 + (10 if is_team else 7) * np.sqrt(votes / votes.max())},
        hovertext=hover,
        hoverinfo="text",
        cliponaxis=False,
    )
    reach = 1.35 * max(np.abs(leniency).max(), noise.max() / 4)
    xaxis = {"title": "← lower · Leniency · higher →", "range": [-reach, reach], "zerolinecolor": MUTED}
    yaxis = {"title": "Noise", "range": [0, 1.2 * noise.max()]}
    return themed(go.Figure(dots), height=420, xaxis=xaxis | {"zeroline": True}, yaxis=yaxis, showlegend=False)
