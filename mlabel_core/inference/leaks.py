"""Features that give the answer away: row numbers in a file that is sorted by class, and copies of the gold."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.inference.arrays import dataset_from_counts
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import kept_with

LEAST_ITEMS, MOST_ITEMS = 20, 5_000
_ROW_NAME = re.compile(r"unnamed|(?:^|[\W_])(?:index|idx|id|row)(?:$|[\W_])", re.IGNORECASE)
_FAULTS = {
    "row-number-feature": "numbers the rows, which are sorted by class",
    "gold-copy-feature": "is a copy of the known classes, or nearly",
}


def without_leaks(data: Dataset) -> Dataset:
    """Returns the data less the features that leak, except for those that the user named as features."""
    if not (dropped := [name for name in _leaks(data) if name not in data.named_features]):
        return data
    return kept_with(data, "without leaks", lambda: replace(data, features=data.features.drop(columns=dropped)))


def leak_notes(data: Dataset) -> list[Note]:
    """Returns a note on each feature that leaks, which says whether it was left out."""
    kept = "It was named as a feature, so it is used, and the results are flattered unless new items have it too."
    dropped = "It was left out. To learn from it anyway, give it the role of a number or a category."
    return [
        Note(
            code,
            f'The column "{name}" {_FAULTS[code]}, so it gives the answer away. '
            + (kept if name in data.named_features else dropped),
        )
        for name, code in _leaks(data).items()
    ]


def leaking_columns(table: pd.DataFrame, classes: Ints) -> dict[Hashable, str]:
    """Returns the columns that give away each row's class position, each with the fault as a verb phrase."""
    data = dataset_from_counts(classes[:, None] == np.arange(classes.max() + 1), table, gold=classes)
    return {name: _FAULTS[code] for name, code in _leaks(data).items()}


def _leaks(data: Dataset) -> dict[Hashable, str]:
    """Returns the warning code of each feature that leaks, by its name."""

    def find() -> dict[Hashable, str]:
        known, found = np.flatnonzero(data.gold != UNKNOWN), {}
        known = known[:: 1 + len(known) // MOST_ITEMS]
        for name, column in data.features.items():
            if _is_row_number(column) and _runs_by_class(data, column):
                found[name] = "row-number-feature"
            elif len(known) >= LEAST_ITEMS and _names_the_class(column.array[known], data.gold[known]):
                found[name] = "gold-copy-feature"
        return found

    return kept_with(data, "leaks", find)


def _is_row_number(column: "pd.Series[Any]") -> bool:
    """Returns whether the column has distinct whole numbers that follow the rows, step evenly or are named as ids."""
    if column.dtype.kind not in "fiu" or (np.modf(np.asarray(column.array[:100], float))[0] > 0).any():
        return False
    if len(values := column.dropna()) < LEAST_ITEMS or not values.is_unique or np.isinf(values).any():
        return False
    steps, in_order = np.diff(np.sort(values)), values.is_monotonic_increasing or values.is_monotonic_decreasing
    return in_order or bool(np.median(steps) == steps.min() or _ROW_NAME.search(str(column.name)))


def _runs_by_class(data: Dataset, column: "pd.Series[Any]") -> bool:
    """Returns whether neighbours in the column's order have like votes, far beyond chance."""
    order = np.argsort(column.to_numpy())
    counts = data.counts[order[data.votes_per_item[order] > 0]]
    shares = counts / counts.sum(axis=1, keepdims=True)
    shares -= shares.mean(axis=0)
    alike = (shares[1:] * shares[:-1]).sum(axis=1)
    return bool(alike.sum() > 3 * np.sqrt(alike @ alike))


def _names_the_class(column: Any, gold: Ints) -> bool:
    """Returns whether about one value a class removes nearly all the errors of guessing the commonest."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    sizes = np.bincount(gold)
    if len(values) > min(2 * int(np.count_nonzero(sizes)), len(gold) / 4):
        return False
    errors = len(gold) - pd.crosstab(codes, gold).max(axis=1).sum()
    return bool(errors < 0.05 * (len(gold) - sizes.max()))
