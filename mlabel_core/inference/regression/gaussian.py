"""A regressor with Gaussian noise, as the part of the loop that a classifier usually is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict

from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.em import Iteration, Predictions, VoteWeights, expectation_maximisation
from mlabel_core.inference.regression.candidates import Candidates
from mlabel_core.support.arrays import Floats

# As a share of the candidates' spread. A perfect fit would otherwise divide by 0.
LEAST_NOISE = 1e-9


@dataclass(frozen=True)
class StartedPrior:
    """The vote model that has nothing to learn, with a start of its own."""

    prior: Floats
    start: Floats

    def refit(self, posterior: Floats) -> VoteWeights:
        return VoteWeights(self.prior)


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
        return expectation_maximisation(StartedPrior(self._prior, start), self, max_iter=max_iter, tol=tol)

    def refit(self, posterior: Floats) -> Predictions:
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
