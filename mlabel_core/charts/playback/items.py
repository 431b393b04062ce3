"""Moved."""

from mlabel_core.analysis.outcome.items import tally

__all__ = ["tally"]
