"""Posteriors against gold. Pinned items are left out, since the fit was told their answers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.support.arrays import Bools, Floats, Ints

# Probabilities closer than this differ only by rounding and by where the solver stopped.
TIE_TOLERANCE = 1e-7
CONFIDENCE_EDGES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
Z_95 = 1.959964


@dataclass(frozen=True)
class Score:
    """A share from 0 to 1 with its 95% interval, and the number of items behind it."""

    value: float
    low: float
    high: float
    items: int


def top_classes(probabilities: Floats) -> Bools:
    """Returns a mask of each item's most probable class, or classes if they tie."""
    is_top: Bools = probabilities >= probabilities.max(axis=1, keepdims=True) - TIE_TOLERANCE
    return is_top


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Returns Wilson's 95% interval for a share."""
    if trials == 0:
        return 0.0, 1.0
    low, high = wilson_bounds(np.array(successes), np.array(trials))
    return float(low), float(high)


def wilson_bounds(successes: Floats, trials: Floats) -> Floats:
    """Returns Wilson's 95% intervals for many shares, each with some trials, as two rows: low and high."""
    centre = successes + Z_95**2 / 2
    reach = Z_95 * np.sqrt(np.maximum(successes * (trials - successes), 0) / trials + Z_95**2 / 4)
    bounds: Floats = np.clip(np.array([centre - reach, centre + reach]) / (trials + Z_95**2), 0, 1)
    return bounds


def accuracy(probabilities: Floats, data: Dataset) -> Score | None:
    """Returns the share of labels that are right, with ties split evenly; None if no item can be scored."""
    scored = _scored(data)
    if not len(scored):
        return None
    right = float(_rightness(probabilities[scored], data.gold[scored]).sum())
    return Score(right / len(scored), *wilson(right, len(scored)), len(scored))


def reliability(probabilities: Floats, data: Dataset) -> pd.DataFrame:
    """Returns a row for each band of confidence in use: `confidence`, `accuracy`, `low`, `high` and `items`."""
    scored = _scored(data)
    confidence = probabilities[scored].max(axis=1)
    right = _rightness(probabilities[scored], data.gold[scored])
    bands = np.digitize(confidence, CONFIDENCE_EDGES[1:-1])
    rows = [
        (confidence[inside].mean(), right[inside].mean(), *wilson(right[inside].sum(), inside.sum()), inside.sum())
        for inside in (bands == band for band in np.unique(bands))
    ]
    return pd.DataFrame(rows, columns=["confidence", "accuracy", "low", "high", "items"])


def _scored(data: Dataset) -> Ints:
    """Returns the positions of the items that have gold and are not pinned."""
    return np.flatnonzero((data.gold != UNKNOWN) & ~data.pinned)


def _rightness(probabilities: Floats, gold: Ints) -> Floats:
    """Returns 1 for each right label and 0 for each wrong one. A tie splits the credit."""
    is_top = top_classes(probabilities)
    right: Floats = is_top[np.arange(len(gold)), gold] / is_top.sum(axis=1)
    return right
