"""The EM loop of Jin and Ghahramani, "Learning with Multiple Labels" (NIPS 2002), with its two parts plugged in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd

from mlabel_core.arrays import Floats, Ints
from mlabel_core.inference.blocks import item_blocks
from mlabel_core.threads import in_threads, single_threaded_blas

# A classifier that is certain of a class with no prior must not leave an item with nothing to normalise.
LEAST_PREDICTION = 1e-30


@dataclass(frozen=True)
class VoteWeights:
    """What a vote model says: the weights w, as the prior of shape (classes, items) and Σ log Σ_y w(i,y).

    `of_votes` gives some votes' own log weights, shape (votes, classes), where the model knows who said what.
    """

    prior: Floats
    log_total: float = 0.0
    of_votes: Callable[[Ints], Floats] | None = None


@dataclass(frozen=True)
class Predictions:
    """What a classifier says: p(y|x) of shape (classes, items), its penalty, and a way to ask about other items."""

    probabilities: Floats
    penalty: float
    predict: Callable[[pd.DataFrame], Floats]


class VoteModel(Protocol):
    @property
    def start(self) -> Floats:
        """The posterior at iteration 0, shape (classes, items)."""

    def refit(self, posterior: Floats) -> VoteWeights: ...


class Classifier(Protocol):
    def refit(self, posterior: Floats) -> Predictions: ...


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
    predict: Callable[[pd.DataFrame], Floats] = field(repr=False)
    _of_votes: Callable[[Ints], Floats] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for array in (self.prior, self.prediction, self.posterior):
            array.flags.writeable = False


def same_for_all(shares: Floats, n_items: int) -> Predictions:
    """The prediction that ignores the features. `shares` has shape (classes,)."""
    probabilities = np.broadcast_to(shares[:, None], (len(shares), n_items))
    return Predictions(probabilities, 0.0, lambda features: np.tile(shares, (len(features), 1)))


def expectation_maximisation(
    votes: VoteModel, classifier: Classifier | None, *, max_iter: int, tol: float, e_step: bool = True
) -> Iterator[Iteration]:
    """Yields the start, then each iteration until no posterior moves by more than `tol`.

    Without a classifier the start is the answer. Without the E-step the posterior stays where it started.
    """
    posterior = votes.start
    n_classes, n_items = posterior.shape
    flat = same_for_all(np.full(n_classes, 1 / n_classes), n_items)
    yield Iteration(0, posterior.T, flat.probabilities.T, posterior.T, None, None, classifier is None, flat.predict)
    if classifier is None:
        return

    for number in range(1, max_iter + 1):
        with single_threaded_blas():
            weights, predictions = votes.refit(posterior), classifier.refit(posterior)
        updated, log_evidence, change = _expect(weights.prior, predictions.probabilities, posterior)
        posterior, change = (updated, change) if e_step else (posterior, 0.0)
        yield Iteration(
            number,
            weights.prior.T,
            predictions.probabilities.T,
            posterior.T,
            change,
            weights.log_total + log_evidence - predictions.penalty,
            change <= tol,
            predictions.predict,
            weights.of_votes,
        )
        if change <= tol:
            return


def _expect(prior: Floats, prediction: Floats, previous: Floats) -> tuple[Floats, float, float]:
    """Bayes' theorem for every item: the posterior, the summed log evidence and the largest move."""
    posterior = np.empty(prior.shape)

    def block(items: slice) -> tuple[float, float]:
        product = np.multiply(prior[:, items], prediction[:, items], out=posterior[:, items])
        evidence = product.sum(axis=0)
        product /= evidence
        move = product - previous[:, items]
        return np.log(evidence).sum(), max(move.max(), -move.min())

    log_evidence, moves = zip(*in_threads(block, item_blocks(*prior.shape[::-1])), strict=True)
    return posterior, float(sum(log_evidence)), float(max(moves))
