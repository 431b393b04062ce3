"""The classifier for a scale, which learns one number from the features however many steps there are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.classifiers.design import Design
from mlabel_core.inference.em import Classifier, Predictions
from mlabel_core.support.arrays import Bools, Floats


def as_two_ends(data: Dataset, height: Floats, is_rated: Floats) -> Dataset:
    """Each item's `height`, from 0 to 1, as its share of one vote for the scale's top against its bottom."""
    item = np.flatnonzero(is_rated)
    shares = np.column_stack([1 - height[item], height[item]]).ravel()
    votes = Votes(item.repeat(2), None, np.tile([0, 1], len(item)), shares)
    unknown = np.full(len(height), UNKNOWN)
    return replace(data, classes=pd.RangeIndex(2), assessors=None, votes=votes, gold=unknown, trusted=None)


@dataclass(frozen=True, eq=False)
class Ordered:
    """p(y|x) ∝ p(y) · N(h_y | ĥ(x), residual variance) / N(h_y), where a classifier of the two ends predicts ĥ.

    `heights` has shape (classes,), and runs from 0 to 1. The residuals are those of the `held_out` items.
    """

    two_ends: Classifier
    heights: Floats
    learn_from: Bools
    held_out: Bools

    def refit(self, posterior: Floats) -> Predictions:
        height, totals = posterior @ self.heights, self.learn_from @ posterior + 1e-12
        ends = self.two_ends.refit(np.column_stack([1 - height, height]))
        squares = (posterior * (self.heights - ends.probabilities[:, 1:]) ** 2).sum(axis=1)
        residual = (self.held_out @ squares + squares.mean()) / (self.held_out.sum() + 1)
        tilted = partial(_tilted, self.heights, totals / totals.sum(), residual + 1e-6)
        return Predictions(tilted(ends.probabilities), ends.penalty, partial(_predict, tilted, ends.predict))


def _tilted(heights: Floats, shares: Floats, residual: float, ends: Floats) -> Floats:
    squares = (heights - shares @ heights) ** 2
    variance = max(float(shares @ squares), residual)
    scores: Floats = np.log(shares) + (squares / variance - (heights - ends[:, 1:]) ** 2 / residual) / 2
    softmax_in_place(scores)
    return scores


def _predict(tilted: Callable[[Floats], Floats], ends: Callable[[Design], Floats], design: Design) -> Floats:
    return tilted(ends(design))
