"""Fits of the same data, lined up on one clock of half-steps. What is slow to work out is kept."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mlabel_core.charts.playback.items import plotted_items
from mlabel_core.charts.playback.plane import Plane, Region, decision_regions, plane_of
from mlabel_core.charts.playback.rated import is_fine, shown_overturned
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.history import HISTORY_BYTES, least_telling
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import accuracy, top_classes
from mlabel_core.inference.settings import CLASSIFIERS, METHODS, Settings
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import Memo, cached_property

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
    """Returns the memory budget, in bytes, for keeping no more iterations than the player shows."""
    prior_prediction_and_posterior = 3 * 8 * len(data.items) * len(data.classes)
    return min(HISTORY_BYTES, (MOST_ITERATIONS + 1) * prior_prediction_and_posterior)


def iterations_shown(results: Sequence[Result]) -> list[int]:
    """Returns the numbers of the iterations that the player shows of these fits."""
    return thinned({iteration.number for result in results for iteration in result.history})


def thinned(iterations: Iterable[int]) -> list[int]:
    """Returns the iteration numbers to keep of a long run: its first ones, and ever fewer of the rest."""
    numbers = sorted(iterations)
    while len(numbers) > MOST_ITERATIONS + 1:
        del numbers[least_telling(numbers)]
    return numbers


# As many points as a browser without a graphics card can still animate, and as many rows as can be told apart.
MOST_POINTS = 600
MOST_ROWS = 100


class Run:
    """One fit at the iterations shown. A fit that ends sooner than the others stays as it ended.

    Attributes:
        stages: the posteriors, shape (items, classes), at each iteration shown and then after any calibration.
    """

    def __init__(self, result: Result, numbers: Sequence[int], plane: Plane | None, *, calibrated: bool) -> None:
        self.result, self._plane = result, plane
        kept = np.searchsorted([iteration.number for iteration in result.history], numbers, side="right") - 1
        self.iterations = [result.history[at] for at in kept]
        self.stages = [iteration.posterior for iteration in self.iterations] + (
            [result.probabilities] if calibrated else []
        )

    def posteriors(self, items: Ints) -> Floats:
        """Returns these items' posteriors at every stage, as an array of stages × items × classes."""
        return np.stack([stage[items] for stage in self.stages])

    @cached_property
    def accuracies(self) -> list[float]:
        """Returns the accuracy on gold at each stage, or an empty list if no item can be scored."""
        return [score.value for stage in self.stages if (score := accuracy(stage, self.result.data))]

    @cached_property
    def relabelled(self) -> list[int]:
        """Returns, for each stage, the number of items whose label is not that of the stage before."""
        labels = [top_classes(stage).argmax(axis=1) for stage in self.stages]
        return [0, *np.count_nonzero(np.diff(labels, axis=0), axis=1).tolist()]

    @cached_property
    def regions(self) -> list[dict[int, Region]]:
        """Returns each class's decision region at each iteration shown. A projection or a fine scale has none."""
        plane = self._plane
        if plane is None or not plane.columns or not self.result.uses_features or is_fine(self.result):
            return [{} for _ in self.iterations]
        # Only the last stays on screen long enough to need a fine grid.
        drawn = {
            state: decision_regions(plane, state.predict, fine=state is self.iterations[-1])
            for state in set(self.iterations)
            if state.number
        }
        return [drawn.get(state, {}) for state in self.iterations]


class Recording(Clock):
    """What the runs share. A `wide` map reaches far beyond the items.

    Attributes:
        name: tells it from every other recording.
        items: the positions of the items plotted.
        plane: where they lie; None without features.
    """

    def __init__(self, results: Sequence[Result], *, wide: bool = False) -> None:
        super().__init__(iterations_shown(results), calibrated=any(result.calibration for result in results))
        self.name, self.memo = secrets.token_hex(8), Memo()
        self.data = data = results[0].data
        self.overturned = np.any([shown_overturned(result) for result in results], axis=0)
        most = MOST_POINTS // min(len(results), 2) if data.has_features else MOST_ROWS
        self.items = plotted_items(self.overturned, most)
        self.plane = plane_of(data.features, self.items, wide=wide) if data.has_features else None
        self.runs = [Run(result, self.numbers, self.plane, calibrated=self.calibrated) for result in results]


def run_title(settings: Settings) -> str:
    """Returns a run's title: "EM+Prior", or "EM+Prior, curved boundary" if the classifier is not the usual one."""
    method, kind = METHODS[settings.method].title, settings.classifier
    if kind == Settings().classifier:
        return method
    # Bayes and Gauss keep their capitals.
    return f"{method}, {CLASSIFIERS[kind].title if 'bayes' in kind else CLASSIFIERS[kind].title.lower()}"


def leads(posteriors: Floats) -> Floats:
    """Returns how far the top class is ahead of the next, along the last axis: 0 for a tie and 1 for certainty."""
    if posteriors.shape[-1] == 1:
        return posteriors[..., 0]
    ahead: Floats = np.diff(np.partition(posteriors, -2, axis=-1)[..., -2:])[..., 0]
    return ahead
