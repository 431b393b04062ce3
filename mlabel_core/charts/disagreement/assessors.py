"""The assessors side by side, one at a time and in pairs, and on a scale their leniency against their noise."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.assessors.flags import KINDS
from mlabel_core.analysis.disagreement.assessors.panel import Pairwise
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement, Profile
from mlabel_core.analysis.disagreement.tally import ratio
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.disagreement.classes import class_marker
from mlabel_core.charts.disagreement.parts import spelled
from mlabel_core.charts.theme import ACCENT, MUTED, SEQUENTIAL, themed, translucent
from mlabel_core.data.dataset import Dataset, Names
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted

MOST_ROWS = 30
MOST_POINTS = 2000

_AGREEMENT = "Agreement with the others"
_FLAGGED = {"color": parts.ALERT, "symbol": "x"}


def assessors_figure(assessors: AssessorAgreement, chosen: int | None = None) -> go.Figure:
    """A row each for a team, and a cloud for a crowd. A point's `customdata` holds the assessor's position."""
    return _team(assessors, chosen) if len(assessors.names) <= MOST_ROWS else _crowd(assessors, chosen)


def _team(assessors: AssessorAgreement, chosen: int | None) -> go.Figure:
    order = np.argsort(assessors.agreement.value, kind="stable")
    flagged, has_gold = np.isin(order, list(assessors.flags)), assessors.accuracy.count.any()
    series = [
        (_AGREEMENT, assessors.agreement[order], ~flagged, {"color": ACCENT}, -0.16),
        ("Flagged", assessors.agreement[order], flagged, _FLAGGED, -0.16),
        (
            "Accuracy on gold",
            assessors.accuracy[order],
            np.full(len(order), has_gold),
            {"color": "#B8860B", "symbol": "diamond-open"},
            0.16,
        ),
    ]
    traces = [
        parts.dots(
            np.where(shown, shares.value, np.nan),
            shares.low,
            shares.high,
            offset=offset * has_gold,
            name=name,
            marker={"size": 10, **marker},
            **_described(assessors, order),
        )
        for name, shares, shown, marker, offset in series
        if shown.any()
    ]
    figure = parts.rows_figure(traces, list(assessors.names[order]), parts.share_axis("Share and 95% interval"))
    if chosen is not None:
        row = order.tolist().index(chosen)
        figure.add_hrect(row - 0.5, row + 0.5, fillcolor=translucent(ACCENT, 0.14), line_width=0, layer="below")
    return figure.update_layout(showlegend=True, height=max(figure.layout.height, min(110 + 60 * len(order), 520)))


def _crowd(assessors: AssessorAgreement, chosen: int | None) -> go.Figure:
    shares = assessors.agreement
    busiest = np.argsort(-shares.count, kind="stable")[: min(MOST_POINTS, np.count_nonzero(shares.count))]
    flagged, judged = np.isin(busiest, list(assessors.flags)), np.isin(busiest, assessors.judged)
    series = [
        ("Too few votes to judge", busiest[~judged], {"color": translucent(MUTED, 0.4), "size": 6}),
        ("Not flagged", busiest[judged & ~flagged], {"color": translucent(ACCENT, 0.8), "size": 7}),
        ("Flagged", busiest[flagged], {**_FLAGGED, "size": 9}),
    ]
    figure = go.Figure(
        [
            go.Scatter(
                x=assessors.volume[who],
                y=shares.value[who],
                mode="markers",
                name=name,
                marker=marker,
                hoverinfo="text",
                **parts.STEADY,
                **_described(assessors, who),
            )
            for name, who, marker in series
            if len(who)
        ]
    )
    if chosen is not None and shares.count[chosen]:
        value = shares.value[[chosen]]
        figure.add_scatter(
            x=assessors.volume[[chosen]],
            y=value,
            error_y={"array": shares.high[[chosen]] - value, "arrayminus": value - shares.low[[chosen]], "width": 0},
            mode="markers",
            marker={"symbol": "circle-open", "size": 20, "color": "#777", "line": {"width": 2}},
            hoverinfo="skip",
            showlegend=False,
            **parts.STEADY,
        )
    figure.add_hline(
        assessors.mean_agreement(),
        line={"color": MUTED, "dash": "dot", "width": 1},
        name="Average, weighted by votes",
        showlegend=True,
    )
    is_spread = assessors.volume.max() > 20 * assessors.volume.min()
    xaxis = {"type": "log", "dtick": 1, "title": "Votes (log scale)"} if is_spread else {"title": "Votes"}
    return themed(figure, height=560, xaxis=xaxis, yaxis=parts.share_axis(_AGREEMENT), showlegend=True)


def _described(assessors: AssessorAgreement, positions: Ints) -> dict[str, object]:
    def hover(who: int, name: str) -> str:
        lines = [f"<b>{name}</b>, {counted(assessors.volume[who], 'vote')}"]
        for title, shares in (("Agreement", assessors.agreement), ("Gold", assessors.accuracy)):
            if shares.count[who]:
                lines.append(f"{title} {shares.value[who]:.0%} ({shares.interval(who)})")
        return "<br>".join([*lines, KINDS[assessors.flags[who].kind]] if who in assessors.flags else lines)

    return {
        "hovertext": [
            hover(who, name) for who, name in zip(positions, parts.spelled(assessors.names[positions], 60), strict=True)
        ],
        "customdata": positions[:, None].tolist(),
    }


def habits_figure(profile: Profile, data: Dataset) -> go.Figure:
    names, habits = list(data.classes[profile.classes]), profile.habits
    hover = [
        f"{name}: {habits.value[row]:.0%} ({habits.interval(row)})" for row, name in enumerate(parts.spelled(names, 60))
    ]
    marker = class_marker(data, profile.classes)
    traces = [
        parts.ticks(profile.usual, "The others, on the same items"),
        parts.dots(habits.value, habits.low, habits.high, marker=marker, hovertext=hover, showlegend=False),
    ]
    reach = min(np.nanmax([0.1, *habits.high, *profile.usual]) * 1.1, 1.02)
    axis = parts.share_axis("Share of their votes") | {"range": [-0.02 * reach, reach]}
    return parts.rows_figure(traces, names, axis).update_layout(showlegend=True)


def assessor_confusion_figure(profile: Profile, classes: Names, *, reference: str) -> go.Figure:
    names, counts = list(classes[profile.classes]), profile.confusion
    shares = ratio(counts, profile.row_totals[:, None], otherwise=0)
    (row, column), spelled = np.indices(counts.shape).reshape(2, -1), parts.spelled(names, 40)
    hover = [
        f"{reference}: {spelled[one]}<br>Their vote: {spelled[other]}<br>"
        f"{counts[one, other]:,} of {counted(profile.row_totals[one], 'item')}"
        for one, other in zip(row, column, strict=True)
    ]
    traces = [
        *parts.confusion_cells(shares, top=1),
        *parts.numbers(counts, np.where(counts > 0, shares, np.nan), ","),
        parts.targets(row, column, hover),
    ]
    return parts.matrix_figure(traces, names, across="Their vote", down=reference)


def pairwise_figure(pairs: Pairwise, assessors: Names) -> go.Figure:
    names = list(assessors[pairs.assessors])
    spelled, agreement = parts.spelled(names, 40), pairs.agreement
    shown = np.where(pairs.is_reliable, agreement, np.nan)
    known = agreement[pairs.is_reliable]
    # The scale spans at least 30 points, so that slight differences do not look like camps.
    top = min(max(known.max(initial=0), 0.3), 1)
    bottom = min(known.min(initial=1), top - 0.3)
    hover = [
        [
            f"{one} and {other}<br>match on {pairs.matches[row, column]:,.0f} of "
            f"{counted(pairs.overlap[row, column], 'shared item')}"
            for column, other in enumerate(spelled)
        ]
        for row, one in enumerate(spelled)
    ]
    row, column = np.nonzero(~pairs.is_reliable & ~np.eye(len(names), dtype=bool))
    is_numbered = len(names) <= parts.MOST_CELLS_NUMBERED
    bar = {"tickformat": ".0%", "thickness": 10, "outlinewidth": 0, "len": 0.8, "title": "Match"}
    traces = [
        parts.cells(
            shown,
            SEQUENTIAL,
            top=top,
            zmin=bottom,
            showscale=not is_numbered,
            colorbar=bar,
            text=hover,
            hoverinfo="text",
        ),
        *parts.numbers(shown, (shown - bottom) / (top - bottom), ".0%"),
        go.Scatter(
            x=column,
            y=row,
            mode="markers",
            marker={"symbol": "x-thin-open", "size": 4 if len(names) > 20 else 8, "color": translucent(MUTED, 0.7)},
            hovertext=[hover[one][other] for one, other in zip(row, column, strict=True)],
            hoverinfo="text",
        ),
    ]
    return parts.matrix_figure(traces, names, across="Matches (%)").update_layout(hoverdistance=8)


RATERS_EXPLAINED = (
    "Leniency is how far someone rates above the average of all the assessors, themselves included, and noise how much "
    "their ratings scatter beyond that (a standard deviation). "
    "Both are in the scale's units, and are drawn towards the crowd's where "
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
