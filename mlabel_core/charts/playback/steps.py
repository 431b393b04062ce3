"""The half-steps of one fit or several, on one clock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.history import HISTORY_BYTES, least_telling
from mlabel_core.inference.result import Result

MOST_ITERATIONS = 30


@dataclass(frozen=True)
class Step:
    """`model` is the position, among the iterations shown, of the prior and prediction on screen.

    `stage` is that of the posteriors on screen. It lags by one in an M-step, and calibration is one past the last.
    """

    phase: Literal["start", "m", "e", "calibration"]
    model: int
    stage: int


class Clock:
    """`numbers` are the iterations shown, and `steps` their half-steps, with a last one if the run is `calibrated`."""

    def __init__(self, numbers: list[int], *, calibrated: bool = False) -> None:
        self.numbers, self.calibrated, self.steps = numbers, calibrated, [Step("start", 0, 0)]
        for shown in range(1, len(numbers)):
            self.steps += [Step("m", shown, shown - 1), Step("e", shown, shown)]
        if calibrated:
            self.steps.append(Step("calibration", len(numbers) - 1, len(numbers)))


def playable_history_bytes(data: Dataset) -> int:
    """A budget for no more iterations than are ever shown. Each also holds its classifier, which may be a forest."""
    prior_prediction_and_posterior = 3 * 8 * len(data.items) * len(data.classes)
    return min(HISTORY_BYTES, (MOST_ITERATIONS + 1) * prior_prediction_and_posterior)


def iterations_shown(results: Sequence[Result]) -> list[int]:
    return thinned({iteration.number for result in results for iteration in result.history})


def thinned(iterations: Iterable[int]) -> list[int]:
    """A long run keeps its first iterations, where most happens, and ever fewer of the rest."""
    numbers = sorted(iterations)
    while len(numbers) > MOST_ITERATIONS + 1:
        del numbers[least_telling(numbers)]
    return numbers
