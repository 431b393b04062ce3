"""Moved to `fitting`."""

from mlabel_core.inference.fitting import HISTORY_BYTES as HISTORY_BYTES
from mlabel_core.inference.fitting import least_telling as least_telling
