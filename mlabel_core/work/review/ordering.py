"""The queue: which item to look at next."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.work.project import Project

MOST_PAIRS = 200


@dataclass(frozen=True)
class Filter:
    """Positions of a class that is the label, of two classes that both have votes, and of an assessor who voted."""

    label: int | None = None
    pair: tuple[int, int] | None = None
    assessor: int | None = None


def by_doubt(result: Result) -> Ints:
    """Every item, the label that is likeliest to be wrong first.

    Among labels that are equally sure, as all unanimous ones are under some methods, fewer votes mean more doubt.
    """
    chosen = np.arange(len(result.data.items)), result.label_positions
    return np.lexsort((result.data.counts[chosen], result.probabilities[chosen].round(12)))


def matching(result: Result, wanted: Filter) -> Bools:
    data = result.data
    keep = np.ones(len(data.items), bool)
    if wanted.label is not None:
        keep &= result.label_positions == wanted.label
    if wanted.pair is not None:
        keep &= np.all(data.counts[:, list(wanted.pair)] > 0, axis=1)
    if wanted.assessor is not None:
        voted_on = data.votes.item[data.votes.assessor == wanted.assessor]
        keep &= np.bincount(voted_on, minlength=len(keep)) > 0
    return keep


def confused_pairs(data: Dataset) -> dict[tuple[int, int], int]:
    """How many items have votes for both classes, for the commonest pairs, the commonest first."""
    has_vote = sparse.csr_array(data.counts > 0).astype(np.int64)
    both = sparse.coo_array(sparse.triu(has_vote.T @ has_vote, k=1))
    commonest = np.lexsort((both.col, both.row, -both.data))[:MOST_PAIRS]
    return {(int(both.row[at]), int(both.col[at])): int(both.data[at]) for at in commonest}


def decided(project: Project) -> Bools:
    """Shape (items,). An item whose decided class is gone from the present reading has to be decided again."""
    is_decided = project.unusable()
    is_decided[project.locate(project.log.labels)[0]] = True
    return is_decided


def waiting(order: Ints, project: Project) -> Ints:
    """The undecided items of `order`, with the skipped ones moved to the end."""
    return skipped_last(order[~decided(project)[order]], project.item_positions(project.log.skipped))


def skipped_last(items: Ints, skipped: Ints) -> Ints:
    return np.concatenate([items[~np.isin(items, skipped)], skipped[np.isin(skipped, items)]])
