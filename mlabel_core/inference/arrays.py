"""A Dataset from arrays that are already in order, for the estimator, the experiments and the lesson."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.support.arrays import Floats, Ints


def dataset_from_counts(
    counts: Floats | Ints,
    features: Floats | pd.DataFrame | None = None,
    *,
    classes: "Sequence[Any] | pd.Index[Any] | None" = None,
    gold: Ints | None = None,
    is_candidates: bool = False,
) -> Dataset:
    """Returns a Dataset without assessors. `counts` has shape (items, classes) and may be fractional.

    `gold` holds class positions. The features count as named by the user.
    """
    n_items, n_classes = counts.shape
    items = pd.RangeIndex(n_items, name="item")
    item, choice = np.nonzero(counts)
    table = pd.DataFrame(index=items) if features is None else pd.DataFrame(features).set_axis(items)
    return Dataset(
        items=items,
        classes=pd.Index(range(n_classes) if classes is None else classes),
        assessors=None,
        votes=Votes(item, None, choice, counts[item, choice].astype(float)),
        features=table,
        content=table,
        gold=np.full(n_items, UNKNOWN) if gold is None else np.asarray(gold),
        is_counts=not is_candidates,
        is_candidates=is_candidates,
        named_features=frozenset(table.columns),
    )
