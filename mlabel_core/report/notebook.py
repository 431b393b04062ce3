"""The library's results for a notebook: small HTML tables, the pages' figures and the player."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup

from mlabel_core.analysis.allocation.advice import COLUMNS, Advice
from mlabel_core.analysis.disagreement.coefficients.overall import Agreement
from mlabel_core.analysis.disagreement.findings import Finding
from mlabel_core.analysis.disagreement.reliability import Reliability
from mlabel_core.analysis.judging.assessment import Assessment
from mlabel_core.analysis.marks import MarkAgreement
from mlabel_core.analysis.ranking import findings as ranking_findings
from mlabel_core.analysis.ranking.leaderboard import Ranking
from mlabel_core.charts import judges, ranking
from mlabel_core.charts.disagreement import figures
from mlabel_core.charts.fit import forecast_figure
from mlabel_core.charts.marks import course_figure, f1_figure
from mlabel_core.charts.player.figure import player_figure
from mlabel_core.charts.player.layout import player_json
from mlabel_core.charts.player.recording import Recording
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.inference.marks import MergedMarks
from mlabel_core.inference.result import Result
from mlabel_core.report.page import rendered

_MOST_ROWS, _MOST_COLUMNS = 10, 12


@dataclass(frozen=True, repr=False)
class PlayerPage:
    """The dashboard's player as one page of HTML that needs no server or network. A notebook shows it in a frame."""

    html: str

    def _repr_html_(self) -> str:
        """Returns the HTML of an iframe that holds the player, the page that animates a fit's iterations."""
        frame = Markup('<iframe title="EM player" srcdoc="{}" allowfullscreen style="{}"></iframe>')
        return str(frame.format(self.html, "width: 100%; height: 600px; border: 0"))


def figure_of(result: object) -> go.Figure:
    """Returns the plotly figure that the dashboard shows first for a result."""
    match result:
        case Result():
            figure = player_figure(result)
        case Agreement(split=split) if split:
            figure = figures.split_figure(split, result.krippendorff_alpha)
        case Agreement(summary=summary) if summary and summary.rounds:
            figure = figures.rounds_figure({"": summary.rounds})
        case Agreement():
            figure = figures.coefficients_figure(result)
        case Reliability():
            figure = figures.reliability_figure(result)
        case Assessment():
            figure = judges.rate_figure(result, next(iter(result.judges.values())))
        case Advice():
            figure = forecast_figure(result)
        case Ranking():
            figure = ranking.leaderboard_figure(result)
        case MergedMarks():
            figure = course_figure(result)
        case MarkAgreement():
            figure = f1_figure(result.assessors)
    # The pages lend their own background and ink, and a notebook may be dark.
    return figure.update_layout(template="plotly_white", paper_bgcolor="white")


def player_of(result: Result) -> PlayerPage:
    """Returns a PlayerPage, the HTML page that plays a fit's iterations in a notebook."""
    return PlayerPage(rendered("player.html", spec=player_json(Recording([result]))))


def html_of(result: object) -> str:
    """Returns a dataset's or a result's findings, the start of its tables and its warnings as HTML."""
    match result:
        case Dataset():
            votes = pd.DataFrame({"class": result.classes, "votes": result.counts.sum(axis=0).round().astype(int)})
            tables = [votes.iloc[result.display_order]] if result.marks is None else []
            return _card([(result.name, f"{result.describe()}.")], tables, result.notes)
        case Result():
            return _card([(f"Labels for {result.data.name}", result.reason)], [result.to_frame()], result.notes)
        case Agreement():
            rows = [(each.title, each.value, each.interval) for each in result.readings]
            tables = [pd.DataFrame(rows, columns=["Coefficient", "Value", "Interval"])]
            parts = result.split or (result.summary and result.summary.rounds), result.comparison
            tables += [part.table() for part in parts if part]
            return _card(_pairs(result.summary.findings if result.summary else []), tables, result.notes)
        case Reliability():
            return _card(_pairs([result.finding]), [result.spelled()], result.notes)
        case Assessment():
            verdicts = [(name, judge.verdict) for name, judge in result.judges.items()]
            return _card(verdicts, [result.ranking_table()], result.notes)
        case Advice():
            return _card([(result.summary, result.outlook)], [result.table.filter(COLUMNS)], result.notes)
        case Ranking():
            notes = [Note("ranking", message) for message in ranking_findings.notes(result)]
            found = [(ranking_findings.headline(result), ""), *ranking_findings.findings(result)]
            return _card(found, [ranking_findings.leaderboard_table(result)], notes)
        case MergedMarks():
            return _card([(result.describe(), "")], [result.to_frame()], result.notes)
        case MarkAgreement():
            return _card(_pairs(result.findings), [result.to_frame().reset_index(names="")])
    raise TypeError(f"A {type(result).__name__} has no table.")


def _card(findings: Sequence[tuple[str, str]], tables: Sequence[pd.DataFrame], notes: Sequence[Note] = ()) -> str:
    """Returns HTML with these pairs of a headline and its detail, these tables and these notes, all escaped."""
    options: dict[str, Any] = {"max_rows": _MOST_ROWS, "max_cols": _MOST_COLUMNS, "float_format": "{:.3g}".format}
    shown = [Markup(table.to_html(index=False, border=0, na_rep="", **options)) for table in tables]
    return rendered("card.html", findings=findings, tables=shown, notes=notes)


def _pairs(findings: Sequence[Finding]) -> list[tuple[str, str]]:
    """Returns a list with a pair for each finding: its headline, and its detail with its advice."""
    return [(each.headline, f"{each.detail} {each.advice}") for each in findings]
