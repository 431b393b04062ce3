"""Who voted for what, what the other assessors made of the same item, and how often each two assessors agree."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.tally import Tally, ratio
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property

_REWEIGHINGS = 2


@dataclass(frozen=True, eq=False)
class MatchCounts:
    """Counts of each assessor's votes, of a reference's classes and of their matches, shape (assessors, classes)."""

    given: sparse.csr_array
    expected: sparse.csr_array
    matched: sparse.csr_array

    @cached_property
    def size(self) -> Floats:
        """Returns each assessor's number of votes that have a reference."""
        return self.given.sum(axis=1)

    @cached_property
    def matches(self) -> Floats:
        """Returns each assessor's number of votes that match the reference."""
        return self.matched.sum(axis=1)

    @cached_property
    def chance(self) -> Floats:
        """Returns the share of each assessor's votes that would match if they were shuffled among the same items."""
        return ratio(self.given.multiply(self.expected).sum(axis=1), self.size**2, otherwise=1)

    @cached_property
    def kappa(self) -> Floats:
        """Returns each assessor's Cohen's kappa with the reference, or 0 where that is undefined."""
        return ratio(ratio(self.matches, self.size, otherwise=0) - self.chance, 1 - self.chance, otherwise=0)


@dataclass(frozen=True, eq=False)
class VotePanel:
    """An assessor's last single-class vote on each item, sorted by item and then by class.

    A cell is a run of votes for the same class on the same item.
    """

    item: Ints
    assessor: Ints
    choice: Ints
    shape: tuple[int, int, int]  # items, assessors, classes

    @classmethod
    def of(cls, data: Dataset) -> "VotePanel | None":
        """Returns the panel of a dataset, or None if it names no assessors or has no single-class vote."""
        votes = data.single_votes
        if data.assessors is None or votes.assessor is None or not len(votes):
            return None
        item = votes.item.astype(np.int64)
        _, from_end = np.unique((item * len(data.assessors) + votes.assessor)[::-1], return_index=True)
        last = len(votes) - 1 - from_end
        kept = last[np.argsort((item * len(data.classes) + votes.choice)[last], kind="stable")]
        shape = len(data.items), len(data.assessors), len(data.classes)
        return cls(item[kept], votes.assessor[kept].astype(np.intp), votes.choice[kept].astype(np.intp), shape)

    def without(self, assessors: list[int]) -> "VotePanel":
        """Returns the panel without these assessors' votes. Everyone keeps their position."""
        keep = ~np.isin(self.assessor, assessors)
        return VotePanel(self.item[keep], self.assessor[keep], self.choice[keep], self.shape) if assessors else self

    @cached_property
    def cell(self) -> Ints:
        """Returns each vote's cell, shape (votes,): a number that the votes for one class on one item share."""
        return np.cumsum(np.diff(self.item * self.shape[2] + self.choice, prepend=-1) > 0) - 1

    @cached_property
    def others(self) -> Ints:
        """Returns how many other assessors voted on each vote's item, shape (votes,)."""
        return np.bincount(self.item)[self.item] - 1

    @cached_property
    def allies(self) -> Ints:
        """Returns how many other assessors chose each vote's class on its item, shape (votes,)."""
        return np.bincount(self.cell)[self.cell] - 1

    @cached_property
    def volume(self) -> Ints:
        """Returns each assessor's number of votes, shape (assessors,)."""
        return np.bincount(self.assessor, minlength=self.shape[1])

    def votes_of(self, assessor: int) -> Ints:
        """Returns the positions of one assessor's votes, in the order of their items."""
        starts = self._by_assessor.indptr
        return self._by_assessor.indices[starts[assessor] : starts[assessor + 1]]

    @cached_property
    def _by_assessor(self) -> sparse.csr_array:
        """Returns a sparse assessor × vote table that is true where the vote is that assessor's."""
        votes = np.arange(len(self.item))
        return sparse.csr_array((np.ones(len(votes), bool), (self.assessor, votes)), shape=(self.shape[1], len(votes)))

    @cached_property
    def trust(self) -> Floats:
        """Returns each assessor's weight in the verdicts: 1 from a kappa of 0.5 with the others, and less beneath.

        With equal weights, one bad assessor in three would make the other two look bad as well.
        """
        trust: Floats = np.ones(self.shape[1])
        for _ in range(_REWEIGHINGS):
            record = self.record(self._verdict(trust))
            typical = record.kappa @ record.size / max(record.size.sum(), 1)
            steadied = (record.kappa * record.size + 10 * typical) / (record.size + 10)
            trust = np.exp(5 * (np.minimum(steadied, 0.5) - 0.5))
        return trust

    @cached_property
    def verdict(self) -> Ints:
        """Returns for each vote the class that the item's other assessors favour, weighed by trust,
        or UNKNOWN if tied.
        """
        return self._verdict(self.trust)

    def record(self, reference: Ints) -> MatchCounts:
        """Returns the counts of each assessor's votes against a `reference` class for each vote,
        which may be UNKNOWN.
        """
        known = reference != UNKNOWN
        assessor, choice, expected = self.assessor[known], self.choice[known], reference[known]

        match = choice == expected
        cells = (assessor, choice), (assessor, expected), (assessor[match], choice[match])
        return MatchCounts(*(Tally.of(rows, columns, None, self.shape[1:]).counts for rows, columns in cells))

    def _verdict(self, trust: Floats) -> Ints:
        """Returns for each vote the class with the most of this `trust` among the item's other votes, or UNKNOWN."""
        weight = trust[self.assessor]
        support = np.bincount(self.cell, weight).astype(float, copy=False)
        first_vote = np.flatnonzero(np.diff(self.cell, prepend=-1))
        opens_item = np.diff(self.item[first_vote], prepend=-1) > 0
        row = (np.cumsum(opens_item) - 1)[self.cell]
        (top, second, third), (top_cell, second_cell, _) = _best_three(support, np.flatnonzero(opens_item))
        leads, follows = self.cell == top_cell[row], self.cell == second_cell[row]
        own = support[self.cell] - weight
        rival = np.where(leads, second[row], top[row])
        next_rival = np.where(leads | follows, third[row], second[row])
        rival_class = self.choice[first_vote][np.where(leads, second_cell[row], top_cell[row])]
        margin = 1e-9
        rival_wins = rival > np.maximum(own, next_rival) + margin
        return np.where(own > rival + margin, self.choice, np.where(rival_wins, rival_class, UNKNOWN))


def _best_three(values: Floats, starts: Ints) -> tuple[list[Floats], list[Ints]]:
    """Returns the three largest positive values of each run that begins at `starts`, or 0, and their positions."""
    values, lengths = values.copy(), np.diff(starts, append=len(values))
    best, places = [], []
    for _ in range(3):
        best.append(np.maximum.reduceat(values, starts))
        is_best = values == np.repeat(best[-1], lengths)
        places.append(np.maximum.reduceat(is_best * np.arange(len(values)), starts))
        values[places[-1]] = 0
    return best, places


LEAST_OVERLAP = 10


@dataclass(frozen=True, eq=False)
class Pairwise:
    """For each two of some `assessors`, the number of items that both voted on and the number on which they match."""

    assessors: Ints
    overlap: Floats
    matches: Floats

    @classmethod
    def of(cls, panel: VotePanel, assessors: Ints) -> "Pairwise":
        """Returns the counts for each two of these assessors."""
        row = np.full(panel.shape[1], -1)
        row[assessors] = np.arange(len(assessors))
        row = row[panel.assessor]
        kept = row >= 0
        overlap, matches = (shared_products(row[kept], of[kept], len(assessors)) for of in (panel.item, panel.cell))
        return cls(assessors, overlap, matches)

    @property
    def agreement(self) -> Floats:
        """Returns the share of their shared items on which each two assessors match, or NaN if they share none."""
        return ratio(self.matches, self.overlap)

    @property
    def is_reliable(self) -> Bools:
        """Returns whether each two assessors share enough items for their agreement to be shown."""
        return self.overlap >= LEAST_OVERLAP

    def clustered(self) -> "Pairwise":
        """Returns the same counts, reordered by average linkage so that assessors who vote alike stand together."""
        from scipy.cluster import hierarchy  # Slow to import, and only a chart needs it.

        if len(self.assessors) < 3 or not self.overlap.any():
            return self
        average = self.matches.sum() / self.overlap.sum()
        distance = (1 - (self.matches + 5 * average) / (self.overlap + 5))[np.triu_indices(len(self.assessors), 1)]
        order = hierarchy.leaves_list(hierarchy.linkage(distance, "average", optimal_ordering=True))
        grid = np.ix_(order, order)
        return Pairwise(self.assessors[order], self.overlap[grid], self.matches[grid])


def shared_products(rows: Ints, columns: Ints, n_rows: int, values: Floats | None = None) -> Floats:
    """Returns, for each two rows, the sum of their values' products over the columns that both have.

    The shape is (rows, rows), with zeros on the diagonal. Without `values`, that is the number of such columns.
    """
    shape, values = (n_rows, columns.max(initial=0) + 1), np.ones(len(rows)) if values is None else values
    if len(rows) * 20 > shape[0] * shape[1]:  # Where most vote on most items, dense is far faster.
        dense = np.bincount(rows * shape[1] + columns, values, shape[0] * shape[1]).reshape(shape)
        shared = dense @ dense.T
    else:
        table = sparse.csr_array((values, (rows, columns)), shape=shape)
        shared = (table @ table.T).toarray()
    np.fill_diagonal(shared, 0)
    return np.asarray(shared, dtype=float)
