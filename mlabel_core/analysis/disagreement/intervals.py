"""Estimates with their 95% intervals: a coefficient, a mean, or many shares at once."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
from scipy.special import stdtrit

from mlabel_core.analysis.disagreement.tally import Tally, ratio
from mlabel_core.inference.scoring import wilson_bounds
from mlabel_core.support.arrays import Floats, Ints

NO_PAIRS = "No item has two votes, so agreement cannot be measured."
ONE_CLASS = "Every vote compared names the same class, so chance alone would give perfect agreement."
NO_SHARED_ITEMS = "The two never voted on the same item."


def number(value: float, *, percent: bool) -> str:
    """Returns a share as "71.2%", or any other number as "0.71"."""
    return f"{value:z.1%}" if percent else f"{value:z,.2f}"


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
        """'0.52 (0.48 to 0.56)'."""
        if self.value is None:
            return "undefined"
        spell = partial(number, percent=percent)
        return spell(self.value) + (
            "" if self.low is None or self.high is None else f" ({interval}{spell(self.low)} to {spell(self.high)})"
        )

    def to_json(self) -> dict[str, float | str | None]:
        numbers = {"value": self.value, "low": self.low, "high": self.high, "error": self.error}
        return {**numbers, **({"reason": self.reason} if self.reason else {})}


def estimate(value: float, influence: Floats, *, floor: float = -1) -> Coefficient:
    """`influence` has shape (items,)."""
    # Rounding takes off the float dust that would show an exact 0 as -0.00 or an exact 1 as 0.9999999999999999.
    value, n = round(float(value), 14) + 0.0, len(influence)
    if n < 2:
        return Coefficient(value)
    error = round(float(np.sqrt(np.square(influence).sum() / (n * (n - 1)))), 14)
    reach = float(stdtrit(n - 1, 0.975)) * error
    return Coefficient(value, max(value - reach, min(floor, value)), min(value + reach, 1.0), error)


@dataclass(frozen=True, eq=False)
class Shares:
    """Arrays of one shape. `count` is the number of observations, and the rest are NaN where it is 0."""

    value: Floats
    low: Floats
    high: Floats
    count: Floats

    def __getitem__(self, positions: Ints) -> "Shares":
        return Shares(self.value[positions], self.low[positions], self.high[positions], self.count[positions])

    def interval(self, position: int) -> str:
        return f"{self.low[position]:.0%} to {self.high[position]:.0%}" if self.count[position] else ""

    def spelled(self, position: int) -> str:
        """Returns one share as text, such as "71% (66% to 75%)", or "" if it has no observations."""
        return f"{self.value[position]:.0%} ({self.interval(position)})" if self.count[position] else ""

    def to_json(self, positions: Mapping[str, int]) -> dict[str, dict[str, float] | None]:
        """Returns the shares at these positions by name, each with its interval, or None without observations."""
        rows = np.column_stack([self.value, self.low, self.high]).tolist()
        return {name: asdict(Estimate(*rows[at])) if self.count[at] else None for name, at in positions.items()}

    def intervals(self) -> list[str]:
        return [self.interval(position) for position in range(len(self.count))]


def proportions(successes: Floats | Ints, trials: Floats | Ints) -> Shares:
    return _with_intervals(ratio(successes, trials), trials.astype(float), trials.astype(float))


def mean_shares(group: Ints, values: Floats, n_groups: int, weights: Floats | None = None) -> Shares:
    """Each group's mean of independent values between 0 and 1.

    The interval is Wilson's, for the number of yes-or-no trials that would vary as much as these values do. Half a
    unit of prior variation keeps a few equal values from looking certain.
    """
    weights = np.ones(len(values)) if weights is None else weights

    def total(of: Floats) -> Floats:
        return np.bincount(group, of, n_groups).astype(float, copy=False)

    count = total(weights)
    mean = np.clip(ratio(total(weights * values), count), 0, 1)
    size = ratio(count**2, total(weights**2))
    squares = size**2 * ratio(total((weights * (values - mean[group])) ** 2), count**2)
    return _with_intervals(mean, size * (size * mean * (1 - mean) + 0.5) / (squares + 0.5), count)


def clustered_shares(tally: Tally) -> Shares:
    """Shape (classes,): each class's share of the votes, where an item's votes are not independent of each other."""
    size, total = tally.size, tally.size.sum()
    count = np.full(tally.counts.shape[1], total)
    mean = ratio(tally.class_totals, count)
    items = ratio(count**2, np.asarray(size @ size))
    squares = tally.counts.power(2).sum(axis=0) - 2 * mean * (tally.counts.T @ size) + mean**2 * (size @ size)
    squares = items**2 * ratio(np.maximum(squares, 0), count**2)
    return _with_intervals(mean, items * (items * mean * (1 - mean) + 0.5) / (squares + 0.5), count)


def _with_intervals(value: Floats, trials: Floats, count: Floats) -> Shares:
    low, high = np.full((2, *value.shape), np.nan)
    seen = count > 0
    low[seen], high[seen] = wilson_bounds(value[seen] * trials[seen], trials[seen])
    return Shares(value, low, high, count)
