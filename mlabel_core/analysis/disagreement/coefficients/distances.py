"""How far apart votes are. No distance needs a class × class table, so thousands of distinct values are cheap."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mlabel_core.analysis.disagreement.tally import Tally
from mlabel_core.data.scales import Scale
from mlabel_core.support.arrays import Floats


class Distance(Protocol):
    def within(self, tally: Tally) -> Floats:
        """Shape (items,): summed over the ordered pairs of an item's votes."""

    def to(self, shares: Floats) -> Floats:
        """Shape (classes,): the mean from each class to a vote drawn with these shares."""


class Nominal:
    def within(self, tally: Tally) -> Floats:
        return tally.size * (tally.size - 1) - tally.agreeing_pairs

    def to(self, shares: Floats) -> Floats:
        return 1 - shares


NOMINAL = Nominal()


@dataclass(frozen=True, eq=False)
class Squared:
    """The squared distance between classes that have a coordinate on each of `axes`."""

    axes: list[Floats]

    def within(self, tally: Tally) -> Floats:
        total = np.zeros(len(tally.size))
        for axis in self.axes:
            centred = axis - axis.mean()
            total += 2 * (tally.size * tally.total(centred**2) - tally.total(centred) ** 2)
        return np.maximum(total, 0)

    def to(self, shares: Floats) -> Floats:
        total = np.zeros(len(shares))
        for axis in self.axes:
            centred = axis - shares @ axis
            total += centred**2 + shares @ centred**2
        return total


@dataclass(frozen=True, eq=False)
class Absolute:
    """|a − b|, for rising `values`. Each value is added once for every lower vote, and taken off for every higher."""

    values: Floats

    def within(self, tally: Tally) -> Floats:
        counts = tally.counts.sorted_indices()
        row = np.repeat(np.arange(len(tally.size)), np.diff(counts.indptr))
        lower = np.cumsum(counts.data) - counts.data - (np.cumsum(tally.size) - tally.size)[row]
        higher = tally.size[row] - lower - counts.data
        return 2.0 * np.bincount(row, counts.data * self.values[counts.indices] * (lower - higher), len(tally.size))

    def to(self, shares: Floats) -> Floats:
        sums = np.cumsum(shares * self.values)
        return np.asarray(self.values * (2 * np.cumsum(shares) - 1) + sums[-1] - 2 * sums)


def on_scale(tally: Tally, scale: Scale) -> Tally:
    """With a column for each of the scale's classes, lowest first."""
    return tally if scale.level == "nominal" else Tally(tally.counts[:, scale.classes])


def distance_on(scale: Scale, tally: Tally) -> Distance:
    """Alpha's distance for a tally that is on the scale and has a vote."""
    return NOMINAL if scale.level == "nominal" else Squared([*scale.axes(tally.class_totals / tally.size.sum())])


def kappa_weights(scale: Scale) -> dict[str, tuple[Distance, float]]:
    """Returns the linear and the quadratic distance by name, each with its mean between two steps drawn at random.

    Both are 1 between the ends of the scale, whose steps count whether or not anyone chose them.
    """
    steps, values = ((each - scale.steps[0]) / np.ptp(scale.steps) for each in (scale.steps, scale.values))
    even = np.full(len(steps), 1 / len(steps))
    return {
        "linear": (Absolute(values), even @ Absolute(steps).to(even)),
        "quadratic": (Squared([values]), 2 * steps.var()),
    }
