"""A mixture of Dirichlet-multinomials, fitted by empirical Bayes. Arrays have a row an item.

    component   c_i ~ Categorical(softmax(log weights + prediction_weight × log prediction_i))
    opinions    θ_i ~ Dirichlet(pseudo_counts[c_i])
    counts      n_i ~ Multinomial(θ_i)

One component is the plain Dirichlet-multinomial. With one for each class, a vote also speaks for the classes that
tend to share items with its own, such as the neighbouring ratings. All components have the same concentration. A
prediction from the item's features is optional.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse
from scipy.special import digamma, gammaln, log_softmax

from mlabel_core.data.dataset import Votes
from mlabel_core.inference.blocks import softmax, softmax_in_place
from mlabel_core.support.arrays import Floats

# A log-normal prior, which decides the concentration only where items have too few votes to show it.
USUAL_CONCENTRATION, LOG_CONCENTRATION_SPREAD = 2.0, 1.5
_MOST_ITERATIONS = 200
# How far a parameter may move from its start, which keeps the exponentials finite.
_REACH = 15


@dataclass(frozen=True, eq=False)
class Mixture:
    """`log_weights` has shape (components,), up to a constant, and `pseudo_counts` (components, classes)."""

    log_weights: Floats
    pseudo_counts: Floats
    prediction_weight: float

    @property
    def concentration(self) -> float:
        """Returns how many votes the Dirichlet prior is worth, which is the sum of one component's pseudo-counts."""
        return float(self.pseudo_counts[0].sum())

    def responsibilities(self, counts: Floats, log_prediction: Floats | None = None) -> Floats:
        """Returns each component's posterior probability, as an array of items × components."""
        return softmax(self._log_joint(counts, log_prediction))

    def shares(self, counts: Floats, log_prediction: Floats | None = None) -> Floats:
        """Returns each item's expected shares of opinion, items × classes, which are the chances of its next vote."""
        shares: Floats = self.responsibilities(counts, log_prediction) @ self.pseudo_counts + counts
        shares /= self.concentration + counts.sum(axis=1, keepdims=True)
        return shares

    def left_out_chance(self, counts: Floats, log_prediction: Floats | None, votes: Votes, weight: Floats) -> Floats:
        """Returns an array of each vote's chance given its item's other votes. `weight` is what one such vote adds to
        `counts`.
        """
        with_vote = self.pseudo_counts.T[votes.choice] + counts[votes.item, votes.choice][:, None]
        without = np.maximum(with_vote - weight[:, None], 1e-12)
        log_joint = self._log_joint(counts, log_prediction)[votes.item]
        responsibilities = softmax(log_joint + gammaln(without) - gammaln(with_vote))
        others = counts.sum(axis=1)[votes.item] - weight
        chance: Floats = (responsibilities * without).sum(axis=1) / (self.concentration + others)
        return chance

    def _log_joint(self, counts: Floats, log_prediction: Floats | None) -> Floats:
        """Returns an array, items × components, of the log joint probability of an item's counts and a component of the
        mixture, up to a constant.
        """
        log_joint: Floats = self.log_weights + _Cells(counts).log_likelihood(self.pseudo_counts)
        return log_joint if log_prediction is None else log_joint + self.prediction_weight * log_prediction


class _Cells:
    """Counts as their distinct pairs of a class and a number, so that each gamma function is worked out once."""

    def __init__(self, counts: Floats) -> None:
        items, classes = np.nonzero(counts)
        numbers, number = np.unique(counts[items, classes], return_inverse=True)
        pairs, pair = np.unique(number * counts.shape[1] + classes, return_inverse=True)
        self.classes, self.numbers = pairs % counts.shape[1], numbers[pairs // counts.shape[1], None]
        self.of_items = sparse.csr_array((np.ones(len(items)), (items, pair)), shape=(len(counts), len(pairs)))
        self.of_classes = sparse.csr_array(self.classes == np.arange(counts.shape[1])[:, None], dtype=float)

    def log_likelihood(self, pseudo_counts: Floats) -> Floats:
        """Returns an array, items × components, of the log likelihood of an item's counts under a component of the
        mixture, less the terms that all components share.
        """
        prior = pseudo_counts.T[self.classes]
        summed: Floats = self.of_items @ (gammaln(prior + self.numbers) - gammaln(pseudo_counts.T)[self.classes])
        return summed

    def gradient(self, pseudo_counts: Floats, responsibilities: Floats) -> Floats:
        """Returns an array, components × classes, of the expected log likelihood's derivative by each pseudo-count."""
        prior = pseudo_counts.T[self.classes]
        slopes = digamma(prior + self.numbers) - digamma(pseudo_counts.T)[self.classes]
        gradient: Floats = (self.of_classes @ (slopes * (self.of_items.T @ responsibilities))).T
        return gradient


def fit_mixture(counts: Floats, log_prediction: Floats | None = None, *, by_class: bool) -> Mixture:
    """Returns the `Mixture` of Dirichlet-multinomials under which these counts have the highest marginal likelihood,
    with one component or with one for each class.
    """
    n_items, n_classes = counts.shape
    overall = (counts.sum(axis=0) + 1) / (counts.sum() + n_classes)
    # These pseudo-observations keep each component with its own class, and every share above zero.
    anchor = np.full((1, n_classes), 1 / n_classes) + (np.eye(n_classes) if by_class else 0)
    weights, means = (overall, (overall + 2 * np.eye(n_classes)) / 3) if by_class else (np.ones(1), overall[None])
    if log_prediction is None:
        # Equal rows are found by a random projection, which is far quicker than sorting them.
        keys = (counts * np.random.default_rng(0).random(n_classes)).sum(axis=1)
        _, first, repeats = np.unique(keys, return_index=True, return_counts=True)
        predicted: Floats = np.zeros((1, len(weights)))
        counts = counts[first]
    else:
        repeats = np.ones(n_items, int)
        predicted = log_prediction - np.log(weights)
    cells, totals, usual = _Cells(counts), counts.sum(axis=1), np.log(USUAL_CONCENTRATION)

    # The search is over steps from the start, each in units of about the parameter's standard error, which spares
    # most of the iterations. The parameters are those that `parameters` returns, with logits for the shares.
    start = np.r_[usual, float(log_prediction is not None), np.log(weights), np.log(means).ravel()]
    sizes = n_items * weights
    units = np.r_[n_items / 4, n_items / 4, sizes + 1, (sizes[:, None] * means + 1).ravel()] ** -0.5

    def parameters(steps: Floats) -> tuple[float, float, Floats, Floats]:
        """Returns the concentration, the prediction's weight, and the components' log weights and log mean shares."""
        point = start + units * steps
        of_weights, of_means = point[2 : 2 + len(weights)], point[2 + len(weights) :].reshape(means.shape)
        return np.exp(point[0]), point[1], log_softmax(of_weights), log_softmax(of_means, axis=1)

    def loss(steps: Floats) -> tuple[float, Floats]:
        """Returns a pair: minus the log posterior of the parameters at these steps, and its gradient."""
        concentration, prediction_weight, log_weights, log_means = parameters(steps)
        pseudo_counts = concentration * np.exp(log_means)
        log_prior = log_softmax(log_weights + prediction_weight * predicted, axis=1)
        responsibilities = log_prior + cells.log_likelihood(pseudo_counts)
        evidence = softmax_in_place(responsibilities) + gammaln(concentration) - gammaln(concentration + totals)
        distance = (np.log(concentration) - usual) / LOG_CONCENTRATION_SPREAD
        value = repeats @ evidence + (anchor * log_means).sum() + log_weights.sum() - distance**2 / 2

        responsibilities *= repeats[:, None]
        by_prior = responsibilities - repeats[:, None] * np.exp(log_prior)
        by_cell = cells.gradient(pseudo_counts, responsibilities) * pseudo_counts
        shared = concentration * (repeats @ (digamma(concentration) - digamma(concentration + totals)))
        gradient = np.r_[
            by_cell.sum() + shared - distance / LOG_CONCENTRATION_SPREAD,
            (by_prior * predicted).sum(),
            _through_softmax(by_prior.sum(axis=0) + 1, log_weights),
            _through_softmax(by_cell + anchor, log_means).ravel(),
        ]
        return -float(value), -units * gradient

    lowest = np.full(len(start), -_REACH, float)
    lowest[1] = -start[1]  # The prediction's weight stays 0 or more.
    bounds = optimize.Bounds(lowest / units, _REACH / units)
    best = optimize.minimize(
        loss,
        np.zeros(len(start)),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": _MOST_ITERATIONS, "ftol": 1e-8, "gtol": 1e-3},
    )
    concentration, prediction_weight, log_weights, log_means = parameters(best.x)
    log_weights -= prediction_weight * np.log(weights)
    return Mixture(log_weights, concentration * np.exp(log_means), float(prediction_weight))


def _through_softmax(by_log_share: Floats, log_shares: Floats) -> Floats:
    """Returns a gradient by logits, given the gradient by the log shares that those logits produce."""
    by_logit: Floats = by_log_share - np.exp(log_shares) * by_log_share.sum(axis=-1, keepdims=True)
    return by_logit
