"""What the votes' agreement says of the crowd, and the prior π that follows from it."""

from dataclasses import dataclass, replace

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.gold_only import narrowed, padded, visible_classes
from mlabel_core.inference.votes.priors import pinned_prior, prior_from_counts
from mlabel_core.support.arrays import Floats
from mlabel_core.support.memo import kept_with


@dataclass(frozen=True)
class Crowd:
    """An assessor recognises the class with the probability `competence`, and otherwise guesses by the votes' `shares`.

    `pairs` is how many independent pairs of votes on one item the competence rests on.
    """

    shares: Floats
    competence: float
    pairs: float

    @classmethod
    def of(cls, data: Dataset) -> "Crowd":
        """Returns the crowd behind the votes.

        Two assessors agree beyond chance when neither guesses, so competence is the root of Fleiss' kappa.
        """
        totals = data.informed @ pinned_prior(data) + 1
        shares = totals / totals.sum()
        single = replace(data, votes=data.single_votes) if data.votes.class_sets else data
        counts, size = single.counts, single.votes_per_item
        agreeing = np.maximum(np.einsum("ik,ik->i", counts, counts) - size, 0) / np.maximum(size - 1, 1)
        pairs, chance = float(size[size >= 2].sum() / 2), float(shares @ shares)
        beyond_chance = (agreeing[size >= 2].sum() / 2 - chance * pairs) / max(1 - chance, 1e-12)
        assumed = hyperpriors.COMPETENCE
        kappa = (beyond_chance + assumed.weight * assumed.mean**2) / (pairs + assumed.weight)
        return cls(shares, max(float(np.sqrt(np.clip(kappa, 0, 1 - 1e-9))), hyperpriors.LEAST_COMPETENCE), pairs)

    @property
    def confusion(self) -> Floats:
        """Returns P(vote, true class), with a row for each class voted for."""
        guessed = (1 - self.competence) * np.outer(self.shares, self.shares)
        return guessed + self.competence * np.diag(self.shares)

    @property
    def accuracy(self) -> float:
        """Returns the probability that a vote is right."""
        return self.competence + (1 - self.competence) * float(self.shares @ self.shares)

    def prior(self, counts: Floats) -> Floats:
        """Returns π for each row of counts: their likelihood under each class, rescaled to sum to 1.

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


def priors_both_ways(data: Dataset, counts: Floats, smoothing: float = 0, sharpness: float = 1) -> dict[str, Floats]:
    """Returns π under the keys "shares" and "agreement", for rows of counts that have a column for each class."""
    shares, visible = prior_from_counts(counts, smoothing, sharpness), visible_classes(data)
    if data.is_candidates:
        return {"shares": shares, "agreement": shares}
    return {"shares": shares, "agreement": padded(_crowd(data).prior(counts[:, visible]), visible)}


def agreement_assumption(data: Dataset) -> str:
    """Returns plain sentences that say what the prior from agreement assumes about these votes."""
    if data.is_candidates:
        return "The file lists candidates, which have no agreement to measure, so π comes from their shares."
    crowd = _crowd(data)
    if crowd.pairs >= hyperpriors.COMPETENCE.weight:
        basis = "Going by how often the assessors agree, π takes"
    else:
        basis = f"{'Few items have' if crowd.pairs else 'No item has'} two votes to compare, so π assumes"
    # π also allows for items that mislead the whole crowd, which is like a lower competence.
    accuracy = replace(crowd, competence=crowd.competence * (1 - hyperpriors.MISLEADING_SHARE)).accuracy
    return (
        f"{basis} a vote to be right about {accuracy:.0%} of the time. Each further vote on an item "
        "counts for less, since assessors err together, and no class is ruled out."
    )


def _crowd(data: Dataset) -> Crowd:
    """Returns the crowd behind the data's votes, worked out once for each Dataset."""
    return kept_with(data, "crowd", lambda: Crowd.of(narrowed(data)))
