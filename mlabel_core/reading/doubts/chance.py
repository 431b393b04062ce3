"""Whether an item's votes are any more alike than votes on different items."""

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.support.arrays import Floats, Ints

_MOST_VOTES = 200_000
_FEWEST_ITEMS, _FEWEST_VOTES = 5, 24
# Krippendorff's alpha, below which a reading is no better than chance.
_CHANCE = 0.08


def is_at_chance(data: Dataset) -> bool | None:
    """Numbers must fail both as classes and as ratings. None if there are too few votes to say."""
    votes = data.single_votes
    item, choice = votes.item[:_MOST_VOTES], votes.choice[:_MOST_VOTES]
    is_paired = np.bincount(item, minlength=1)[item] > 1
    item, choice = pd.factorize(item[is_paired])[0], choice[is_paired]
    if (
        data.assessors is None
        or item.max(initial=0) < _FEWEST_ITEMS - 1
        or len(item) < _FEWEST_VOTES
        or not np.ptp(choice)
    ):
        return None
    alphas = [_nominal(item, choice)]
    numbers = pd.to_numeric(data.classes.astype("str").to_series(), errors="coerce").to_numpy(float)
    if (np.abs(numbers) < 1e100).all() and np.ptp(numbers[choice]):
        alphas.append(_interval(item, numbers[choice]))
    return max(alphas) < _CHANCE


def _nominal(item: Ints, choice: Ints) -> float:
    sizes, total, classes = np.bincount(item), len(item), int(choice.max()) + 1
    cells, times = np.unique(item * classes + choice, return_counts=True)
    observed = ((sizes**2 - np.bincount(cells // classes, times**2)) / (sizes - 1)).sum()
    expected = (total**2 - (np.bincount(choice).astype(float) ** 2).sum()) / (total - 1)
    return float(1 - observed / expected)


def _interval(item: Ints, values: Floats) -> float:
    sizes = np.bincount(item)
    squares = np.bincount(item, (values - (np.bincount(item, values) / sizes)[item]) ** 2)
    return float(1 - (squares * sizes / (sizes - 1)).mean() / sizes.mean() / values.var(ddof=1))
