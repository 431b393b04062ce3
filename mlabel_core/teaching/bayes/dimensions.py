"""Why a table of counts fails as features are added, and what two assumptions buy, on simulated bank clients."""

from statistics import NormalDist

import numpy as np
from scipy.stats import multivariate_normal

from mlabel_core.support.arrays import Ints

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
        self.dimensions, self.bins, self.clients = dimensions, bins, clients
        self._values, self.is_risk = _VALUES[: NEW_CLIENTS + clients, :dimensions], _IS_RISK[: NEW_CLIENTS + clients]
        self.binned = np.digitize(self._values, NormalDist(0, (1 + _SEPARATION**2 / 4) ** 0.5).quantiles(bins))
        self.cells, self.rule_of_thumb = bins**dimensions, SAMPLES_PER_DIMENSION**dimensions
        self._cell = np.unique(self._numbered(self.binned), return_inverse=True)[1]
        self.empty_cells = self.cells - len(np.unique(self._cell[NEW_CLIENTS:]))

    def slice(self, dimensions: int) -> tuple[Ints, Ints]:
        """Returns the risky and the safe clients in each cell of the first few features, the rest in their middle bin.

        Both have shape (rows, columns): features alternate between the two, each nested inside the one before.
        """
        bins, risky = self.binned[NEW_CLIENTS:], self.is_risk[NEW_CLIENTS:]
        inside = (bins[:, dimensions:] == self.bins // 2).all(axis=1)
        down, across = bins[inside, 1:dimensions:2], bins[inside, 0:dimensions:2]
        counts = np.zeros((2, self.bins ** down.shape[1], self.bins ** across.shape[1]), dtype=np.int64)
        np.add.at(counts, (risky[inside].astype(int), self._numbered(down), self._numbered(across)), 1)
        return counts[1], counts[0]

    def models(self) -> list[tuple[int, float]]:
        """Returns, for the table, a Gaussian and naive Bayes, its numbers for a class and its accuracy on new clients.

        A tie between the classes counts as half right.
        """
        d, (new, past), truth = self.dimensions, np.split(self.binned, [NEW_CLIENTS]), 2 * self.is_risk - 1
        # Each model gives every new client a lead: above 0 for a risk, and below 0 for a safe client.
        by_table = np.bincount(self._cell[NEW_CLIENTS:], truth[NEW_CLIENTS:], len(truth))[self._cell[:NEW_CLIENTS]]
        by_gaussian, by_naive = np.zeros((2, NEW_CLIENTS))
        for side in (1, -1):
            values, bins = (each[truth[NEW_CLIENTS:] == side] for each in (self._values[NEW_CLIENTS:], past))
            # The small ridge keeps a covariance from fewer clients than features invertible.
            bell = multivariate_normal(values.mean(axis=0), np.cov(values.T) + 1e-3 * np.eye(d))
            by_gaussian += side * bell.logpdf(self._values[:NEW_CLIENTS])
            smoothed = 1 + np.array([np.bincount(feature, minlength=self.bins) for feature in bins.T])
            by_naive += side * np.log(smoothed[np.arange(d), new]).sum(axis=1)
        leads = np.round([by_table, by_gaussian, by_naive], 9)
        accuracies = (np.sign(leads) * truth[:NEW_CLIENTS] + 1).mean(axis=1) / 2
        return list(zip((self.cells, d * (d + 3) // 2, d * self.bins), accuracies.tolist(), strict=True))

    def _numbered(self, bins: Ints) -> Ints:
        """Returns one number for each row of bins, which reads the row as its digits."""
        return bins @ self.bins ** np.arange(bins.shape[1], dtype=np.int64)[::-1]
