"""Keeps classes that only the gold names out of a fit, which would otherwise learn of them from the gold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.em import Iteration
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.memo import kept_with


def visible_classes(data: Dataset) -> Bools:
    """Shape (classes,): those that a fit may know of. Pinning an item to a class makes it known."""
    visible = np.ones(len(data.classes), bool)
    visible[list(data.gold_only)] = False
    if data.trusted is not None:
        visible[data.trusted[data.pinned]] = True
    return visible


def narrowed(data: Dataset) -> Dataset:
    """The data with the visible classes alone."""
    visible = visible_classes(data)
    return data if visible.all() else kept_with(data, "narrowed", lambda: _with_only(data, visible))


def _with_only(data: Dataset, visible: Bools) -> Dataset:
    position = np.cumsum([*visible, *[1] * len(data.votes.class_sets)], dtype=np.int64) - 1
    sets = tuple(tuple(position[list(members)].tolist()) for members in data.votes.class_sets)
    return replace(
        data,
        classes=data.classes[visible],
        votes=replace(data.votes, choice=position[data.votes.choice], class_sets=sets),
        gold=np.where((data.gold != UNKNOWN) & visible[data.gold], position[data.gold], UNKNOWN),
        gold_only=(),
        trusted=None if data.trusted is None else np.where(data.pinned, position[data.trusted], UNKNOWN),
    )


def widened(iteration: Iteration, data: Dataset) -> Iteration:
    """An iteration on the narrowed data, with a column of zeros for each hidden class."""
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
    padded = np.zeros((len(columns), len(visible)), order="F")
    padded[:, visible] = columns
    return padded


def _padded_answer(ask: Callable[[Any], Floats], visible: Bools, question: Any) -> Floats:
    return padded(ask(question), visible)
