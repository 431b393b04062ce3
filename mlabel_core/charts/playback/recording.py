"""Moved."""

from mlabel_core.charts.player.recording import Recording, playable_history_bytes, run_title

__all__ = ["Recording", "playable_history_bytes", "run_title"]
