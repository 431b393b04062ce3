"""Warnings that hold for any method: a fit that has left the votes behind, and settings that it ignores."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.inference.scoring import top_classes
from mlabel_core.inference.settings import LEARN_ASSESSORS, LEARN_FEATURES, METHODS, Settings
from mlabel_core.inference.votes.agreement import Crowd
from mlabel_core.support.arrays import Floats

# How far, as a share of the items, the labels may stray from what the votes explain, and the fewest items that count.
MOST_GROWTH, MOST_UNEXPLAINED, LEAST_ITEMS = 0.2, 0.1, 10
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
    """Yields a note for each setting that was changed and that the method ignores."""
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
    """Yields notes if the labels have strayed far from the votes. Both arguments have the same classes."""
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
    """Returns each class's share, with every counted item weighing the same."""
    shares: Floats = (counted / np.maximum(weights.sum(axis=1), 1e-300)) @ weights / counted.sum()
    return shares
