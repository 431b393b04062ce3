"""Moved to `gain.py`."""

from mlabel_core.analysis.allocation.gain import ASSUMPTIONS as ASSUMPTIONS
