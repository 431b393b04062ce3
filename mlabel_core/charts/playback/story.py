"""Moved."""

from mlabel_core.charts.playback.items import story

__all__ = ["story"]
