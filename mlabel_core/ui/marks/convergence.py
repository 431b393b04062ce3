"""The former home of this."""

from mlabel_core.ui.marks import marks_convergence as marks_convergence
