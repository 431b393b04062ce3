"""How a long reading or fit says where it is, and learns that it should stop."""

from collections.abc import Callable
from typing import TypeAlias

# Takes a stage's name and the share of it that is done. It may raise Stopped.
Progress: TypeAlias = Callable[[str, float], None]


class Stopped(Exception):
    """The user asked the work to stop."""


def silently(stage: str, done: float) -> None:
    """The report that nobody hears."""
