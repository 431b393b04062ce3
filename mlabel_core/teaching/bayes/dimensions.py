"""Why a table of counts fails as features are added, and what two assumptions buy, on simulated bank clients."""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np
from scipy.stats import multivariate_normal

from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property

FEATURES = (
    "income", "debt", "savings", "late payments", "rent", "years in the job", "loan size", "overdraft use",
    "credit cards", "years as a client",
)  # fmt: skip
CLIENT_COUNTS = (20, 50, 100, 200, 400, 1000, 2000, 5000, 10000)
NEW_CLIENTS = 2000
SAMPLES_PER_DIMENSION = 20

_SEPARATION = 0.9


@cache
def _simulated() -> tuple[Floats, Bools]:
    """Returns every simulated client's features, and whether each is a risk.

    Every second client is one, which shifts each feature a little. Given the class, the features are independent.
    """
    risky = np.arange(NEW_CLIENTS + max(CLIENT_COUNTS)) % 2 == 1
    noise = np.random.default_rng(0).normal(size=(len(risky), len(FEATURES)))
    return noise + _SEPARATION * (risky[:, None] - 0.5), risky


@dataclass(frozen=True)
class ClientTable:
    """Each feature is cut into `bins` ranges. Accuracies are on new clients, and a tie is half right."""

    dimensions: int
    bins: int
    clients: int

    @property
    def cells(self) -> int:
        return int(self.bins**self.dimensions)

    @property
    def empty_cells(self) -> int:
        return self.cells - len(np.unique(self._cell[self._known]))

    @property
    def rule_of_thumb(self) -> int:
        """Returns how many clients a table of this many features needs."""
        return int(SAMPLES_PER_DIMENSION**self.dimensions)

    @property
    def gaussian_numbers(self) -> int:
        """Returns how many means and covariances a Gaussian has to learn for one class."""
        return self.dimensions * (self.dimensions + 3) // 2

    @property
    def naive_numbers(self) -> int:
        return self.dimensions * self.bins

    def slice(self, dimensions: int) -> tuple[Ints, Ints]:
        """Returns the risky and the safe clients in each cell of the first few features, the rest in their middle bin.

        Both have shape (rows, columns): features alternate between the two, each nested inside the one before.
        """
        bins, risky = self._bins[self._known], _simulated()[1][self._known]
        inside = (bins[:, dimensions:] == self.bins // 2).all(axis=1)
        down, across = bins[:, 1:dimensions:2], bins[:, 0:dimensions:2]
        rows, columns = self._numbered(down), self._numbered(across)
        counts = np.zeros((2, self.bins ** down.shape[1], self.bins ** across.shape[1]), dtype=np.int64)
        np.add.at(counts, (risky[inside].astype(int), rows[inside], columns[inside]), 1)
        return counts[1], counts[0]

    @property
    def table_accuracy(self) -> float:
        cell = np.unique(self._cell, return_inverse=True)[1]
        risky = _simulated()[1][self._known]
        lead = np.bincount(cell[self._known], np.where(risky, 1.0, -1.0), minlength=len(cell))
        return self._accuracy(lead[cell[:NEW_CLIENTS]])

    @property
    def gaussian_accuracy(self) -> float:
        features, risky = _simulated()[0][:, : self.dimensions], _simulated()[1][self._known]
        # The small ridge keeps a covariance from fewer clients than features invertible.
        ridge = 1e-3 * np.eye(self.dimensions)
        if_risk, if_safe = (
            multivariate_normal.logpdf(features[:NEW_CLIENTS], known.mean(axis=0), np.cov(known.T) + ridge)
            for known in (features[self._known][side] for side in (risky, ~risky))
        )
        return self._accuracy(if_risk - if_safe)

    @property
    def naive_accuracy(self) -> float:
        risky = _simulated()[1][self._known]
        lead = np.zeros(NEW_CLIENTS)
        for bins in self._bins.T:
            risks, safe = (np.bincount(bins[self._known][side], minlength=self.bins) + 1 for side in (risky, ~risky))
            lead += np.log(risks / safe)[bins[:NEW_CLIENTS]]
        return self._accuracy(lead)

    @property
    def _known(self) -> Ints:
        """Returns the positions of the past clients, from whom each model learns."""
        return NEW_CLIENTS + np.arange(self.clients)

    @cached_property
    def _bins(self) -> Ints:
        edges = NormalDist(0, (1 + _SEPARATION**2 / 4) ** 0.5).quantiles(self.bins)
        return np.digitize(_simulated()[0][: NEW_CLIENTS + self.clients, : self.dimensions], edges)

    @cached_property
    def _cell(self) -> Ints:
        return self._numbered(self._bins)

    def _numbered(self, bins: Ints) -> Ints:
        numbers: Ints = bins @ self.bins ** np.arange(bins.shape[1], dtype=np.int64)[::-1]
        return numbers

    @staticmethod
    def _accuracy(lead_of_risk: Floats | Ints) -> float:
        truth = np.where(_simulated()[1][:NEW_CLIENTS], 1, -1)
        return float((np.sign(lead_of_risk.round(9)) * truth + 1).mean() / 2)
