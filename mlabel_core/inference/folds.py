"""An order of the items that depends on what they hold, never on their rows or on anyone's name."""

import numpy as np
import pandas as pd

from mlabel_core.arrays import Ints
from mlabel_core.dataset import Dataset
from mlabel_core.memo import kept_with


def canonical_order(data: Dataset) -> Ints:
    """Item positions, shuffled by a hash of their features and votes. Items that hash alike are interchangeable."""
    return kept_with(data, "canonical order", lambda: _shuffled(data))


def _shuffled(data: Dataset) -> Ints:
    votes = data.votes
    keys = np.zeros(len(data.items), np.uint64)
    for values in data.counts.T:
        keys = pd.util.hash_array(keys + pd.util.hash_array(values))
    if votes.assessor is not None:
        # An assessor is known by the votes that they cast.
        voice = pd.util.hash_array(votes.choice.clip(max=len(data.classes)).astype(np.uint64) + np.uint64(1))
        habits = np.zeros(votes.assessor.max(initial=0) + 1, np.uint64)
        np.add.at(habits, votes.assessor, keys[votes.item] * voice)
        np.add.at(keys, votes.item, habits[votes.assessor] * voice)
    if data.has_features:
        keys += pd.util.hash_pandas_object(data.features, index=False).to_numpy()
    return np.argsort(pd.util.hash_array(keys), kind="stable")
