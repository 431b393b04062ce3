"""Maximum entropy whose predictions are averaged over the posterior of its weights."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mlabel_core.data.errors import InputError
from mlabel_core.inference.blocks import softmax
from mlabel_core.inference.classifiers.features import Design
from mlabel_core.inference.classifiers.maxent import MaxEnt, class_contrasts
from mlabel_core.inference.em import LEAST_PREDICTION, Predictions
from mlabel_core.support.arrays import Bools, Floats

# The limits on the weights, and on items × weights.
MOST_WEIGHTS, MOST_PRODUCT = 2_000, 10_000_000
# Many items narrow the posterior, so fewer draws do just where they cost more.
LEAST_DRAWS, MOST_DRAWS, DRAWN_CELLS = 64, 2048, 2_000_000
# With fewer draws a weight, one draw would take all the importance.
DRAWS_PER_WEIGHT = 40
IMPORTANCE_ROUNDS, KEPT_COVARIANCE = 4, 0.25
# The intercepts' prior is flat, so that of a class without votes would have no curvature at all.
LEAST_INTERCEPT_CURVATURE = 0.1
_CELLS_PER_BLOCK = 500_000


class BayesianMaxEnt:
    """p(y|x) = ∫ p(y|x,θ) p(θ|votes) dθ, where θ's prior is the Gaussian whose logarithm is `MaxEnt`'s penalty.

    The integral is a mean over draws from Laplace's approximation: a Gaussian at `MaxEnt`'s weights, with the inverse
    Hessian as its covariance. On few items the true posterior is skewed, so where the weights are few the draws are
    corrected by adaptive importance sampling, with the paper's likelihood Π_i Σ_y π(i,y) p(y|x_i,θ).

    Raising every class's score alike changes nothing, so θ holds only contrasts: shape (classes − 1, width), flattened.
    """

    def __init__(self, design: Design, learn_from: Bools, n_classes: int, C: float) -> None:
        n_weights = design.width * n_classes
        if n_weights > MOST_WEIGHTS or len(design) * n_weights > MOST_PRODUCT:
            raise InputError(
                f"The Bayesian classifier takes at most {MOST_WEIGHTS:,} weights and {MOST_PRODUCT:,} items × weights, "
                f"but this data has {len(design):,} items and {n_weights:,} weights: one for each class and each "
                'number, category or word. Use fewer features, or choose the classifier "maxent".'
            )
        self._design, self._learn_from = design, learn_from
        self._point_estimate = MaxEnt(design, learn_from, n_classes, C)
        self._learned = _columns(design)[learn_from].astype(float)
        self._contrasts = class_contrasts(n_classes)
        self._precision = np.tile(self._point_estimate.precision[:, 0], n_classes - 1)
        wanted = DRAWN_CELLS / (n_classes * max(len(design), design.width))
        self._noise = _normal_draws(len(self._precision), int(np.clip(wanted, LEAST_DRAWS, MOST_DRAWS)))
        self._last: Floats | None = None

    def refit(self, posterior: Floats) -> Predictions:
        """Returns Predictions averaged over draws from the weights' posterior, given these soft labels."""
        from scipy.linalg import cholesky, solve_triangular

        point = self._point_estimate.refit(posterior)
        mode = (self._point_estimate.weights @ self._contrasts).T.reshape(-1, 1)
        root = cholesky(self._hessian(point.probabilities[self._learn_from].astype(float)))
        draws: Floats = mode + solve_triangular(root, self._noise)
        importance: Floats = np.full(draws.shape[1], 1 / draws.shape[1])
        if DRAWS_PER_WEIGHT * len(draws) <= len(importance):
            draws, importance = self._corrected(draws, posterior[self._learn_from])
        predict = partial(_averaged, self._by_class(draws), importance.astype(np.float32))
        self._last = predict(self._design)
        return Predictions(self._last, point.penalty, predict)

    def _hessian(self, probabilities: Floats) -> Floats:
        """Returns the Hessian of the loss: Σ_i (diag p_i − p_i p_iᵀ) ⊗ x_i x_iᵀ, plus the prior's precision."""
        rows, contrasts = self._learned, self._contrasts
        moments = np.stack([rows.T @ (rows * share[:, None]) for share in probabilities.T])
        own = np.einsum("ka,kb,kij->aibj", contrasts, contrasts, moments, optimize=True)
        shared = ((probabilities @ contrasts)[:, :, None] * rows[:, None, :]).reshape(len(rows), len(self._precision))
        prior = np.diag(np.where(self._precision, self._precision, LEAST_INTERCEPT_CURVATURE))
        hessian: Floats = own.reshape(prior.shape) - shared.T @ shared + prior
        return hessian

    def _corrected(self, draws: Floats, posterior: Floats) -> tuple[Floats, Floats]:
        """Returns a pair: new draws of the weights, and their importance. Each round moves the Gaussian to the last."""
        importance = self._importance(draws, posterior)
        for _ in range(IMPORTANCE_ROUNDS - 1):
            covariance = np.cov(draws, aweights=importance, ddof=0) + KEPT_COVARIANCE * np.cov(draws)
            draws = (draws @ importance)[:, None] + np.linalg.cholesky(np.atleast_2d(covariance)) @ self._noise
            importance = self._importance(draws, posterior)
        return draws, importance

    def _importance(self, draws: Floats, posterior: Floats) -> Floats:
        """Returns each draw's posterior density over the density that it was drawn with, summing to 1."""
        each = np.maximum(np.concatenate([*_predictions(self._by_class(draws), self._learned)]), LEAST_PREDICTION)
        if self._last is None:
            # Before any E-step the soft labels are all there is, as for the naive method.
            log_likelihood = np.einsum("ik,iks->s", posterior, np.log(each))
        else:
            # The E-step multiplied π by the last prediction, so dividing by that gives it back.
            log_likelihood = np.log(np.einsum("ik,iks->is", posterior / self._last[self._learn_from], each)).sum(axis=0)
        log_ratio = log_likelihood - self._precision @ draws**2 / 2 + (self._noise**2).sum(axis=0) / 2
        return softmax(log_ratio[None]).ravel()

    def _by_class(self, draws: Floats) -> Floats:
        """Returns the draws of contrasts as weights for each class, with shape (width, classes, draws)."""
        contrasts = draws.reshape(-1, self._design.width, draws.shape[1]).transpose(1, 0, 2)
        weights: Floats = (self._contrasts @ contrasts).astype(np.float32)
        return weights


def _normal_draws(dimensions: int, most: int) -> Floats:
    """Returns the same normal draws on every call, (dimensions, draws): a Sobol sequence and its mirror."""
    from scipy.special import ndtri
    from scipy.stats.qmc import Sobol

    half: Floats = ndtri(Sobol(dimensions, rng=0).random_base2(int(np.log2(most)) - 1) + 2.0**-31).T
    return np.hstack([half, -half])


def _columns(design: Design) -> Floats:
    """Returns the whole design, words included, as one dense array."""
    return design.dense if design.words is None else np.hstack([design.dense, design.words.toarray()])


def _predictions(weights: Floats, rows: Floats) -> Iterator[Floats]:
    """Yields each draw's p(y|x) for a block of items at a time, with shape (items, classes, draws)."""
    width, *shape = weights.shape
    size, flat = max(_CELLS_PER_BLOCK // weights[0].size, 1), weights.reshape(width, -1)
    for start in range(0, max(len(rows), 1), size):
        yield softmax((rows[start : start + size].astype(np.float32) @ flat).reshape(-1, *shape))


def _averaged(weights: Floats, importance: Floats, design: Design) -> Floats:
    """Returns each item's p(y|x), averaged over the draws of weights by their importance."""
    means = np.concatenate([each @ importance for each in _predictions(weights, _columns(design))], dtype=float)
    averaged: Floats = np.maximum(means / means.sum(axis=1, keepdims=True), LEAST_PREDICTION)
    return averaged
