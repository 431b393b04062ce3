"""A cheap stand-in for the Hessian of maximum entropy, which tells the solver how far to step."""

from collections.abc import Callable

import numpy as np

from mlabel_core.inference.blocks import FEW_CLASSES, blockwise
from mlabel_core.inference.classifiers.design import Design
from mlabel_core.support.arrays import Bools, Floats

# Past this many dense columns, as for words, correlations between columns are ignored.
MOST_CORRELATED = 1_024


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
        """`spread` is the mean of diag(p) − ppᵀ, shape (classes, classes); `precision` each weight's penalty."""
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
            return turned if classes is None else turned @ classes.T

        return times


@blockwise
def _second_moments(columns: Floats) -> Floats:
    return (columns.T @ columns).astype(float)
