"""Fits of the same data, lined up on one clock of half-steps. What is slow to work out is kept."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np

from mlabel_core.analysis.outcome.items import class_names, has_fine_scale, scale_in, shown_overturned
from mlabel_core.charts.player.plane import Plane
from mlabel_core.charts.theme import class_symbols, colours_along, plain
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.fitting import HISTORY_BYTES, least_telling
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import accuracy, top_classes
from mlabel_core.inference.settings import CLASSIFIERS, METHODS, Settings
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import Memo, cached_property

T = TypeVar("T")

MOST_ITERATIONS = 30
# As many points as a browser without a graphics card can still animate, and as many rows as can be told apart.
MOST_POINTS = 600
MOST_ROWS = 100
# At most this share of a sample goes to overturned items, so that the others still show what the data looks like.
OVERTURNED_SHARE = 0.6


@dataclass(frozen=True)
class Step:
    """One half-step of the player.

    Attributes:
        model: the position, among the iterations shown, of the prior and prediction on screen.
        stage: that of the posteriors on screen. It lags by one in an M-step, and calibration is one past the last.
    """

    phase: Literal["start", "m", "e", "calibration"]
    model: int
    stage: int


class Clock:
    """The iterations that a player shows. A long run keeps its first ones, and ever fewer of the rest.

    `numbers` are those iterations, and `steps` their half-steps, with a last one if the run is `calibrated`.
    """

    def __init__(self, iterations: Iterable[int], *, calibrated: bool = False) -> None:
        self.numbers = sorted(iterations)
        self.calibrated = calibrated
        self.steps = [Step("start", 0, 0)]
        while len(self.numbers) > MOST_ITERATIONS + 1:
            del self.numbers[least_telling(self.numbers)]
        for shown in range(1, len(self.numbers)):
            self.steps += [Step("m", shown, shown - 1), Step("e", shown, shown)]
        if calibrated:
            self.steps.append(Step("calibration", len(self.numbers) - 1, len(self.numbers)))

    def by_stage(self, values: Sequence[T]) -> list[T]:
        """Returns a list with a value for each step of the animation, in which the value changes whenever the
        posteriors do. `values` has one for each iteration shown, and one more for any calibration.
        """
        return [values[step.stage] for step in self.steps]

    def by_model(self, values: Sequence[T]) -> list[T]:
        """Returns a list with a value for each step of the animation, in which the value changes at each M-step.
        `values` has one for each iteration shown.
        """
        return [values[step.model] for step in self.steps]

    def title(self, step: Step) -> str:
        """Returns a half-step's title, such as "Start" or "Iteration 3 · M-step"."""
        if step.phase in ("start", "calibration"):
            return step.phase.capitalize()
        return f"Iteration {self.numbers[step.model]} · {step.phase.upper()}-step"


class Look:
    """How a fit's classes are drawn.

    Attributes:
        colours, symbols: an entry for each class.
        scale, order: the positions of the classes on the fit's scale, if any, and of all classes with those first.
        palette, bands: the distinct colours, and each class's place among them.
    """

    def __init__(self, result: Result) -> None:
        self.data = data = result.data
        scale = scale_in(result)
        later = data.origin.later_classes
        self.scale: list[int] = scale.classes.tolist() if scale else []
        self.order = data.order_with(self.scale)
        self.colours = colours_along(list(data.classes), self.scale, later)
        self.symbols = class_symbols(data.classes, later)
        if scale:
            self.symbols = ["circle" if position in self.scale else "square" for position in range(len(data.classes))]
        self.palette = list(dict.fromkeys(self.colours))
        self.bands = np.array([self.palette.index(colour) for colour in self.colours])

    def names(self, length: int, classes: Iterable[int]) -> list[str]:
        """Returns the names of the classes at these positions, cut to about `length` and escaped for plotly."""
        return [plain(class_names(self.data, length)[position]) for position in classes]

    def colour_scale(self, palest: list[str]) -> list[list[Any]]:
        """Returns a plotly colour scale, a list of [place, colour] stops, with a band for each distinct class colour.
        The value n is drawn in `palest[n]`, and n + 0.99 in the full colour n.
        """
        stops: list[list[Any]] = []
        for band, (pale, full) in enumerate(zip(palest, self.palette, strict=True)):
            stops += [[band / len(palest), pale], [(band + 0.99) / len(palest), full]]
        return [*stops, [1, self.palette[-1]]]


class Run:
    """One fit at the iterations shown, with the `items` that are plotted and the `plane` on which they lie, if any.

    A fit that ends sooner than the others stays as it ended.

    Attributes:
        stages: the posteriors, shape (items, classes), at each iteration shown and then after any calibration.
        overturned: for every item, whether it is marked as overturned.
    """

    def __init__(self, result: Result, clock: Clock, items: Ints, plane: Plane | None) -> None:
        self.result = result
        self.data = result.data
        self.title = run_title(result.settings)
        self.clock = clock
        self.items = items
        self.plane = plane
        self.look = Look(result)
        self.overturned = shown_overturned(result)
        kept = np.searchsorted([iteration.number for iteration in result.history], clock.numbers, side="right") - 1
        self.iterations = [result.history[at] for at in kept]
        self.stages = [iteration.posterior for iteration in self.iterations]
        self.stages += [result.probabilities] if clock.calibrated else []

    def posteriors(self, items: Ints | int) -> Floats:
        """Returns these items' posteriors as an array of stages × items × classes, or one item's as stages × classes.
        The stages are the iterations shown, and then any calibration.
        """
        return np.stack([stage[items] for stage in self.stages])

    @cached_property
    def accuracies(self) -> list[float]:
        """Returns a list of the accuracy on gold at each iteration shown and after any calibration. It is empty if no
        item can be scored.
        """
        return [score.value for stage in self.stages if (score := accuracy(stage, self.data))]

    @cached_property
    def relabelled(self) -> list[int]:
        """Returns a list of how many items have a new label at each iteration shown, and after any calibration. It
        starts with 0.
        """
        labels = [top_classes(stage).argmax(axis=1) for stage in self.stages]
        return [0, *np.count_nonzero(np.diff(labels, axis=0), axis=1).tolist()]

    @cached_property
    def regions(self) -> list[dict[int, list[Floats]]]:
        """Returns a list with, for each iteration shown, a dictionary from class position to the outlines of its
        decision region. The dictionaries are empty unless the plot's axes are features that the fit uses, and for a
        rating scale of very many steps.
        """
        plane = self.plane
        last = self.iterations[-1]
        if plane is None or not plane.columns or not self.result.uses_features or has_fine_scale(self.result):
            return [{} for _ in self.iterations]
        # Only the last stays on screen long enough to need a fine grid.
        drawn = {each: plane.regions(each.predict, fine=each is last) for each in set(self.iterations) if each.number}
        return [drawn.get(each, {}) for each in self.iterations]


class Recording:
    """The `runs` of one player, and what they share. A `wide` map reaches far beyond the items.

    Attributes:
        name: tells it from every other recording.
        items: the positions of the items plotted.
        overturned: for every item, whether any run marks it as overturned.
    """

    def __init__(self, results: Sequence[Result], *, wide: bool = False) -> None:
        self.name = secrets.token_hex(8)
        self.memo = Memo()
        self.data = results[0].data
        iterations = {iteration.number for result in results for iteration in result.history}
        self.clock = Clock(iterations, calibrated=any(result.calibration for result in results))
        self.overturned = np.any([shown_overturned(result) for result in results], axis=0)
        most = MOST_POINTS // min(len(results), 2) if self.data.has_features else MOST_ROWS
        self.items = plotted_items(self.overturned, most)
        self.plane = Plane(self.data.features, self.items, wide=wide) if self.data.has_features else None
        self.runs = [Run(result, self.clock, self.items, self.plane) for result in results]


def plotted_items(overturned: Bools, most: int) -> Ints:
    """Returns an array of the positions of at most `most` items to plot: all, or a seeded sample that favours
    overturned items, whose label is not their most voted class.
    """
    shuffled = np.random.default_rng(0).permutation(len(overturned))
    marked, others = shuffled[overturned[shuffled]], shuffled[~overturned[shuffled]]
    marked = marked[: max(round(most * OVERTURNED_SHARE), most - len(others))]
    return np.sort(np.concatenate([marked, others[: most - len(marked)]]))


def playable_history_bytes(data: Dataset) -> int:
    """Returns the memory budget, in bytes, for keeping no more of a fit's iterations than its animation shows."""
    prior_prediction_and_posterior = 3 * 8 * len(data.items) * len(data.classes)
    return min(HISTORY_BYTES, (MOST_ITERATIONS + 1) * prior_prediction_and_posterior)


def run_title(settings: Settings) -> str:
    """Returns a fit's title: "EM+Prior", or "EM+Prior, curved boundary" if the classifier is not the usual one."""
    method, kind = METHODS[settings.method].title, settings.classifier
    # A library user's own classifier has no title.
    if kind == Settings().classifier or not isinstance(kind, str):
        return method
    # Bayes and Gauss keep their capitals.
    return f"{method}, {CLASSIFIERS[kind].title if 'bayes' in kind else CLASSIFIERS[kind].title.lower()}"
