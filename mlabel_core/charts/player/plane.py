"""Where items lie on the map, and the regions that a classifier gives to each class."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import pandas as pd
from contourpy import ContourGenerator, contour_generator

from mlabel_core.inference.classifiers.features import encoded
from mlabel_core.support.arrays import Floats, Ints

# Where a class is this many times as likely as the next, its region is shaded more deeply. A wide map is about how sure
# the classifier is, so it has more shades.
CLEAR_ODDS = (4,)
WIDE_ODDS = (4, 19, 99)
GAP = np.full((1, 2), np.nan)
_PADDING, _WIDE_PADDING = 0.06, 2.0
# The multiples of these irrational numbers, less their whole parts, spread evenly over a square.
_SCATTER = np.array([(1 + 5**0.5) / 2, 2**0.5])


class Plane:
    """Two fixed coordinates for any item: its features if they are one or two numbers, else their principal components.

    Attributes:
        locate: takes item positions, and returns their points with shape (items, 2).
        columns: the features on the axes: two, one (the other axis only spreads the items out), or none if projected.
        ranges: shape (2, 2), each axis's low and high end. A `wide` plane reaches far beyond the items.
        odds: those at which a decision region's shade deepens.
    """

    def __init__(self, features: pd.DataFrame, items: Ints, *, wide: bool = False) -> None:
        is_direct = features.shape[1] <= 2 and all(map(pd.api.types.is_numeric_dtype, features.dtypes))
        self.locate = _direct(features) if is_direct else _projected(features, items)
        self.columns = tuple(features.columns) if is_direct else ()
        self.ranges = ranges_around(self.locate(items), _WIDE_PADDING if wide else _PADDING)
        self.spans = np.diff(self.ranges)[:, 0]
        self.wide = wide
        self.odds = WIDE_ODDS if wide else CLEAR_ODDS

    def grid(self, unit: Floats) -> pd.DataFrame:
        """Returns a DataFrame of features with a row for each point of a grid, at these shares of each axis."""
        points = self.ranges[:, 0] + self.spans * np.stack(np.meshgrid(unit, unit), axis=-1).reshape(-1, 2)
        return pd.DataFrame(dict(zip(self.columns, points.T, strict=False)))

    def regions(self, predict: Callable[[pd.DataFrame], Floats], *, fine: bool = False) -> dict[int, list[Floats]]:
        """Returns a dictionary from the position of each class that is predicted somewhere to a list of outlines, as
        arrays of points: where the class leads the next by each of `self.odds` and, last, where it leads at all.

        The outlines reach past the plot's edges, so that only true boundaries show.
        """
        unit = np.linspace(-0.02, 1.02, 160 if fine else 48)
        scores = np.log(np.maximum(predict(self.grid(unit)), 1e-300))
        if scores.shape[1] == 1:
            return {}
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        winners = scores.argmax(axis=1)
        levels = np.log([*self.odds, 1])
        regions: dict[int, list[Floats]] = {}
        for position in np.unique(winners).tolist():
            # In log odds a linear classifier's edges are straight, so a coarse grid misses only their corners.
            lead = scores[:, position] - np.where(winners == position, second, best)
            contours = contour_generator(unit, unit, lead.reshape(len(unit), -1), fill_type="OuterOffset")
            regions[position] = [self.ranges[:, 0] + self.spans * _outlines(contours, level) for level in levels]
        return regions


def ranges_around(points: Floats, share: float = _PADDING) -> Floats:
    """Returns the low and high end of each axis, padded around the points, as an array with a row for each axis."""
    low, high = points.min(axis=0), points.max(axis=0)
    padding = np.where(high > low, share * (high - low), np.maximum(np.abs(high), 1))
    return np.stack([low - padding, high + padding], axis=1)


def _outlines(contours: ContourGenerator, level: float) -> Floats:
    """Returns the outlines of the areas above a level as one array of points, with a GAP after each outline."""
    shapes, starts = cast(tuple[list[Floats], list[Ints]], contours.filled(level, np.inf))
    rings = [ring for shape, at in zip(shapes, starts, strict=True) for ring in np.split(shape, at[1:-1])]
    return np.vstack([part for ring in rings for part in (_corners(ring), GAP)] or [GAP])


def _corners(ring: Floats) -> Floats:
    """Returns an outline's points without those that lie along a straight edge."""
    ring = ring[np.r_[True, np.abs(np.diff(ring, axis=0)).sum(axis=1) > 1e-9]]
    edges = np.diff(ring, axis=0)
    turns = np.abs(np.diff(np.arctan2(edges[:, 1], edges[:, 0]))) > 1e-4
    return ring if len(ring) < 3 else ring[np.r_[True, turns, True]]


def _direct(features: pd.DataFrame) -> Callable[[Ints], Floats]:
    """Returns a function from item positions to an array of points (x, y), which are the items' one or two numeric
    features. With one feature, y only spreads the items out.
    """
    means = features.astype(float).mean().fillna(0).to_numpy()

    def locate(items: Ints) -> Floats:
        """Returns these items' points. A gap lies at the mean, which is where the classifier takes it to be."""
        values = features.iloc[items].to_numpy(float, na_value=np.nan)
        return np.column_stack([np.where(np.isnan(values), means, values), np.outer(items, _SCATTER) % 1])[:, :2]

    return locate


def _projected(features: pd.DataFrame, items: Ints) -> Callable[[Ints], Floats]:
    """Returns a function from item positions to an array of points (x, y) on the first two principal components of
    these items' features.
    """
    encode, design = encoded(features.iloc[items])
    rows: Any = design.rows()
    # There are few items and may be many words, so the components come from the items' inner products.
    products = rows @ rows.T if isinstance(rows, np.ndarray) else (rows @ rows.T).toarray()
    centring = np.eye(len(items)) - 1 / len(items)
    variances, loadings = np.linalg.eigh(centring @ products @ centring)
    components = np.zeros((rows.shape[1], 2))
    for axis in range(min(2, len(items))):
        if variances[-1 - axis] > 1e-9:
            component = rows.T @ (centring @ loadings[:, -1 - axis]) / variances[-1 - axis]
            components[:, axis] = component * np.sign(component[np.abs(component).argmax()])

    # Items with the same categories would otherwise hide one another. Each axis has a spread of 1 / √items.
    has_twins = len(np.unique((rows @ components).round(9), axis=0)) < len(items) / 2 or not components[:, 1].any()
    shake = 0.5 / np.sqrt(len(items)) if has_twins else 0

    def locate(chosen: Ints) -> Floats:
        """Returns these items' points on the two components."""
        points = encode(features.iloc[chosen]).rows() @ components
        return np.asarray(points + shake * (np.outer(chosen, _SCATTER) % 1 - 0.5))

    return locate
