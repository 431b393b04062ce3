"""Votes as a sparse item × class table, the distances between votes, and Krippendorff's alpha from the two.

No distance needs a class × class table, so thousands of distinct values are cheap.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlabel_core.data.dataset import Dataset, Votes
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property


@dataclass(frozen=True, eq=False)
class Tally:
    """Votes as a sparse table of `counts` with shape (items, classes). Its rows may be empty."""

    counts: sparse.csr_array

    @classmethod
    def of(cls, rows: Ints, columns: Ints, weights: Floats | None, shape: tuple[int, int]) -> "Tally":
        """Returns a `Tally`, a sparse item × class table of counts, of entries at these rows and columns. Each counts
        by its weight or else once.
        """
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
        """Returns a `Tally` that counts these single-class votes by item and class, with a row for every item."""
        return cls.of(votes.item, votes.choice, votes.weight, (len(data.items), len(data.classes)))

    @cached_property
    def size(self) -> Floats:
        """Returns an array of each item's number of votes."""
        return self.total(np.ones(self.counts.shape[1]))

    @cached_property
    def class_totals(self) -> Floats:
        """Returns an array of each class's number of votes."""
        return np.bincount(self.counts.indices, self.counts.data, self.counts.shape[1]).astype(float, copy=False)

    @cached_property
    def mean_shares(self) -> Floats:
        """Returns an array of each class's share of an item's votes, averaged over the items that have a vote."""
        return np.asarray(self.counts.T @ ratio(np.ones(1), self.size, otherwise=0) / np.count_nonzero(self.size))

    @cached_property
    def agreeing_pairs(self) -> Floats:
        """Returns an array of each item's number of ordered pairs of votes that name the same class."""
        squares = sparse.csr_array((self.counts.data**2, self.counts.indices, self.counts.indptr), self.counts.shape)
        return Tally(squares).size - self.size

    @cached_property
    def pair_agreement(self) -> Floats:
        """Returns an array of each item's share of pairs of votes that agree, or 0 if it has no pair."""
        return ratio(self.agreeing_pairs, self.size * (self.size - 1), otherwise=0)

    @cached_property
    def paired(self) -> "Tally":
        """Returns a `Tally` with the rows of just the items that have two votes or more."""
        return self if (self.size >= 2).all() else self.rows(np.flatnonzero(self.size >= 2))

    @cached_property
    def leaders(self) -> sparse.csr_array:
        """Returns a sparse item × class table with 1 for each of an item's most voted classes."""
        cells = self.counts.tocoo()
        most = np.zeros(len(self.size))
        np.maximum.at(most, cells.row, cells.data)
        leads = (cells.data == most[cells.row]) & (cells.data > 0)
        return Tally.of(cells.row[leads], cells.col[leads], None, self.counts.shape).counts

    def rows(self, positions: Ints) -> "Tally":
        """Returns a `Tally` with the rows of just the items at these positions."""
        return Tally(self.counts[positions])

    def total(self, by_class: Floats) -> Floats:
        """Returns an array of each item's sum, over its votes, of a number that depends on the class."""
        return np.asarray(self.counts @ by_class)


def ratio(top: Floats | Ints | Bools, bottom: Floats | Ints, *, otherwise: float = np.nan) -> Floats:
    """Returns an array of `top` divided by `bottom` wherever `bottom` is above 0, and `otherwise` elsewhere."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), otherwise, dtype=float)
    np.divide(top, bottom, out=result, where=bottom > 0)
    return result


def largest(among: Ints, values: Floats | Ints, most: int) -> Ints:
    """Returns an array of the `most` positions in `among` at which `values` is largest, in their order there."""
    return among[np.sort(np.argsort(-values[among], kind="stable")[:most])]


class Distance:
    """How far apart two votes are, summed in the two ways that the coefficients need.

    This is the nominal distance, which is 1 between any two different classes. Subclasses measure in other ways.
    """

    def within(self, tally: Tally) -> Floats:
        """Returns an array of each item's sum of distances over the ordered pairs of its votes."""
        return tally.size * (tally.size - 1) - tally.agreeing_pairs

    def to(self, shares: Floats) -> Floats:
        """Returns an array of each class's mean distance to a vote drawn with these shares."""
        return 1 - shares


NOMINAL = Distance()


@dataclass(frozen=True, eq=False)
class Squared(Distance):
    """The squared distance between classes that have a coordinate on each of `axes`."""

    axes: list[Floats]

    def within(self, tally: Tally) -> Floats:
        """Returns an array of each item's sum of squared distances over the ordered pairs of its votes."""
        total = np.zeros(len(tally.size))
        for axis in self.axes:
            centred = axis - axis.mean()
            total += 2 * (tally.size * tally.total(centred**2) - tally.total(centred) ** 2)
        return np.maximum(total, 0)

    def to(self, shares: Floats) -> Floats:
        """Returns an array of each class's mean squared distance to a vote drawn with these shares."""
        total = np.zeros(len(shares))
        for axis in self.axes:
            centred = axis - shares @ axis
            total += centred**2 + shares @ centred**2
        return total


@dataclass(frozen=True, eq=False)
class Absolute(Distance):
    """|a − b|, for rising `values`. Each value is added once for every lower vote, and taken off for every higher."""

    values: Floats

    def within(self, tally: Tally) -> Floats:
        """Returns an array of each item's sum of absolute differences over the ordered pairs of its votes."""
        counts = tally.counts.sorted_indices()
        row = np.repeat(np.arange(len(tally.size)), np.diff(counts.indptr))
        lower = np.cumsum(counts.data) - counts.data - (np.cumsum(tally.size) - tally.size)[row]
        higher = tally.size[row] - lower - counts.data
        return 2.0 * np.bincount(row, counts.data * self.values[counts.indices] * (lower - higher), len(tally.size))

    def to(self, shares: Floats) -> Floats:
        """Returns an array of each class's mean absolute difference from a vote drawn with these shares."""
        sums = np.cumsum(shares * self.values)
        return np.asarray(self.values * (2 * np.cumsum(shares) - 1) + sums[-1] - 2 * sums)


def alpha_and_terms(paired: Tally, distance: Distance = NOMINAL) -> tuple[float, Floats, Floats]:
    """Returns a triple: Krippendorff's alpha, each item's observed disagreement, each class's mean distance to votes.

    Each item must have two votes or more, and some votes must differ.
    """
    n_votes = paired.size.sum()
    observed = distance.within(paired) / (paired.size - 1)
    apart = distance.to(paired.class_totals / n_votes)
    return float(1 - (n_votes - 1) / n_votes * observed.sum() / (paired.class_totals @ apart)), observed, apart
