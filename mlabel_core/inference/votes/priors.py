"""From vote counts to the prior π: by each class's share of the votes, or by what their agreement says of the crowd."""

from dataclasses import dataclass, replace

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.tally import Tally
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.em import VoteWeights
from mlabel_core.inference.leaks import as_seen, padded, visible_classes
from mlabel_core.support.arrays import Floats
from mlabel_core.support.memo import kept_with


@dataclass(frozen=True)
class FixedPrior:
    """The vote model that has nothing to learn. Its `prior` is the `start`, unless another is given."""

    start: Floats
    prior: Floats | None = None

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns a `VoteWeights` that holds the fixed prior, whatever the soft labels."""
        return VoteWeights(self.start if self.prior is None else self.prior)


def prior_from_counts(counts: Floats, smoothing: float = 0.0, sharpness: float = 1.0) -> Floats:
    """Returns π ∝ (count + smoothing)^sharpness, items by classes, and 0 where that sum is 0.

    An item without votes gets a flat π.
    """
    weights: Floats = np.add(counts, smoothing, dtype=float, order="F")
    top = weights.max(axis=1, keepdims=True)
    unvoted = top[:, 0] == 0
    weights[unvoted] = top[unvoted] = 1
    weights /= top  # Scaled first, so that no power overflows.
    if sharpness != 1:
        np.power(weights, sharpness, out=weights, where=weights > 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def pinned_prior(data: Dataset, prior: Floats | None = None) -> Floats:
    """Returns `prior`, or by default the items' vote shares, with each trusted item made certain of its class."""
    prior = prior_from_counts(data.counts) if prior is None else prior
    if data.trusted is not None:
        prior[data.pinned] = 0
        prior[data.pinned, data.trusted[data.pinned]] = 1
    return prior


@dataclass(frozen=True)
class Crowd:
    """An assessor recognises the class with the probability `competence`, and otherwise guesses by the votes' `shares`.

    `pairs` is how many independent pairs of votes on one item the competence rests on.
    """

    shares: Floats
    competence: float
    pairs: float

    @property
    def accuracy(self) -> float:
        """Returns the probability that a vote is right."""
        return self.competence + (1 - self.competence) * float(self.shares @ self.shares)

    @property
    def assumption(self) -> str:
        """Returns a text that says how often the prior π takes a vote to be right, and whether that comes from the
        assessors' agreement or is assumed.
        """
        basis = "Going by how often the assessors agree, π takes"
        if self.pairs < hyperpriors.COMPETENCE.weight:
            basis = f"{'Few items have' if self.pairs else 'No item has'} two votes to compare, so π assumes"
        # π also allows for items that mislead the whole crowd, which is like a lower competence.
        accuracy = replace(self, competence=self.competence * (1 - hyperpriors.MISLEADING_SHARE)).accuracy
        return (
            f"{basis} a vote to be right about {accuracy:.0%} of the time. Each further vote on an item "
            "counts for less, since assessors err together, and no class is ruled out."
        )

    def prior(self, counts: Floats) -> Floats:
        """Returns π for each row of counts: the counts' likelihood under each class, rescaled to sum to 1.

        Each item has its own chances of each vote, Dirichlet around the crowd's, so its votes are correlated and its
        counts Dirichlet-multinomial. Between classes, only the factor of the true class's own count differs.
        """
        from scipy.special import gammaln

        guessed = hyperpriors.ITEM_CONCENTRATION * (1 - self.competence) * self.shares
        right = guessed + hyperpriors.ITEM_CONCENTRATION * self.competence
        prior: Floats = np.zeros(counts.shape, order="F")
        item, voted = np.nonzero(counts)
        count, offset = counts[item, voted], gammaln(guessed) - gammaln(right)
        prior[item, voted] = gammaln(count + right[voted]) - gammaln(count + guessed[voted]) + offset[voted]
        softmax_in_place(prior)
        prior += hyperpriors.MISLEADING_SHARE / (1 - hyperpriors.MISLEADING_SHARE) * (prior @ self.shares)[:, None]
        prior /= prior.sum(axis=1, keepdims=True)
        return prior


def crowd_of(data: Dataset) -> Crowd:
    """Returns a `Crowd`, which holds the classes' shares of the votes and how often a typical assessor knows the class
    rather than guesses. It covers the classes that a fit may see, and is estimated once for a Dataset.
    """
    return kept_with(data, "crowd", lambda: _estimate_crowd(as_seen(data)))


def _estimate_crowd(data: Dataset) -> Crowd:
    """Returns the Crowd, with the classes' shares of the votes and the competence that the votes' agreement implies.

    Two assessors agree beyond chance when neither guesses, so competence is the root of Fleiss' kappa. Unlike the
    kappa that pages report, this one is shrunk towards the prior's.
    """
    totals = data.informed @ pinned_prior(data) + 1
    shares = totals / totals.sum()
    paired = Tally.of_votes(data.single_votes, data).paired
    pairs, chance = float(paired.size.sum() / 2), float(shares @ shares)
    # Fractional counts can give less than no agreement.
    beyond_chance = (paired.size @ paired.pair_agreement.clip(0) / 2 - chance * pairs) / max(1 - chance, 1e-12)
    assumed = hyperpriors.COMPETENCE
    kappa = (beyond_chance + assumed.weight * assumed.mean**2) / (pairs + assumed.weight)
    return Crowd(shares, max(float(np.sqrt(np.clip(kappa, 0, 1 - 1e-9))), hyperpriors.LEAST_COMPETENCE), pairs)


def priors_both_ways(data: Dataset, counts: Floats, smoothing: float = 0, sharpness: float = 1) -> dict[str, Floats]:
    """Returns a dict of two priors π for these rows of counts, each items × classes: "shares" from each class's share
    of the votes, and "agreement" from how often the assessors agree.
    """
    shares, visible = prior_from_counts(counts, smoothing, sharpness), visible_classes(data)
    agreement = shares if data.is_candidates else padded(crowd_of(data).prior(counts[:, visible]), visible)
    return {"shares": shares, "agreement": agreement}
