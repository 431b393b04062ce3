"""The report on spans or boxes."""

from datetime import date
from importlib.resources import files

import jinja2
from markupsafe import Markup
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from mlabel_core import __version__
from mlabel_core.analysis.marks import ASSESSORS_EXPLAINED, REMEDIES, MarkAgreement
from mlabel_core.charts.marks.figures import course_figure
from mlabel_core.charts.marks.item import item_html
from mlabel_core.charts.theme import CONFIG
from mlabel_core.inference.marks.merging import MergedMarks
from mlabel_core.work.marks.review import FinalMarks

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)


def marks_report(found: MarkAgreement, merged: MergedMarks, final: FinalMarks) -> str:
    """Returns one HTML file that opens offline, with the agreement, the most disputed items and the player."""
    player = course_figure(merged).update_layout(template="none").to_plotly_json() | {"config": CONFIG}
    return _TEMPLATES.get_template("marks.html").render(
        found=found,
        merged=merged,
        final=final,
        remedies=REMEDIES,
        assessors_explained=ASSESSORS_EXPLAINED,
        item=lambda position, **options: Markup(item_html(found.data, position, final.marks, **options)),
        item_style=Markup((files("mlabel_core.charts.marks") / "item.css").read_text()),
        player=Markup(to_json_plotly(player).replace("<", "\\u003c")),
        plotly=Markup(get_plotlyjs()),
        version=__version__,
        today=date.today().isoformat(),
    )
