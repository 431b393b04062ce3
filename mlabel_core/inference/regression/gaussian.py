"""A regressor with Gaussian noise, as the part of the loop that a classifier usually is.

EM finds a local maximum, and distractors that lie to one side make false ones, so the loop is given several starts.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict

from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.em import Iteration, Predictions, expectation_maximisation
from mlabel_core.inference.regression.candidates import Candidates
from mlabel_core.inference.votes.priors import FixedPrior
from mlabel_core.support.arrays import Floats

# As a share of the candidates' spread. A perfect fit would otherwise divide by 0.
LEAST_NOISE = 1e-9
TRIAL_ITERATIONS = 12
LEAST_VARIANCE_SHARE = 1e-6
# Out of fold, or with a regressor that draws random numbers, the posteriors never settle.
ITERATIONS_WITHOUT_GAIN = 4


class GaussianRegression:
    """p(y|x) = N(y; f(x), σ²), where the loop's classes are an item's candidates. Every item must have one.

    Σ_y q(i,y) (y − f(x_i))² is least where the squared distance to the posterior mean is, so the regressor gets one
    row an item and needs no sample weights. With `folds`, an item's f comes from a regressor that never saw it.

    Attributes:
        fitted, noise: the last M-step's f and σ.
    """

    def __init__(self, X: Any, candidates: Candidates, regressor: Any, folds: int | None = None) -> None:
        self._X, self._prior, self._regressor = X, candidates.prior, regressor
        self._folds = KFold(min(folds, len(self._prior)), shuffle=True, random_state=0) if folds else None
        self._values = np.nan_to_num(candidates.values)
        self._least_noise = LEAST_NOISE * (self._values[self._prior > 0].std() or 1.0)

    def iterations(self, start: Floats, *, max_iter: int, tol: float) -> Iterator[Iteration]:
        """Returns the loop's iterations from this start."""
        return expectation_maximisation(FixedPrior(start, self._prior), self, max_iter=max_iter, tol=tol)

    def refit(self, posterior: Floats) -> Predictions:
        """Returns each candidate's density, after refitting the regressor to the posterior means."""
        means = (posterior * self._values).sum(axis=1)
        self.fitted = clone(self._regressor).fit(self._X, means)
        if self._folds:
            predicted = cross_val_predict(self._regressor, self._X, means, cv=self._folds)
        else:
            predicted = self.fitted.predict(self._X)
        squares = np.where(self._prior > 0, self._values - np.reshape(predicted, (-1, 1)), 0) ** 2
        self.noise = max(float(np.sqrt((posterior * squares).sum() / len(squares))), self._least_noise)

        # Far candidates' densities would underflow, so each item's are rescaled, and the objective gets the scales.
        densities = np.where(self._prior > 0, -squares / (2 * self.noise**2), -np.inf)
        log_scales = softmax_in_place(densities) - np.log(self.noise * np.sqrt(2 * np.pi))
        return Predictions(densities, -float(log_scales.sum()), self.fitted.predict)


class Start:
    """The loop from one start, which can be left and taken up again."""

    def __init__(self, model: GaussianRegression, start: Floats, *, max_iter: int, tol: float) -> None:
        self.model, self._loop = model, model.iterations(start, max_iter=max_iter, tol=tol)
        self.last: Iteration = next(self._loop)
        self.best, self._best_at = -np.inf, 0

    @property
    def converged(self) -> bool:
        """Returns whether the posteriors have settled, or the objective has stopped rising."""
        return self.last.converged or self.last.number - self._best_at >= ITERATIONS_WITHOUT_GAIN

    def advance(self, iterations: int | None = None) -> "Start":
        """Returns this attempt after so many more iterations, or by default at its end."""
        for iteration in () if self.converged else islice(self._loop, iterations):
            self.last = iteration
            if iteration.objective is not None and iteration.objective > self.best:
                self.best, self._best_at = iteration.objective, iteration.number
            if self.converged:
                break
        return self


def best_attempt(
    new_model: Callable[[], GaussianRegression], candidates: Candidates, *, max_iter: int, tol: float
) -> Start:
    """Returns the finished run from the start that, after a few iterations, explains all the candidates best."""
    trials = (Start(new_model(), start, max_iter=max_iter, tol=tol) for start in starts(candidates))
    tried = (trial.advance(TRIAL_ITERATIONS) for trial in trials)
    return max(tried, key=lambda trial: trial.best + _rejected_fit(candidates, trial.last.posterior)).advance()


def _rejected_fit(candidates: Candidates, posterior: Floats) -> float:
    """Returns the log likelihood of the distractors under one Gaussian, up to a constant.

    The objective alone would prefer a line through a dense heap of distractors, which has more candidates near it.
    """
    is_candidate = candidates.prior > 0
    values, weights = candidates.values[is_candidate], (1 - posterior[is_candidate]).clip(0)
    if weights.sum() < 0.5 or not values.var():
        return 0.0
    variance = np.cov(values, aweights=weights, ddof=0)
    return float(-weights.sum() / 2 * np.log(variance / values.var() + LEAST_VARIANCE_SHARE))


def starts(candidates: Candidates) -> list[Floats]:
    """Returns the first posteriors to try: the prior, and each item's lowest, highest and most unusual candidate."""
    values = np.where(candidates.prior > 0, candidates.values, np.nan)
    if (candidates.prior.max(axis=1) == 1).all():
        return [candidates.prior]
    picks = [np.nanargmax(merit, axis=1) for merit in (-values, values, np.abs(values - np.nanmedian(values)))]
    return [candidates.prior, *((pick[:, None] == np.arange(values.shape[1])).astype(float) for pick in picks)]
