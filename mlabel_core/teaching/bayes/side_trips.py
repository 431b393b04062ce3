"""The arithmetic of the lesson's side trips: a boundary, a temperature, a table of clients and a share of opinion."""

import random
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np
from scipy.special import betainc, betaincinv, betaln

from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.teaching.bayes.table import BayesTable, log_odds

# Step 5: where to draw the line between two overlapping classes, when the two mistakes cost different amounts.

HEALTHY = NormalDist(40.0, 10.0)
ILL = NormalDist(60.0, 10.0)
READINGS = np.linspace(0.0, 100.0, 201)


@dataclass(frozen=True)
class Decision:
    """A blood reading above the boundary is called ill. Arrays have shape (2, readings), the ill first."""

    prior_ill: float
    miss_cost: float = 1.0
    alarm_cost: float = 1.0

    @property
    def boundary(self) -> float:
        """Returns the blood reading above which it costs least to say ill. It is infinite if a class never occurs."""
        against = log_odds(self.alarm_cost * (1 - self.prior_ill), self.miss_cost * self.prior_ill)
        return (HEALTHY.mean + ILL.mean) / 2 + ILL.variance / (ILL.mean - HEALTHY.mean) * against

    @property
    def threshold(self) -> float:
        """Returns the chance of illness above which it costs least to say ill."""
        return self.alarm_cost / (self.alarm_cost + self.miss_cost)

    def mistakes(self, boundary: float) -> tuple[float, float, float]:
        """Returns three numbers for this boundary: the shares of misses and false alarms, and the cost per patient."""
        missed = self.prior_ill * ILL.cdf(boundary)
        alarmed = (1 - self.prior_ill) * (1 - HEALTHY.cdf(boundary))
        return missed, alarmed, self.miss_cost * missed + self.alarm_cost * alarmed

    def products(self, readings: Floats) -> Floats:
        """Returns an array of prior × likelihood at each reading, with a row for the ill and one for the healthy."""
        classes = ((self.prior_ill, ILL), (1 - self.prior_ill, HEALTHY))
        return np.array([[prior * bell.pdf(reading) for reading in readings] for prior, bell in classes])

    def posteriors(self, readings: Floats) -> Floats:
        """Returns an array of the posterior at each reading, with a row for the ill and one for the healthy."""
        return np.asarray(self.products(readings) / self.products(readings).sum(axis=0))

    def expected_costs(self, readings: Floats) -> Floats:
        """Returns an array of the expected cost at each reading, with a row for saying healthy and one for ill."""
        return np.asarray(self.posteriors(readings) * [[self.miss_cost], [self.alarm_cost]])


# Step 6: likelihoods for a continuous feature, by counting in bins or by fitting bell curves, on simulated days.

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
        """Returns an array of posteriors, of shape (classes, temperatures), with NaN where no class has any density."""
        products = PRIOR[:, None] * self.likelihoods
        evidence = products.sum(axis=0)
        return np.asarray(products / np.where(evidence > 0, evidence, np.nan))

    def table(self, temperature: float) -> BayesTable:
        """Returns the BayesTable of cold, normal, warm and hot, given this temperature."""
        nearest = np.abs(DEGREES - temperature).argmin()
        return BayesTable(FEELS, tuple(PRIOR.tolist()), tuple(self.likelihoods[:, nearest].tolist()))


@cache
def simulated_days() -> tuple[Floats, ...]:
    """Returns a tuple with an array of simulated temperatures for each class of day."""
    rng = np.random.default_rng(0)
    drawn = [[rng.normal(mean, spread, days) for days, mean, spread in spells] for spells in _SPELLS.values()]
    return tuple(np.concatenate(spells).clip(COLDEST, HOTTEST) for spells in drawn)


def binned(width: float) -> Densities:
    """Returns a `Densities`, which holds each class of day's density over temperature, estimated by a histogram with
    bins of this width.
    """
    edges = np.arange(COLDEST, HOTTEST + width / 2, width)
    bins = np.searchsorted(edges[1:-1], DEGREES.round(6), side="right")
    return Densities(np.array([np.histogram(days, edges, density=True)[0][bins] for days in simulated_days()]))


@cache
def mixture(bells: int) -> Densities:
    """Returns a `Densities`, which holds each class of day's density over temperature, estimated by a mixture of so
    many Gaussians.
    """
    # Imported here so that the other steps open without scikit-learn.
    from sklearn.mixture import GaussianMixture

    fits = [GaussianMixture(bells, reg_covar=0.05, random_state=0).fit(days[:, None]) for days in simulated_days()]
    return Densities(np.exp([fit.score_samples(DEGREES[:, None]) for fit in fits]))


# Step 7: why a table of counts fails as features are added, and what two assumptions buy, on simulated bank clients.

FEATURES = (
    "income", "debt", "savings", "late payments", "rent", "years in the job", "loan size", "overdraft use",
    "credit cards", "years as a client",
)  # fmt: skip
CLIENT_COUNTS = (20, 50, 100, 200, 400, 1000, 2000, 5000, 10000)
NEW_CLIENTS = 2000
SAMPLES_PER_DIMENSION = 20

_SEPARATION = 0.9
# Every second client is a risk, which shifts each feature a little. Given the class, the features are independent.
_IS_RISK = np.arange(NEW_CLIENTS + max(CLIENT_COUNTS)) % 2 == 1
_VALUES = np.random.default_rng(0).normal(_SEPARATION * (_IS_RISK[:, None] - 0.5), size=(len(_IS_RISK), len(FEATURES)))


class ClientTable:
    """A table of so many past clients, with each of the first `dimensions` features cut into `bins` ranges.

    Attributes:
        rule_of_thumb: how many clients a table of this many features needs.
        binned: each client's bin for each feature. The NEW_CLIENTS come first, and the past ones after them.
    """

    def __init__(self, dimensions: int, bins: int, clients: int) -> None:
        """Puts the simulated clients in their bins and cells, and counts the empty cells."""
        self.dimensions, self.bins, self.clients = dimensions, bins, clients
        self._values, self.is_risk = _VALUES[: NEW_CLIENTS + clients, :dimensions], _IS_RISK[: NEW_CLIENTS + clients]
        self.binned = np.digitize(self._values, NormalDist(0, (1 + _SEPARATION**2 / 4) ** 0.5).quantiles(bins))
        self.cells, self.rule_of_thumb = bins**dimensions, SAMPLES_PER_DIMENSION**dimensions
        self._cell = np.unique(self._numbered(self.binned), return_inverse=True)[1]
        self.empty_cells = self.cells - len(np.unique(self._cell[NEW_CLIENTS:]))

    def slice(self, dimensions: int) -> tuple[Ints, Ints]:
        """Returns a pair of grids that count the risky and the safe clients in each cell of the first few features.

        The other features are held at their middle bin. Both have shape (rows, columns): features
        alternate between the two, each nested inside the one before.
        """
        bins, risky = self.binned[NEW_CLIENTS:], self.is_risk[NEW_CLIENTS:]
        inside = (bins[:, dimensions:] == self.bins // 2).all(axis=1)
        down, across = bins[inside, 1:dimensions:2], bins[inside, 0:dimensions:2]
        counts = np.zeros((2, self.bins ** down.shape[1], self.bins ** across.shape[1]), dtype=np.int64)
        np.add.at(counts, (risky[inside].astype(int), self._numbered(down), self._numbered(across)), 1)
        return counts[1], counts[0]

    def models(self) -> list[tuple[int, float]]:
        """Returns a list with a pair for each of three models: how many numbers it learns for a class, and its
        accuracy.

        The models are the table of counts, a Gaussian and naive Bayes, and they are tested on new simulated clients. A
        tie between the classes counts as half right.
        """
        from scipy.stats import multivariate_normal

        d = self.dimensions
        new, past = np.split(self.binned, [NEW_CLIENTS])
        new_values, past_values = np.split(self._values, [NEW_CLIENTS])
        new_side, past_side = np.split(np.where(self.is_risk, 1, -1), [NEW_CLIENTS])
        # Each model gives every new client a lead: above 0 for a risk, and below 0 for a safe client.
        by_table = np.bincount(self._cell[NEW_CLIENTS:], past_side, len(self._cell))[self._cell[:NEW_CLIENTS]]
        by_gaussian, by_naive = np.zeros((2, NEW_CLIENTS))
        for side in (1, -1):
            values = past_values[past_side == side]
            bins = past[past_side == side]
            # The small ridge keeps a covariance from fewer clients than features invertible.
            bell = multivariate_normal(values.mean(axis=0), np.cov(values.T) + 1e-3 * np.eye(d))
            by_gaussian += side * bell.logpdf(new_values)
            smoothed = 1 + np.array([np.bincount(feature, minlength=self.bins) for feature in bins.T])
            by_naive += side * np.log(smoothed[np.arange(d), new]).sum(axis=1)
        leads = np.round([by_table, by_gaussian, by_naive], 9)
        accuracies = (np.sign(leads) * new_side + 1).mean(axis=1) / 2
        return list(zip((self.cells, d * (d + 3) // 2, d * self.bins), accuracies.tolist(), strict=True))

    def _numbered(self, bins: Ints) -> Ints:
        """Returns an array with the number of each client's cell, which has the client's row of bins as its digits."""
        return bins @ self.bins ** np.arange(bins.shape[1], dtype=np.int64)[::-1]


# Step 10: a belief about the share of people who would say yes, which is a beta distribution.


@dataclass(frozen=True)
class Belief:
    """`yes` and `no` are the prior's pseudo-counts plus the votes."""

    yes: float
    no: float

    @classmethod
    def prior(cls, share: float, votes: float) -> "Belief":
        """Returns a `Belief`, a beta distribution over the share who would say yes, whose mean is this share and which
        is as firm as so many votes would make it.
        """
        return cls(share * votes, (1 - share) * votes)

    def after(self, votes: str) -> "Belief":
        """Returns a new `Belief`: this beta distribution updated by these votes, each of which is a "y" or an "n"."""
        return Belief(self.yes + votes.count("y"), self.no + votes.count("n"))

    @property
    def mean(self) -> float:
        """Returns the expected share of people who would say yes."""
        return self.yes / (self.yes + self.no)

    @property
    def interval(self) -> tuple[float, float]:
        """Returns the low and high ends of the 95% credible interval for the share of people who would say yes."""
        return float(betaincinv(self.yes, self.no, 0.025)), float(betaincinv(self.yes, self.no, 0.975))

    @property
    def chance_of_majority(self) -> float:
        """Returns the chance that more than half of all people would say yes."""
        return float(betainc(self.no, self.yes, 0.5))

    def density(self, shares: Floats) -> Floats:
        """Returns an array of the beta distribution's probability density at each of these shares."""
        logs = (self.yes - 1) * np.log(shares) + (self.no - 1) * np.log1p(-shares) - betaln(self.yes, self.no)
        return np.asarray(np.exp(logs))


def simulated_votes(true_share: float, people: int) -> str:
    """Returns a string with a "y" or an "n" from each of so many simulated people. The seed is fixed, so every learner
    sees the same votes.
    """
    draw = random.Random(1).random
    return "".join("y" if draw() < true_share else "n" for _ in range(people))
