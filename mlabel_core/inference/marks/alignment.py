"""Sorts overlapping marks into clusters, each of which may be one real thing."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.data.marks import OVERLAP_IOU, Marks, area, overlapping
from mlabel_core.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Alignment:
    """Clusters of marks, in the order of their items. A cluster has at most one mark from each assessor.

    Attributes:
        marks: those that have an area, without repeats.
        cluster, candidate: shape (marks,), each mark's cluster, and the position of its extent among the candidates.
        item, size, n_seen: shape (clusters,), the item, the number of marks, and how many assessors saw the item.
        candidates: each cluster's distinct extents, cluster by cluster.
        owner: shape (candidates,), each candidate's cluster.
        nested: the pairs of clusters in which one assessor made overlapping marks, and so meant two things.
    """

    marks: Marks
    cluster: Ints
    candidate: Ints
    item: Ints
    size: Ints
    n_seen: Ints
    candidates: Floats
    owner: Ints
    nested: frozenset[tuple[int, int]]

    def __len__(self) -> int:
        return len(self.item)


def align(marks: Marks) -> Alignment:
    """Returns the clusters that result from joining the closest marks first, unless they share an assessor."""
    marks = marks.where(area(marks.extent) > 0)
    marks = marks.where(np.unique(np.c_[marks.item, marks.extent, marks.label, marks.assessor], True, axis=0)[1])
    first, second, overlap = overlapping(marks.item, marks.extent)
    own, close = marks.assessor[first] == marks.assessor[second], overlap >= OVERLAP_IOU[marks.kind]
    order = np.lexsort((marks.label[first] != marks.label[second], -overlap))
    order = order[(close & ~own)[order]]
    roots, cluster = np.unique(_roots(marks.assessor, first[order], second[order]), return_inverse=True)
    _, examples, candidate = np.unique(np.c_[cluster, marks.extent], return_index=True, return_inverse=True, axis=0)
    item, ends = marks.item[roots], np.sort(np.c_[cluster[first[own]], cluster[second[own]]])
    counts = np.bincount(cluster), np.bincount(marks.seen[:, 0])[item]
    nested = frozenset(map(tuple, ends.tolist()))
    return Alignment(marks, cluster, candidate, item, *counts, marks.extent[examples], cluster[examples], nested)


def _roots(assessor: Ints, first: Ints, second: Ints) -> Ints:
    """Returns the first mark of each mark's cluster, by union-find with a bit for each assessor in the cluster."""
    parent, members = list(range(len(assessor))), [1 << who for who in assessor.tolist()]
    for one, other in zip(first.tolist(), second.tolist(), strict=True):
        while parent[one] != one:
            one = parent[one]
        while parent[other] != other:
            other = parent[other]
        if not members[one] & members[other]:
            parent[one] = parent[other] = min(one, other)
            members[one] = members[other] = members[one] | members[other]
    for mark, above in enumerate(parent):
        parent[mark] = parent[above]
    return np.array(parent, int)
