"""Orders of the items that depend on what they hold, never on their rows or on the assessors' names."""

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import kept_with

# An estimate that needs only a sample takes about so many items × classes, or votes × classes.
SAMPLE_CELLS = 500_000


def shuffled(data: Dataset) -> Ints:
    """Returns the items' positions, ordered by a hash of their features and, where those repeat, of their ids."""

    def shuffle() -> Ints:
        keys = _feature_keys(data)
        repeated = pd.Series(keys).duplicated(keep=False).to_numpy()
        keys[repeated] += pd.util.hash_array(data.items[repeated].astype(str).to_numpy(object), categorize=False)
        return np.argsort(pd.util.hash_array(keys), kind="stable")

    return kept_with(data, "shuffled", shuffle)


def folds(data: Dataset, n_folds: int) -> Ints:
    """Returns each item's fold."""
    fold = np.empty(len(data.items), np.intp)
    fold[shuffled(data)] = np.arange(len(fold)) % n_folds
    return fold


def _feature_keys(data: Dataset) -> Ints:
    """Returns a hash of each item's features, or zeros if there are none."""
    if not data.has_features:
        return np.zeros(len(data.items), np.uint64)
    return pd.util.hash_pandas_object(data.features, index=False).to_numpy(copy=True)
