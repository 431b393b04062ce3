"""The former home of this."""

from mlabel_core.work.marks import final_marks as final_marks
