"""Fills the report's template from a summary and a fit."""

import math
from dataclasses import asdict
from datetime import date
from types import SimpleNamespace

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from mlabel_core import __version__
from mlabel_core.charts.disagreement import assessors, classes, items, overall
from mlabel_core.charts.player import player_figure
from mlabel_core.charts.theme import CONFIG
from mlabel_core.disagreement.assessors.flags import KINDS
from mlabel_core.disagreement.assessors.pairwise import LEAST_OVERLAP
from mlabel_core.disagreement.coefficients.splits import Split
from mlabel_core.disagreement.groups.comparison import GROUPS_EXPLAINED, groups_table
from mlabel_core.disagreement.summary import Summary
from mlabel_core.errors import InputError
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import accuracy
from mlabel_core.inference.settings import METHODS
from mlabel_core.wording import counted, listed, shortened

FORMAT_VERSION = 1

_SPELLINGS = {
    "Agreement": ".0%",
    "Gold accuracy": ".0%",
    "Share of disagreement": ".1%",
    "Contested": ".2f",
    "Prior": ".2f",
    "Posterior": ".2f",
}


def report_html(summary: Summary, fit: Result | InputError, split: Split | None = None) -> str:
    """`fit` is the result to play, or the reason why there is none."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(counted=counted, listed=listed, cell=_cell, figure_json=_figure_json)
    result = None if isinstance(fit, InputError) else fit
    return templates.get_template("report.html").render(
        summary=summary,
        data=summary.data,
        split=split,
        result=result,
        refusal=fit if result is None else None,
        score=result and accuracy(result.probabilities, result.data),
        settings=result and {**asdict(result.settings), "C": _penalty(result)},
        charts=SimpleNamespace(overall=overall, classes=classes, assessors=assessors, items=items),
        player_figure=player_figure,
        groups_table=groups_table,
        methods=METHODS,
        kinds=KINDS,
        groups_explained=GROUPS_EXPLAINED,
        least_overlap=LEAST_OVERLAP,
        config=CONFIG,
        plotly=Markup(get_plotlyjs()),
        format_version=FORMAT_VERSION,
        version=__version__,
        today=date.today().isoformat(),
    )


def _penalty(result: Result) -> object:
    return f"auto ({result.C:g})" if result.settings.C == "auto" and result.C else result.settings.C


def _cell(value: str | float, column: str) -> str:
    if isinstance(value, str):
        return shortened(value, 300 if column == "Text" else 160)
    return format(value, _SPELLINGS.get(column, ",")) if math.isfinite(value) else ""


def _figure_json(figure: go.Figure) -> Markup:
    """With no "<" left in it, no name can end the script element that holds it."""
    return Markup(figure.update_layout(template="none").to_json().replace("<", "\\u003c"))
