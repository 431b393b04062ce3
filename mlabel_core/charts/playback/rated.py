"""A fit on an ordered scale: the scale, and one item's ratings and score on it."""

from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np

from mlabel_core.data.scales import Scale
from mlabel_core.inference.result import Result
from mlabel_core.inference.scores import scale_of
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.memo import kept_with

# On a scale with more steps, ratings seldom coincide, so there is no majority and no single step is sure.
MOST_COARSE_STEPS = 11


@dataclass(frozen=True)
class RatedItem:
    """In the scale's units. `adjusted` are the ratings less their assessors' leniency, if the fit learned that.

    `score` is the estimate and its 95% interval, or None where the label is off the scale.
    """

    ratings: Floats
    weights: Floats
    adjusted: Floats | None
    score: tuple[float, float, float] | None


def scale_in(result: Result) -> Scale | None:
    """Returns the fit's ordered scale, or None at the nominal level and where there is only one step."""
    scale = kept_with(result, "scale", lambda: scale_of(result.data, result.settings))
    return scale if scale and np.ptp(scale.values) > 0 else None


def is_fine(result: Result) -> bool:
    """Returns whether the fit's scale has so many steps that ratings seldom coincide."""
    scale = scale_in(result)
    return scale is not None and len(scale.values) > MOST_COARSE_STEPS


def shown_overturned(result: Result) -> Bools:
    """Returns, for each item, whether to mark it as overturned. On a fine scale none is."""
    return result.overturned & (not is_fine(result))


def mean_ratings(shares: Floats, scale: Scale) -> Floats:
    """Returns the mean rating under these shares of the classes, or NaN where nothing is on the scale."""
    on_scale = shares[..., scale.classes]
    totals = on_scale.sum(axis=-1)
    means: Floats = on_scale @ scale.values / np.where(totals > 0, totals, np.nan)
    return means


def rated_item(result: Result, scale: Scale, item: int) -> RatedItem:
    """Returns one item's ratings and score. A vote for several steps counts as a rating at their mean."""
    votes = result.data.votes.where(result.data.votes.item == item)
    members = result.data.membership[votes.choice][:, scale.classes].toarray()
    is_rating = members.sum(axis=1) > 0
    votes, members = votes.where(is_rating), members[is_rating]
    ratings = members @ scale.values / members.sum(axis=1)
    raters, scores = result.raters, result.scores
    adjusted = None if raters is None else ratings - raters["leniency"].fillna(0).to_numpy()[votes.assessor]
    score, low, high = np.full(3, np.nan) if scores is None else scores.iloc[item].to_numpy(float)
    return RatedItem(ratings, votes.weight, adjusted, None if np.isnan(score) else (score, low, high))


def on_scale(value: SupportsFloat, scale: Scale) -> str:
    """Returns a value as text, with the digits that matter on this scale: 3.4 of 1 to 7, and 62 of 0 to 100."""
    return f"{float(value):,.{max(1 - int(np.floor(np.log10(np.ptp(scale.values) / 2))), 0)}f}"
