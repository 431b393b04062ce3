"""Maximum entropy (multinomial logistic regression), fitted directly to soft labels and warm-started."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mlabel_core.inference.blocks import FEW_CLASSES, blockwise, by_column, item_blocks, softmax_in_place
from mlabel_core.inference.classifiers.features import Design
from mlabel_core.inference.classifiers.quasi_newton import Minimiser, Point
from mlabel_core.inference.em import LEAST_PREDICTION, Predictions
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.threads import in_threads

# Past this many dense columns, as for words, correlations between columns are ignored.
MOST_CORRELATED = 1_024
# The root mean square error left in the scores: by the first M-step, and by later ones as a share of their move.
# Any share below 1 raises the objective and leaves the fixed point alone, so large problems take cheaper steps.
FINE, COARSE = (1e-5, 0.01), (2e-3, 0.2)
MOST_PRODUCTS_FOR_FINE = 300_000


class Curvature:
    """Takes the Hessian for (second moments of the columns) ⊗ (spread over the classes), plus the penalty.

    That is exact when every item has the same prediction. Each factor is diagonalised alone, so a product with the
    inverse costs next to nothing.
    """

    def __init__(self, design: Design, learn_from: Bools) -> None:
        learned = design if learn_from.all() else design[np.flatnonzero(learn_from)]
        n_items, width = max(len(learned), 1), design.dense.shape[1]
        self._width = width if width <= MOST_CORRELATED else 1
        moments = np.sum(_second_moments(learned.dense[:, : self._width]), axis=0)
        # The intercept is free, so it can absorb the columns' means and leave them centred.
        self._means = moments[0, 1:] / n_items
        sizes, self._axes = np.linalg.eigh(moments[1:, 1:] - n_items * np.outer(self._means, self._means))
        rest = Design(learned.dense[:, self._width :], learned.words).squared().moments(np.ones((len(learned), 1)))
        self._sizes = np.concatenate([[n_items], sizes.clip(0), rest[:, 0]])

    def inverse(self, spread: Floats, precision: Floats) -> Callable[[Floats], Floats]:
        """Returns a function that multiplies by the inverse Hessian.

        `spread` is the mean of diag(p) − ppᵀ, with shape (classes, classes), and `precision` each weight's penalty.
        """
        n_classes, correlated = len(spread), slice(1, self._width)
        # Among many classes, each is next to independent of the others.
        spreads, classes = np.diag(spread), None
        if n_classes <= FEW_CLASSES:
            # Raising every class's score alike changes nothing. That direction would amplify rounding, so it goes.
            contrasts = np.linalg.eigh(np.eye(n_classes) - 1 / n_classes)[1][:, 1:]
            spreads, turn = np.linalg.eigh(contrasts.T @ spread @ contrasts)
            classes = contrasts @ turn
        sizes = np.outer(self._sizes, spreads.clip(1e-5)) + precision

        def times(vector: Floats) -> Floats:
            turned = vector.copy() if classes is None else vector @ classes
            turned[correlated] = self._axes.T @ (turned[correlated] - np.outer(self._means, turned[0]))
            turned /= sizes
            turned[correlated] = self._axes @ turned[correlated]
            turned[0] -= self._means @ turned[correlated]
            solved: Floats = turned if classes is None else turned @ classes.T
            return solved

        return times


@blockwise
def _second_moments(columns: Floats) -> Floats:
    """Returns the sums of the products of each pair of columns."""
    return (columns.T @ columns).astype(float)


class MaxEnt(Minimiser):
    """Minimises Σ_i cross-entropy(q_i, p(·|x_i)) + ‖w‖² / 2C over the items in `learn_from`; the intercept is free.

    `C` means what it does in scikit-learn's `LogisticRegression`. A search over many models passes a `start` and
    a `curvature` to share, and gets a coarser fit.
    """

    def __init__(
        self,
        design: Design,
        learn_from: Bools,
        *,
        n_classes: int,
        C: float,
        start: Floats | None = None,
        curvature: Curvature | None = None,
    ) -> None:
        self._design = design
        self._learn_from = None if learn_from.all() else learn_from.astype(design.dense.dtype)
        self._n_learned = max(int(learn_from.sum()), 1)
        cuts = item_blocks(len(design), n_classes)
        self._blocks = [(items, design[items] if len(cuts) > 1 else design) for items in cuts]
        # For two classes scikit-learn fits one weight vector, which equals a two-column softmax at C / 2.
        self.precision = np.full((design.width, 1), (2 if n_classes == 2 else 1) / C)
        self.precision[0] = 0
        is_small = len(design) * design.width * n_classes <= MOST_PRODUCTS_FOR_FINE
        self._first_error, self._later_share = FINE if is_small and curvature is None else COARSE
        self._curvature = curvature or Curvature(design, learn_from)
        self._least_error = 1e-9 if design.dense.dtype == np.float64 else 1e-6
        self.weights = np.zeros((design.width, n_classes)) if start is None else start
        self._is_first = True

    def refit(self, posterior: Floats) -> Predictions:
        """Returns `Predictions`, with the probabilities and the penalty, after moving the weights towards these
        labels.
        """
        if self._is_first:
            self._start_at(self.weights)
        targets = in_threads(lambda block: block[1].moments(self._kept(posterior[block[0]], block[0])), self._blocks)
        point = self.minimise(np.sum(targets, axis=0), self._enough)
        self.weights, self._is_first = point.weights, False
        return Predictions(point.probabilities, self._penalty(self.weights), partial(_predict, self.weights))

    def _enough(self, first_decrement: float) -> float:
        """Returns the decrement at which to stop. Per item, it is the mean square error left in the scores."""
        if self._is_first:
            return self._first_error**2 * self._n_learned
        return max(self._later_share**2 * first_decrement, self._least_error**2 * self._n_learned)

    def _kept(self, values: Floats, items: slice) -> Floats:
        """Returns these items' values, with zeros for the items that are not learned from."""
        return values if self._learn_from is None else values * self._learn_from[items, None]

    def _penalty(self, weights: Floats) -> float:
        """Returns ‖w‖² / 2C, without the intercepts."""
        return float(np.vdot(weights[1:], weights[1:]) * self.precision[-1, 0] / 2)

    def _curved(self, weights: Floats) -> Point:
        """Returns the log partition function plus the penalty, with its gradient, at these weights."""
        probabilities = by_column(len(self._design), weights.shape[1], self._design.dense.dtype)

        def sums(block: tuple[slice, Design]) -> tuple[float, Floats]:
            items, design = block
            shares = design.scores(weights)
            log_totals = softmax_in_place(shares)[:, None]
            kept = self._kept(np.maximum(shares, LEAST_PREDICTION, out=probabilities[items]), items)
            return float(self._kept(log_totals, items).sum(dtype=float)), design.moments(kept)

        values, moments = zip(*in_threads(sums, self._blocks), strict=True)
        gradient = np.sum(moments, axis=0) + self.precision * weights
        return Point(weights, sum(values) + self._penalty(weights), gradient, probabilities)

    def _inverse_curvature(self, point: Point) -> Callable[[Floats], Floats]:
        """Returns a function that multiplies by an approximate inverse Hessian at this point."""
        kept = self._kept(point.probabilities, slice(None))
        spread = (np.diag(kept.sum(axis=0)) - kept.T @ point.probabilities).astype(float) / self._n_learned
        return self._curvature.inverse(spread, self.precision)


def _predict(weights: Floats, design: Design) -> Floats:
    """Returns p(y|x) for the design's items under these weights."""
    probabilities = design.scores(weights).astype(float)
    softmax_in_place(probabilities)
    return probabilities
