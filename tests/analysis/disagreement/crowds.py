"""Thirty simulated assessors with 200 votes each, of whom four are bad in the four ways that are flagged."""

import numpy as np

from tests.analysis.disagreement.tables import GAP, from_table, honest

BAD = {"random": 26, "constant": 27, "swap": 28, "copy": 29}
SOURCE = 0


def crowd_with_bad_assessors(seed, n_classes, n_items, copied=1.0):
    """Each assessor has a random 200 of the items, except that the copier has those of their source."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=n_items)
    table = honest(rng, truth, rng.uniform(0.7, 0.9, 30), n_classes)
    table[:, BAD["random"]] = rng.integers(n_classes, size=n_items)
    table[:, BAD["constant"]] = 0
    table[:, BAD["swap"]] = np.array([1, 0, *range(2, n_classes)])[table[:, BAD["swap"]]]
    table[:, BAD["copy"]] = np.where(rng.random(n_items) < copied, table[:, SOURCE], table[:, BAD["copy"]])
    votes = rng.permuted(np.tile(np.arange(n_items) < 200, (30, 1)), axis=1).T
    votes[:, BAD["copy"]] = votes[:, SOURCE]
    return from_table(np.where(votes, table, GAP), gold=truth)
