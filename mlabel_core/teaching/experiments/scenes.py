"""The scenes, which are in `world`."""

from mlabel_core.inference.settings import Settings
from mlabel_core.teaching.experiments.world import SCENES, Line, Scene, World

__all__ = ["SCENES", "Line"]


def runs(methods: tuple[str, ...], boundary: str) -> list[Settings]:
    """Returns the settings of each fit to play, for these methods and this kind of boundary."""
    return Scene("", "", "", World(), methods, boundary).runs
