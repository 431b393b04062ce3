"""Estimates with their 95% intervals: a coefficient, a mean, or many shares at once.

Each is a ratio of two sums over the items, such as observed over expected disagreement. Its standard error is that of
the items' first-order influence values, as in Gwet's irrCAC, which treats the items as a sample and the assessors as
fixed. A small sample often lacks the items that would move it most, so the error alone makes too short an interval.
Each end is therefore found with one more item that pulls the ratio that way, as a quantile of the beta distribution
with the resulting mean and variance. For a plain share that is Clopper and Pearson's exact interval.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from mlabel_core.data.tally import Tally
from mlabel_core.support.arrays import Floats, Ints


def number(value: float, *, percent: bool) -> str:
    """Returns a number as text: a share as "71.2%", or any other as "0.71"."""
    return f"{value:z.1%}" if percent else f"{value:z,.2f}"


def span(values: Collection[float] | Floats, spelling: str) -> str:
    """Returns the range of these values as text, such as "2 to 5", or one value if both ends read the same."""
    return " to ".join(dict.fromkeys(format(end, spelling) for end in (min(values), max(values))))


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def spelled(self, *, percent: bool) -> str:
        """Returns the estimate as text, such as "71.2% (66.0% to 75.3%)"."""
        return Coefficient(self.value, self.low, self.high).spelled(percent=percent)


@dataclass(frozen=True)
class Coefficient:
    """A value with its 95% interval and standard error, or the reason why there is none. One item gives no interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    error: float | None = None
    reason: str | None = None

    def spelled(self, *, percent: bool = False, interval: str = "") -> str:
        """Returns the coefficient as text, such as "0.52 (0.48 to 0.56)", with `interval` before the low end."""
        if self.value is None:
            return "undefined"
        if self.low is None or self.high is None:
            return number(self.value, percent=percent)
        value, low, high = (number(each, percent=percent) for each in (self.value, self.low, self.high))
        return f"{value} ({interval}{low} to {high})"

    def to_json(self) -> dict[str, float | str | None]:
        """Returns a dict of the `value`, `low`, `high` and `error`, and of the `reason` if there is no value."""
        return {key: each for key, each in vars(self).items() if key != "reason" or each}


@dataclass(frozen=True)
class _Ratio:
    """A ratio Σx / Σy from 0 to `top`, or an array of them.

    `total` is Σy. The other sums are of r², r·y and y², where r = x − value · y is an item's residual.
    """

    value: Any
    total: Any
    residual_squares: Any
    residual_products: Any
    squares: Any
    top: float = 1

    def bound(self, x: Any, y: Any, quantile: float) -> Any:
        """Returns one end of the ratio's interval: this quantile of it, once an item with `x` and `y` is added."""
        total = self.total + y
        moved = (self.value * self.total + x) / total
        shift = self.value - moved
        squares = self.residual_squares + shift * (2 * self.residual_products + shift * self.squares)
        variance = (squares + (x - moved * y) ** 2) / (total**2 + self.squares + y**2) / self.top**2
        mean = np.clip(moved / self.top, 1e-12, 1 - 1e-12)
        size = np.clip(mean * (1 - mean) / np.maximum(variance, 1e-30) - 1, 0.05, 1e12)
        end = self.top * betaincinv(mean * size, (1 - mean) * size, quantile)
        return (np.minimum if quantile < 0.5 else np.maximum)(end.round(10), self.value)


def estimate(
    value: float,
    influence: Floats,
    *,
    floor: float = -1,
    expected: Floats | None = None,
    match: float = 1,
    miss: float = 1,
) -> Coefficient:
    """Returns a Coefficient with the error and interval of a value that is 1 − observed / expected disagreement.

    Args:
        influence: shape (items,), each item's first-order influence on the value.
        floor: the lowest value that the coefficient can take.
        expected: shape (items,), each item's part in the expected disagreement, with a mean of 1. By default all 1.
        match: that part, for the unanimous item that is added to find the high end.
        miss: in the same unit, the observed disagreement of the split item that is added to find the low end.
    """
    # Rounding takes off the float dust that would show an exact 0 as -0.00 or an exact 1 as 0.9999999999999999.
    value, n = round(float(value), 14) + 0.0, len(influence)
    if n < 2:
        return Coefficient(value)
    residuals = float(influence @ influence)
    products, squares = (0, n) if expected is None else (-influence @ expected, expected @ expected)
    ratio = _Ratio(1 - value, n, residuals, products, squares, 1 - min(floor, value))
    low = 1 - ratio.bound(miss, max(miss / ratio.top if expected is not None else 1, min(miss, squares / n)), 0.975)
    high = 1 - ratio.bound(0, match, 0.025)
    error = round((residuals / n / (n - 1)) ** 0.5, 14)
    return Coefficient(value, min(float(low), value), max(float(high), value), error)


def bounded_mean(value: float, variance: float, n: int, ends: tuple[float, float]) -> Estimate:
    """Returns an Estimate: a mean of `n` values between the two `ends`, with its interval. `variance` is the mean's."""
    low, span = ends[0], ends[1] - ends[0]
    share = min(max((value - low) / span, 0), 1)
    ratio = _Ratio(share, n, variance / span**2 * n**2, 0, n)
    return Estimate(*(float(low + span * each) for each in (share, ratio.bound(0, 1, 0.025), ratio.bound(1, 1, 0.975))))


@dataclass(frozen=True, eq=False)
class Shares:
    """Many shares with their intervals. `count` is each one's observations, and the rest are NaN where it is 0."""

    value: Floats
    low: Floats
    high: Floats
    count: Floats

    def at(self, positions: Iterable[int]) -> list[Coefficient]:
        """Returns a list with a `Coefficient` for the share at each of these positions, with its interval. One without
        observations has no value.
        """
        rows = np.column_stack([self.value, self.low, self.high]).tolist()
        return [Coefficient(*rows[position]) if self.count[position] else Coefficient() for position in positions]

    def interval(self, position: int) -> str:
        """Returns one share's interval as text, such as "66% to 75%", or "" if it has no observations."""
        return f"{self.low[position]:.0%} to {self.high[position]:.0%}" if self.count[position] else ""

    def spelled(self, position: int) -> str:
        """Returns one share as text, such as "71% (66% to 75%)", or "" if it has no observations."""
        return f"{self.value[position]:.0%} ({self.interval(position)})" if self.count[position] else ""

    def to_json(self, positions: Mapping[str, int]) -> dict[str, dict[str, float | None] | None]:
        """Returns a dict from each name in `positions` to a dict of that share's `value`, `low` and `high`, or to None
        if the share has no observations.
        """
        rows = [{"value": each.value, "low": each.low, "high": each.high} for each in self.at(positions.values())]
        return {name: None if row["value"] is None else row for name, row in zip(positions, rows, strict=True)}


def proportions(successes: Floats | Ints, trials: Floats | Ints) -> Shares:
    """Returns a `Shares`, which holds arrays of each share of successes among independent trials and of the ends of its
    Clopper and Pearson interval.
    """
    return _shares(successes, trials, successes, successes, trials)


def mean_shares(group: Ints, values: Floats, n_groups: int, weights: Floats | None = None) -> Shares:
    """Returns a `Shares`, which holds arrays of each group's weighted mean of independent `values` between 0 and 1, and
    of its interval's ends.
    """
    y = np.ones(len(values)) if weights is None else weights
    x = y * values
    return _shares(*(np.bincount(group, each, n_groups) for each in (x, y, x * x, x * y, y * y)))


def clustered_shares(tally: Tally) -> Shares:
    """Returns a `Shares`, which holds arrays of each class's share of the votes and of its interval's ends. The
    interval takes an item's votes as dependent.
    """
    size, ones = tally.size, np.ones(tally.counts.shape[1])
    squares, products = tally.counts.power(2).sum(axis=0), tally.counts.T @ size
    return _shares(tally.class_totals, ones * size.sum(), squares, products, ones * (size @ size))


def _shares(*sums: Floats | Ints) -> Shares:
    """Returns a `Shares`, which holds arrays of the ratios Σx / Σy and of their intervals' ends, given the sums over
    items of x, y, x², xy and y².
    """
    found, seen = np.full((3, len(sums[1])), np.nan), sums[1] > 0
    x, y, xx, xy, yy = (each[seen] for each in sums)
    share, size = np.clip(x / y, 0, 1), yy / y
    ratio = _Ratio(share, y, np.maximum(xx - 2 * share * xy + share**2 * yy, 0), xy - share * yy, yy)
    found[:, seen] = share, ratio.bound(0, size, 0.025), ratio.bound(size, size, 0.975)
    return Shares(found[0], found[1], found[2], sums[1].astype(float))
