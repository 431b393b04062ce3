"""The regression scene: simulated candidate numbers around a line, and the loop's every iteration on them."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.inference.scoring import top_classes
from mlabel_core.inference.settings import Settings
from mlabel_core.support.arrays import Floats
from mlabel_core.teaching.experiments.world import Line

GRID = np.array([-3.0, 3.0])
SLOPE, INTERCEPT, DISTRACTOR_REACH = 1.5, 1.0, 7.0
TEST_ITEMS = 2_000


@dataclass(frozen=True)
class State:
    """One iteration. `line` is the prediction at GRID, and `error` is on new items. The start has neither."""

    posterior: Floats
    line: Floats
    noise: float
    error: float


@dataclass(frozen=True)
class RegressionRun:
    """`values` has shape (items, candidates), with the true number first. `states` has one for every iteration."""

    x: Floats
    values: Floats
    states: list[State]
    supervised_error: float
    converged: bool

    @property
    def true(self) -> Floats:
        """Returns an array of each item's true number."""
        return self.values[:, 0]

    @property
    def naive(self) -> State:
        """Returns the State after the first M-step, which fits each item's plain average."""
        return self.states[1]

    def found(self, iteration: int = -1) -> float:
        """Returns the share of items whose likeliest candidate is the true one. A tie counts as a guess."""
        leads = top_classes(self.states[iteration].posterior)
        return float(np.mean(leads[:, 0] / leads.sum(axis=1)))


def run_regression(line: Line) -> RegressionRun:
    """Returns a RegressionRun with every iteration of EM on simulated candidate numbers around this line."""
    from sklearn.linear_model import LinearRegression

    from mlabel_core.inference.regressor import GaussianRegression, read_candidates

    for_items, for_test, for_distractors = np.random.default_rng(line.seed).spawn(3)
    x, true = _items(line, line.items, for_items)
    test_x, test_true = _items(line, TEST_ITEMS, for_test)
    distractors = for_distractors.uniform(-DISTRACTOR_REACH, DISTRACTOR_REACH, (line.distractors, line.items))
    candidates = read_candidates(np.column_stack([true, *distractors]))

    def error(predicted: Floats) -> float:
        """Returns the root mean square error of these predictions for the test items."""
        return float(np.sqrt(np.mean((predicted - test_true) ** 2)))

    model, settings = GaussianRegression(x, candidates, LinearRegression()), Settings()
    loop = model.iterations(candidates.prior, max_iter=settings.max_iter, tol=settings.tol)
    last = next(loop)
    states = [State(last.posterior, np.full(len(GRID), np.nan), np.nan, np.nan)]
    for last in loop:
        states.append(State(last.posterior, last.predict(GRID[:, None]), model.noise, error(last.predict(test_x))))
    supervised = error(LinearRegression().fit(x, true).predict(test_x))
    return RegressionRun(x[:, 0], candidates.values, states, supervised, last.converged)


def _items(line: Line, n_items: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Returns a pair of arrays: simulated items' x, and their true numbers, which lie around the line."""
    x = rng.uniform(GRID[0], GRID[1], (n_items, 1))
    return x, INTERCEPT + SLOPE * x[:, 0] + line.noise * rng.normal(size=n_items)
