"""Samples and folds of the items that depend on what the items hold, never on their rows or the assessors' names."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import kept_with

N_FOLDS = 5
# An estimate that needs only a sample takes about so many items × classes, or votes × classes.
SAMPLE_CELLS = 500_000


def shuffled(data: Dataset) -> Ints:
    """Returns an array of the items' positions, ordered by a hash of their features and, where those repeat, of their
    ids.
    """

    def shuffle() -> Ints:
        """Returns the items' positions in the order of their hashes."""
        keys: Ints = np.zeros(len(data.items), np.uint64)
        if data.has_features:
            keys = pd.util.hash_pandas_object(data.features, index=False).to_numpy(copy=True)
        repeated = pd.Series(keys).duplicated(keep=False).to_numpy()
        keys[repeated] += pd.util.hash_array(data.items[repeated].astype(str).to_numpy(object), categorize=False)
        return np.argsort(pd.util.hash_array(keys), kind="stable")

    return kept_with(data, "shuffled", shuffle)


def folds(order: Ints, n_folds: int = N_FOLDS) -> Ints:
    """Returns an array of each item's cross-validation fold, from dealing the items out in this order."""
    fold = np.empty(len(order), np.intp)
    fold[order] = np.arange(len(fold)) % n_folds
    return fold


def out_of_fold(fold: Ints, predict: Callable[[int], Floats]) -> Floats:
    """Returns an array in which each row was predicted by a model that never saw that row's fold.

    `predict(k)` returns a row for every entry of `fold`, from a model that learned from all folds but the kth.
    """
    held_out = predict(0).astype(float)
    for number in range(1, fold.max() + 1):
        np.copyto(held_out, predict(number), where=(fold == number)[:, None])
    return held_out
