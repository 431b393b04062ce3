"""Keeps the answers out of a fit.

A feature gives them away if it numbers the rows of a file that is sorted by class, or copies the gold. So does a class
that only the gold names, of which the fit would otherwise learn from the gold.
"""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.data.scales import relabelled
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import kept_with

LEAST_ITEMS, MOST_ITEMS = 20, 5_000
_ROW_NAME = re.compile(r"unnamed|(?:^|[\W_])(?:index|idx|id|row)(?:$|[\W_])", re.IGNORECASE)
_FAULTS = {
    "row-number-feature": "numbers the rows, which are sorted by class",
    "gold-copy-feature": "is a copy of the known classes, or nearly",
}


def as_seen(data: Dataset) -> Dataset:
    """Returns the Dataset that a fit may see: without leaking features, or the classes that only the gold names.

    A leaking feature stays if the user named it as a feature.
    """
    dropped = [name for name in _leaks(data) if name not in data.named_features]
    visible = visible_classes(data)
    if not dropped and visible.all():
        return data

    def narrowed() -> Dataset:
        """Returns a copy of the Dataset without the dropped features and the hidden classes."""
        position = np.where(visible, np.cumsum(visible) - 1, UNKNOWN)
        rest = replace(data, features=data.features.drop(columns=dropped), gold_only=())
        return rest if visible.all() else relabelled(rest, data.classes[visible], position)

    return kept_with(data, "as seen", narrowed)


def visible_classes(data: Dataset) -> Bools:
    """Returns a mask of the classes that a fit may know of: all but those that only the gold names. Fixing an item to a
    trusted class makes that class known.
    """
    visible = np.ones(len(data.classes), bool)
    visible[list(data.gold_only)] = False
    if data.trusted is not None:
        visible[data.trusted[data.pinned]] = True
    return visible


def padded(columns: Floats, visible: Bools) -> Floats:
    """Returns the array widened to a column for every class, with zeros for each class that was hidden from the fit."""
    if visible.all():
        return columns
    every_class = np.zeros((len(columns), len(visible)), order="F")
    every_class[:, visible] = columns
    return every_class


def leak_notes(data: Dataset) -> Iterator[Note]:
    """Yields a `Note` on each feature that gives the answer away, which says whether the feature was left out."""
    left_out = "It was left out. To learn from it anyway, give it the role of a number or a category."
    used = "It was named as a feature, so it is used, and the results are flattered unless new items have it too."
    for name, code in _leaks(data).items():
        outcome = used if name in data.named_features else left_out
        yield Note(code, f'The column "{name}" {_FAULTS[code]}, so it gives the answer away. {outcome}')


def leaking_columns(table: pd.DataFrame, classes: Ints) -> dict[Hashable, str]:
    """Returns a dict from the name of each column that gives away the rows' true classes to a verb phrase that says
    how, such as "is a copy of the known classes, or nearly".
    """
    counts = np.eye(classes.max() + 1)[classes]
    return {name: _FAULTS[code] for name, code in _find_leaks(table, counts, classes)}


def _leaks(data: Dataset) -> dict[Hashable, str]:
    """Returns a dict from the name of each feature that gives the answer away to its warning code: "row-number-feature"
    or "gold-copy-feature".
    """
    if not data.has_features:
        return {}
    return kept_with(data, "leaks", lambda: dict(_find_leaks(data.features, data.counts, data.gold)))


def _find_leaks(features: pd.DataFrame, counts: Floats, gold: Ints) -> Iterator[tuple[Hashable, str]]:
    """Yields a pair for each feature that gives the answer away: the feature's name, and its warning code."""
    known = np.flatnonzero(gold != UNKNOWN)
    known = known[:: 1 + len(known) // MOST_ITEMS]
    for name, column in features.items():
        if _is_row_number(column) and _neighbours_vote_alike(counts[np.argsort(column.to_numpy())]):
            yield name, "row-number-feature"
        elif len(known) >= LEAST_ITEMS and _copies_gold(column.array[known], gold[known]):
            yield name, "gold-copy-feature"


def _is_row_number(column: "pd.Series[Any]") -> bool:
    """Returns whether the column has distinct whole numbers that follow the rows, step evenly or are named as ids."""
    if column.dtype.kind not in "fiu" or (np.modf(np.asarray(column.array[:100], float))[0] > 0).any():
        return False
    if len(values := column.dropna()) < LEAST_ITEMS or not values.is_unique or np.isinf(values).any():
        return False
    steps, in_order = np.diff(np.sort(values)), values.is_monotonic_increasing or values.is_monotonic_decreasing
    return in_order or bool(np.median(steps) == steps.min() or _ROW_NAME.search(str(column.name)))


def _neighbours_vote_alike(counts: Floats) -> bool:
    """Returns whether neighbouring rows of the counts have like votes, far beyond chance."""
    counts = counts[counts.any(axis=1)]
    shares = counts / counts.sum(axis=1, keepdims=True)
    shares -= shares.mean(axis=0)
    alike = (shares[1:] * shares[:-1]).sum(axis=1)
    return bool(alike.sum() > 3 * np.sqrt(alike @ alike))


def _copies_gold(column: Any, gold: Ints) -> bool:
    """Returns whether the column, with about one value a class, removes nearly all the errors of guessing the gold."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    sizes = np.bincount(gold)
    if len(values) > min(2 * int(np.count_nonzero(sizes)), len(gold) / 4):
        return False
    errors = len(gold) - pd.crosstab(codes, gold).max(axis=1).sum()
    return bool(errors < 0.05 * (len(gold) - sizes.max()))
