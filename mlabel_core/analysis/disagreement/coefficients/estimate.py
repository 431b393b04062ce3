"""Moved to `intervals`."""

from mlabel_core.analysis.disagreement.intervals import Coefficient, estimate

__all__ = ["Coefficient", "estimate"]
