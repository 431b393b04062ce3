"""The regression scene: simulated candidate numbers around a line, and the loop's every iteration on them."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from mlabel_core.inference.scoring import top_classes
from mlabel_core.inference.settings import Settings
from mlabel_core.support.arrays import Floats
from mlabel_core.teaching.experiments.world import Line

GRID = np.array([-3.0, 3.0])
SLOPE, INTERCEPT, DISTRACTOR_REACH = 1.5, 1.0, 7.0
TEST_ITEMS = 2_000


class State(NamedTuple):
    """One iteration. `line` is the prediction at GRID, and `error` is on new items. The start has neither."""

    posterior: Floats
    line: Floats
    noise: float
    error: float


class RegressionRun:
    """Every iteration of EM on simulated candidate numbers around a line.

    Attributes:
        x, true: each item's feature, and its true number.
        values: shape (items, candidates), with the true number first.
        states: a State for every iteration, from the start.
        supervised_error: the error on new items of a line that is fitted to the true numbers alone.
    """

    def __init__(self, line: Line) -> None:
        from sklearn.linear_model import LinearRegression
        from sklearn.metrics import root_mean_squared_error

        from mlabel_core.inference.regressor import GaussianRegression, read_candidates

        for_items, for_test, for_distractors = np.random.default_rng(line.seed).spawn(3)
        x, self.true = _items(line, line.items, for_items)
        test_x, test_true = _items(line, TEST_ITEMS, for_test)
        distractors = for_distractors.uniform(-DISTRACTOR_REACH, DISTRACTOR_REACH, (line.distractors, line.items))
        self.x = x[:, 0]
        self.values = np.column_stack([self.true, *distractors])
        self.supervised_error = root_mean_squared_error(test_true, LinearRegression().fit(x, self.true).predict(test_x))

        candidates = read_candidates(self.values)
        model = GaussianRegression(x, candidates, LinearRegression())
        self.states = [State(candidates.prior, np.full(len(GRID), np.nan), np.nan, np.nan)]
        for last in islice(model.iterations(candidates.prior, max_iter=Settings.max_iter, tol=Settings.tol), 1, None):
            error = root_mean_squared_error(test_true, last.predict(test_x))
            self.states.append(State(last.posterior, last.predict(GRID[:, None]), model.noise, error))
        self.converged = last.converged

    @property
    def naive(self) -> State:
        """Returns the `State` (posteriors, line, noise and error) after the first M-step, which fits the line to the
        plain average of each item's candidates.
        """
        return self.states[1]

    def found(self, iteration: int = -1) -> float:
        """Returns the share of items whose likeliest candidate is the true one. A tie counts as a guess."""
        leads = top_classes(self.states[iteration].posterior)
        return float(np.mean(leads[:, 0] / leads.sum(axis=1)))


def _items(line: Line, n_items: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Returns a pair of arrays: simulated items' x, and their true numbers, which lie around the line."""
    x = rng.uniform(GRID[0], GRID[1], (n_items, 1))
    return x, INTERCEPT + SLOPE * x[:, 0] + line.noise * rng.normal(size=n_items)
