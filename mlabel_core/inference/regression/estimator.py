"""Moved to `regressor`."""

from mlabel_core.inference.regressor import MultipleLabelRegressor as MultipleLabelRegressor
