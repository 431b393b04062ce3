"""A cheap stand-in for the Hessian of maximum entropy, which tells the solver how far to step."""

from collections.abc import Callable

import numpy as np

from mlabel_core.arrays import Bools, Floats
from mlabel_core.inference.blocks import item_blocks
from mlabel_core.inference.design import Design
from mlabel_core.threads import in_threads

# Past this many dense columns, as for words, correlations between columns are ignored.
MOST_CORRELATED = 1_024


class Curvature:
    """Takes the Hessian for (spread over the classes) ⊗ (second moments of the columns), plus the penalty.

    That is exact when every item has the same prediction. Each factor is diagonalised alone, so a product with the
    inverse costs next to nothing.
    """

    def __init__(self, design: Design, learn_from: Bools) -> None:
        learned = design if learn_from.all() else design.take(np.flatnonzero(learn_from))
        self._n_items = max(learned.n_items, 1)
        self._width = len(design.dense) if len(design.dense) <= MOST_CORRELATED else 1
        blocks = [learned.dense[: self._width, items] for items in item_blocks(self._n_items, self._width)]
        moments = np.sum(in_threads(lambda block: (block @ block.T).astype(float), blocks), axis=0)
        # The intercept is free, so it can absorb the columns' means and leave them centred.
        self._means = moments[0, 1:] / self._n_items
        sizes, self._axes = np.linalg.eigh(moments[1:, 1:] - self._n_items * np.outer(self._means, self._means))
        rest = Design(learned.dense[self._width :], learned.words).squared().moments(np.ones((1, learned.n_items)))
        self._sizes = np.concatenate([[self._n_items], sizes.clip(0), rest[0]])

    def inverse(self, spread: Floats, stiffness: Floats) -> Callable[[Floats], Floats]:
        """`spread` is the mean of diag(p) − ppᵀ, shape (classes, classes); `stiffness` each column's penalty."""
        n_classes, width = len(spread), self._width
        # Raising every class's score alike changes nothing. That direction is dropped, as it would amplify rounding.
        contrasts = np.linalg.eigh(np.eye(n_classes) - 1 / n_classes)[1][:, 1:]
        spreads, turn = np.linalg.eigh(contrasts.T @ spread @ contrasts)
        classes = contrasts @ turn
        sizes = np.outer(spreads.clip(1e-5), self._sizes) + stiffness

        def times(vector: Floats) -> Floats:
            turned = classes.T @ vector
            turned[:, 1:width] = (turned[:, 1:width] - turned[:, :1] * self._means) @ self._axes
            turned /= sizes
            turned[:, 1:width] = turned[:, 1:width] @ self._axes.T
            turned[:, 0] -= turned[:, 1:width] @ self._means
            solved: Floats = classes @ turned
            return solved

        return times
