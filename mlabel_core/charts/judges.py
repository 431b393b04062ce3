"""How a verdict moves with ε, a rate three ways, and a judge's confusion with the people."""

import numpy as np
import plotly.graph_objects as go

from mlabel_core.analysis.disagreement.intervals import Coefficient, Estimate, number
from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.analysis.judging.mistakes import Mistakes
from mlabel_core.analysis.judging.replacement import EPSILON_STEPS, PASS_MARK
from mlabel_core.charts.disagreement import parts
from mlabel_core.charts.theme import ACCENT, DOTTED, MUTED, plain, themed, translucent
from mlabel_core.data.errors import InputError
from mlabel_core.data.tally import ratio


def epsilon_figure(judge: Judge) -> go.Figure:
    """Returns a figure of the share of people whom a judge beats against ε, the allowance that the judge gets for being
    cheaper. A dot marks the ε in use.
    """
    assert judge.test
    steps = sorted({*EPSILON_STEPS, judge.epsilon})
    rates = [judge.test.winning_rate(step) for step in steps]
    line = {"color": ACCENT, "width": 4, "shape": "hv"}
    hover = "Beats %{y:.0%} of the people at ε = %{x}<extra></extra>"
    figure = go.Figure(go.Scatter(x=steps, y=rates, mode="lines", line=line, hovertemplate=hover))
    marker = {"color": ACCENT, "size": 14}
    figure.add_scatter(x=[judge.epsilon], y=[judge.winning_rate], marker=marker, hoverinfo="skip")
    figure.add_hrect(PASS_MARK, 1.05, fillcolor=translucent(ACCENT, 0.1), line_width=0, layer="below")
    figure.add_annotation(x=steps[-1], y=PASS_MARK, text="Passes", showarrow=False, xanchor="right", yanchor="bottom")
    figure.add_vline(judge.epsilon, line=DOTTED)
    xaxis = {"title": "Allowance ε for being cheaper", "range": [-0.005, steps[-1] + 0.005], "zeroline": False}
    yaxis = {"title": "People beaten", "range": [-0.05, 1.05], "tickformat": ".0%", "dtick": 0.25}
    return themed(figure, height=300, xaxis=xaxis, yaxis=yaxis, showlegend=False, hovermode="closest")


def rate_figure(found: Assessment, judge: Judge) -> go.Figure:
    """Returns a figure of three estimates of one class's share of the items, or of the mean rating: from the judge
    alone, from the people alone, and from the judge corrected by the people's labels.
    """
    rate = judge.rate.of(found.focus)
    if rate is None:
        raise InputError(f"There is nothing to plot. {judge.rate.sentence(found.focus)}")
    if found.focus is None:
        title, spelling, colour = "Mean rating", "", ACCENT
    else:
        title, spelling = f'Share "{plain(found.focus, 20)}"', ".1~%"
        colour = parts.class_marker(found.data, [found.classes[found.focus]])["color"][0]
    percent = found.focus is not None
    names = ["Judge alone", "People alone", "Corrected"]
    rows: list[Coefficient | Estimate] = [Coefficient(rate.raw), rate.alone, rate.corrected]
    marker = {"color": [MUTED, MUTED, colour], "size": [11, 11, 15]}
    text = [number(value, percent=percent) for value in (rate.raw, rate.alone.value, rate.corrected.value)]
    trace = parts.dots(names, rows, percent, marker=marker, mode="markers+text", text=text, textposition="top center")
    axis = parts.share_axis(f"{title}, with 95% intervals") | {"range": None, "tickformat": spelling}
    return parts.rows_figure([trace], names, axis).update_layout(height=240, margin_t=12, yaxis_range=[2.5, -0.7])


def confusion_figure(mistakes: Mistakes) -> go.Figure:
    """Returns a figure of the matrix of what the judge says for each of the people's commonest classes."""
    drawn = np.array(mistakes.shown_classes)
    items = mistakes.confusion[drawn][:, drawn].toarray()
    shares = ratio(items, mistakes.labelled[drawn, None], otherwise=0)
    return parts.confusion_figure(mistakes.data, drawn, shares, items, ("When a person says", "the judge says"))
