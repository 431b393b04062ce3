"""Posteriors against gold. Pinned items are left out, since the fit was told their answers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.support.arrays import Bools, Floats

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
    """Returns a mask, items × classes, of each item's most probable class, or classes if they tie."""
    is_top: Bools = probabilities >= probabilities.max(axis=1, keepdims=True) - TIE_TOLERANCE
    return is_top


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Returns the low and the high end of Wilson's 95% interval for a share."""
    low, high = wilson_bounds(successes, trials) if trials else (0, 1)
    return float(low), float(high)


def wilson_bounds(successes: Floats | float, trials: Floats | float) -> Floats:
    """Returns Wilson's 95% intervals for many shares, each with some trials, as two rows: low and high."""
    centre = successes + Z_95**2 / 2
    reach = Z_95 * np.sqrt(np.maximum(successes * (trials - successes), 0) / trials + Z_95**2 / 4)
    bounds: Floats = np.clip(np.array([centre - reach, centre + reach]) / (trials + Z_95**2), 0, 1)
    return bounds


def accuracy(probabilities: Floats, data: Dataset) -> Score | None:
    """Returns a `Score`, which holds the share of labels that match the gold with its 95% interval. Items whose answer
    the fit was told do not count, and it is None if no other item has gold.
    """
    if not len(right := _against_gold(probabilities, data)[1]):
        return None
    return Score(float(right.mean()), *wilson(right.sum(), len(right)), len(right))


def reliability(probabilities: Floats, data: Dataset) -> pd.DataFrame:
    """Returns a DataFrame with a row for each band of confidence: its mean `confidence`, its `accuracy` on the gold
    with the interval `low` to `high`, and its number of `items`.
    """
    scored, right = _against_gold(probabilities, data)
    items = pd.DataFrame({"confidence": scored.max(axis=1), "accuracy": right})
    bands = items.groupby(np.digitize(items["confidence"], CONFIDENCE_EDGES[1:-1]))
    low, high = wilson_bounds(bands["accuracy"].sum().to_numpy(), np.asarray(bands.size(), float))
    return bands.mean().assign(low=low, high=high, items=bands.size()).reset_index(drop=True)


def _against_gold(probabilities: Floats, data: Dataset) -> tuple[Floats, Floats]:
    """Returns two arrays for the items that have gold and whose answer the fit was not told: their probabilities, and
    each one's credit.

    A right label gets 1 and a wrong one 0. A tie splits the credit.
    """
    items = np.flatnonzero((data.gold != UNKNOWN) & ~data.pinned)
    is_top = top_classes(probabilities[items])
    return probabilities[items], is_top[np.arange(len(items)), data.gold[items]] / is_top.sum(axis=1)
