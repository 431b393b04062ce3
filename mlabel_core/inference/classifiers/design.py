"""The matrix of numbers that a classifier learns from."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlabel_core.inference.blocks import by_column
from mlabel_core.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Design:
    """Encoded features. The first column of `dense` is all ones, and the columns of `words` follow its last."""

    dense: Floats
    words: sparse.csr_array | None = None

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, items: slice | Ints) -> "Design":
        return Design(self.dense[items], None if self.words is None else self.words[items])

    @property
    def width(self) -> int:
        return int(self.dense.shape[1]) + (0 if self.words is None else self.words.shape[1])

    def scores(self, weights: Floats) -> Floats:
        """`weights` has shape (width, classes)."""
        weights, split = weights.astype(self.dense.dtype, copy=False), self.dense.shape[1]
        scores: Floats = np.matmul(
            self.dense, weights[:split], out=by_column(len(self), weights.shape[1], weights.dtype)
        )
        if self.words is not None:
            scores += self.words @ weights[split:]
        return scores

    def moments(self, shares: Floats) -> Floats:
        """Shape (width, classes): each column summed over the items, weighted by their shares of each class."""
        shares = shares.astype(self.dense.dtype, copy=False)
        moments = (self.dense.T @ shares).astype(float)
        return moments if self.words is None else np.vstack([moments, self.words.T @ shares])

    def squared(self) -> "Design":
        return Design(self.dense**2, None if self.words is None else self.words.power(2))

    def rows(self) -> Floats | sparse.csr_array:
        """Without the column of ones, as scikit-learn expects."""
        numbers = self.dense[:, 1:]
        if self.words is None:
            return numbers
        return sparse.csr_array(sparse.hstack([sparse.csr_array(numbers), self.words], format="csr"))
