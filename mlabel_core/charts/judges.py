"""How a verdict moves with ε, a rate three ways, and a judge's confusion with the people."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.intervals import Estimate, number
from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.analysis.judging.mistakes import Mistakes
from mlabel_core.analysis.judging.replacement import EPSILON_STEPS, PASS_MARK
from mlabel_core.analysis.judging.tables import shown_classes
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import ACCENT, MUTED, class_colours, plain, themed, translucent
from mlabel_core.support.wording import abridged


def epsilon_figure(found: Assessment, chosen: Judge) -> go.Figure:
    steps = sorted({*EPSILON_STEPS, found.epsilon})
    others = [judge for judge in found.judges.values() if judge is not chosen and judge.test]
    figure = go.Figure()
    for judge in (*others, chosen):
        assert judge.test
        figure.add_scatter(
            x=steps,
            y=[judge.test.winning_rate(step) for step in steps],
            mode="lines",
            line={"shape": "hv"} | ({"color": ACCENT, "width": 4} if judge is chosen else _FAINT),
            name=plain(abridged(judge.name, 30)) if judge is chosen else "Other judges",
            showlegend=judge is chosen or judge is others[0],
            legendrank=1 if judge is chosen else 2,
            customdata=[plain(judge.name, 60)] * len(steps),
            hovertemplate="%{customdata}<br>beats %{y:.0%} of the people at ε = %{x}<extra></extra>",
        )
    marker = {"color": ACCENT, "size": 14}
    figure.add_scatter(x=[found.epsilon], y=[chosen.winning_rate], marker=marker, showlegend=False, hoverinfo="skip")
    figure.add_hrect(PASS_MARK, 1.05, fillcolor=translucent(ACCENT, 0.1), line_width=0, layer="below")
    figure.add_annotation(x=steps[-1], y=PASS_MARK, text="Passes", showarrow=False, xanchor="right", yanchor="bottom")
    figure.add_vline(found.epsilon, line={"color": MUTED, "dash": "dot", "width": 1})
    return themed(
        figure,
        height=300,
        xaxis={"title": "Allowance ε for being cheaper", "range": [-0.005, steps[-1] + 0.005], "zeroline": False},
        yaxis={"title": "People beaten", "range": [-0.05, 1.05], "tickformat": ".0%", "dtick": 0.25},
        legend={"itemclick": False, "itemdoubleclick": False},
        hovermode="closest",
    )


_FAINT = {"color": translucent(MUTED, 0.55), "width": 1.5}


def rate_figure(found: Assessment, judge: Judge) -> go.Figure:
    focus = found.focus
    correction, share = judge.rate.of(focus), focus is not None
    assert correction
    rows = [Estimate(*[correction.raw] * 3), correction.alone, correction.corrected]
    trace = _dots(rows, share, marker={"color": [MUTED, MUTED, _colour(found, focus)], "size": [11, 11, 15]})
    text = [number(row.value, percent=share) for row in rows]
    trace.update(mode="markers+text", text=text, textposition="top center", showlegend=False)
    figure = parts.rows_figure([trace], ["Judge alone", "People alone", "Corrected"], _axis(focus, rows))
    return figure.update_layout(height=240, margin_t=12, yaxis_range=[2.5, -0.7])


def parts_figure(found: Assessment, judge: Judge) -> go.Figure:
    focus = found.focus
    rates = {name: each for name, rate in judge.parts.items() if (each := rate.of(focus))}
    raw, share = np.array([each.raw for each in rates.values()]), focus is not None
    rows = [each.corrected for each in rates.values()]
    traces = [
        _dots(rows, share, marker={"color": _colour(found, focus), "size": 12}, name="Corrected"),
        parts.ticks(raw, "Judge alone").update(
            hovertemplate=f"Judge alone: %{{x:{'.1%' if share else '.2f'}}}<extra></extra>"
        ),
    ]
    return parts.rows_figure(traces, list(rates), _axis(focus, [*rows, *(Estimate(each, each, each) for each in raw)]))


def confusion_figure(found: Assessment, mistakes: Mistakes) -> go.Figure:
    drawn = shown_classes(found, mistakes)
    names, labelled = list(found.data.classes[drawn]), mistakes.labelled[drawn, None]
    items = mistakes.confusion[drawn][:, drawn].toarray()
    shares = np.divide(items, labelled, out=np.full(items.shape, np.nan), where=labelled > 0)
    diagonal = np.eye(len(drawn), dtype=bool)
    top = max(1.4 * np.nan_to_num(shares[~diagonal]).max(initial=0), 0.25)
    row, column = np.nonzero(np.isfinite(shares))
    hover = [
        f"Where a person says {plain(names[one], 40)},<br>the judge says {plain(names[other], 40)} "
        f"{shares[one, other]:.0%} of the time"
        for one, other in zip(row, column, strict=True)
    ]
    traces = [
        *parts.confusion_cells(shares, top=top),
        *parts.numbers(shares, shares / np.where(diagonal, 1, top), ".0%"),
        parts.targets(row, column, hover),
    ]
    return parts.matrix_figure(traces, names, across="…the judge says", down="When a person says…")


def _dots(rows: Sequence[Estimate], share: bool, **trace: Any) -> go.Scatter:
    value, low, high = np.array([(row.value, row.low, row.high) for row in rows]).reshape(-1, 3).T
    hover = [row.spelled(percent=share) if row.low < row.high else number(row.value, percent=share) for row in rows]
    return parts.dots(value, low, high, hovertext=hover, **trace)


def _axis(focus: str | None, rows: Sequence[Estimate]) -> dict[str, Any]:
    low, high = min(row.low for row in rows), max(row.high for row in rows)
    room = 0.2 * (high - low)
    if focus is None:
        return parts.share_axis("Mean rating, with 95% intervals") | {
            "range": [low - room, high + room],
            "tickformat": "",
        }
    axis = parts.share_axis(f'Share "{plain(focus, 20)}", with 95% intervals')
    return axis | {"range": [max(low - room, -0.005), min(high + room, 1.005)], "tickformat": ".1~%"}


def _colour(found: Assessment, focus: str | None) -> str:
    return (
        ACCENT
        if focus is None
        else class_colours(found.data.classes, found.data.origin.later_classes)[found.classes[focus]]
    )
