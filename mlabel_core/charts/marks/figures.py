"""The former home of these."""

from mlabel_core.charts.marks import course_figure as course_figure
from mlabel_core.charts.marks import f1_figure as f1_figure
