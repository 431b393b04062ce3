"""The report on a piece of work: its HTML, and the file that the command and the library write."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from datetime import date
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from mlabel_core import __version__
from mlabel_core.analysis.disagreement.assessors.records import KINDS
from mlabel_core.analysis.disagreement.groups.labels import run
from mlabel_core.analysis.disagreement.reliability import SETS_EXPLAINED
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.judging.rates import RATE_EXPLAINED
from mlabel_core.analysis.judging.replacement import EPSILON_EXPLAINED, TEST_EXPLAINED
from mlabel_core.analysis.marks import ASSESSORS_EXPLAINED, REMEDIES, MarkAgreement
from mlabel_core.analysis.ranking import findings as ranking_findings
from mlabel_core.analysis.ranking.leaderboard import rank
from mlabel_core.charts import judges, marks, ranking
from mlabel_core.charts.disagreement import figures
from mlabel_core.charts.gallery import tiles
from mlabel_core.charts.player.layout import player_json
from mlabel_core.charts.player.panel import ASSETS
from mlabel_core.charts.player.recording import Recording
from mlabel_core.charts.theme import CONFIG
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.inference.marks import merge
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.result import Reading
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.templating import templates_in
from mlabel_core.support.wording import abridged, counted, listed, shortened
from mlabel_core.work.export import write_atomically
from mlabel_core.work.marks import FinalMarks
from mlabel_core.work.project import Project
from mlabel_core.work.review.labels import final_labels
from mlabel_core.work.summary import WorkSummary

FORMAT_VERSION = 1

_EXPLAINED = {"sets": SETS_EXPLAINED, "test": f"{TEST_EXPLAINED} {EPSILON_EXPLAINED}", "rate": RATE_EXPLAINED}
_WORDS = {"explained": _EXPLAINED, "methods": METHODS, "kinds": KINDS, "ranking_findings": ranking_findings}
_CHARTS = {"figures": figures, "judge_charts": judges, "ranking_charts": ranking, "tiles": tiles}
_SPELLINGS = {"Agreement": ".0%", "Gold accuracy": ".0%", "Share of disagreement": ".1%"}


def write_report(
    work: WorkSummary, out: Path, flags: Mapping[str, Any], on_progress: Progress = silently
) -> list[Note]:
    """Writes the HTML report on the main question, or else the least reliable, and returns a list of `Note`s to show
    beside it.

    `flags` are laid over the saved settings of the fit.
    """
    if unknown := flags.keys() - {each.name for each in fields(Settings)}:
        raise InputError(f"There is no setting {listed(sorted(unknown))}.")
    if out.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f'Cannot write "{out}": a report\'s name ends in .html. For a PDF, print it from a browser.')
    if (data := work.project.data).marks is not None:
        final = FinalMarks(work.project, merge(data, **flags))
        write_atomically(out, marks_report(MarkAgreement(data), final).encode())
        return []
    work = work.on(work.project.reading.default or next(iter(work.table.weakest_first)))
    notes = list(work.disagreement.notes)
    settings = work.project.fit_settings(**flags)
    fit: Result | InputError
    try:
        fit = run(work.project.data, settings, on_progress=on_progress)
    except InputError as refusal:
        fit = refusal
        notes.append(Note("no-labels", f"The report has the agreement but no labels. {refusal}"))
    on_progress("Drawing", 1)
    write_atomically(out, report_html(work, fit).encode())
    return notes


def work_on(data: Dataset | Mapping[str, Dataset], level: str, order: Sequence[object] | None) -> WorkSummary:
    """Returns a `WorkSummary`, which computes the figures of a new project on one Dataset, or on a Dataset for each
    question, all at one level of measurement.
    """
    questions = {data.question: data} if isinstance(data, Dataset) else data
    if not (isinstance(questions, Mapping) and questions and all(isinstance(q, Dataset) for q in questions.values())):
        raise InputError(f"report needs a Dataset, not a {type(data).__name__}. Pass it through read() first.")
    first = next(iter(questions.values()))
    project = Project.of(Reading(questions, None, tuple(questions), first.doubts), (), ReadOptions(), None)
    groups = {str(name): group for name, group in first.groups.items()}
    project = project.with_assessors(judges=frozenset(map(str, first.judges)), groups=groups)
    for name, each in questions.items():
        scale = Summary.of(each, level, order).everyone.scale  # Refuses a level that the classes do not fit.
        steps = None if level == "nominal" else tuple(map(str, each.classes[scale.classes] if order is None else order))
        project = project.choosing(name, level=level, order=steps)
    return WorkSummary(project)


def report_html(work: WorkSummary, fit: Result | InputError) -> str:
    """Returns the report on the work's question as HTML. `fit` is the result to play, or the reason why there is none.

    The work's decisions are laid over the fit, and its reliability table opens the report if it has several questions.
    """
    result = fit if isinstance(fit, Result) else None
    data = work.disagreement.data
    return rendered(
        "report.html",
        work=work,
        summary=work.disagreement.for_sharing(),
        data=data,
        ranking=data.comparisons and rank(data),
        result=result,
        refusal=fit,
        final=result and final_labels(work.project, result),
        settings=result and _settings(result),
        spec=result and player_json(Recording([result])),
    )


def marks_report(found: MarkAgreement, final: FinalMarks) -> str:
    """Returns the report on spans or boxes as HTML, with the agreement, the most disputed items and the player."""
    words = {"remedies": REMEDIES, "assessors_explained": ASSESSORS_EXPLAINED}
    return rendered("marks.html", found=found, final=final, charts=marks, **words)


def rendered(template: str, **values: Any) -> str:
    """Returns the HTML of one of this folder's templates, filled with these values and those that all may use."""
    templates = templates_in(__package__)
    templates.filters.update(counted=counted, listed=listed, cell=_cell, figure_json=_figure_json)
    stamp = {"format_version": FORMAT_VERSION, "version": __version__, "today": date.today().isoformat()}
    scripts = {"plotly": get_plotlyjs, "config": CONFIG, "assets": ASSETS}
    return templates.get_template(template).render(values | stamp | scripts | _WORDS | _CHARTS)


def _settings(result: Result) -> dict[str, object]:
    """Returns a dict of the fit's settings as the report lists them, without the order of the classes."""
    penalty = f"auto ({result.C:g})" if result.settings.C == "auto" and result.C else result.settings.C
    return {name: value for name, value in asdict(result.settings).items() if name != "order"} | {"C": penalty}


def _cell(value: str | float, column: str) -> str:
    """Returns a table cell as text: a long text shortened, and a number in its column's format."""
    if isinstance(value, str):
        return shortened(value, 300) if column == "Text" else abridged(value, 400)
    spelling = _SPELLINGS.get(column, ".2f" if isinstance(value, float) else ",")
    return format(value, spelling) if math.isfinite(value) else ""


def _figure_json(figure: go.Figure) -> Markup:
    """Returns a figure as JSON with no "<" in it, so that no name can end the script element that holds it."""
    return Markup(figure.update_layout(template="none").to_json().replace("<", "\\u003c"))
