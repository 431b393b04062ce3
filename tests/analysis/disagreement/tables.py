"""Datasets built straight from arrays, and simulated assessors to fill them."""

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes

GAP = -1


def from_table(table, classes=None, *, gold=None, content=None, **fields):
    """`table` is items × assessors, and holds class positions or GAP."""
    table = np.asarray(table)
    item, assessor = np.nonzero(table != GAP)
    items = pd.Index([f"i{position}" for position in range(len(table))])
    return Dataset(
        items=items,
        classes=pd.Index(classes if classes is not None else [f"c{k}" for k in range(table.max() + 1)]),
        assessors=pd.Index([f"a{position}" for position in range(table.shape[1])]),
        votes=Votes(item, assessor, table[item, assessor], np.ones(len(item))),
        features=pd.DataFrame(index=items),
        content=pd.DataFrame(content, index=items),
        gold=np.full(len(items), UNKNOWN) if gold is None else np.asarray(gold),
        **fields,
    )


def honest(rng, truth, accuracies, n_classes):
    """A full table in which each assessor is right at their own rate, and otherwise picks any other class."""
    shape = (len(truth), len(accuracies))
    wrong = (truth[:, None] + rng.integers(1, n_classes, shape)) % n_classes
    return np.where(rng.random(shape) < accuracies, truth[:, None], wrong)


def with_gaps(rng, table, share):
    return np.where(rng.random(table.shape) < share, GAP, table)
