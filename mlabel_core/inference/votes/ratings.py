"""The vote model for a scale.

An assessor either guesses, or gives the step nearest to the item's score + their leniency + normal noise. Guesses give
the noise heavy tails, so neither a careless assessor nor a wild value drags a score along. An item's class is the step
nearest to its score, and w(i,y) is the mean likelihood of its ratings over a few points within step y.
"""

from functools import partial

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.scales import Scale
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.blocks import softmax, softmax_in_place
from mlabel_core.inference.em import LEAST_PRIOR, VoteWeights
from mlabel_core.inference.votes.confusion import AssessorModel, log_weights_of_votes
from mlabel_core.support.arrays import Bools, Floats, Ints

LEAST_POINTS = 25
# Leniency and noise move slowly under EM, and where assessors are few, refitting them costs less than an E-step.
INNER_STEPS, MOST_INNER_CELLS = 4, 200_000


class Ratings(AssessorModel):
    """Learns each assessor's `leniency`, `noise` (a variance) and `guessing` from items that somebody else rated too.

    Attributes:
        classes, positions: the classes that are steps of the scale, and where each lies, rising from 0 to 1.
        is_wild: marks the steps that are left out of the ratings' `ends`, `centre` and `variance`.
        per_item: each item's number of independent ratings on the scale.
        rounding: the variance that rounding to a step adds to a rating.
        shared_error: the variance of the mean leniency of so few assessors, which is in every score alike.
    """

    def __init__(self, data: Dataset, weights: Floats, scale: Scale) -> None:
        super().__init__(data, weights)
        self.classes = scale.classes
        times_given = data.counts.sum(axis=0)[scale.classes] + 1e-3
        self.positions, self.is_wild = _place_steps(scale, times_given)
        self._lay_out_points()
        self.per_item = np.bincount(data.votes.item, weights, len(data.items)) * self.start[:, self.classes].sum(axis=1)
        self._teaching = np.where(data.pinned, 1, (self.per_item - 1).clip(0, 1))[:, None]

        self._shares = times_given / times_given.sum()
        usual = times_given * ~self.is_wild
        self.ends = self.positions[~self.is_wild][[0, -1]]
        self.centre = float(np.average(self.positions, weights=usual))
        self.variance = float(np.average((self.positions - self.centre) ** 2, weights=usual)) + self.rounding

        # The cells whose class is on the scale, with each one's step and assessor.
        step = np.full(len(data.classes), -1)
        step[self.classes] = np.arange(len(self.classes))
        self._rated = np.flatnonzero(step[self.said] >= 0)
        self._step = step[self.said[self._rated]]
        self._rater = self.assessor[self._rated]

        self.leniency = np.zeros(self.assessor.max() + 1)
        self.noise = np.full_like(self.leniency, hyperpriors.NOISE.mean * self.variance)
        self.guessing = np.full_like(self.leniency, 1 - hyperpriors.COMPETENCE.mean)
        self._guesses = self._shares[self._step]
        self._leniency_variance = hyperpriors.LENIENCY.mean * self.variance
        self._leniency_error, self.shared_error = np.zeros_like(self.leniency), 0.0
        self._update_rates()
        self._weigh_items()

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns a `VoteWeights`, which holds each item's prior from its ratings, after refitting each assessor's
        leniency, noise and guessing.
        """
        seen = self.cell_of_single_answer.T @ self.votes.sums(self._on_points(posterior) * self._teaching)
        for _ in range(int(np.clip(MOST_INNER_CELLS // self._rates.size, 1, INNER_STEPS))):
            self._refit_assessors(seen[self._rated])
            self._update_rates()
        log_weights = self._with_other_classes(self._weigh_items(), posterior.mean(axis=0) + 1e-12)
        prior = log_weights.copy(order="F")
        return VoteWeights(prior, self.normalise(prior), partial(self._of_votes, self._log_rates, log_weights))

    def scores(self, posterior: Floats) -> tuple[Floats, Floats]:
        """Returns two arrays by item: the posterior mean of the item's score, and its variance."""
        possible = posterior + LEAST_PRIOR
        # A wild step lies so far out that the least chance of it would move the scores of items without such a rating.
        wild = self.classes[self.is_wild]
        possible[:, wild] *= self.start[:, wild] > 0
        shares = self._on_points(possible)
        shares /= shares.sum(axis=1, keepdims=True)
        step = self._step_of_point
        mean = shares @ np.where(self.is_wild[step], self.positions[step], self._points.clip(*self.ends))
        variance = shares @ self._points**2 - 2 * mean * (shares @ self._points) + mean**2
        return mean, np.maximum(variance, 0) + self._least_variance

    def of_steps(self, votes: Ints, log_rates: Floats | None = None) -> Floats:
        """Returns these ratings' log likelihoods, ratings × steps of the scale, each averaged over a few possible true
        scores within the step.
        """
        rates = np.exp(self._log_rates if log_rates is None else log_rates)
        rates = rates.reshape(len(rates), len(self.classes), -1).mean(axis=2)
        return log_weights_of_votes(np.log(rates), self.answer_of_vote, self.weights, votes)

    def _lay_out_points(self) -> None:
        """Sets the edges between the steps, and spreads the points at which a score may lie evenly within each step."""
        positions = self.positions
        n_points = -(-LEAST_POINTS // len(self.classes))
        distinct, place = np.unique(positions, return_inverse=True)
        gaps = np.diff(distinct)
        widths = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))[place]
        widths[[0, -1]] = widths[[1, -2]]
        self._points = (positions[:, None] + widths[:, None] * ((np.arange(n_points) + 0.5) / n_points - 0.5)).ravel()
        self._step_of_point = np.arange(len(positions)).repeat(n_points)
        self.rounding = float(np.median(widths) ** 2 / 12)
        self._least_variance = self.rounding / n_points**2
        # Several spellings of one number still get some width each.
        middles = (positions[1:] + positions[:-1]) / 2 + 1e-6 * gaps.min() * np.arange(len(positions) - 1)
        self._edges = np.concatenate([[-1e6], middles, [1e6]])

    def _on_points(self, posterior: Floats) -> Floats:
        """Returns the posterior on a finer grid, with a few points within each step of the rating scale, as an array of
        items × points.
        """
        return posterior[:, self.classes].repeat(len(self._points) // len(self.classes), axis=1) * self._within

    def _weigh_items(self) -> Floats:
        """Returns the log likelihood of each item's ratings, items × steps, and stores its spread within each step."""
        rates = np.ones((len(self.said), len(self._points)))
        rates[self._rated] = self._rates
        self._log_rates, n_items = np.log(self.cells_of_answer @ rates), len(self.start)
        within = np.ascontiguousarray(self.votes.times(self._log_rates)).reshape(n_items * len(self.classes), -1)
        log_likelihood = softmax_in_place(within).reshape(n_items, -1)
        self._within = within.reshape(n_items, -1)
        return log_likelihood

    def _update_rates(self) -> None:
        """Stores P(rating | score) and its parts, with a row for each rating that an assessor has given."""
        from scipy.special import ndtr  # Slow to load, and no other method needs it.

        own = self._rater[:, None]
        self._deviation = np.sqrt(self.noise + self._leniency_error)[own]
        edges = self._edges[[self._step, self._step + 1]][..., None] - self.leniency[own]
        self._z = (edges - self._points) / self._deviation
        below, above = ndtr(self._z)
        self._mass = np.maximum(above - below, 1e-12)
        self._guessed = self.guessing[own] * self._guesses[:, None]
        self._rates = (1 - self.guessing[own]) * self._mass + self._guessed

    def _refit_assessors(self, seen: Floats) -> None:
        """Refits each assessor's leniency, noise and guessing, given how often each gave each rating at each point.

        The error of a rating that is no guess has a truncated normal distribution.
        """

        def total(values: Floats) -> Floats:
            """Returns each assessor's sum of the values, which have a row for each rating that the assessor gave."""
            return np.bincount(self._rater, values.sum(axis=1), len(self.leniency)).astype(float)

        guessed = seen * self._guessed / self._rates
        rated = seen - guessed
        n_guessed, n_rated = total(guessed), total(rated)
        density = np.exp(-(self._z**2) / 2) / np.sqrt(2 * np.pi) / self._mass
        mean_z = density[0] - density[1]
        mean_square_z = 1 + self._z[0] * density[0] - self._z[1] * density[1]
        errors = total(rated * mean_z * self._deviation)
        squares = total(rated * mean_square_z * self._deviation**2)

        ratio, assumed = self.noise / self._leniency_variance, hyperpriors.LENIENCY
        leniency = (n_rated * self.leniency + errors) / (n_rated + ratio)
        # Each assessor's say in the scale's zero is their Fisher information, so that careless ones cannot move it.
        say = 2 * np.pi * total(rated * (mean_z / self._deviation) ** 2) + 1e-9
        say /= say.sum()
        determined, shift = n_rated / (n_rated + ratio), say @ leniency
        leniency -= shift
        squared = len(say) * say @ leniency**2 + assumed.weight * assumed.mean * self.variance
        self._leniency_variance = float(squared / ((len(say) - 1) * say @ determined + assumed.weight))
        if len(say) > 1:
            self._leniency_error = self._leniency_variance * (1 - determined)
            self.shared_error = float(self._leniency_variance * (say @ say))
        # Only known answers can show that the whole crowd is lenient.
        n_known = (self.data.pinned & (self.per_item > 0)).sum()
        self.leniency = leniency + shift * n_known / (n_known + hyperpriors.NOISE.weight)

        assumed = hyperpriors.NOISE
        crowd = (squares.sum() + assumed.weight * assumed.mean * self.variance) / (n_rated.sum() + assumed.weight)
        pseudo_ratings = assumed.weight + hyperpriors.SHRINKAGE_PER_RATING * n_rated
        self.noise = np.maximum((squares + pseudo_ratings * crowd) / (n_rated + pseudo_ratings), self._least_variance)

        assumed = hyperpriors.GUESSING
        self.guessing = (n_guessed + assumed.weight * assumed.mean) / (n_guessed + n_rated + assumed.weight)
        pseudo_guesses = hyperpriors.PSEUDO_GUESSES_PER_STEP * len(self.classes)
        guesses = guessed.sum(axis=1) + pseudo_guesses * self._shares[self._step]
        self._guesses = guesses / (n_guessed[self._rater] + pseudo_guesses)

    def _with_other_classes(self, log_likelihood: Floats, prevalence: Floats) -> Floats:
        """Returns the log weights, items × classes, that each item's votes give to all the classes. A class off the
        scale, such as "n/a", keeps its share of an item's votes.
        """
        likelihood = softmax(log_likelihood)
        is_open = self.data.pinned | (self.data.votes_per_item == 0)
        shares = np.where(is_open[:, None], prevalence, self.start)
        weights = shares / prevalence
        on_scale = shares[:, self.classes].sum(axis=1) / (likelihood @ prevalence[self.classes])
        weights[:, self.classes] = likelihood * on_scale[:, None]
        return np.log(np.maximum(weights, LEAST_PRIOR))

    def _of_votes(self, log_rates: Floats, log_weights: Floats, votes: Ints) -> Floats:
        """Returns these ratings' log weights, ratings × classes: each rating's own log likelihood, plus an equal
        part of the rest of its item's log w.
        """
        own = np.zeros((len(votes), log_weights.shape[1]))
        own[:, self.classes] = self.of_steps(votes, log_rates)
        rated, row, n_votes = np.unique(self.data.votes.item[votes], return_inverse=True, return_counts=True)
        rest = log_weights[rated]
        np.subtract.at(rest, row, own)
        own += (rest / n_votes[:, None])[row]
        return own


def _place_steps(scale: Scale, times_given: Floats) -> tuple[Floats, Bools]:
    """Returns two arrays by step of the rating scale: its position from 0 to 1, and whether it is wild, or an outlier.

    A wild step lies beyond the middle 80% of the ratings by over three times its width.
    """
    # Rescaled, so that no square of a huge or tiny rating leaves the range of floats.
    values = scale.values / np.abs(scale.values).max()
    gaps = np.diff(values)
    usual_gap = np.quantile(gaps[gaps > 0], 0.5, method="lower")
    low, high = np.quantile(values, [0.1, 0.9], weights=times_given, method="inverted_cdf")
    reach = 3 * max(high - low, 2 * usual_gap)
    is_wild = (values < low - reach) | (values > high + reach)
    if scale.level == "ordinal":
        gaps = np.where(is_wild[1:] | is_wild[:-1], gaps, usual_gap)
    return np.append(0, gaps.cumsum()) / gaps.sum(), is_wild
