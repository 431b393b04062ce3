"""Who voted for what, what the other assessors made of the same item, and how often each two assessors agree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.tally import Tally, largest, ratio
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property

LEAST_OVERLAP = 10
MOST_PAIRED = 40
_REWEIGHINGS = 2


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
    def of(cls, data: Dataset) -> "VotePanel":
        """Returns a `VotePanel`, which holds each assessor's last single-class vote on each item of the dataset. The
        assessors must be named.
        """
        votes = data.single_votes
        assert data.assessors is not None and votes.assessor is not None
        item = votes.item.astype(np.int64)
        last = np.flatnonzero(~pd.Index(item * len(data.assessors) + votes.assessor).duplicated(keep="last"))
        kept = last[np.argsort((item * len(data.classes) + votes.choice)[last], kind="stable")]
        shape = len(data.items), len(data.assessors), len(data.classes)
        return cls(item[kept], votes.assessor[kept].astype(np.intp), votes.choice[kept].astype(np.intp), shape)

    def where(self, keep: Bools) -> "VotePanel":
        """Returns a VotePanel of just the votes that this mask picks. Items and assessors keep their positions."""
        return self if keep.all() else VotePanel(self.item[keep], self.assessor[keep], self.choice[keep], self.shape)

    def others_mean(self, values: Floats | Bools) -> Floats:
        """Returns an array that gives for each vote the mean of `values` over its item's other votes, or NaN if the
        item has no other.
        """
        return ratio(np.bincount(self.item, values)[self.item] - values, self.others)

    @cached_property
    def cell(self) -> Ints:
        """Returns an array of each vote's cell number, from 0. A cell is all the votes for one class on one item."""
        return np.cumsum(np.diff(self.item * self.shape[2] + self.choice, prepend=-1) > 0) - 1

    @cached_property
    def others(self) -> Ints:
        """Returns an array of how many other assessors voted on each vote's item."""
        return np.bincount(self.item)[self.item] - 1

    @cached_property
    def matched(self) -> Floats:
        """Returns an array that gives for each vote the share of its item's other votes that match it, or NaN if the
        item has no other.
        """
        return ratio(np.bincount(self.cell)[self.cell] - 1, self.others)

    @property
    def disagreement(self) -> float:
        """Returns one share: how often another vote on the same item differs from a vote, averaged over the votes."""
        return float(1 - self.matched[self.others > 0].mean()) if self.others.any() else 0

    @cached_property
    def volume(self) -> Ints:
        """Returns an array of each assessor's number of votes."""
        return np.bincount(self.assessor, minlength=self.shape[1])

    @cached_property
    def votes_of(self) -> list[Ints]:
        """Returns for each assessor an array of the positions of their votes, in the order of the items."""
        votes = np.arange(len(self.item))
        table = sparse.csr_array((np.ones(len(votes), bool), (self.assessor, votes)), (self.shape[1], len(votes)))
        return np.split(table.indices, table.indptr[1:-1])  # Several times quicker than a sort.

    @cached_property
    def trust(self) -> Floats:
        """Returns an array of each assessor's weight in a weighted majority vote. It is 1 where their kappa with the
        others is 0.5 or more, and less beneath.

        With equal weights, one bad assessor in three would make the other two look bad as well.
        """
        trust: Floats = np.ones(self.shape[1])
        for _ in range(_REWEIGHINGS):
            record = MatchCounts(self, self._verdict(trust))
            typical = record.kappa @ record.size / max(record.size.sum(), 1)
            steadied = (record.kappa * record.size + 10 * typical) / (record.size + 10)
            trust = np.exp(5 * (np.minimum(steadied, 0.5) - 0.5))
        return trust

    @cached_property
    def verdict(self) -> Ints:
        """Returns an array that gives for each vote the position of the class that wins among its item's other votes,
        or UNKNOWN if they tie or there are none. Assessors who agree little with the rest weigh less.
        """
        return self._verdict(self.trust)

    def _verdict(self, trust: Floats) -> Ints:
        """Returns an array that gives for each vote the position of the class that wins among its item's other votes,
        or UNKNOWN if none does. `trust` is each assessor's weight.
        """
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
        rival_wins = rival > np.maximum(own, next_rival) + 1e-9
        return np.where(own > rival + 1e-9, self.choice, np.where(rival_wins, rival_class, UNKNOWN))


def _best_three(values: Floats, starts: Ints) -> tuple[list[Floats], list[Ints]]:
    """Returns a pair of lists of three arrays, each with an entry for every run of values that begins at `starts`.

    The first list has the largest, second and third positive value, or 0. The second has the positions of those.
    """
    values, lengths = values.copy(), np.diff(starts, append=len(values))
    best, places = [], []
    for _ in range(3):
        best.append(np.maximum.reduceat(values, starts))
        is_best = values == np.repeat(best[-1], lengths)
        places.append(np.maximum.reduceat(np.where(is_best, np.arange(len(values)), 0), starts))
        values[places[-1]] = 0
    return best, places


class MatchCounts:
    """Each assessor's votes held against a `reference` class for each vote. Votes where that is UNKNOWN are left out.

    Attributes:
        given, expected, matched: counts of the votes, the reference's classes and their matches, assessors × classes.
        size, matches: each assessor's number of votes, and of votes that match the reference.
        chance: the share of each assessor's votes that would match if they were shuffled among the same items.
        kappa: each assessor's Cohen's kappa with the reference, or 0 where that is undefined.
    """

    def __init__(self, panel: VotePanel, reference: Ints) -> None:
        """Counts each assessor's votes, the reference's classes and their matches."""
        known = reference != UNKNOWN
        assessor, choice, expected = panel.assessor[known], panel.choice[known], reference[known]
        self.given = Tally.of(assessor, choice, None, panel.shape[1:]).counts
        self.expected = Tally.of(assessor, expected, None, panel.shape[1:]).counts
        self.matched = Tally.of(assessor, choice, (choice == expected).astype(float), panel.shape[1:]).counts
        self.size = self.given.sum(axis=1)
        self.matches = self.matched.sum(axis=1)
        self.chance = ratio(self.given.multiply(self.expected).sum(axis=1), self.size**2, otherwise=1)
        self.kappa = ratio(ratio(self.matches, self.size, otherwise=0) - self.chance, 1 - self.chance, otherwise=0)


class Pairwise:
    """How often each two of the 40 busiest `assessors` match. Average linkage places those who vote alike together.

    Attributes:
        overlap, matches: for each two, the number of items that both voted on, and the number on which they match.
        agreement: the second over the first, or NaN for two who share no item.
        is_reliable: whether two share enough items for their agreement to be shown.
    """

    def __init__(self, panel: VotePanel) -> None:
        """Counts the shared items and the matches of each two busy assessors, and clusters the assessors."""
        from scipy.cluster import hierarchy  # Slow to import, and only a chart needs it.

        assessors = largest(np.arange(panel.shape[1]), panel.volume, MOST_PAIRED)
        n, row = len(assessors), pd.Index(assessors).get_indexer(pd.Index(panel.assessor))
        overlap, matches = (shared_products(row[row >= 0], of[row >= 0], n) for of in (panel.item, panel.cell))
        order: Ints = np.arange(n)
        if n > 2 and overlap.any():
            distance = 1 - (matches + 5 * (matches.sum() / overlap.sum())) / (overlap + 5)
            tree = hierarchy.linkage(distance[np.triu_indices(n, 1)], "average", optimal_ordering=True)
            order = hierarchy.leaves_list(tree)
        self.assessors = assessors[order]
        self.overlap = overlap[order][:, order]
        self.matches = matches[order][:, order]
        self.agreement = ratio(self.matches, self.overlap)
        self.is_reliable = self.overlap >= LEAST_OVERLAP


def shared_products(rows: Ints, columns: Ints, n_rows: int, values: Floats | None = None) -> Floats:
    """Returns a square array with, for each two rows, the sum of their values' products over the columns both have.

    Its diagonal is zero. Without `values`, an entry is the number of such columns.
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
