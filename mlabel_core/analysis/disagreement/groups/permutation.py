"""Whether agreement within groups exceeds agreement between them, tested by dealing the assessors out afresh.

Assessors are permuted, and not votes, because one person's votes share that person's strictness and skill.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

from mlabel_core.analysis.disagreement.tally import ratio
from mlabel_core.data.dataset import UNKNOWN, Votes
from mlabel_core.data.scales import Scale
from mlabel_core.support.arrays import Floats, Ints

PERMUTATIONS = 1000
_MOST_PAIRS = 1_000_000
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class PermutationTest:
    """`least` is the smallest p that these groups' sizes allow."""

    p: float
    least: float
    arrangements: int


@dataclass(frozen=True, eq=False)
class AssessorPairs:
    """Each two assessors who met: how many pairs of votes they share, and the sum of those pairs' distances."""

    first: Ints
    second: Ints
    met: Floats
    apart: Floats

    @classmethod
    def of(cls, votes: Votes, scale: Scale) -> "AssessorPairs":
        """`votes` are on the scale. The ratio level is compared by ranks."""
        votes = _busiest(votes)
        assert votes.assessor is not None
        who, ones = votes.assessor, np.ones(len(votes))

        def table(values: Floats, columns: Ints) -> sparse.csr_array:
            return sparse.csr_array((values, (who, columns)), (who.max(initial=0) + 1, columns.max(initial=0) + 1))

        voted = table(ones, votes.item)
        met = voted @ voted.T
        if scale.level == "nominal":
            _, cell = np.unique(votes.item.astype(np.int64) * len(scale.classes) + votes.choice, return_inverse=True)
            chose = table(ones, cell)
            apart = met - chose @ chose.T
        else:
            counts = np.bincount(votes.choice, minlength=len(scale.classes))
            place = (scale.values if scale.level == "interval" else np.cumsum(counts) - counts / 2)[votes.choice]
            place = place - place.sum() / max(len(place), 1)
            squares, rated = table(place**2, votes.item) @ voted.T, table(place, votes.item)
            apart = squares + squares.T - 2 * (rated @ rated.T)
        pairs = sparse.triu(met, k=1, format="coo")
        apart.sort_indices()
        return cls(pairs.row, pairs.col, pairs.data, apart[pairs.row, pairs.col] if pairs.nnz else pairs.data)

    def test(self, group: Ints, permutations: int = PERMUTATIONS) -> PermutationTest | None:
        """None unless some pairs met within a group and some between. Few enough arrangements are all tried."""
        kept = (group[self.first] != UNKNOWN) & (group[self.second] != UNKNOWN)
        present, ends = np.unique([self.first[kept], self.second[kept]], return_inverse=True)
        (first, second), group = ends.reshape(2, -1), group[present].astype(np.int8)
        sums = np.array([self.met[kept], self.apart[kept]])

        def gaps(dealt: Ints) -> Floats:
            """`dealt` has shape (assessors, arrangements)."""
            within = sums @ (dealt[first] == dealt[second]).astype(float)
            between = sums.sum(axis=1, keepdims=True) - within
            return ratio(between[1], between[0]) - ratio(within[1], within[0])

        if np.isnan(observed := gaps(group[:, None])[0]):
            return None
        sizes = np.unique(group, return_counts=True)[1].tolist()
        if _log_arrangements(sizes) <= math.log(permutations) + 1e-9:
            dealt = np.array(list(_arrangements(list(range(len(group))), sizes, np.zeros(len(group), np.int8))))
        else:
            dealt = np.vstack([group, np.random.default_rng(0).permuted(np.tile(group, (permutations, 1)), axis=1)])
        blocks = np.array_split(dealt, min(len(dealt) * len(first) // _CELLS_AT_ONCE + 1, len(dealt)))
        found = np.concatenate([gaps(np.ascontiguousarray(block.T)) for block in blocks])
        found = found[~np.isnan(found)]
        extreme = np.count_nonzero(found >= observed - 1e-9 * sums[1].sum() / sums[0].sum())
        return PermutationTest(int(extreme) / len(found), 1 / len(found), len(found))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for their number, so that the chance of any false alarm stays at the level asked."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in stepped[np.argsort(order)]]


def _busiest(votes: Votes) -> Votes:
    """Everyone's votes or, where too many pairs of assessors could have met, those of the busiest."""
    assert votes.assessor is not None
    volume = np.bincount(votes.assessor)
    if (
        len(volume) ** 2 / 2 > _MOST_PAIRS
        and (pairs := np.square(np.bincount(votes.item), dtype=float).sum() / 2) > _MOST_PAIRS
    ):
        ranked = np.argsort(-volume, kind="stable")
        share = np.cumsum(volume[ranked]) / len(votes)
        most = max(int(np.searchsorted(share**2 * pairs, _MOST_PAIRS)), math.isqrt(2 * _MOST_PAIRS))
        return votes.where(np.isin(votes.assessor, ranked[:most]))
    return votes


def _log_arrangements(sizes: list[int]) -> float:
    """Groups of one size are interchangeable."""
    alike = np.unique(sizes, return_counts=True)[1].tolist()
    return math.lgamma(sum(sizes) + 1) - sum(math.lgamma(n + 1) for n in [*sizes, *alike])


def _arrangements(left: list[int], sizes: list[int], group: Ints) -> Iterator[Ints]:
    """Each division of `left` into unnamed groups of these sizes, once: the first joins a group of each size."""
    if not left:
        yield group.copy()
    for size in set(sizes):
        rest = list(sizes)
        rest.remove(size)
        for mates in combinations(left[1:], size - 1):
            group[[left[0], *mates]] = len(sizes)
            yield from _arrangements([who for who in left[1:] if who not in mates], rest, group)
