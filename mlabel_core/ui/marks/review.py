"""The former home of this."""

from mlabel_core.ui.marks import marks_review as marks_review
