"""Where items lie on the map, and the regions that a classifier gives to each class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from contourpy import ContourGenerator, contour_generator

from mlabel_core.inference.classifiers.features import Encoder
from mlabel_core.support.arrays import Floats, Ints

# Where a class is this many times as likely as the next, its region is shaded more deeply.
CLEAR_ODDS = 4
# A wide map is about how sure the classifier is, so it has more shades.
WIDE_ODDS = (4, 19, 99)
GAP = np.full((1, 2), np.nan)

_PADDING, _WIDE_PADDING = 0.06, 2.0
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Plane:
    """Two fixed coordinates for any item. `locate` takes item positions and returns shape (items, 2).

    `columns` names the features on the axes: two, one (the other axis only spreads the items out), or none if the
    plane is a projection. `ranges` has shape (2, 2): each axis's low and high.
    """

    locate: Callable[[Ints], Floats]
    columns: tuple[object, ...]
    ranges: Floats
    wide: bool = False

    @property
    def odds(self) -> tuple[int, ...]:
        """Returns the odds at which a decision region's shade deepens."""
        return WIDE_ODDS if self.wide else (CLEAR_ODDS,)

    def grid(self, unit: Floats) -> pd.DataFrame:
        """Returns a table of features for a grid of points, at every pair of these shares of the axes."""
        low, span = self.ranges[:, 0], np.diff(self.ranges)[:, 0]
        points = low + span * np.stack(np.meshgrid(unit, unit), axis=-1).reshape(-1, 2)
        return pd.DataFrame(dict(zip(self.columns, points.T, strict=False)))


@dataclass(frozen=True)
class Region:
    """Where a class is predicted, and where by each of the plane's odds.

    Outlines have shape (points, 2), with a GAP after each.
    """

    whole: Floats
    clear: tuple[Floats, ...]


def plane_of(features: pd.DataFrame, items: Ints, *, wide: bool = False) -> Plane:
    """Returns the map's plane: the features if they are one or two numbers, else their principal components."""
    is_direct = features.shape[1] <= 2 and all(map(pd.api.types.is_numeric_dtype, features.dtypes))
    locate = _direct(features) if is_direct else _projected(features, items)
    ranges = ranges_around(locate(items), _WIDE_PADDING if wide else _PADDING)
    return Plane(locate, tuple(features.columns) if is_direct else (), ranges, wide)


def ranges_around(points: Floats, share: float = _PADDING) -> Floats:
    """Returns the low and high end of each axis, padded around the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    padding = np.where(high > low, share * (high - low), np.maximum(np.abs(high), 1))
    return np.stack([low - padding, high + padding], axis=1)


def decision_regions(
    plane: Plane, predict: Callable[[pd.DataFrame], Floats], *, fine: bool = False
) -> dict[int, Region]:
    """Returns the region of each class that is predicted somewhere. Regions reach past the plane, so that only true
    boundaries show.
    """
    low, span = plane.ranges[:, 0], np.diff(plane.ranges)[:, 0]
    unit = np.linspace(-0.02, 1.02, 160 if fine else 48)
    scores = np.log(np.maximum(predict(plane.grid(unit)), 1e-300))
    if scores.shape[1] == 1:
        return {}
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    winners = scores.argmax(axis=1)

    def region(position: int) -> Region:
        # In log odds a linear classifier's edges are straight, so a coarse grid misses only their corners.
        lead: Floats = scores[:, position] - np.where(winners == position, second, best)
        contours = contour_generator(unit, unit, lead.reshape(len(unit), -1), fill_type="OuterOffset")
        whole, *clear = (low + span * _outlines(contours, np.log(odds)) for odds in (1, *plane.odds))
        return Region(whole, tuple(clear))

    return {position: region(position) for position in np.unique(winners).tolist()}


def _outlines(contours: ContourGenerator, level: float) -> Floats:
    """Returns the outlines of the areas above a level as one array of points, with a gap between outlines."""
    shapes, starts = cast(tuple[list[Floats], list[Ints]], contours.filled(level, np.inf))
    rings = [ring for shape, at in zip(shapes, starts, strict=True) for ring in np.split(shape, at[1:-1])]
    return np.vstack([part for ring in rings for part in (_corners(ring), GAP)] or [GAP])


def _corners(ring: Floats) -> Floats:
    """Returns the ring without the points that lie along a straight edge."""
    ring = ring[np.r_[True, np.abs(np.diff(ring, axis=0)).sum(axis=1) > 1e-9]]
    edges = np.diff(ring, axis=0)
    turns = np.abs(np.diff(np.arctan2(edges[:, 1], edges[:, 0]))) > 1e-4
    return ring if len(ring) < 3 else ring[np.r_[True, turns, True]]


def _direct(features: pd.DataFrame) -> Callable[[Ints], Floats]:
    """Returns a function that places items by their one or two numeric features."""
    means = features.astype(float).mean().fillna(0).to_numpy()

    def locate(items: Ints) -> Floats:
        # A gap lies at the mean, which is where the classifier takes it to be.
        values = features.iloc[items].to_numpy(float, na_value=np.nan)
        return np.column_stack([np.where(np.isnan(values), means, values), _scattered(items)])[:, :2]

    return locate


def _projected(features: pd.DataFrame, items: Ints) -> Callable[[Ints], Floats]:
    """Returns a function that places items by the first two principal components of these items' features."""
    encode = Encoder(features.iloc[items])
    rows: Any = encode.take_design().rows()
    # There are few items and may be many words, so the components come from the items' inner products.
    products: Any = rows @ rows.T
    centring = np.eye(len(items)) - 1 / len(items)
    variances, loadings = np.linalg.eigh(
        centring @ (products if isinstance(products, np.ndarray) else products.toarray()) @ centring
    )
    components = np.zeros((rows.shape[1], 2))
    for axis in range(min(2, len(items))):
        if variances[-1 - axis] > 1e-9:
            component = rows.T @ (centring @ loadings[:, -1 - axis]) / variances[-1 - axis]
            components[:, axis] = component * np.sign(component[np.abs(component).argmax()])

    # Items with the same categories would otherwise hide one another. Each axis has a spread of 1 / √items.
    has_twins = len(np.unique((rows @ components).round(9), axis=0)) < len(items) / 2 or not components[:, 1].any()
    shake = has_twins * 0.5 / np.sqrt(len(items))

    def locate(positions: Ints) -> Floats:
        shaken = np.column_stack([_scattered(positions), (positions * 2**0.5) % 1]) - 0.5
        points: Floats = encode(features.iloc[positions]).rows() @ components + shake * shaken
        return points

    return locate


def _scattered(items: Ints) -> Floats:
    """Returns a number from 0 to 1 for each item, evenly spread and always the same."""
    spread: Floats = (items * _GOLDEN_RATIO) % 1
    return spread
