"""The vote model for a scale.

An assessor either guesses, or gives the step nearest to the item's score + their leniency + normal noise. Guesses give
the noise heavy tails, so neither a careless assessor nor a wild value drags a score along. An item's class is the step
nearest to its score, and w(i,y) is the mean likelihood of its ratings over a few points within step y.
"""

from functools import partial

import numpy as np
from scipy.special import ndtr

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.em import LEAST_PRIOR, VoteWeights
from mlabel_core.inference.votes.confusion import Cells, normalise, of_votes, ruled_out
from mlabel_core.inference.votes.priors import pinned_prior
from mlabel_core.support.arrays import Bools, Floats, Ints

LEAST_POINTS = 25
# Leniency and noise move slowly under EM, and where assessors are few, refitting them costs less than an E-step.
INNER_STEPS, MOST_INNER_CELLS = 4, 200_000


def wild_steps(values: Floats, votes: Floats) -> Bools:
    """Returns a mask of the steps that lie beyond the middle 80% of the ratings by over three times its width."""
    low, high = np.quantile(values, [0.1, 0.9], weights=votes + 1e-3, method="inverted_cdf")
    reach = 3 * max(high - low, 2 * np.quantile(np.diff(np.unique(values)), 0.5, method="lower"))
    is_wild: Bools = (values < low - reach) | (values > high + reach)
    return is_wild


class Ratings:
    """Learns each assessor's `leniency`, `noise` (a variance) and `guessing` from items that somebody else rated too.

    `classes` are those on the scale, and `positions` where they lie, rising. `weights` are the votes' exponents.
    `is_wild` marks the steps that are left out of the ratings' `ends`, `centre` and `variance`.
    `shared_error` is the variance of the mean leniency of so few assessors, which is in every score alike.
    """

    def __init__(self, data: Dataset, classes: Ints, positions: Floats, is_wild: Bools, weights: Floats) -> None:
        self.is_wild, self.ends = is_wild, positions[~is_wild][[0, -1]]
        self.start, self.classes, self.positions, self._data = pinned_prior(data), classes, positions, data
        self._cells, self._weights = Cells(data), weights
        self._votes, self._vote_shares = self._cells.weighted(weights), self.start[:, classes].sum(axis=1)
        self.per_item = np.bincount(data.votes.item, weights, len(data.items)) * self._vote_shares
        self._teaching = np.where(data.pinned, 1, (self.per_item - 1).clip(0, 1))[:, None]

        distinct, place = np.unique(positions, return_inverse=True)
        gaps = np.diff(distinct)
        widths = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))[place]
        widths[[0, -1]] = widths[[1, -2]]
        n_points = -(-LEAST_POINTS // len(classes))
        self._points = (positions[:, None] + widths[:, None] * ((np.arange(n_points) + 0.5) / n_points - 0.5)).ravel()
        self.rounding = float(np.median(widths) ** 2 / 12)
        self._least_variance = self.rounding / n_points**2
        # Several spellings of one number still get some width each.
        middles = (positions[1:] + positions[:-1]) / 2 + 1e-6 * gaps.min() * np.arange(len(positions) - 1)
        self._edges = np.concatenate([[-1e6], middles, [1e6]])

        self._shares = data.counts.sum(axis=0)[classes] + 1e-3
        self._shares /= self._shares.sum()
        usual = self._shares * ~self.is_wild
        self.centre = float(np.average(positions, weights=usual))
        self.variance = float(np.average((positions - self.centre) ** 2, weights=usual)) + self.rounding

        step = np.full(len(data.classes), -1)
        step[classes] = np.arange(len(classes))
        self._rated = np.flatnonzero(step[self._cells.said] >= 0)
        self._step, self._assessor = step[self._cells.said[self._rated]], self._cells.assessor[self._rated]
        self.leniency = np.zeros(self._cells.by_assessor.shape[0])
        self.noise = np.full_like(self.leniency, hyperpriors.NOISE.mean * self.variance)
        self.guessing = np.full_like(self.leniency, 1 - hyperpriors.COMPETENCE.mean)
        self._leniency_variance = hyperpriors.LENIENCY.mean * self.variance
        self._guesses = self._shares[self._step]
        self._leniency_error, self.shared_error = np.zeros_like(self.leniency), 0.0
        self._rate()
        self._weigh()

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns the items' vote weights, after refitting each assessor's leniency, noise and guessing."""
        seen = self._cells.of_single_answer.T @ self._votes.sums(self._on_points(posterior) * self._teaching)
        for _ in range(int(np.clip(MOST_INNER_CELLS // self._rates.size, 1, INNER_STEPS))):
            self._learn(seen[self._rated])
            self._rate()
        log_weights = self._with_other_classes(self._weigh(), posterior.mean(axis=0) + 1e-12)
        prior = log_weights.copy(order="F")
        log_total = sum(normalise(prior, ruled_out(self._data, self.start)))
        return VoteWeights(prior, log_total, partial(self._of_votes, self._log_rates, log_weights))

    def scores(self, posterior: Floats) -> tuple[Floats, Floats]:
        """Returns the posterior mean and variance of each item's score."""
        possible = posterior + LEAST_PRIOR
        # A wild step lies so far out that the least chance of it would move the scores of items without such a rating.
        wild = self.classes[self.is_wild]
        possible[:, wild] *= self.start[:, wild] > 0
        shares, n_points = self._on_points(possible), len(self._points) // len(self.classes)
        points = np.where(self.is_wild.repeat(n_points), self.positions.repeat(n_points), self._points.clip(*self.ends))
        shares /= shares.sum(axis=1, keepdims=True)
        mean = shares @ points
        variance = shares @ self._points**2 - 2 * mean * (shares @ self._points) + mean**2
        return mean, np.maximum(variance, 0) + self._least_variance

    def of_steps(self, votes: Ints, log_rates: Floats | None = None) -> Floats:
        """Returns these ratings' log likelihoods under each class, each averaged over the step's points."""
        rates = np.exp(self._log_rates if log_rates is None else log_rates)
        rates = rates.reshape(len(rates), len(self.classes), -1).mean(axis=2)
        return of_votes(np.log(rates), self._cells.answer_of_vote, self._weights, votes)

    def _on_points(self, posterior: Floats) -> Floats:
        """Returns each item's posterior over the points within the steps."""
        return posterior[:, self.classes].repeat(len(self._points) // len(self.classes), axis=1) * self._within

    def _weigh(self) -> Floats:
        """Returns the log likelihood of each item's ratings, with shape (items, steps)."""
        rates = np.ones((len(self._cells.said), len(self._points)))
        rates[self._rated] = self._rates
        self._log_rates, n_items = np.log(self._cells.of_answer @ rates), len(self.start)
        within = np.ascontiguousarray(self._votes.times(self._log_rates)).reshape(n_items * len(self.classes), -1)
        log_likelihood = softmax_in_place(within).reshape(n_items, -1)
        self._within = within.reshape(n_items, -1)
        return log_likelihood

    def _rate(self) -> None:
        """Works out P(rating | score) and its parts, with a row for each rating that an assessor has given."""
        own = self._assessor[:, None]
        self._deviation = np.sqrt(self.noise + self._leniency_error)[own]
        edges = self._edges[[self._step, self._step + 1]][..., None] - self.leniency[own]
        self._z = (edges - self._points) / self._deviation
        below, above = ndtr(self._z)
        self._mass = np.maximum(above - below, 1e-12)
        self._guessed = self.guessing[own] * self._guesses[:, None]
        self._rates = (1 - self.guessing[own]) * self._mass + self._guessed

    def _learn(self, seen: Floats) -> None:
        """Refits the assessors, given how often each gave each rating at each point.

        The error of a rating that is no guess has a truncated normal distribution.
        """

        def total(values: Floats) -> Floats:
            return np.bincount(self._assessor, values.sum(axis=1), len(self.leniency)).astype(float)

        guessed = seen * self._guessed / self._rates
        n_guessed, n_rated = total(guessed), total(seen - guessed)
        density, share = np.exp(-(self._z**2) / 2), (seen - guessed) / self._mass / np.sqrt(2 * np.pi)
        errors = total(share * self._deviation * (density[0] - density[1]))
        squares = total(
            (seen - guessed + share * (self._z[0] * density[0] - self._z[1] * density[1])) * self._deviation**2
        )

        ratio, assumed = self.noise / self._leniency_variance, hyperpriors.LENIENCY
        leniency = (n_rated * self.leniency + errors) / (n_rated + ratio)
        # Each assessor's say in the scale's zero is their Fisher information, so that careless ones cannot move it.
        say = total((seen - guessed) * ((density[0] - density[1]) / self._mass / self._deviation) ** 2) + 1e-9
        say /= say.sum()
        determined, shift = n_rated / (n_rated + ratio), say @ leniency
        leniency -= shift
        squared = len(say) * say @ leniency**2 + assumed.weight * assumed.mean * self.variance
        self._leniency_variance = float(squared / ((len(say) - 1) * say @ determined + assumed.weight))
        self._leniency_error = self._leniency_variance * (1 - determined) * (len(leniency) > 1)
        self.shared_error = float(self._leniency_variance * (say @ say)) if len(say) > 1 else 0.0
        # Only known answers can show that the whole crowd is lenient.
        n_known = (self._data.pinned & (self.per_item > 0)).sum()
        self.leniency = leniency + shift * n_known / (n_known + hyperpriors.NOISE.weight)

        assumed = hyperpriors.NOISE
        crowd = (squares.sum() + assumed.weight * assumed.mean * self.variance) / (n_rated.sum() + assumed.weight)
        pseudo_ratings = assumed.weight + hyperpriors.SHRINKAGE_PER_RATING * n_rated
        self.noise = np.maximum((squares + pseudo_ratings * crowd) / (n_rated + pseudo_ratings), self._least_variance)
        assumed = hyperpriors.GUESSING
        self.guessing = (n_guessed + assumed.weight * assumed.mean) / (n_guessed + n_rated + assumed.weight)
        pseudo_guesses = hyperpriors.PSEUDO_GUESSES_PER_STEP * len(self.classes)
        guesses = guessed.sum(axis=1) + pseudo_guesses * self._shares[self._step]
        self._guesses = guesses / (n_guessed[self._assessor] + pseudo_guesses)

    def _with_other_classes(self, log_likelihood: Floats, prevalence: Floats) -> Floats:
        """Returns log w. A class off the scale, such as "n/a", is weighted so as to keep its share of the votes."""
        softmax_in_place(likelihood := log_likelihood)
        is_open = self._data.pinned | (self._data.votes_per_item == 0)
        shares = np.where(is_open[:, None], prevalence, self.start)
        weights = shares / prevalence
        on_scale = shares[:, self.classes].sum(axis=1) / (likelihood @ prevalence[self.classes])
        weights[:, self.classes] = likelihood * on_scale[:, None]
        return np.log(np.maximum(weights, LEAST_PRIOR))

    def _of_votes(self, log_rates: Floats, log_weights: Floats, votes: Ints) -> Floats:
        """Returns each rating's log likelihood under each class, plus an equal part of the rest of its item's log w."""
        own = np.zeros((len(votes), log_weights.shape[1]))
        own[:, self.classes] = self.of_steps(votes, log_rates)
        rated, row, n_votes = np.unique(self._data.votes.item[votes], return_inverse=True, return_counts=True)
        rest = log_weights[rated]
        np.subtract.at(rest, row, own)
        own += (rest / n_votes[:, None])[row]
        return own
