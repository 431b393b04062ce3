"""The vote model for a scale: rating = the item's score + the assessor's leniency + normal noise.

An item's class is the step nearest to its score, which within a step is as likely anywhere. So w(i,y) is the mean
likelihood of the item's ratings over step y, and the score given the class is a truncated normal.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.em import VoteWeights
from mlabel_core.inference.votes.confusion import normalise, ruled_out
from mlabel_core.inference.votes.priors import pinned_prior
from mlabel_core.support.arrays import Floats, Ints

# The shares of the ratings' variance that are taken for noise and for leniency until overlapping ratings show them.
ASSUMED_NOISE, ASSUMED_LENIENCY = 0.4, 0.1
# Pseudo-ratings behind the crowd's noise, and behind it as each assessor's and each item's own.
PSEUDO_RATINGS = 10.0
PSEUDO_ASSESSORS = 2.0
# More for each real rating. Two assessors who err alike would otherwise pass for flawless.
SHRINKAGE_PER_RATING = 0.2
LEAST_MASS = 1e-200


@dataclass(frozen=True, eq=False)
class Steps:
    """The classes on the scale, lowest first, where each lies, and the `edges` of the scores nearest to each."""

    classes: Ints
    positions: Floats
    edges: Floats

    @classmethod
    def at(cls, classes: Ints, positions: Floats) -> "Steps":
        """`positions` rise, and at least two differ."""
        half = np.median(np.diff(np.unique(positions))) / 2
        # Several spellings of one number still get some width each.
        positions = positions + 1e-6 * half * np.arange(len(positions))
        middles = (positions[1:] + positions[:-1]) / 2
        edges = np.concatenate([[positions[0] - half], middles, [positions[-1] + half]])
        return cls(classes, positions, edges)

    def mean_rating(self, scores: Floats, deviation: float) -> Floats:
        """Ratings cannot pass the ends of the scale, so noise draws their mean inwards."""
        z = np.array([self.positions[0] - scores, scores - self.positions[-1]]) / deviation
        below, above = deviation * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
        return np.asarray(scores + below - above)

    def blurred(self, deviation: float) -> "Steps":
        """The same steps with their edges as mean ratings. Each end reaches as far outwards as it does inwards."""
        inner = self.mean_rating(self.edges[1:-1], deviation)
        lowest, highest = 2 * self.mean_rating(self.positions[[0, -1]], deviation) - inner[[0, -1]]
        return replace(self, edges=np.concatenate([[lowest], inner, [highest]]))

    def mass(self, mean: Floats, variance: Floats) -> Floats:
        """Shape (items, steps): how much of each item's normal distribution falls on each step."""
        z = (self.edges - mean[:, None]) / np.sqrt(variance)[:, None]
        tail, is_above = ndtr(-np.abs(z)), z > 0
        mass: Floats = np.diff(np.where(is_above, -tail, tail)) + np.diff(is_above)
        return np.maximum(mass, LEAST_MASS)

    def moments(self, shares: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of a score that has these `shares` of the steps, and is normal within each."""
        deviation = np.sqrt(variance)[:, None]
        z = (self.edges - mean[:, None]) / deviation
        density, mass = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), self.mass(mean, variance)
        shift = -np.diff(density) / mass
        within = (deviation**2 * (1 - np.diff(z * density) / mass - shift**2)).clip(0, np.diff(self.edges) ** 2 / 12)
        means = (mean[:, None] + deviation * shift).clip(self.edges[:-1], self.edges[1:])
        shares = (shares + LEAST_MASS) / (shares + LEAST_MASS).sum(axis=1, keepdims=True)
        overall = (shares * means).sum(axis=1)
        return overall, (shares * (within + (means - overall[:, None]) ** 2)).sum(axis=1)


class Ratings:
    """Learns `leniency` and `noise` (a variance) for each assessor, from the items that somebody else rated too.

    `weights` are the votes' exponents. A vote for a set of classes is a rating at their mean.
    """

    def __init__(self, data: Dataset, steps: Steps, weights: Floats) -> None:
        self.start, self.steps, self._even_steps, self._data = pinned_prior(data), steps, steps, data
        votes, members = data.votes, data.membership[:, steps.classes]
        on_scale = members.sum(axis=1)[votes.choice]
        self._rating = (members @ steps.positions)[votes.choice] / np.maximum(on_scale, 1)
        self._assessor = np.zeros(len(votes), np.intp) if votes.assessor is None else votes.assessor
        self._weights = weights * (on_scale > 0)
        self.per_item = self._by_item(self._weights)
        self._teaching = self._weights * np.where(data.pinned, 1, (self.per_item - 1).clip(0, 1))[votes.item]

        self.centre = float(np.average(self._rating, weights=self._weights))
        self._rounding = float(np.median(np.diff(steps.edges)) ** 2 / 12)
        self.variance = float(np.average((self._rating - self.centre) ** 2, weights=self._weights)) + self._rounding
        n_assessors = int(self._assessor.max()) + 1
        self.leniency, self._leniency_error = np.zeros(n_assessors), np.zeros(n_assessors)
        self.noise = np.full(n_assessors, ASSUMED_NOISE * self.variance)
        self.leniency_variance = ASSUMED_LENIENCY * self.variance
        self._pool()

    def refit(self, posterior: Floats) -> VoteWeights:
        self._learn(*self.scores(posterior))
        self._pool()
        self.steps = self._even_steps.blurred(self.deviation)
        log_weights = self._log_weights(posterior.mean(axis=0) + 1e-12)
        prior = log_weights.copy(order="F")
        log_total = sum(normalise(prior, ruled_out(self._data, self.start)))
        parts = self._data.votes.item, self._adjusted, self._precision, self.steps, log_weights
        return VoteWeights(prior, log_total, partial(_of_votes, *parts))

    @property
    def deviation(self) -> float:
        """Of a random assessor's rating from the item's score."""
        return float(np.sqrt(np.median(self.noise) + self.leniency.var()))

    @property
    def shared_error(self) -> float:
        """The variance of the mean leniency of so few assessors, which is in every score alike."""
        n_assessors = len(self.leniency)
        return float(self.leniency_variance / n_assessors * (n_assessors > 1))

    def scores(self, posterior: Floats) -> tuple[Floats, Floats]:
        """Each item's posterior mean and variance."""
        return self.steps.moments(posterior[:, self.steps.classes], self.mean, self._error)

    def _learn(self, score: Floats, uncertainty: Floats) -> None:
        """Each variance is a sum of squares over the degrees of freedom that the estimates leave (MacKay 1992)."""
        item, own = self._data.votes.item, self._assessor
        leverage = uncertainty[item] * self._precision / np.maximum(self._data.votes.weight, 1)
        residual, free = self._rating - score[item], (1 - leverage).clip(0.05, 1)
        n_rated, n_free, ratio = self._by_assessor(1), self._by_assessor(free), self.noise / self.leniency_variance
        leniency, determined = self._by_assessor(residual) / (n_rated + ratio), n_free / (n_free + ratio)
        leniency -= leniency.mean()
        assumed = PSEUDO_ASSESSORS * ASSUMED_LENIENCY * self.variance
        n_determined = determined.sum() * (1 - 1 / len(leniency))
        self.leniency_variance = (leniency @ leniency + assumed) / (n_determined + PSEUDO_ASSESSORS)
        self._leniency_error = self.leniency_variance * (1 - determined) * (len(leniency) > 1)

        # Only known answers can show that the whole crowd is lenient.
        known = self._weights * self._data.pinned[item] / np.maximum(self.per_item, 1)[item]
        self.leniency = leniency + known @ (residual - leniency[own]) / (known.sum() + PSEUDO_RATINGS)

        squares, freedom = (
            self._by_assessor((residual - self.leniency[own]) ** 2),
            n_free * (1 - 1 / (n_free + ratio + 1)),
        )
        crowd = (squares.sum() + PSEUDO_RATINGS * ASSUMED_NOISE * self.variance) / (freedom.sum() + PSEUDO_RATINGS)
        pseudo_ratings = PSEUDO_RATINGS + SHRINKAGE_PER_RATING * freedom
        self.noise = np.maximum((squares + pseudo_ratings * crowd) / (freedom + pseudo_ratings), self._rounding)

    def _pool(self) -> None:
        """Each item's ratings as one normal likelihood, which is the wider the more they scatter."""
        item = self._data.votes.item
        self._adjusted = self._rating - self.leniency[self._assessor]
        self._precision = self._weights / (self.noise + self._leniency_error)[self._assessor]
        vague = 1e-4 / self.variance
        total = self._by_item(self._precision) + vague
        self.mean = (self._by_item(self._precision * self._adjusted) + vague * self.centre) / total
        scatter = self._by_item(self._precision * (self._adjusted - self.mean[item]) ** 2)
        self._error = (scatter + PSEUDO_RATINGS) / (np.maximum(self.per_item - 1, 0) + PSEUDO_RATINGS) / total

    def _log_weights(self, prevalence: Floats) -> Floats:
        """A class off the scale, such as "n/a", gets the weight that leaves it its share of the item's votes."""
        on_scale = self.steps.classes
        likelihood = self.steps.mass(self.mean, self._error) / np.diff(self.steps.edges)
        shares = pinned_prior(self._data)
        is_open = self._data.pinned | (self._data.votes_per_item == 0)
        shares[is_open] = prevalence
        weights = shares / prevalence
        scale = shares[:, on_scale].sum(axis=1) / (likelihood @ prevalence[on_scale])
        weights[:, on_scale] = likelihood * scale[:, None]
        return np.log(np.maximum(weights, LEAST_MASS))

    def _by_item(self, values: Floats) -> Floats:
        return np.bincount(self._data.votes.item, values, len(self._data.items)).astype(float)

    def _by_assessor(self, values: Floats | float) -> Floats:
        return np.bincount(self._assessor, self._teaching * values).astype(float)


def _of_votes(
    items: Ints, adjusted: Floats, precision: Floats, steps: Steps, log_weights: Floats, votes: Ints
) -> Floats:
    """Each rating's normal log likelihood, and an equal part of what its item's weights add to those."""
    own = np.zeros((len(votes), log_weights.shape[1]))
    own[:, steps.classes] = -precision[votes, None] * (adjusted[votes, None] - steps.positions) ** 2 / 2
    rated, row, n_votes = np.unique(items[votes], return_inverse=True, return_counts=True)
    rest = log_weights[rated]
    np.subtract.at(rest, row, own)
    own += (rest / n_votes[:, None])[row]
    return own
