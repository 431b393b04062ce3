"""How long work says where it is, and learns that it should stop: one function does both."""

from collections.abc import Callable
from typing import TypeAlias

# Takes a stage's name and the share of it that is done. It raises Stopped once the user wants no more.
Progress: TypeAlias = Callable[[str, float], None]


class Stopped(Exception):
    """The user asked the work to stop. Work that has something to show by then catches it, and returns that."""


def silently(stage: str, done: float) -> None:
    """Does nothing. It is the progress report for callers that show none."""


def as_part(report: Progress, name: str, position: int, parts: int) -> Progress:
    """Returns a progress callback for one of a job's several equal parts. It takes a stage's name and the share of the
    part that is done, and passes them to `report` with the share converted to that of the whole job.
    """
    return lambda stage, done: report(f"{name}: {stage}", (position + done) / parts)
