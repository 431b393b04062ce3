"""The former home of this."""

from mlabel_core.ui.marks import marks_disagreement as marks_disagreement
