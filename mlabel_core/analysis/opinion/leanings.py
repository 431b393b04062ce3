"""Votes weighed against their assessors' leanings."""

import numpy as np
from scipy import sparse

from mlabel_core.data.dataset import Votes
from mlabel_core.support.arrays import Bools, Floats

# Pseudo-votes that hold an assessor with few votes near a weight of 1.
SHRINKAGE = 5.0


def vote_weights(votes: Votes, counts: Floats, learn_from: Bools) -> Floats:
    """Shape (votes,): inverse-propensity weights, learned from the items in `learn_from`.

    Someone who chooses a class twice as often as their items' counts suggest gives half a vote for it.
    """
    if votes.assessor is None:
        return np.ones(len(votes))
    learned, n_assessors = votes.weight * learn_from[votes.item], int(votes.assessor.max()) + 1
    chose = sparse.coo_array((learned, (votes.assessor, votes.choice)), shape=(n_assessors, counts.shape[1])).toarray()
    per_vote = learned / counts.sum(axis=1)[votes.item]
    expected = sparse.csr_array((per_vote, (votes.assessor, votes.item)), shape=(n_assessors, len(counts))) @ counts
    weights: Floats = ((expected + SHRINKAGE) / (chose + SHRINKAGE))[votes.assessor, votes.choice]
    return weights


def weighted_counts(votes: Votes, weights: Floats, shape: tuple[int, ...]) -> Floats:
    cells = votes.item.astype(np.int64) * shape[1] + votes.choice
    return np.bincount(cells, votes.weight * weights, shape[0] * shape[1]).reshape(shape).astype(float, copy=False)
