"""A posterior over a share, narrowing as votes arrive."""

import numpy as np
import plotly.graph_objects as go

from mlabel_core.charts.theme import MUTED, PALETTE, themed, translucent
from mlabel_core.teaching.bayes.share import Belief

_BLUE = PALETTE[0]
_SHARES = np.linspace(0.004, 0.996, 249)
_EARLIER_CURVES = 5


def share_figure(prior: Belief, votes: str) -> go.Figure:
    posterior = prior.after(votes)
    figure = go.Figure()

    def curve(belief: Belief, name: str, colour: str, *, width: float, dash: str = "solid", named: bool = True) -> None:
        line = {"color": colour, "width": width, "dash": dash}
        figure.add_scatter(x=_SHARES, y=belief.density(_SHARES), mode="lines", name=name, line=line, showlegend=named)

    curve(prior, "prior", MUTED, width=2, dash="dash")
    earlier: list[int] = (
        np.unique(np.geomspace(1, len(votes) - 1, _EARLIER_CURVES).round().astype(int)).tolist() if votes[1:] else []
    )
    for number in earlier:
        curve(
            prior.after(votes[:number]), "after fewer votes", translucent(_BLUE, 0.45), width=1, named=bool(number == 1)
        )
    if votes:
        curve(posterior, "posterior", _BLUE, width=3)
    low, high = np.clip(posterior.interval, _SHARES[0], _SHARES[-1])
    inside = np.linspace(low, high, 120)
    shading = {"fill": "tozeroy", "fillcolor": translucent(_BLUE, 0.2)}
    figure.add_scatter(x=inside, y=posterior.density(inside), mode="none", name="95% interval", **shading)
    return themed(
        figure,
        height=320,
        hovermode=False,
        legend={"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
        xaxis={"title": "Share of people who would say yes", "range": [0, 1], "tickformat": ".0%"},
        yaxis={"title": "Plausibility (density)", "range": [0, max(4, 1.08 * posterior.density(_SHARES).max())]},
    )
