"""Likelihoods for a continuous feature, by counting in bins or by fitting bell curves, on simulated days."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mlabel_core.support.arrays import Floats
from mlabel_core.teaching.bayes.table import BayesTable

COLDEST, HOTTEST = -10.0, 40.0
DEGREES = np.linspace(COLDEST, HOTTEST, 501)
BIN_WIDTHS = (0.5, 1.0, 2.0, 5.0, 10.0)

# Each class is a few spells of weather: (days, mean, spread). That makes its density lumpy.
_SPELLS = {
    "cold": ((35, -3.5, 1.6), (55, 3.5, 2.2)),
    "normal": ((60, 10.0, 1.7), (90, 15.5, 1.8)),
    "warm": ((65, 21.0, 1.5), (35, 25.5, 1.4)),
    "hot": ((38, 30.0, 1.5), (22, 35.0, 1.3)),
}
FEELS = tuple(_SPELLS)
_DAYS_OF_EACH = np.array([sum(days for days, _, _ in spells) for spells in _SPELLS.values()])
DAYS, PRIOR = int(_DAYS_OF_EACH.sum()), _DAYS_OF_EACH / _DAYS_OF_EACH.sum()


@dataclass(frozen=True, eq=False)
class Densities:
    """`likelihoods` has shape (classes, DEGREES): the share of a class's days for each degree."""

    likelihoods: Floats

    @property
    def posteriors(self) -> Floats:
        """Returns the posteriors, of shape (classes, DEGREES), with gaps where no class has any density."""
        products = PRIOR[:, None] * self.likelihoods
        evidence = products.sum(axis=0)
        return np.asarray(products / np.where(evidence > 0, evidence, np.nan))

    def table(self, temperature: float) -> BayesTable:
        """Returns the table of the four classes, given this temperature."""
        nearest = np.abs(DEGREES - temperature).argmin()
        return BayesTable(FEELS, tuple(PRIOR.tolist()), tuple(self.likelihoods[:, nearest].tolist()))


@cache
def simulated_days() -> tuple[Floats, ...]:
    """Returns the temperatures of each class's days."""
    rng = np.random.default_rng(0)
    return tuple(
        np.concatenate([rng.normal(mean, spread, days) for days, mean, spread in spells]).clip(COLDEST, HOTTEST)
        for spells in _SPELLS.values()
    )


def binned(width: float) -> Densities:
    """Returns each class's density as a histogram with bins of this width."""
    edges = np.arange(COLDEST, HOTTEST + width / 2, width)
    bins = np.searchsorted(edges[1:-1], DEGREES.round(6), side="right")
    return Densities(np.array([np.histogram(days, edges, density=True)[0][bins] for days in simulated_days()]))


@cache
def mixture(bells: int) -> Densities:
    """Returns each class's density as a mixture of so many Gaussians."""
    # Imported here so that the other steps open without scikit-learn.
    from sklearn.mixture import GaussianMixture

    fits = [GaussianMixture(bells, reg_covar=0.05, random_state=0).fit(days[:, None]) for days in simulated_days()]
    return Densities(np.exp([fit.score_samples(DEGREES[:, None]) for fit in fits]))
