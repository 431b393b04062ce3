"""Who voted for what, what the other assessors made of the same item, and how often each two assessors agree."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlabel_core.analysis.disagreement.tally import Tally, ratio
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property

_REWEIGHINGS = 2


@dataclass(frozen=True, eq=False)
class MatchCounts:
    """Each assessor's votes against a reference. The tables have shape (assessors, classes)."""

    given: sparse.csr_array
    expected: sparse.csr_array
    matched: sparse.csr_array

    @cached_property
    def size(self) -> Floats:
        return self.given.sum(axis=1)

    @cached_property
    def matches(self) -> Floats:
        return self.matched.sum(axis=1)

    @cached_property
    def chance(self) -> Floats:
        """The share that would match if the same votes were shuffled among the same items."""
        return ratio(self.given.multiply(self.expected).sum(axis=1), self.size**2, otherwise=1)

    @cached_property
    def kappa(self) -> Floats:
        return ratio(ratio(self.matches, self.size, otherwise=0) - self.chance, 1 - self.chance, otherwise=0)


@dataclass(frozen=True, eq=False)
class Panel:
    """An assessor's last single-class vote on each item, sorted by item and then by class.

    A cell is a run of votes for the same class on the same item.
    """

    item: Ints
    assessor: Ints
    choice: Ints
    shape: tuple[int, int, int]  # items, assessors, classes

    @classmethod
    def of(cls, data: Dataset) -> "Panel | None":
        votes = data.single_votes
        if data.assessors is None or votes.assessor is None or not len(votes):
            return None
        item = votes.item.astype(np.int64)
        _, from_end = np.unique((item * len(data.assessors) + votes.assessor)[::-1], return_index=True)
        last = len(votes) - 1 - from_end
        kept = last[np.argsort((item * len(data.classes) + votes.choice)[last], kind="stable")]
        shape = len(data.items), len(data.assessors), len(data.classes)
        return cls(item[kept], votes.assessor[kept].astype(np.intp), votes.choice[kept].astype(np.intp), shape)

    def without(self, assessors: list[int]) -> "Panel":
        """Everyone keeps their position."""
        keep = ~np.isin(self.assessor, assessors)
        return Panel(self.item[keep], self.assessor[keep], self.choice[keep], self.shape) if assessors else self

    @cached_property
    def cell(self) -> Ints:
        return np.cumsum(np.diff(self.item * self.shape[2] + self.choice, prepend=-1) > 0) - 1

    @cached_property
    def others(self) -> Ints:
        """Shape (votes,): how many other assessors voted on the item."""
        return np.bincount(self.item)[self.item] - 1

    @cached_property
    def allies(self) -> Ints:
        """Shape (votes,): how many of them chose the same class."""
        return np.bincount(self.cell)[self.cell] - 1

    @cached_property
    def volume(self) -> Ints:
        return np.bincount(self.assessor, minlength=self.shape[1])

    def votes_of(self, assessor: int) -> Ints:
        """Positions among the votes, by item."""
        starts = self._by_assessor.indptr
        return self._by_assessor.indices[starts[assessor] : starts[assessor + 1]]

    @cached_property
    def _by_assessor(self) -> sparse.csr_array:
        votes = np.arange(len(self.item))
        return sparse.csr_array((np.ones(len(votes), bool), (self.assessor, votes)), shape=(self.shape[1], len(votes)))

    @cached_property
    def trust(self) -> Floats:
        """Shape (assessors,): a weight that falls as agreement beyond chance does, from 1 at a kappa of 0.5.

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
        """Shape (votes,): the class that the other assessors favour, weighed by trust; UNKNOWN if none, or a tie."""
        return self._verdict(self.trust)

    def record(self, reference: Ints) -> MatchCounts:
        known = reference != UNKNOWN
        assessor, choice, expected = self.assessor[known], self.choice[known], reference[known]

        match = choice == expected
        cells = (assessor, choice), (assessor, expected), (assessor[match], choice[match])
        return MatchCounts(*(Tally.of(rows, columns, None, self.shape[1:]).counts for rows, columns in cells))

    def _verdict(self, trust: Floats) -> Ints:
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
    """The three largest positive values of each run that begins at `starts`, or 0, and their positions."""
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
    """Shape (assessors, assessors): the items that both voted on, and those on which they agree. Diagonals are 0."""

    assessors: Ints
    overlap: Floats
    matches: Floats

    @classmethod
    def of(cls, panel: Panel, assessors: Ints) -> "Pairwise":
        row = np.full(panel.shape[1], -1)
        row[assessors] = np.arange(len(assessors))
        row = row[panel.assessor]
        kept = row >= 0
        overlap, matches = (shared_products(row[kept], of[kept], len(assessors)) for of in (panel.item, panel.cell))
        return cls(assessors, overlap, matches)

    @property
    def agreement(self) -> Floats:
        return ratio(self.matches, self.overlap)

    @property
    def is_reliable(self) -> Bools:
        return self.overlap >= LEAST_OVERLAP

    def clustered(self) -> "Pairwise":
        """Reordered by average linkage. A pair with little overlap counts as an average pair."""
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
