"""The classifiers of `auto`, whose prediction for an item owes nothing to that item's own votes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.inference.blocks import blockwise, by_column, softmax_in_place
from mlabel_core.inference.classifiers.features import Design
from mlabel_core.inference.classifiers.held_out import out_of_fold
from mlabel_core.inference.classifiers.quasi_newton import Minimiser, Point
from mlabel_core.inference.em import LEAST_PREDICTION, Classifier, Predictions
from mlabel_core.support.arrays import Bools, Floats, Ints

# The folds learn in these iterations only. Later, each would mostly learn back what it had told the others.
LEARNING_ITERATIONS = (1, 2, 4, 8)
LEAST_PROBABILITY = 1e-4


class CrossFitted(Minimiser):
    """p(y|x) ∝ exp(β·s(y,x) + b_y), where s is the log odds from a classifier that never saw the item's fold.

    The slope β and the offsets b are refitted in every M-step (Platt scaling). Noisy votes flatten s, and β undoes
    that. Its prior is normal with deviation `spread`, and the offsets' is `pseudo_items` with no features.
    """

    def __init__(
        self, models: Sequence[Classifier], fold: Ints, learn_from: Bools, pseudo_items: Floats, spread: float
    ) -> None:
        self._models, self._fold, self._learn_from = models, fold, learn_from.astype(float)
        self._pseudo_items, self._precision = pseudo_items, 1 / spread**2
        self._weights = np.append(min(spread, 1), np.log(pseudo_items))
        self._iteration = 0

    def refit(self, posterior: Floats) -> Predictions:
        """Returns out-of-fold predictions, with their slope and offsets refitted to these soft labels."""
        self._iteration += 1
        if self._iteration in LEARNING_ITERATIONS:
            self._learn(posterior)
        target = np.sum(blockwise(_statistics)(posterior, self._scores, self._learn_from), axis=0)
        target[1:] += self._pseudo_items
        least = 1e-16 * len(posterior)
        point = self.minimise(target, lambda first: max(0.01 * first, least))
        self._weights = point.weights
        penalty = self._precision * point.weights[0] ** 2 / 2
        return Predictions(point.probabilities, penalty, partial(_predict, self._folds, point.weights))

    def _learn(self, posterior: Floats) -> None:
        """Refits every fold's classifier, and stores each item's out-of-fold log odds."""
        fitted = [model.refit(posterior) for model in self._models]
        totals = [(self._learn_from * (self._fold != fold)) @ posterior + 1e-12 for fold in range(len(fitted))]
        self._scores = out_of_fold(self._fold, map(_log_odds, (each.probabilities for each in fitted), totals))
        self._folds = list(zip((each.predict for each in fitted), totals, strict=True))
        self._start_at(self._weights)

    def _curved(self, weights: Floats) -> Point:
        """Returns the log partition function and its gradient, at this slope and these offsets."""
        probabilities = by_column(*self._scores.shape)

        @blockwise
        def sums(shares: Floats, scores: Floats, learn_from: Floats) -> Floats:
            np.add(weights[0] * scores, weights[1:], out=shares)
            value = learn_from @ softmax_in_place(shares)
            np.maximum(shares, LEAST_PREDICTION, out=shares)
            return np.append(value, _statistics(shares, scores, learn_from))

        total = np.sum(sums(probabilities, self._scores, self._learn_from), axis=0)
        plain = weights[None, 1:].copy()
        n_pseudo = self._pseudo_items.sum()
        value = total[0] + n_pseudo * softmax_in_place(plain)[0] + self._precision * weights[0] ** 2 / 2
        return Point(
            weights, value, total[1:] + np.append(self._precision * weights[0], n_pseudo * plain), probabilities
        )

    def _inverse_curvature(self, point: Point) -> Callable[[Floats], Floats]:
        """Returns a function that divides a gradient by the diagonal of the Hessian."""
        shares, scores = point.probabilities, self._scores
        spread = ((shares * scores**2).sum(axis=1) - (shares * scores).sum(axis=1) ** 2) @ self._learn_from
        sizes = np.append(spread + self._precision, self._learn_from @ (shares * (1 - shares)) + self._pseudo_items)
        return lambda slope: slope / sizes


def _statistics(shares: Floats, scores: Floats, learn_from: Floats) -> Floats:
    """Returns the totals that the slope and each offset multiply, summed over the items."""
    return np.append((learn_from @ (shares * scores)).sum(), learn_from @ shares)


def _log_odds(probabilities: Floats, totals: Floats) -> Floats:
    """Returns the predictions' log odds against the class totals that their classifier learned from."""
    odds: Floats = (probabilities + LEAST_PROBABILITY) / (totals / totals.sum() + LEAST_PROBABILITY)
    return np.log(odds)


def _predict(folds: Sequence[tuple[Callable[[Design], Floats], Floats]], weights: Floats, design: Design) -> Floats:
    """Returns p(y|x) for new items, from the mean log odds of all the folds' classifiers."""
    scores: Floats = (
        weights[0] * np.mean([_log_odds(predict(design), totals) for predict, totals in folds], axis=0) + weights[1:]
    )
    softmax_in_place(scores)
    return scores


def as_two_ends(data: Dataset, height: Floats, is_rated: Floats) -> Dataset:
    """Returns a Dataset in which each item's `height`, from 0 to 1, is its share of a vote for the top."""
    item = np.flatnonzero(is_rated)
    shares = np.column_stack([1 - height[item], height[item]]).ravel()
    votes = Votes(item.repeat(2), None, np.tile([0, 1], len(item)), shares)
    unknown = np.full(len(height), UNKNOWN)
    return replace(data, classes=pd.RangeIndex(2), assessors=None, votes=votes, gold=unknown, trusted=None)


@dataclass(frozen=True, eq=False)
class Ordered:
    """p(y|x) ∝ p(y) · N(h_y | ĥ(x), residual variance) / N(h_y), where a classifier of the two ends predicts ĥ.

    `heights` has shape (classes,), and runs from 0 to 1. The residuals are those of the `held_out` items.
    """

    two_ends: Classifier
    heights: Floats
    learn_from: Bools
    held_out: Bools

    def refit(self, posterior: Floats) -> Predictions:
        """Returns a probability for each step, around the height that the features predict for each item."""
        height, totals = posterior @ self.heights, self.learn_from @ posterior + 1e-12
        ends = self.two_ends.refit(np.column_stack([1 - height, height]))
        squares = (posterior * (self.heights - ends.probabilities[:, 1:]) ** 2).sum(axis=1)
        residual = (self.held_out @ squares + squares.mean()) / (self.held_out.sum() + 1)
        tilted = partial(_tilted, self.heights, totals / totals.sum(), residual + 1e-6)
        return Predictions(tilted(ends.probabilities), ends.penalty, partial(_predict_steps, tilted, ends.predict))


def _tilted(heights: Floats, shares: Floats, residual: float, ends: Floats) -> Floats:
    """Returns the steps' shares, reweighted for each item towards its predicted height."""
    squares = (heights - shares @ heights) ** 2
    variance = max(float(shares @ squares), residual)
    scores: Floats = np.log(shares) + (squares / variance - (heights - ends[:, 1:]) ** 2 / residual) / 2
    softmax_in_place(scores)
    return scores


def _predict_steps(tilted: Callable[[Floats], Floats], ends: Callable[[Design], Floats], design: Design) -> Floats:
    """Returns a probability for each step of the scale, for new items."""
    return tilted(ends(design))
