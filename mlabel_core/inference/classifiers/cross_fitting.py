"""The classifier of `auto`, whose prediction for an item owes nothing to that item's own votes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mlabel_core.inference.blocks import blockwise, by_column, softmax, softmax_in_place
from mlabel_core.inference.classifiers.choice import Learner
from mlabel_core.inference.classifiers.features import Design
from mlabel_core.inference.classifiers.maxent import Curvature, Minimiser, Point
from mlabel_core.inference.em import LEAST_PREDICTION, Classifier, Predictions
from mlabel_core.inference.folds import N_FOLDS, folds, out_of_fold, shuffled
from mlabel_core.inference.hyperpriors import MOST_SLOPE_DEVIATION
from mlabel_core.support.arrays import Bools, Floats

# With so many items a weight, half of them teach a classifier all that it can learn.
ITEMS_PER_WEIGHT_FOR_TWO_FOLDS = 1000
# The folds learn in these iterations only. Later, each would mostly learn back what it had told the others.
LEARNING_ITERATIONS = (1, 2, 4, 8)
LEAST_PROBABILITY = 1e-4


class CrossFitted(Minimiser):
    """p(y|x) ∝ exp(β·s(y,x) + b_y), where s is the log odds from a classifier that never saw the item's fold.

    The slope β and the offsets b are refitted in every M-step (Platt scaling). Noisy votes flatten s, and β undoes
    that. Its prior is normal, and as wide as the `proof` that the features help. The offsets' prior is `pseudo_items`
    with no features. `heights` place the classes on a scale, if they are on one.
    """

    def __init__(
        self, learner: Learner, C: float | None, pseudo_items: Floats, proof: float, heights: Floats | None
    ) -> None:
        informed = learner.data.informed
        n_folds = 2 if informed.sum() > ITEMS_PER_WEIGHT_FOR_TWO_FOLDS * learner.design.width else N_FOLDS
        self._fold, self._learn_from = folds(shuffled(learner.data), n_folds), informed.astype(float)
        self._training = [informed & (self._fold != fold) for fold in range(n_folds)]
        curvature = None if C is None else Curvature(learner.design, self._training[0])
        self._models: list[Classifier] = []
        for items in self._training:
            model = learner.classifier(items, C, curvature)
            self._models.append(model if heights is None else Ordered(model, heights, items, informed & ~items))
        spread = min(proof, MOST_SLOPE_DEVIATION)
        self._pseudo_items, self._precision, self._iteration = pseudo_items, 1 / spread**2, 0
        self.weights = np.append(min(spread, 1), np.log(pseudo_items))

    def refit(self, posterior: Floats) -> Predictions:
        """Returns out-of-fold Predictions, with their slope and offsets refitted to these soft labels."""
        self._iteration += 1
        if self._iteration in LEARNING_ITERATIONS:
            fitted = [model.refit(posterior) for model in self._models]
            totals = [items @ posterior + 1e-12 for items in self._training]
            self._scores = out_of_fold(self._fold, lambda fold: _log_odds(fitted[fold].probabilities, totals[fold]))
            self._folds = list(zip((each.predict for each in fitted), totals, strict=True))
            self._restart()
        target = np.sum(blockwise(_statistics)(posterior, self._scores, self._learn_from), axis=0)
        target[1:] += self._pseudo_items
        probabilities = self.minimise(target, share=0.01, least=1e-16 * len(posterior))
        penalty = self._precision * self.weights[0] ** 2 / 2
        return Predictions(probabilities, penalty, partial(_predict, self._folds, self.weights))

    def _curved(self, weights: Floats) -> Point:
        """Returns the Point with the log partition function and its gradient, at this slope and these offsets."""
        probabilities = by_column(*self._scores.shape)

        @blockwise
        def sums(shares: Floats, scores: Floats, learn_from: Floats) -> Floats:
            """Fills in a block's `shares`, and returns its log partition function followed by the gradient."""
            np.add(weights[0] * scores, weights[1:], out=shares)
            value = learn_from @ softmax_in_place(shares)
            np.maximum(shares, LEAST_PREDICTION, out=shares)
            return np.append(value, _statistics(shares, scores, learn_from))

        total = np.sum(sums(probabilities, self._scores, self._learn_from), axis=0)
        plain, n_pseudo = weights[None, 1:].copy(), self._pseudo_items.sum()
        value = total[0] + n_pseudo * softmax_in_place(plain)[0] + self._precision * weights[0] ** 2 / 2
        return Point(value, total[1:] + np.append(self._precision * weights[0], n_pseudo * plain), probabilities)

    def _inverse_curvature(self, probabilities: Floats) -> Callable[[Floats], Floats]:
        """Returns a function that divides a gradient by the diagonal of the Hessian at these probabilities."""
        shares, scores = probabilities, self._scores
        spread = ((shares * scores**2).sum(axis=1) - (shares * scores).sum(axis=1) ** 2) @ self._learn_from
        sizes = np.append(spread + self._precision, self._learn_from @ (shares * (1 - shares)) + self._pseudo_items)
        return lambda slope: slope / sizes


def _statistics(shares: Floats, scores: Floats, learn_from: Floats) -> Floats:
    """Returns an array of the totals that the slope and then each offset multiply, summed over the items."""
    return np.append((learn_from @ (shares * scores)).sum(), learn_from @ shares)


def _log_odds(probabilities: Floats, totals: Floats) -> Floats:
    """Returns the predictions' log odds, items × classes, against the class totals that their classifier learned."""
    odds: Floats = (probabilities + LEAST_PROBABILITY) / (totals / totals.sum() + LEAST_PROBABILITY)
    return np.log(odds)


def _predict(fitted: Sequence[tuple[Callable[[Design], Floats], Floats]], weights: Floats, design: Design) -> Floats:
    """Returns p(y|x) for new items, items × classes, from the mean log odds of all the folds' classifiers."""
    scores = np.mean([_log_odds(predict(design), totals) for predict, totals in fitted], axis=0)
    return softmax(weights[0] * scores + weights[1:])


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
        """Returns Predictions with a probability for each step, around the height that an item's features predict."""
        height, totals = posterior @ self.heights, self.learn_from @ posterior + 1e-12
        ends = self.two_ends.refit(np.column_stack([1 - height, height]))
        squares = (posterior * (self.heights - ends.probabilities[:, 1:]) ** 2).sum(axis=1)
        residual = (self.held_out @ squares + squares.mean()) / (self.held_out.sum() + 1)
        on_steps = partial(_on_steps, self.heights, totals / totals.sum(), residual + 1e-6)
        return Predictions(on_steps(ends.probabilities), ends.penalty, partial(_predict_steps, on_steps, ends.predict))


def _on_steps(heights: Floats, shares: Floats, residual: float, ends: Floats) -> Floats:
    """Returns p(y|x), items × steps: the steps' shares, reweighted towards each item's predicted height."""
    squares = (heights - shares @ heights) ** 2
    variance = max(float(shares @ squares), residual)
    return softmax(np.log(shares) + (squares / variance - (heights - ends[:, 1:]) ** 2 / residual) / 2)


def _predict_steps(on_steps: Callable[[Floats], Floats], ends: Callable[[Design], Floats], design: Design) -> Floats:
    """Returns p(y|x) for new items, with a column for each step of the scale."""
    return on_steps(ends(design))
