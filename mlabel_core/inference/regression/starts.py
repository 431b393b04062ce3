"""EM finds a local maximum, and distractors that lie to one side make false ones. So it tries several starts."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from mlabel_core.inference.em import Iteration
from mlabel_core.inference.regression.candidates import Candidates
from mlabel_core.inference.regression.gaussian import GaussianRegression
from mlabel_core.support.arrays import Floats

TRIAL_ITERATIONS = 12
LEAST_VARIANCE_SHARE = 1e-6
# Out of fold, or with a regressor that draws random numbers, the posteriors never settle.
ITERATIONS_WITHOUT_GAIN = 4


class Attempt:
    """The loop from one start, which can be left and taken up again."""

    def __init__(self, model: GaussianRegression, start: Floats, *, max_iter: int, tol: float) -> None:
        self.model, self._loop = model, model.iterations(start, max_iter=max_iter, tol=tol)
        self.last: Iteration = next(self._loop)
        self.best, self._best_at = -np.inf, 0

    @property
    def converged(self) -> bool:
        return self.last.converged or self.last.number - self._best_at >= ITERATIONS_WITHOUT_GAIN

    def advance(self, iterations: int | None = None) -> "Attempt":
        for iteration in () if self.converged else islice(self._loop, iterations):
            self.last = iteration
            if iteration.objective is not None and iteration.objective > self.best:
                self.best, self._best_at = iteration.objective, iteration.number
            if self.converged:
                break
        return self


def best_attempt(
    new_model: Callable[[], GaussianRegression], candidates: Candidates, *, max_iter: int, tol: float
) -> Attempt:
    """Gives each start a few iterations, and takes the one that explains all the candidates best to the end."""
    trials = (Attempt(new_model(), start, max_iter=max_iter, tol=tol) for start in starts(candidates))
    tried = (trial.advance(TRIAL_ITERATIONS) for trial in trials)
    return max(tried, key=lambda trial: trial.best + _rejected_fit(candidates, trial.last.posterior)).advance()


def _rejected_fit(candidates: Candidates, posterior: Floats) -> float:
    """The log likelihood of the distractors under one Gaussian, up to a constant.

    The objective alone would prefer a line through a dense heap of distractors, which has more candidates near it.
    """
    is_candidate = candidates.prior > 0
    values, weights = candidates.values[is_candidate], (1 - posterior[is_candidate]).clip(0)
    if weights.sum() < 0.5 or not values.var():
        return 0.0
    variance = np.cov(values, aweights=weights, ddof=0)
    return float(-weights.sum() / 2 * np.log(variance / values.var() + LEAST_VARIANCE_SHARE))


def starts(candidates: Candidates) -> list[Floats]:
    """The prior, which gives the naive average; then each item's lowest, highest and most unusual candidate."""
    values = np.where(candidates.prior > 0, candidates.values, np.nan)
    if (candidates.prior.max(axis=1) == 1).all():
        return [candidates.prior]
    picks = [np.nanargmax(merit, axis=1) for merit in (-values, values, np.abs(values - np.nanmedian(values)))]
    return [candidates.prior, *((pick[:, None] == np.arange(values.shape[1])).astype(float) for pick in picks)]
