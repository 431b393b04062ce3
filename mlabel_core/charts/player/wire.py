"""Moved."""

from pathlib import Path

from mlabel_core.charts.player import layout
from mlabel_core.charts.player.panel import Player

ASSETS = Path(__file__).with_name("assets")
described = layout.player_json
player_json = Player.to_json
