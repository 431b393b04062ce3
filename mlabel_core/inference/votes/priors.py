"""From vote counts to the prior π, and the vote model that is nothing more."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.em import VoteWeights
from mlabel_core.support.arrays import Floats


def prior_from_counts(counts: Floats, smoothing: float = 0.0, sharpness: float = 1.0) -> Floats:
    """Returns π ∝ (count + smoothing)^sharpness, and 0 where that sum is 0. Unvoted items get a flat π."""
    weights: Floats = np.add(counts, smoothing, dtype=float, order="F")
    top = weights.max(axis=1, keepdims=True)
    unvoted = top[:, 0] == 0
    weights[unvoted] = top[unvoted] = 1
    weights /= top  # Scaled first, so that no power overflows.
    if sharpness != 1:
        np.power(weights, sharpness, out=weights, where=weights > 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def pinned_prior(data: Dataset, smoothing: float = 0.0, sharpness: float = 1.0) -> Floats:
    """Returns the prior from the counts, with the trusted items certain. By default it is each item's vote shares."""
    return pin(prior_from_counts(data.counts, smoothing, sharpness), data)


def pin(prior: Floats, data: Dataset) -> Floats:
    """Returns the same array, with each trusted item's row changed to certainty in its class."""
    if data.trusted is not None:
        prior[data.pinned] = 0
        prior[data.pinned, data.trusted[data.pinned]] = 1
    return prior


@dataclass(frozen=True)
class FixedPrior:
    """The vote model that has nothing to learn. Its `prior` is the `start`, unless another is given."""

    start: Floats
    prior: Floats | None = None

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns the same prior, whatever the soft labels."""
        return VoteWeights(self.start if self.prior is None else self.prior)
