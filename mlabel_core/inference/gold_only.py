"""Keeps classes that only the gold names out of a fit, which would otherwise learn of them from the gold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.scales import relabelled
from mlabel_core.inference.em import Iteration
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.memo import kept_with


def visible_classes(data: Dataset) -> Bools:
    """Returns a mask of the classes that a fit may know of. Pinning an item to a class makes it known."""
    visible = np.ones(len(data.classes), bool)
    visible[list(data.gold_only)] = False
    if data.trusted is not None:
        visible[data.trusted[data.pinned]] = True
    return visible


def narrowed(data: Dataset) -> Dataset:
    """Returns the data with the visible classes alone."""
    visible = visible_classes(data)
    if visible.all():
        return data
    position = np.where(visible, np.cumsum(visible) - 1, UNKNOWN)
    return kept_with(data, "narrowed", lambda: relabelled(replace(data, gold_only=()), data.classes[visible], position))


def widened(iteration: Iteration, data: Dataset) -> Iteration:
    """Returns an iteration on the narrowed data, with a column of zeros for each hidden class."""
    visible = visible_classes(data)
    if visible.all():
        return iteration
    return replace(
        iteration,
        prior=padded(iteration.prior, visible),
        prediction=padded(iteration.prediction, visible),
        posterior=padded(iteration.posterior, visible),
        predict=partial(_padded_answer, iteration.predict, visible),
        _of_votes=iteration._of_votes and partial(_padded_answer, iteration._of_votes, visible),
    )


def padded(columns: Floats, visible: Bools) -> Floats:
    """Returns the columns with one of zeros in the place of each hidden class."""
    if visible.all():
        return columns
    padded = np.zeros((len(columns), len(visible)), order="F")
    padded[:, visible] = columns
    return padded


def _padded_answer(ask: Callable[[Any], Floats], visible: Bools, question: Any) -> Floats:
    """Returns `ask(question)` with a column of zeros for each hidden class."""
    return padded(ask(question), visible)
