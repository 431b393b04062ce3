"""Moved to `methods`."""

from mlabel_core.inference.methods import scale_of as scale_of
