"""The report on spans or boxes."""

from datetime import date

from plotly.offline import get_plotlyjs

from mlabel_core import __version__
from mlabel_core.analysis.marks import ASSESSORS_EXPLAINED, REMEDIES, MarkAgreement
from mlabel_core.charts.marks import STYLE, course_figure, item_html
from mlabel_core.charts.theme import CONFIG
from mlabel_core.inference.marks import MergedMarks
from mlabel_core.support.templating import templates_in
from mlabel_core.work.marks import FinalMarks


def marks_report(found: MarkAgreement, merged: MergedMarks, final: FinalMarks) -> str:
    """Returns one HTML file that opens offline, with the agreement, the most disputed items and the player."""
    # With no "<" left in the figure, no name can end the script element that holds it.
    player = course_figure(merged).update_layout(template="none").to_json().replace("<", "\\u003c")
    results = {"found": found, "merged": merged, "final": final, "player": player, "item_html": item_html}
    words = {"remedies": REMEDIES, "assessors_explained": ASSESSORS_EXPLAINED, "version": __version__}
    assets = {"item_style": STYLE.read_text(), "plotly": get_plotlyjs(), "config": CONFIG}
    return templates_in(__package__).get_template("marks.html").render(results | words | assets, today=date.today())
