"""Moved to `regressor`."""

from mlabel_core.inference.regressor import GaussianRegression as GaussianRegression
