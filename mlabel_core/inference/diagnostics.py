"""Warnings that hold for any method: a fit that has left the votes behind, and features that give the answer away."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.inference.scoring import top_classes
from mlabel_core.inference.settings import LEARN_ASSESSORS, LEARN_FEATURES, METHODS, Settings
from mlabel_core.inference.votes.agreement import Crowd
from mlabel_core.support.arrays import Floats, Ints

# How far, as a share of the items, the labels may stray from what the votes explain, and the fewest items that count.
MOST_GROWTH, MOST_UNEXPLAINED, LEAST_ITEMS = 0.2, 0.1, 10
MOST_ITEMS = 5_000
REMEDY = "Do not rely on these labels before comparing them with majority vote, or with some known answers."
_USED_BY = {
    "prior": ("em-prior",),
    "smoothing": ("em-prior",),
    "sharpness": ("em-prior",),
    "shrinkage": ("auto", *LEARN_ASSESSORS),
    "classifier": ("auto", *LEARN_FEATURES),
    "C": ("auto", *LEARN_FEATURES),
}


def unused_settings(settings: Settings) -> Iterator[Note]:
    for name, methods in _USED_BY.items():
        if settings.method not in methods and getattr(settings, name) != getattr(Settings, name):
            title, users = METHODS[settings.method].title, ", ".join(METHODS[each].title for each in methods)
            yield Note("unused-setting", f"{title} ignores the setting {name}, which is for {users}.")
    if (
        settings.method == "em-prior"
        and settings.prior == "agreement"
        and (settings.smoothing or settings.sharpness != 1)
    ):
        yield Note("unused-setting", "The prior from agreement ignores smoothing and sharpness, which are for shares.")


def degeneracy(data: Dataset, probabilities: Floats) -> Iterator[Note]:
    """`data` and `probabilities` have the same classes."""
    judged = (data.votes_per_item > 0) & ~data.pinned
    if (n_items := int(judged.sum())) < LEAST_ITEMS:
        return
    counts, is_label = data.counts, top_classes(probabilities)
    labels, majority, votes = (_shares(each, judged) for each in (is_label, top_classes(counts), counts))
    growth = labels - np.maximum(majority, votes)
    if growth[grown := int(growth.argmax())] > max(MOST_GROWTH, LEAST_ITEMS / n_items):
        yield Note(
            "one-class-grew",
            f'The class "{data.classes[grown]}" has {votes[grown]:.0%} of the votes but {labels[grown]:.0%} of the '
            f"labels, so the fit may have collapsed. {REMEDY}",
        )
    unvoted = (is_label * counts).sum(axis=1)[judged] == 0
    if unvoted.sum() > max(MOST_UNEXPLAINED * n_items, LEAST_ITEMS):
        all_wrong = ((1 - Crowd.of(data).accuracy) ** data.votes_per_item[judged]).mean()
        if unvoted.mean() > all_wrong + MOST_UNEXPLAINED:
            message = f"On {unvoted.mean():.0%} of the items the label is a class that nobody chose. {REMEDY}"
            yield Note("unvoted-labels", message)


def _shares(weights: Any, counted: Any) -> Floats:
    """Each class's share, with every counted item weighing the same."""
    shares: Floats = (counted / np.maximum(weights.sum(axis=1), 1e-300)) @ weights / counted.sum()
    return shares


def leaks(data: Dataset) -> Iterator[Note]:
    """Gold is read to warn, and changes nothing in the fit."""
    known = np.flatnonzero(data.gold != UNKNOWN)
    known = known[:: 1 + len(known) // MOST_ITEMS]
    for name, column in data.features.items():
        if _is_row_number(column) and _runs_by_class(data, column):
            yield Note(
                "row-number-feature",
                f'The feature "{name}" numbers the rows, and the rows are sorted by class, so it gives the answer away '
                "and would tell nothing about new items. Leave it out.",
            )
        elif len(known) >= 2 * LEAST_ITEMS and _names_the_class(column.iloc[known], data.gold[known]):
            yield Note(
                "gold-copy-feature",
                f'The feature "{name}" is a copy of the gold, or nearly, so accuracy against gold is flattered. '
                "Leave it out, unless new items will have it too.",
            )


def _is_row_number(column: "pd.Series[Any]") -> bool:
    """Distinct whole numbers that follow the rows, or that leave few gaps once sorted."""
    if column.dtype.kind != "f" or (column.to_numpy()[:100] % 1 > 0).any() or not column.iloc[:100].dropna().is_unique:
        return False
    values = column.dropna()
    if len(values) < 2 * LEAST_ITEMS or not values.is_unique:
        return False
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return in_order or bool(np.median(np.diff(np.sort(values))) == 1)


def _runs_by_class(data: Dataset, column: "pd.Series[Any]") -> bool:
    """Whether neighbours in the column's order have like votes, far beyond chance."""
    order = np.argsort(column.to_numpy())
    counts = data.counts[order[data.votes_per_item[order] > 0]]
    shares = counts / counts.sum(axis=1, keepdims=True)
    shares -= shares.mean(axis=0)
    alike = (shares[1:] * shares[:-1]).sum(axis=1)
    return bool(alike.sum() > 3 * np.sqrt(alike @ alike))


def _names_the_class(column: "pd.Series[Any]", gold: Ints) -> bool:
    """Whether about one value a class removes nearly all the errors of guessing the commonest."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    sizes = np.bincount(gold)
    if len(values) > min(2 * int(np.count_nonzero(sizes)), len(gold) / 4):
        return False
    errors = len(gold) - pd.crosstab(codes, gold).max(axis=1).sum()
    return bool(errors < 0.05 * (len(gold) - sizes.max()))
