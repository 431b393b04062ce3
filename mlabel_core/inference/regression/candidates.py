"""Moved to `regressor`."""

from mlabel_core.inference.regressor import read_candidates as read_candidates
