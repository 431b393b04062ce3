"""How often each two assessors agree, and the order that puts like-minded ones together."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from mlabel_core.analysis.disagreement.assessors.panel import Panel
from mlabel_core.analysis.disagreement.tally import ratio
from mlabel_core.support.arrays import Bools, Floats, Ints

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
        overlap, matches = (_shared(row[kept], of[kept], len(assessors)) for of in (panel.item, panel.cell))
        return cls(assessors, overlap, matches)

    @property
    def agreement(self) -> Floats:
        return ratio(self.matches, self.overlap)

    @property
    def is_reliable(self) -> Bools:
        return self.overlap >= LEAST_OVERLAP

    def clustered(self) -> "Pairwise":
        """Reordered by average linkage. A pair with little overlap counts as an average pair."""
        if len(self.assessors) < 3 or not self.overlap.any():
            return self
        average = self.matches.sum() / self.overlap.sum()
        distance = squareform(1 - (self.matches + 5 * average) / (self.overlap + 5), checks=False)
        order = hierarchy.leaves_list(hierarchy.linkage(distance, "average", optimal_ordering=True))
        grid = np.ix_(order, order)
        return Pairwise(self.assessors[order], self.overlap[grid], self.matches[grid])


def _shared(rows: Ints, columns: Ints, n_rows: int) -> Floats:
    """How many columns each two rows have in common."""
    table = sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, columns)), shape=(n_rows, columns.max(initial=0) + 1)
    )
    if table.nnz * 20 > table.shape[0] * table.shape[1]:  # Where most vote on most items, dense is far faster.
        dense = table.toarray()
        shared = dense @ dense.T
    else:
        shared = (table @ table.T).toarray()
    np.fill_diagonal(shared, 0)
    return np.asarray(shared, dtype=float)
