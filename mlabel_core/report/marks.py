"""The report on spans or boxes."""

from datetime import date

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from mlabel_core import __version__
from mlabel_core.analysis.marks import ASSESSORS_EXPLAINED, REMEDIES, MarkAgreement
from mlabel_core.charts import marks
from mlabel_core.charts.theme import CONFIG
from mlabel_core.support.templating import templates_in
from mlabel_core.work.marks import FinalMarks


def marks_report(found: MarkAgreement, merged: object, final: FinalMarks) -> str:
    """Returns one HTML file that opens offline, with the agreement, the most disputed items and the player."""
    from mlabel_core.report import page

    templates = templates_in(__package__)
    templates.filters.update(cell=page._cell, figure_json=page._figure_json, style=page._style)
    words = {"remedies": REMEDIES, "assessors_explained": ASSESSORS_EXPLAINED, "version": __version__}
    assets = {"plotly": Markup(get_plotlyjs()), "config": CONFIG, "format_version": page.FORMAT_VERSION}
    template = templates.get_template("marks.html")
    return template.render(words | assets, found=found, final=final, charts=marks, today=date.today())
