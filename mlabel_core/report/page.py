"""Fills the report's template from a summary and a fit."""

import math
import re
from dataclasses import asdict
from datetime import date

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from mlabel_core import __version__
from mlabel_core.analysis.disagreement.assessors.records import AGREEMENT_EXPLAINED, KINDS, PAIRS_EXPLAINED
from mlabel_core.analysis.disagreement.groups.comparison import GROUPS_EXPLAINED
from mlabel_core.analysis.disagreement.reliability import SETS_EXPLAINED
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.judging import tables
from mlabel_core.analysis.judging.assessment import Assessment
from mlabel_core.analysis.judging.rates import RATE_EXPLAINED
from mlabel_core.analysis.judging.replacement import EPSILON_EXPLAINED, TEST_EXPLAINED
from mlabel_core.analysis.ranking import findings as ranking_findings
from mlabel_core.analysis.ranking.leaderboard import rank
from mlabel_core.charts import judges as judge_charts
from mlabel_core.charts import ranking as ranking_charts
from mlabel_core.charts import rounds
from mlabel_core.charts.disagreement import assessors, classes, overall
from mlabel_core.charts.disagreement.overall import THRESHOLDS_EXPLAINED
from mlabel_core.charts.gallery import tiles
from mlabel_core.charts.player.layout import player_json
from mlabel_core.charts.player.panel import ASSETS
from mlabel_core.charts.player.recording import Recording
from mlabel_core.charts.theme import CONFIG
from mlabel_core.data.errors import InputError
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import accuracy
from mlabel_core.inference.settings import METHODS
from mlabel_core.support.templating import templates_in
from mlabel_core.support.wording import abridged, counted, listed, shortened
from mlabel_core.work.review.labels import final_labels
from mlabel_core.work.summary import WorkSummary

FORMAT_VERSION = 1

_EXPLAINED = {
    "groups": GROUPS_EXPLAINED,
    "sets": SETS_EXPLAINED,
    "thresholds": THRESHOLDS_EXPLAINED,
    "test": f"{TEST_EXPLAINED} {EPSILON_EXPLAINED}",
    "rate": RATE_EXPLAINED,
    "agreement": AGREEMENT_EXPLAINED,
    "pairs": PAIRS_EXPLAINED,
}
_CHARTS = {"overall": overall, "classes": classes, "assessors": assessors, "judges": judge_charts, "rounds": rounds}
_SPELLINGS = {"Agreement": ".0%", "Gold accuracy": ".0%", "Share of disagreement": ".1%"}


def report_html(summary: Summary, fit: Result | InputError, work: WorkSummary | None = None) -> str:
    """Returns the report on one question as HTML. `fit` is the result to play, or the reason why there is none.

    `work` is the summary of the saved work at that question. Its decisions are laid over the fit, its choices give the
    split and the judges' figures, and its reliability table opens the report if it has several questions.
    """
    templates = templates_in(__package__)
    templates.filters.update(counted=counted, listed=listed, cell=_cell, figure_json=_figure_json, style=_style)
    result, project = None if isinstance(fit, InputError) else fit, work.project if work else None
    data = summary.data
    judges = summary.judges and (work.assessment if work else Assessment.of(summary.everyone))
    return templates.get_template("report.html").render(
        summary=summary.for_sharing(),
        reliability=work.table if work and work.project.has_several else None,
        question=project.question if project else data.question,
        final=final_labels(project, result) if project and result else None,
        decided=len(project.log.decisions) if project else 0,
        data=data,
        split=work and work.split,
        ranking=data.comparisons and rank(data),
        ranking_findings=ranking_findings,
        ranking_charts=ranking_charts,
        assessment=judges,
        result=result,
        refusal=fit,
        score=result and accuracy(result.probabilities, result.data),
        settings=result and _settings(result),
        charts=_CHARTS,
        judge_tables=tables,
        assets=ASSETS,
        spec=result and player_json(Recording([result])),
        tiles=tiles,
        methods=METHODS,
        kinds=KINDS,
        explained=_EXPLAINED,
        config=CONFIG,
        plotly=Markup(get_plotlyjs()),
        format_version=FORMAT_VERSION,
        version=__version__,
        today=date.today().isoformat(),
    )


def _settings(result: Result) -> dict[str, object]:
    """Returns the fit's settings by name as the report lists them, without the order of the classes."""
    penalty = f"auto ({result.C:g})" if result.settings.C == "auto" and result.C else result.settings.C
    return {name: value for name, value in asdict(result.settings).items() if name != "order"} | {"C": penalty}


def _style(column: str) -> str:
    """Returns a CSS class made from a column's heading, which may hold a user's text."""
    return re.sub(r"\W+", "-", column.lower())


def _cell(value: str | float, column: str) -> str:
    """Returns a table cell as text: a long text shortened, and a number in its column's format."""
    if isinstance(value, str):
        return shortened(value, 300) if column == "Text" else abridged(value, 400)
    return (
        format(value, _SPELLINGS.get(column, ".2f" if isinstance(value, float) else ","))
        if math.isfinite(value)
        else ""
    )


def _figure_json(figure: go.Figure) -> Markup:
    """Returns a figure as JSON with no "<" in it, so that no name can end the script element that holds it."""
    return Markup(figure.update_layout(template="none").to_json().replace("<", "\\u003c"))
