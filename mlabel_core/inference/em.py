"""The EM loop of Jin and Ghahramani, "Learning with Multiple Labels" (NIPS 2002), with its two parts plugged in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np

from mlabel_core.inference.blocks import blockwise, by_column
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.threads import single_threaded_blas

# A classifier that is certain of a class with no prior must not leave an item with nothing to normalise.
LEAST_PREDICTION = 1e-30
# Calibration takes a root of the posterior, and could not bring back a class that had underflowed to 0.
LEAST_PRIOR = 1e-200
PLAIN_ITERATIONS = 10


@dataclass(frozen=True)
class VoteWeights:
    """What a vote model says: the weights w, as the prior π and Σ_i log Σ_y w(i,y).

    `of_votes` gives some votes' own log weights, where the model has a factor for each vote.
    """

    prior: Floats
    log_total: float = 0.0
    of_votes: Callable[[Ints], Floats] | None = None


@dataclass(frozen=True)
class Predictions:
    """What a classifier says: p(y|x), its penalty, and a way to ask about other items' encoded features."""

    probabilities: Floats
    penalty: float
    predict: Callable[[Any], Floats]

    def refit(self, posterior: Floats) -> "Predictions":
        """Returns this same `Predictions` object, which thus serves as a classifier that has finished learning."""
        return self


class VoteModel(Protocol):
    @property
    def start(self) -> Floats:
        """Returns the posterior at iteration 0, as an array of items × classes."""

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns a `VoteWeights`, which holds each item's prior from its votes, after refitting the model of the votes
        to these soft labels.
        """


class Classifier(Protocol):
    def refit(self, posterior: Floats) -> Predictions:
        """Returns a `Predictions`, which holds each item's class probabilities from its features, after refitting the
        classifier to these soft labels.
        """


@dataclass(frozen=True, eq=False)
class Iteration:
    """The state after one M-step and its E-step. The arrays are read-only, with shape (items, classes).

    Attributes:
        number: 0 is the start, where the posterior is the prior and the prediction is flat.
        change: the furthest that any posterior moved in this iteration; None at the start.
        objective: Σ log Σ_y w(i,y) p(y|x_i) less the penalty; None at the start.
        predict: this iteration's prediction for a table of other items' features.
    """

    number: int
    prior: Floats = field(repr=False)
    prediction: Floats = field(repr=False)
    posterior: Floats = field(repr=False)
    change: float | None
    objective: float | None
    converged: bool
    predict: Callable[[Any], Floats] = field(repr=False)
    _of_votes: Callable[[Ints], Floats] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for array in (self.prior, self.prediction, self.posterior):
            array.flags.writeable = False


def expectation_maximisation(
    votes: VoteModel,
    classifier: Classifier | None,
    *,
    max_iter: int,
    tol: float,
    has_e_step: bool = True,
    hasten: bool = False,
) -> Iterator[Iteration]:
    """Yields an `Iteration`, with its prior, prediction and posterior, for the start and then for each round of EM,
    until no posterior moves by more than `tol`.

    Without a classifier the start is the answer. Without the E-step the posterior stays where it started. With
    `hasten`, a loop that is still crawling gets Nesterov's momentum: the same fixed points, but the objective may dip.
    """
    posterior = votes.start
    flat = same_for_all(np.full(posterior.shape[1], 1 / posterior.shape[1]), len(posterior))
    yield Iteration(0, posterior, flat.probabilities, posterior, None, None, classifier is None, flat.predict)
    if classifier is None:
        return

    momentum, ahead = _Momentum(posterior), posterior
    for number in range(1, max_iter + 1):
        weights, predictions = m_step(votes, classifier, ahead)
        updated, log_evidence = e_step(weights.prior, predictions.probabilities)
        posterior, change = (updated, max(_largest_move(updated, posterior))) if has_e_step else (posterior, 0.0)
        yield Iteration(
            number,
            weights.prior,
            predictions.probabilities,
            posterior,
            change,
            weights.log_total + log_evidence - predictions.penalty,
            change <= tol,
            predictions.predict,
            weights.of_votes,
        )
        if change <= tol:
            return
        ahead = momentum.ahead_of(posterior, is_on=hasten and number >= PLAIN_ITERATIONS)


class _Momentum:
    """An item gains Nesterov's momentum while EM pulls it the same way, and is held back by half when it swings."""

    def __init__(self, start: Floats) -> None:
        self._posterior = self._ahead = self._earlier = start
        self._run = np.zeros((len(start), 1))

    def ahead_of(self, posterior: Floats, *, is_on: bool) -> Floats:
        """Returns the next M-step's soft labels, items × classes: the posterior, moved by any momentum."""
        ahead = posterior
        if is_on:
            steady = np.einsum("ik,ik->i", posterior - self._ahead, self._ahead - self._earlier)[:, None] >= 0
            self._run = np.where(steady, self._run + 1, 0)
            onward = np.maximum(posterior + self._run / (self._run + 3) * (posterior - self._posterior), posterior / 2)
            ahead = np.where(steady, onward, posterior + self._ahead)
            ahead /= ahead.sum(axis=1, keepdims=True)
        self._posterior, self._ahead, self._earlier = posterior, ahead, self._ahead
        return ahead


def m_step(votes: VoteModel, classifier: Classifier, posterior: Floats) -> tuple[VoteWeights, Predictions]:
    """Returns a pair: the vote model's `VoteWeights`, which hold the prior, and the classifier's `Predictions`. Each
    model is first refitted to maximise its term of Σ_i Σ_y q(i,y) [log w(i,y) + log p(y|x_i)].
    """
    with single_threaded_blas():
        return votes.refit(posterior), classifier.refit(posterior)


def e_step(prior: Floats, prediction: Floats) -> tuple[Floats, float]:
    """Returns the posterior q(i,y) = π(i,y) p(y|x_i) / Σ_y' π(i,y') p(y'|x_i), and Σ_i log of the denominator."""
    posterior = by_column(*prior.shape)
    return posterior, sum(_bayes_theorem(prior, prediction, posterior))


@blockwise
def _bayes_theorem(prior: Floats, prediction: Floats, posterior: Floats) -> float:
    """Writes prior × prediction, normalised, into `posterior`, and returns the log evidence."""
    np.multiply(prior, prediction, out=posterior)
    evidence = posterior.sum(axis=1, keepdims=True)
    posterior /= evidence
    return float(np.log(evidence).sum())


@blockwise
def _largest_move(after: Floats, before: Floats) -> float:
    """Returns the largest absolute difference between two arrays of posteriors."""
    move = after - before
    return float(max(move.max(), -move.min()))


def same_for_all(shares: Floats, n_items: int) -> Predictions:
    """Returns a `Predictions` that gives every item these `shares`, of shape (classes,), whatever its features."""
    return Predictions(np.broadcast_to(shares, (n_items, len(shares))), 0.0, partial(_repeated, shares))


def _repeated(shares: Floats, features: Any) -> Floats:
    """Returns an array, items × classes, with the same class shares for every row of the features."""
    return np.tile(shares, (len(features), 1))


class Prevalence:
    """The classifier without features. It counts each class among the items in `learn_from` and the pseudo-items."""

    def __init__(self, learn_from: Bools, pseudo_items: Floats | float = LEAST_PREDICTION) -> None:
        self._learn_from, self._pseudo_items = learn_from.astype(float), pseudo_items

    def refit(self, posterior: Floats) -> Predictions:
        """Returns a `Predictions` that gives every item the classes' overall shares in these soft labels."""
        totals = self._learn_from @ posterior + self._pseudo_items
        return same_for_all(totals / totals.sum(), len(posterior))
