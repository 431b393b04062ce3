"""Orders of the items that depend on what they hold, never on their rows or on the assessors' names."""

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import kept_with


def shuffled(data: Dataset) -> Ints:
    """Item positions, by a hash of their features and, where those repeat, their ids. No vote can change it."""

    def shuffle() -> Ints:
        keys = _feature_keys(data)
        repeated = pd.Series(keys).duplicated(keep=False).to_numpy()
        keys[repeated] += pd.util.hash_array(data.items[repeated].astype(str).to_numpy(object), categorize=False)
        return np.argsort(pd.util.hash_array(keys), kind="stable")

    return kept_with(data, "shuffled", shuffle)


def folds(data: Dataset, n_folds: int) -> Ints:
    """Each item's fold."""
    fold = np.empty(len(data.items), np.intp)
    fold[shuffled(data)] = np.arange(len(fold)) % n_folds
    return fold


def shuffled_with_votes(data: Dataset) -> Ints:
    """The named methods' landmarks and trees follow this order, and their results at a given C must stay."""
    votes, keys = data.votes, np.zeros(len(data.items), np.uint64)
    for position in range(len(data.classes)):
        keys = pd.util.hash_array(keys + pd.util.hash_array(data.counts[:, position]))
    if votes.assessor is not None:
        # An assessor is known by the votes that they cast.
        choice = pd.util.hash_array(votes.choice.clip(max=len(data.classes)).astype(np.uint64) + np.uint64(1))
        assessors = np.zeros(votes.assessor.max(initial=0) + 1, np.uint64)
        np.add.at(assessors, votes.assessor, keys[votes.item] * choice)
        np.add.at(keys, votes.item, assessors[votes.assessor] * choice)
    return np.argsort(pd.util.hash_array(keys + _feature_keys(data)), kind="stable")


def _feature_keys(data: Dataset) -> Ints:
    if not data.has_features:
        return np.zeros(len(data.items), np.uint64)
    return pd.util.hash_pandas_object(data.features, index=False).to_numpy(copy=True)
