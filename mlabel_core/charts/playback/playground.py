"""Moved."""

from mlabel_core.charts.player.playground import *  # noqa: F403
