"""Votes as a sparse item × class table, from which the coefficients are computed however many classes there are."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlabel_core.data.dataset import Dataset, Votes
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property


@dataclass(frozen=True, eq=False)
class Tally:
    """Votes as a sparse table of `counts` with shape (items, classes). Its rows may be empty."""

    counts: sparse.csr_array

    @classmethod
    def of(cls, rows: Ints, columns: Ints, weights: Floats | None, shape: tuple[int, int]) -> "Tally":
        """Returns the tally of entries at these rows and columns, each counting by its weight or else once."""
        weights = np.ones(len(rows)) if weights is None else weights
        if not 0 < shape[0] * shape[1] <= 2 * len(rows):
            return cls(sparse.csr_array((weights, (rows, columns)), shape=shape))
        # A table with at most two cells a vote is quicker to count into than the votes are to sort.
        table = np.bincount(rows.astype(np.int64, copy=False) * shape[1] + columns, weights, shape[0] * shape[1])
        every_column = np.tile(np.arange(shape[1], dtype=np.int32), shape[0])
        counts = sparse.csr_array((table, every_column, np.arange(0, len(table) + 1, shape[1], dtype=np.int32)), shape)
        counts.eliminate_zeros()
        return cls(counts)

    @classmethod
    def of_votes(cls, votes: Votes, data: Dataset) -> "Tally":
        """Returns the tally of some of the data's single-class votes."""
        return cls.of(votes.item, votes.choice, votes.weight, (len(data.items), len(data.classes)))

    @cached_property
    def size(self) -> Floats:
        """Returns each item's number of votes."""
        return self.total(np.ones(self.counts.shape[1]))

    @cached_property
    def class_totals(self) -> Floats:
        """Returns each class's number of votes."""
        return np.bincount(self.counts.indices, self.counts.data, self.counts.shape[1]).astype(float, copy=False)

    @cached_property
    def mean_shares(self) -> Floats:
        """Returns each class's share of an item's votes, averaged over the items that have a vote."""
        return np.asarray(self.counts.T @ ratio(np.ones(1), self.size, otherwise=0) / np.count_nonzero(self.size))

    @cached_property
    def agreeing_pairs(self) -> Floats:
        """Returns each item's number of ordered pairs of votes that name the same class."""
        counts = self.counts
        squares = sparse.csr_array((counts.data**2, counts.indices, counts.indptr), shape=counts.shape)
        return Tally(squares).size - self.size

    @cached_property
    def pair_agreement(self) -> Floats:
        """Returns each item's share of pairs of votes that agree, or 0 if it has no pair."""
        return ratio(self.agreeing_pairs, self.size * (self.size - 1), otherwise=0)

    @cached_property
    def paired(self) -> "Tally":
        """Returns the tally of just the items with two votes or more."""
        keep = self.size >= 2
        return self if keep.all() else self.rows(np.flatnonzero(keep))

    @cached_property
    def leaders(self) -> sparse.csr_array:
        """Returns a sparse item × class table with 1 for each of an item's most voted classes."""
        cells = self.counts.tocoo()
        most = np.zeros(len(self.size))
        np.maximum.at(most, cells.row, cells.data)
        leads = (cells.data == most[cells.row]) & (cells.data > 0)
        return Tally.of(cells.row[leads], cells.col[leads], None, self.counts.shape).counts

    def rows(self, positions: Ints) -> "Tally":
        """Returns the tally of just the items at these positions."""
        return Tally(self.counts[positions])

    def total(self, by_class: Floats) -> Floats:
        """Returns each item's sum, over its votes, of a number that depends on the class."""
        return np.asarray(self.counts @ by_class)


def ratio(top: Floats | Ints, bottom: Floats | Ints, *, otherwise: float = np.nan) -> Floats:
    """Returns `top` divided by `bottom` wherever `bottom` is above 0, and `otherwise` elsewhere."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), otherwise, dtype=float)
    np.divide(top, bottom, out=result, where=bottom > 0)
    return result
