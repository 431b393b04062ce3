"""The figures of a disagreement summary, and the captions that the page and the report give them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.assessors.panel import LEAST_OVERLAP, MOST_PAIRED, Pairwise
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement, AssessorProfile
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.overall import RELIABLE, TENTATIVE, Agreement
from mlabel_core.analysis.disagreement.coefficients.splits import Split
from mlabel_core.analysis.disagreement.groups.comparison import GroupComparison
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.analysis.disagreement.items import Grid
from mlabel_core.analysis.disagreement.reliability import Reliability
from mlabel_core.analysis.rounds.change import Rounds
from mlabel_core.analysis.rounds.drift import LEAST_SEGMENT, Drift
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import ACCENT, DOTTED, MUTED, PALETTE, SEQUENTIAL, SYMBOLS, themed, translucent
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.rounds import spelled_time
from mlabel_core.data.tally import ratio
from mlabel_core.support.wording import counted

MOST_ROWS = 40
MOST_ASSESSORS = 30
THRESHOLDS_EXPLAINED = (
    f"Krippendorff asks an alpha of {RELIABLE} of reliable labels, and {TENTATIVE} for tentative conclusions."
)
AGREEMENT_EXPLAINED = "Agreement is how often the other votes on an item match an assessor's. × marks a flag."
CONFIRMED_EXPLAINED = "How often another vote on the same item names this class too, with a 95% interval."
GROUPS_EXPLAINED = (
    "Brackets hold 95% intervals, which treat the items as a sample and these assessors as fixed. Beyond chance is "
    "alpha within a group, and between two it is xRR, Cohen's kappa for groups. A figure is undefined where no item "
    "has two such votes, or all name one class."
)
RATERS_EXPLAINED = (
    "Leniency is how far someone rates above the average of all the assessors, themselves included, and noise how much "
    "their ratings scatter beyond that (a standard deviation). Both are in the scale's units, and are drawn towards "
    "the crowd's where someone has few ratings. A larger dot has more."
)
_MOST_IN_LEGEND = 12
_MOST_NAMED = 15
_MOST_RATERS = 2000
_MOST_POINTS = 300


def coefficients_figure(found: Agreement) -> go.Figure:
    """Returns a figure of the usual agreement coefficients that correct for chance, each as a dot with its interval."""
    shown = {each.title: found.coefficients[each.key] for each in found.readings if each.key != "percent_agreement"}
    return _with_thresholds(_intervals_figure(shown, "Value and 95% interval"))


def split_figure(split: Split, overall: Coefficient) -> go.Figure:
    """Returns a figure of Krippendorff's alpha among the items that have each value of a column, with a line at the
    `overall` alpha.
    """
    figure = _intervals_figure({name: each.krippendorff_alpha for name, each in split.parts.items()})
    if overall.value is not None:
        figure.add_vline(overall.value, line=DOTTED)
        figure.add_annotation(x=overall.value, y=1, yref="paper", yanchor="bottom", text="All items", showarrow=False)
    return figure


def reliability_figure(table: Reliability) -> go.Figure:
    """Returns a figure of each question's Krippendorff's alpha, the weakest first. A dot's `customdata` is the
    question's position in `table`.
    """
    alphas = dict(list(table.weakest_first.items())[:MOST_ROWS])
    places = [[list(table.summaries).index(name)] for name in alphas]
    return _with_thresholds(_intervals_figure(alphas, customdata=places))


def reliability_caption(table: Reliability) -> str:
    """Returns the sentences that explain the figure of each question's alpha."""
    n = len(table.summaries)
    return THRESHOLDS_EXPLAINED + (f" These are the weakest {MOST_ROWS} of {n:,}." if n > MOST_ROWS else "")


def groups_figure(comparison: GroupComparison) -> go.Figure:
    """Returns a figure of the agreement within each group of assessors, then between each two groups. If the pairs are
    many, only those that agree least are drawn.
    """
    between = sorted(comparison.between, key=lambda each: each.beyond_chance.value or 0)
    rows = [*comparison.within.values(), *between][:MOST_ROWS]
    is_within = np.array([each.first == each.second for each in rows])
    marker = {"color": np.where(is_within, ACCENT, parts.ALERT), "symbol": np.where(is_within, "circle", "diamond")}
    found = {each.title: each.beyond_chance for each in rows}
    figure = _intervals_figure(found, "Agreement beyond chance", marker=marker | {"size": 11})
    # On one line, two long names would be cut where they meet.
    short = dict(zip(comparison.within, parts.spelled(comparison.within, 18), strict=True))
    ends = [(short[each.first], short[each.second]) for each in rows]
    titles = [f"Within {first}" if first == second else f"{first} with<br>{second}" for first, second in ends]
    return figure.update_yaxes(ticktext=titles).update_layout(height=100 + 40 * len(rows))


def _intervals_figure(found: Mapping[str, Coefficient], title: str = "Alpha and 95% interval", **dot: Any) -> go.Figure:
    """Returns a figure with a row for each named coefficient, drawn as a dot with its interval. `dot` holds further
    properties of the dots' trace.
    """
    lowest = min([0.0, *(end for each in found.values() for end in (each.value, each.low) if end is not None)])
    axis = parts.share_axis(title) | {"range": [max(lowest, -1) - 0.03, 1.03], "tickformat": ".1f"}
    return parts.rows_figure([parts.dots([*found], [*found.values()], False, **dot)], [*found], axis, length=30)


def _with_thresholds(figure: go.Figure) -> go.Figure:
    """Returns the figure, shaded where alpha allows tentative conclusions and where it is called reliable."""
    label = {"y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False, "font": {"size": 11}}
    for start, end, opacity, shift in ((TENTATIVE, RELIABLE, 0.1, -6), (RELIABLE, 1, 0.24, 4)):
        figure.add_vrect(start, end, fillcolor=translucent(ACCENT, opacity), line_width=0, layer="below")
        figure.add_annotation(x=start, text=f"{start}", xshift=shift, **label)
    return figure


def rounds_figure(questions: Mapping[str, Rounds]) -> go.Figure:
    """Returns a figure with a line for each of the first questions, through its alpha and interval in each round."""
    shown = dict(list(questions.items())[: len(PALETTE)])
    names = list(dict.fromkeys(name for rounds in shown.values() for name in rounds.latest.data.rounds))
    figure = go.Figure()
    for place, (title, rounds) in enumerate(zip(parts.spelled(shown, 24), shown.values(), strict=True)):
        alphas = [rounds.agreements[name].krippendorff_alpha for name in rounds.measured]
        colour = PALETTE[place] if len(shown) > 1 else ACCENT
        value, bars = parts.with_error_bars(alphas, translucent(colour, 0.5))
        places = [names.index(name) + 0.3 * ((place + 0.5) / len(shown) - 0.5) for name in rounds.measured]
        marker = {"color": colour, "size": 10, "symbol": SYMBOLS[place % len(SYMBOLS)]}
        texts = {"name": title, "hovertext": [f"{title}<br>{each.spelled()}" for each in alphas], "hoverinfo": "text"}
        figure.add_scatter(x=places, y=value, mode="lines+markers", marker=marker, error_y=bars, **texts)
    for threshold in (TENTATIVE, RELIABLE):
        figure.add_hline(threshold, line=DOTTED, annotation={"text": f"{threshold}", "font": {"size": 11}})
    yaxis = {"title": "Alpha and 95% interval", "rangemode": "tozero", "showgrid": False}
    xaxis = parts.named_axis(names, title="Round")
    return themed(figure, height=320, xaxis=xaxis, yaxis=yaxis, showlegend=len(shown) > 1)


def confusion_figure(classes: ClassAgreement, chosen: tuple[int, int] | None = None) -> go.Figure:
    """Returns a matrix figure of how often a vote for one class meets a vote for each class on the same item, with the
    `chosen` cell outlined. A cell's `customdata` is the positions of its two classes.
    """
    drawn = classes.drawn
    figure = parts.confusion_figure(classes.data, drawn, *classes.matrix(), ("When one vote is for", "another is for"))
    if chosen is not None and np.isin(chosen, drawn).all():
        y, x = (drawn.tolist().index(position) for position in chosen)
        figure.add_shape(x0=x - 0.5, x1=x + 0.5, y0=y - 0.5, y1=y + 0.5, line={"color": "#777", "width": 3})
    return figure


def confusion_caption(classes: ClassAgreement) -> str:
    """Returns the sentences that explain the matrix of confusions."""
    total = len(classes.compared)
    cut = f" These are the {len(classes.drawn)} most voted of {total:,} classes." if len(classes.drawn) < total else ""
    return f"Blue is agreement and orange confusion.{cut}"


def class_agreement_figure(classes: ClassAgreement) -> go.Figure:
    """Returns a figure of how often a second vote confirms each class, the least often first."""
    drawn = classes.drawn[np.argsort(classes.confirmed.value[classes.drawn], kind="stable")]
    titles = "Confirmed by a second vote", "By chance alone"
    return parts.class_shares_figure(classes.data, drawn, classes.confirmed.at(drawn), classes.by_chance[drawn], titles)


def grid_figure(grid: Grid) -> go.Figure:
    """Returns a figure with a row for each item, a column for each assessor and a marker for the class of each vote. A
    vote's `customdata` holds its item's position.
    """
    data, order = grid.scaled.data, grid.scaled.class_order
    assert data.assessors is not None
    items, voters = list(data.items[grid.items]), list(data.assessors[grid.assessors])
    item_names = parts.spelled(items, 40)
    voter_names = parts.spelled(voters, 40)
    legend = parts.spelled(data.classes, 24)
    look = parts.class_marker(data, range(len(data.classes)))
    chosen = [*map(data.choice_name, grid.choice)]
    cells = zip(grid.row, grid.column, parts.spelled(chosen, 60), strict=True)
    hover = np.array([f"{voter_names[column]} on {item_names[row]}:<br><b>{vote}</b>" for row, column, vote in cells])
    classes = order[np.isin(order, grid.choice)]
    series = [(legend[at], grid.choice == at, look["color"][at], look["symbol"][at]) for at in classes]
    if (is_set := grid.choice >= len(legend)).any():
        series.append(("Several classes", is_set, MUTED, "circle-open"))
    # Past a dozen classes nobody can match markers to a legend, so the names are written out where they fit.
    is_written = len(series) > _MOST_IN_LEGEND and len(voters) <= 10
    written = np.array(parts.spelled(chosen, 14))
    style = {"mode": "markers+text" if is_written else "markers", "textposition": "middle right", "hoverinfo": "text"}
    figure = go.Figure()
    for name, votes, colour, symbol in series:
        marker = {"color": colour, "symbol": symbol, "size": 12}
        ids = grid.items[grid.row[votes], None].tolist()
        texts = {"name": name, "text": written[votes], "hovertext": hover[votes], "customdata": ids}
        figure.add_scatter(x=grid.column[votes], y=grid.row[votes], marker=marker, **texts, **style, **parts.STEADY)
    legend_height = 0 if is_written else min(40 + 4 * len(series), 240)
    xaxis = parts.column_axis(voters, "Assessor") | {"showgrid": True}
    yaxis = parts.named_axis(items, length=18, title="Item", down=True) | {"showgrid": True}
    height = 150 + 20 * len(items) + legend_height
    key = {"y": 0, "yanchor": "top", "maxheight": legend_height + 40}
    return themed(figure, height=height, xaxis=xaxis, yaxis=yaxis, showlegend=not is_written, legend=key)


def assessors_figure(assessors: AssessorAgreement, chosen: int | None = None) -> go.Figure:
    """Returns a figure of each assessor's agreement with the others and accuracy on any gold, for the first 30 in
    `assessors.ranking`, with `chosen` shaded.

    A dot's `customdata` holds the assessor's position.
    """
    order = assessors.ranking[:MOST_ASSESSORS]
    names = list(assessors.names[order])
    ids = order[:, None].tolist()
    flagged = np.isin(order, list(assessors.flags))
    marker = {"color": np.where(flagged, parts.ALERT, ACCENT), "symbol": np.where(flagged, "x", "circle"), "size": 10}
    offset = 0.16 if assessors.accuracy.count.any() else 0  # Makes room for a second dot on each row.
    traces = [parts.dots(names, assessors.agreement.at(order), True, -offset, marker=marker, customdata=ids)]
    if assessors.accuracy.count.any():
        style = {"name": "Accuracy on gold", "marker": {"color": "#B8860B", "symbol": "diamond-open", "size": 10}}
        traces.append(parts.dots(names, assessors.accuracy.at(order), True, offset, customdata=ids, **style))
    figure = parts.rows_figure(traces, names, parts.share_axis("Agreement with the others"))
    for row in np.flatnonzero(order == chosen):
        figure.add_hrect(row - 0.5, row + 0.5, fillcolor=translucent(ACCENT, 0.14), line_width=0, layer="below")
    return figure.update_layout(height=max(figure.layout.height, min(110 + 60 * len(order), 520)))


def habits_figure(profile: AssessorProfile) -> go.Figure:
    """Returns a figure of one assessor's share of votes for each class, beside the others' on the same items."""
    shares = profile.habits.at(range(len(profile.classes)))
    titles = "Share of their votes", "The others, on the same items"
    figure = parts.class_shares_figure(profile.data, profile.classes, shares, profile.usual, titles)
    reach = min(np.nanmax([0.1, *profile.habits.high, *profile.usual]) * 1.1, 1.02)
    return figure.update_xaxes(range=[-0.02 * reach, reach])


def assessor_confusion_figure(profile: AssessorProfile, reference: str) -> go.Figure:
    """Returns a matrix figure of one assessor's votes for each class of the `reference`, such as "the gold"."""
    shares = ratio(profile.confusion, profile.row_totals[:, None], otherwise=0)
    titles = f"When {reference} is", "their vote is"
    return parts.confusion_figure(profile.data, profile.classes, shares, profile.confusion, titles)


def pairwise_figure(assessors: AssessorAgreement) -> go.Figure:
    """Returns a figure with the matrix of how often each two assessors match. A cross marks two who share few items."""
    pairs = Pairwise(assessors.panel)
    names = list(assessors.names[pairs.assessors])
    short = parts.spelled(names, 40)
    shown = np.where(pairs.is_reliable, pairs.agreement, np.nan)
    # The scale spans at least 30 points, so that slight differences do not look like camps.
    top = min(max(np.nanmax(shown, initial=0), 0.3), 1)
    bottom = min(np.nanmin(shown, initial=1), top - 0.3)
    hover = [
        f"{short[at[0]]} and {short[at[1]]}<br>match on {pairs.matches[at]:,.0f} of {shared:,.0f} shared items"
        for at, shared in np.ndenumerate(pairs.overlap)
    ]
    row, column = np.nonzero(~pairs.is_reliable & ~np.eye(len(names), dtype=bool))
    bar = {"tickformat": ".0%", "thickness": 10, "outlinewidth": 0, "len": 0.8, "title": "Match"}
    scale = {"zmin": bottom, "zmax": top, "showscale": len(names) > parts.MOST_CELLS_NUMBERED, "colorbar": bar}
    cross = {"symbol": "x-thin-open", "size": 4 if len(names) > 20 else 8, "color": translucent(MUTED, 0.7)}
    traces = [
        parts.cells(shown, SEQUENTIAL, text=np.reshape(hover, shown.shape), hoverinfo="text", **scale),
        *parts.numbers(shown, (shown - bottom) / (top - bottom)),
        go.Scatter(x=column, y=row, mode="markers", marker=cross, hoverinfo="skip"),
    ]
    return parts.matrix_figure(traces, names, "Matches (%)")


def pairwise_caption(assessors: AssessorAgreement) -> str:
    """Returns the sentences that explain the matrix of how often each two assessors match."""
    cut = f" These are the {MOST_PAIRED} busiest." if len(assessors.names) > MOST_PAIRED else ""
    return (
        "How often each two assessors match. Those who vote alike are placed together, so a camp shows as a strong "
        f"block along the diagonal. × marks a pair with fewer than {LEAST_OVERLAP} shared items.{cut}"
    )


def raters_figure(raters: pd.DataFrame, data: Dataset) -> go.Figure:
    """Returns a scatter plot of each assessor's leniency (how far they rate above the average) against their noise. Up
    to 15 assessors are all named, and among more only the extremes are.
    """
    assert data.votes.assessor is not None
    volume = np.bincount(data.votes.assessor, minlength=len(raters))
    drawn = raters.assign(votes=volume).dropna().nlargest(_MOST_RATERS, "votes")
    leniency, noise, votes = (drawn[name].to_numpy() for name in ("leniency", "noise", "votes"))
    edges = leniency.argmin(), leniency.argmax(), noise.argmax()
    hover = [
        f"<b>{name}</b>, {counted(n, 'rating')}<br>Leniency {x:+z.2f}<br>Noise {y:.2f}"
        for name, n, x, y in zip(parts.spelled(drawn.index, 60), votes, leniency, noise, strict=True)
    ]
    is_team = len(drawn) <= _MOST_NAMED
    is_beneath = is_team & (noise.argsort().argsort() % 2 == 1)  # Neighbours' names take turns, so that they part.
    dots = go.Scatter(
        x=leniency,
        y=noise,
        mode="markers+text",
        text=[name if is_team or at in edges else "" for at, name in enumerate(parts.spelled(drawn.index, 16))],
        textposition=np.where(is_beneath, "bottom center", "top center").tolist(),
        marker={"color": translucent(ACCENT, 0.8), "size": 4 + (10 if is_team else 7) * np.sqrt(votes / votes.max())},
        hovertext=hover,
        hoverinfo="text",
        cliponaxis=False,
    )
    reach = 1.35 * max(np.abs(leniency).max(), noise.max() / 4)
    xaxis = {"title": "← lower · Leniency · higher →", "range": [-reach, reach], "zerolinecolor": MUTED}
    yaxis = {"title": "Noise", "range": [0, 1.2 * noise.max()]}
    return themed(go.Figure(dots), height=420, xaxis=xaxis | {"zeroline": True}, yaxis=yaxis, showlegend=False)


def drift_figure(drift: Drift) -> go.Figure:
    """Returns a figure of an assessor's running agreement with the others, vote by vote, shaded after the change."""
    count = len(drift.times)
    window = max(count // 10, LEAST_SEGMENT)
    running = pd.Series(drift.matches).rolling(window, min_periods=1, center=True).mean().to_numpy()
    shown = np.unique(np.linspace(0, count - 1, _MOST_POINTS).astype(int))
    hover = [f"{spelled_time(drift.times[at])}: {running[at]:.0%}" for at in shown.tolist()]
    figure = go.Figure(go.Scatter(x=shown + 1, y=running[shown], line_color=ACCENT, hovertext=hover, hoverinfo="text"))
    start = np.searchsorted(drift.times, drift.start) + 0.5
    figure.add_vrect(start, count, fillcolor=translucent(parts.ALERT, 0.15), line_width=0, layer="below")
    yaxis = parts.share_axis(f"Matches, over {window:,} votes")
    return themed(figure, height=240, xaxis={"title": "Their votes, in order of time"}, yaxis=yaxis, margin={"t": 8})
