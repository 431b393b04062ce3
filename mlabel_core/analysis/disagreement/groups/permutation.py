"""Whether agreement within groups exceeds agreement between them, tested by dealing the assessors out afresh.

Assessors are permuted, and not votes, because one person's votes share that person's strictness and skill.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import lgamma, log
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import UNKNOWN, Votes
from mlabel_core.data.scales import Scale
from mlabel_core.data.tally import ratio
from mlabel_core.support.arrays import Bools, Floats, Ints

_PERMUTATIONS = 1000
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class PermutationTest:
    """A test's `p`: of the `arrangements` tried, `rank` divide the assessors at least as much as the given one."""

    p: float
    rank: int
    arrangements: int


class AssessorPairs:
    """The pairs of votes that two assessors gave the same item, and their distances. The ratio level goes by ranks.

    A group's total over such pairs is a quadratic form in its members, so no pair of assessors need be listed.
    """

    def __init__(self, votes: Votes, scale: Scale, n_assessors: int) -> None:
        """Builds the tables from which any set of assessors' pairs of votes and their distances are summed."""

        def table(values: Floats, columns: Ints) -> sparse.csr_array:
            """Returns a sparse table with a row for each assessor, and each vote's value in that vote's column."""
            return sparse.csr_array((values, (votes.assessor, columns)), (n_assessors, columns.max(initial=0) + 1))

        voted = table(ones := np.ones(len(votes)), votes.item)
        if scale.level == "nominal":
            cell = pd.factorize(votes.item.astype(np.int64) * len(scale.classes) + votes.choice)[0]
            squares, chosen = voted, table(ones, cell)
        else:
            counts = np.bincount(votes.choice, minlength=len(scale.classes))
            place = (scale.values if scale.level == "interval" else np.cumsum(counts) - counts / 2)[votes.choice]
            place = place / (np.abs(place).max(initial=0) or 1)
            place = place - place.sum() / max(len(place), 1)
            squares, chosen = table(place**2, votes.item), table(place, votes.item)
        self._factors: list[tuple[Any, Any]] = [(voted, voted), (squares, voted), (chosen, chosen)]
        self._own = np.array([left.multiply(right).sum(axis=1) for left, right in self._factors])
        if n_assessors**2 < 20 * len(votes):  # For a team, the assessor × assessor products are the smaller.
            self._factors = [((left @ right.T).toarray(), None) for left, right in self._factors]

    def totals(self, members: Bools) -> Floats:
        """Returns an array of shape (2, sets): for each set of assessors, the number of pairs of their votes on the
        same item, and those pairs' total distance.

        `members` has shape (assessors, sets).
        """
        ones = members.astype(float)
        tables = {id(table): table for pair in self._factors for table in pair if table is not None}
        product = {key: table.T @ ones for key, table in tables.items()}
        forms = [np.einsum("ij,ij->j", product[id(a)], product.get(id(b), ones)) for a, b in self._factors]
        met, squares, products = forms - self._own @ ones
        return np.array([met, squares - products])

    def test(self, group: Ints) -> PermutationTest | None:
        """Returns a `PermutationTest`, with the p for agreement being higher within these groups than between them. It
        is None unless assessors share items both within a group and between two.

        `group` has shape (assessors,). If there are no more arrangements than 1,000, all are tried.
        """
        is_grouped = group != UNKNOWN
        everyone, present = self.totals(is_grouped[:, None]), np.flatnonzero(is_grouped & (self._own[0] > 0))

        def gaps(dealt: Ints) -> Floats:
            """Returns an array of the mean distance between groups less that within, for each row of arrangements."""
            whole = np.full((len(group), len(dealt)), UNKNOWN, np.int8)
            whole[present] = dealt.T
            within = sum((self.totals(whole == each) for each in np.unique(dealt[:1])), 0 * everyone)
            between = everyone - within
            return ratio(between[1], between[0].round(6)) - ratio(within[1], within[0].round(6))

        given = group[present].astype(np.int8)
        if np.isnan(observed := gaps(given[None])[0]):
            return None
        sizes = np.unique(given, return_counts=True)[1].tolist()
        if _log_arrangements(sizes) <= log(_PERMUTATIONS) + 1e-9:
            dealt = np.array(list(_arrangements(list(range(len(given))), sizes, np.zeros(len(given), np.int8))))
        else:
            dealt = np.vstack([given, np.random.default_rng(0).permuted(np.tile(given, (_PERMUTATIONS, 1)), axis=1)])
        widest = max(max(left.shape) for left, _ in self._factors)
        blocks = np.array_split(dealt, min(len(dealt) * widest // _CELLS_AT_ONCE + 1, len(dealt)))
        found = np.concatenate([gaps(block) for block in blocks])
        found = found[~np.isnan(found)]
        extreme = np.count_nonzero(found >= observed - 1e-9 * everyone[1, 0] / everyone[0, 0])
        return PermutationTest(int(extreme) / len(found), int(extreme), len(found))


def holm(p_values: Sequence[float]) -> list[float]:
    """Returns a list of the p-values with Holm's correction for their number, in the same order."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in stepped[np.argsort(order)]]


def _log_arrangements(sizes: list[int]) -> float:
    """Returns the log of the number of ways to divide people into unnamed groups of these sizes."""
    alike = np.unique(sizes, return_counts=True)[1].tolist()
    return lgamma(sum(sizes) + 1) - sum(lgamma(n + 1) for n in [*sizes, *alike])


def _arrangements(left: list[int], sizes: list[int], group: Ints) -> Iterator[Ints]:
    """Yields an array of each person's group number, for every division of the people in `left` into unnamed groups of
    these sizes.
    """
    if not left:
        yield group.copy()
    for size in set(sizes):
        rest = list(sizes)
        rest.remove(size)
        for mates in combinations(left[1:], size - 1):
            group[[left[0], *mates]] = len(sizes)
            yield from _arrangements([who for who in left[1:] if who not in mates], rest, group)
