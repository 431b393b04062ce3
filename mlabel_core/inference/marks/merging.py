"""The former home of these."""

from mlabel_core.inference.marks import MergedMarks as MergedMarks
from mlabel_core.inference.marks import merge as merge
