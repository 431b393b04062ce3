"""Moved to `fitting`."""

from mlabel_core.inference.fitting import dataset_from_counts as dataset_from_counts
