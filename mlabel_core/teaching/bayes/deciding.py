"""Where to draw the line between two overlapping classes, when the two mistakes cost different amounts."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from mlabel_core.support.arrays import Floats
from mlabel_core.teaching.bayes.table import log_odds

SPREAD = 10.0
HEALTHY = NormalDist(40.0, SPREAD)
ILL = NormalDist(60.0, SPREAD)
READINGS = np.linspace(0.0, 100.0, 201)


@dataclass(frozen=True)
class Decision:
    """A blood reading above the boundary is called ill. Arrays have shape (2, readings), the ill first."""

    prior_ill: float
    miss_cost: float = 1.0
    alarm_cost: float = 1.0

    @property
    def boundary(self) -> float:
        """Returns the reading at which the expected costs cross, which is infinite if one class never occurs."""
        against = log_odds(self.alarm_cost * (1 - self.prior_ill), self.miss_cost * self.prior_ill)
        return (HEALTHY.mean + ILL.mean) / 2 + SPREAD**2 / (ILL.mean - HEALTHY.mean) * against

    @property
    def threshold(self) -> float:
        """Returns P(ill | reading) at the boundary."""
        return self.alarm_cost / (self.alarm_cost + self.miss_cost)

    def misses(self, boundary: float) -> float:
        """Returns the share of all patients who are ill and called healthy."""
        return self.prior_ill * ILL.cdf(boundary)

    def false_alarms(self, boundary: float) -> float:
        """Returns the share of all patients who are healthy and called ill."""
        return (1 - self.prior_ill) * (1 - HEALTHY.cdf(boundary))

    def cost(self, boundary: float) -> float:
        """Returns the expected cost for each patient, if the line is drawn at this boundary."""
        return self.miss_cost * self.misses(boundary) + self.alarm_cost * self.false_alarms(boundary)

    def products(self, readings: Floats) -> Floats:
        """Returns each class's prior × likelihood at each reading."""
        classes = ((self.prior_ill, ILL), (1 - self.prior_ill, HEALTHY))
        return np.array([[prior * bell.pdf(reading) for reading in readings] for prior, bell in classes])

    def posteriors(self, readings: Floats) -> Floats:
        """Returns each class's posterior at each reading."""
        return np.asarray(self.products(readings) / self.products(readings).sum(axis=0))

    def expected_costs(self, readings: Floats) -> Floats:
        """Returns the expected cost of calling a patient healthy, and of calling them ill, at each reading."""
        return np.asarray(self.posteriors(readings) * [[self.miss_cost], [self.alarm_cost]])
