"""Maximum entropy (multinomial logistic regression) on soft labels: its solver, the model, and its Bayesian average."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mlabel_core.data.errors import InputError
from mlabel_core.inference.blocks import FEW_CLASSES, blockwise, by_column, item_blocks, softmax, softmax_in_place
from mlabel_core.inference.classifiers.features import Design
from mlabel_core.inference.em import LEAST_PREDICTION, Predictions
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.threads import in_threads

# The steps that L-BFGS remembers, and the most numbers that they may hold.
MEMORY, MOST_REMEMBERED = 12, 1_000_000
MOST_STEPS = 400
MOST_HALVINGS = 30
SUFFICIENT_FALL = 1e-4
# Past this many dense columns, as for words, correlations between columns are ignored.
MOST_CORRELATED = 1_024
# The root mean square error left in the scores: by the first M-step, and by later ones as a share of their move.
# Any share below 1 raises the objective and leaves the fixed point alone, so large problems take cheaper steps.
FINE, COARSE = (1e-5, 0.01), (2e-3, 0.2)
MOST_PRODUCTS_FOR_FINE = 300_000

# The Bayesian classifier's limits on the weights, and on items × weights.
MOST_WEIGHTS = 2_000
MOST_PRODUCT = 10_000_000
# Many items narrow the posterior, so fewer draws do just where they cost more.
LEAST_DRAWS, MOST_DRAWS, DRAWN_CELLS = 64, 2048, 2_000_000
# With fewer draws a weight, one draw would take all the importance.
DRAWS_PER_WEIGHT = 40
IMPORTANCE_ROUNDS, KEPT_COVARIANCE = 4, 0.25
# The intercepts' prior is flat, so that of a class without votes would have no curvature at all.
LEAST_INTERCEPT_CURVATURE = 0.1
_CELLS_PER_BLOCK = 500_000


class Point(NamedTuple):
    """The curved part of the function at some weights: its value, its gradient, and the probabilities behind them."""

    value: float
    gradient: Floats
    probabilities: Floats


class Minimiser(ABC):
    """L-BFGS, which minimises curved(w) − target·w for one target after another, as the M-steps need.

    The curvature does not depend on the target, so the last point and all that was learned about the curvature carry
    over, and a small change of target takes one or two evaluations. scipy's L-BFGS would start afresh each time.

    A subclass supplies the function and the first `weights`, and calls `_restart` before `minimise`.
    """

    weights: Floats

    @abstractmethod
    def _curved(self, weights: Floats) -> Point:
        """Returns a `Point`, a named tuple of the value and gradient of the objective without its linear term, and of
        the items' class probabilities, at these weights.
        """

    @abstractmethod
    def _inverse_curvature(self, probabilities: Floats) -> Callable[[Floats], Floats]:
        """Returns a function that multiplies by an approximate inverse Hessian at these probabilities."""

    def minimise(self, target: Floats, *, share: float, least: float) -> Floats:
        """Returns the probabilities, items × classes, after moving `weights` towards the minimum for this target.

        It stops once Newton's decrement is down to this `share` of the first, or to `least`.
        """
        for step in range(MOST_STEPS):
            slope = self._point.gradient - target
            direction = -self._solve(slope)
            decrement = -float(np.vdot(slope, direction))
            if step == 0:
                goal = max(share * decrement, least)
            if decrement <= goal or not self._step(target, direction, decrement):
                break
        return self._point.probabilities

    def _restart(self, point: Point | None = None) -> None:
        """Forgets the earlier steps, and recomputes the preconditioner at `weights`, whose Point may be given."""
        self._point = point or self._curved(self.weights)
        self._precondition = self._inverse_curvature(self._point.probabilities)
        self._anchor = self.weights
        self._scale = 1.0
        self._pairs = deque[tuple[Floats, Floats, float]](maxlen=min(MEMORY, 3 + MOST_REMEMBERED // self.weights.size))

    def _step(self, target: Floats, direction: Floats, decrement: float) -> bool:
        """Moves `weights` along the direction by a backtracking line search, and returns whether it could."""
        before = self._point
        for length in 0.5 ** np.arange(MOST_HALVINGS):
            move = length * direction
            after = self._curved(self.weights + move)
            fall = before.value - after.value + float(np.vdot(target, move))
            gradient_change = after.gradient - before.gradient
            curvature = float(np.vdot(move, gradient_change))
            # A fall lost in the value's rounding still shows in the gradients, by the trapezium rule.
            if abs(fall) < 8 * np.finfo(after.probabilities.dtype).eps * (abs(before.value) + abs(after.value)):
                fall = length * decrement - curvature / 2
            if fall >= SUFFICIENT_FALL * length * decrement:
                break
        else:
            return False

        self.weights = self.weights + move
        self._point = after
        if np.linalg.norm(self.weights - self._anchor) > 0.3 * np.linalg.norm(self.weights):
            self._restart(after)
        elif curvature > 0:
            self._pairs.append((move, gradient_change, curvature))
            self._scale = curvature / float(np.vdot(gradient_change, self._precondition(gradient_change)))
        return curvature > 0

    def _solve(self, slope: Floats) -> Floats:
        """Returns the gradient `slope` times the approximate inverse Hessian, by the two-loop recursion of L-BFGS."""
        vector, shares = slope.copy(), []
        for move, gradient_change, curvature in reversed(self._pairs):
            shares.append(np.vdot(move, vector) / curvature)
            vector -= shares[-1] * gradient_change
        vector = self._scale * self._precondition(vector)
        for (move, gradient_change, curvature), share in zip(self._pairs, reversed(shares), strict=True):
            vector += (share - np.vdot(gradient_change, vector) / curvature) * move
        return vector


class Curvature:
    """Takes the Hessian for (second moments of the columns) ⊗ (spread over the classes), plus the penalty.

    That is exact when every item has the same prediction. Each factor is diagonalised alone, so a product with the
    inverse costs next to nothing.
    """

    def __init__(self, design: Design, learn_from: Bools) -> None:
        learned = design if learn_from.all() else design[np.flatnonzero(learn_from)]
        n_items, width = max(len(learned), 1), design.dense.shape[1]
        self._width = width if width <= MOST_CORRELATED else 1
        moments = np.sum(blockwise(lambda rows: rows.T @ rows)(learned.dense[:, : self._width]), axis=0, dtype=float)
        # The intercept is free, so it can absorb the columns' means and leave them centred.
        self._means = moments[0, 1:] / n_items
        sizes, self._axes = np.linalg.eigh(moments[1:, 1:] - n_items * np.outer(self._means, self._means))
        rest = Design(learned.dense[:, self._width :], learned.words).squared().moments(np.ones((len(learned), 1)))
        self._sizes = np.concatenate([[n_items], sizes.clip(0), rest[:, 0]])

    def inverse(self, spread: Floats, precision: Floats) -> Callable[[Floats], Floats]:
        """Returns a function that multiplies by the inverse Hessian.

        `spread` is the mean of diag(p) − ppᵀ, with shape (classes, classes), and `precision` each weight's penalty.
        """
        # Among many classes, each is next to independent of the others.
        spreads = np.diag(spread)
        classes = None
        correlated = slice(1, self._width)
        if len(spread) <= FEW_CLASSES:
            contrasts = class_contrasts(len(spread))
            spreads, turn = np.linalg.eigh(contrasts.T @ spread @ contrasts)
            classes = contrasts @ turn
        sizes = np.outer(self._sizes, spreads.clip(1e-5)) + precision

        def times(vector: Floats) -> Floats:
            """Returns the inverse Hessian times an array that has the shape of the weights."""
            turned = vector.copy() if classes is None else vector @ classes
            turned[correlated] = self._axes.T @ (turned[correlated] - np.outer(self._means, turned[0]))
            turned /= sizes
            turned[correlated] = self._axes @ turned[correlated]
            turned[0] -= self._means @ turned[correlated]
            solved: Floats = turned if classes is None else turned @ classes.T
            return solved

        return times


def class_contrasts(n_classes: int) -> Floats:
    """Returns an orthonormal basis, classes × (classes − 1), of the changes in the classes' scores that sum to 0.

    Raising every class's score alike changes nothing, so that direction would only amplify rounding.
    """
    return np.linalg.eigh(np.eye(n_classes) - 1 / n_classes)[1][:, 1:]


class MaxEnt(Minimiser):
    """Minimises Σ_i cross-entropy(q_i, p(·|x_i)) + ‖w‖² / 2C over the items in `learn_from`; the intercept is free.

    `C` means what it does in scikit-learn's `LogisticRegression`. A search over many models passes a `curvature` to
    share, and gets a coarser fit. It may also set the `weights` from which the first refit starts.
    """

    def __init__(
        self, design: Design, learn_from: Bools, n_classes: int, C: float, curvature: Curvature | None = None
    ) -> None:
        self._design = design
        self._n_learned = max(int(learn_from.sum()), 1)
        self._learn_from = None if learn_from.all() else learn_from.astype(design.dense.dtype)
        cuts = item_blocks(len(design), n_classes)
        self._blocks = [(items, design[items] if len(cuts) > 1 else design) for items in cuts]
        # For two classes scikit-learn fits one weight vector, which equals a two-column softmax at C / 2.
        self._precision = np.full((design.width, 1), (2 if n_classes == 2 else 1) / C)
        self._precision[0] = 0
        is_small = len(design) * design.width * n_classes <= MOST_PRODUCTS_FOR_FINE
        self._first_error, self._later_share = FINE if is_small and curvature is None else COARSE
        self._curvature = curvature or Curvature(design, learn_from)
        self._is_first = True
        self.weights = np.zeros((design.width, n_classes))

    def refit(self, posterior: Floats) -> Predictions:
        """Returns a `Predictions`, which holds every item's class probabilities and the weights' penalty, after
        refitting to these soft labels.
        """
        share = self._later_share
        error = 1e-9 if self._design.dense.dtype == np.float64 else 1e-6
        if self._is_first:
            self._restart()
            share = 0
            error = self._first_error
            self._is_first = False
        targets = in_threads(lambda block: block[1].moments(self._kept(posterior[block[0]], block[0])), self._blocks)
        # Per item, Newton's decrement is the mean square error left in the scores.
        probabilities = self.minimise(np.sum(targets, axis=0), share=share**2, least=error**2 * self._n_learned)
        return Predictions(probabilities, self._penalty(self.weights), partial(_predict, self.weights))

    def _kept(self, values: Floats, items: slice) -> Floats:
        """Returns the rows of values for a block of items, with zeros for the items that are not learned from."""
        return values if self._learn_from is None else values * self._learn_from[items, None]

    def _penalty(self, weights: Floats) -> float:
        """Returns the penalty ‖w‖² / 2C, without the intercepts."""
        return float(np.vdot(weights[1:], weights[1:]) * self._precision[-1, 0] / 2)

    def _curved(self, weights: Floats) -> Point:
        """Returns a `Point`, a named tuple of the penalised log partition function's value, its gradient and the items'
        class probabilities, at these weights.
        """
        probabilities = by_column(len(self._design), weights.shape[1], self._design.dense.dtype)

        def sums(block: tuple[slice, Design]) -> tuple[float, Floats]:
            """Fills in a block's probabilities, and returns a pair: its log partition function and the gradient."""
            items, design = block
            shares = design.scores(weights)
            log_totals = softmax_in_place(shares)[:, None]
            kept = self._kept(np.maximum(shares, LEAST_PREDICTION, out=probabilities[items]), items)
            return float(self._kept(log_totals, items).sum(dtype=float)), design.moments(kept)

        values, moments = zip(*in_threads(sums, self._blocks), strict=True)
        gradient = np.sum(moments, axis=0) + self._precision * weights
        return Point(sum(values) + self._penalty(weights), gradient, probabilities)

    def _inverse_curvature(self, probabilities: Floats) -> Callable[[Floats], Floats]:
        """Returns a function that multiplies by an approximate inverse Hessian at these probabilities."""
        kept = self._kept(probabilities, slice(None))
        spread = (np.diag(kept.sum(axis=0)) - kept.T @ probabilities).astype(float) / self._n_learned
        return self._curvature.inverse(spread, self._precision)


def _predict(weights: Floats, design: Design) -> Floats:
    """Returns p(y|x), items × classes, for these items' encoded features under these weights."""
    return softmax(design.scores(weights).astype(float))


class BayesianMaxEnt(MaxEnt):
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
        super().__init__(design, learn_from, n_classes, C)
        self._is_learned = learn_from
        self._learned = _columns(design)[learn_from].astype(float)
        self._contrasts = class_contrasts(n_classes)
        self._penalties = np.tile(self._precision[:, 0], n_classes - 1)
        wanted = DRAWN_CELLS / (n_classes * max(len(design), design.width))
        self._noise = _normal_draws(len(self._penalties), int(np.clip(wanted, LEAST_DRAWS, MOST_DRAWS)))
        self._last: Floats | None = None

    def refit(self, posterior: Floats) -> Predictions:
        """Returns a `Predictions`, which holds every item's class probabilities averaged over draws from the weights'
        posterior, given these soft labels.
        """
        from scipy.linalg import cholesky, solve_triangular

        point = super().refit(posterior)
        mode = (self.weights @ self._contrasts).T.reshape(-1, 1)
        root = cholesky(self._hessian(point.probabilities[self._is_learned].astype(float)))
        draws: Floats = mode + solve_triangular(root, self._noise)
        importance: Floats = np.full(draws.shape[1], 1 / draws.shape[1])
        if DRAWS_PER_WEIGHT * len(draws) <= len(importance):
            draws, importance = self._corrected(draws, posterior[self._is_learned])
        predict = partial(_averaged, self._by_class(draws), importance.astype(np.float32))
        self._last = predict(self._design)
        return Predictions(self._last, point.penalty, predict)

    def _hessian(self, probabilities: Floats) -> Floats:
        """Returns the Hessian of the loss: Σ_i (diag p_i − p_i p_iᵀ) ⊗ x_i x_iᵀ, plus the prior's precision."""
        rows, contrasts = self._learned, self._contrasts
        moments = np.stack([rows.T @ (rows * share[:, None]) for share in probabilities.T])
        own = np.einsum("ka,kb,kij->aibj", contrasts, contrasts, moments, optimize=True)
        shared = ((probabilities @ contrasts)[:, :, None] * rows[:, None, :]).reshape(len(rows), len(self._penalties))
        prior = np.diag(np.where(self._penalties, self._penalties, LEAST_INTERCEPT_CURVATURE))
        hessian: Floats = own.reshape(prior.shape) - shared.T @ shared + prior
        return hessian

    def _corrected(self, draws: Floats, posterior: Floats) -> tuple[Floats, Floats]:
        """Returns two arrays from adaptive importance sampling: new draws of the classifier's weights, and each draw's
        importance. Each round moves the Gaussian to the last round's weighted draws.
        """
        importance = self._importance(draws, posterior)
        for _ in range(IMPORTANCE_ROUNDS - 1):
            covariance = np.cov(draws, aweights=importance, ddof=0) + KEPT_COVARIANCE * np.cov(draws)
            draws = (draws @ importance)[:, None] + np.linalg.cholesky(np.atleast_2d(covariance)) @ self._noise
            importance = self._importance(draws, posterior)
        return draws, importance

    def _importance(self, draws: Floats, posterior: Floats) -> Floats:
        """Returns an array of importance weights that sum to 1: each draw's posterior density over the density that it
        was drawn with.
        """
        each = np.maximum(_predictions_by_draw(self._by_class(draws), self._learned), LEAST_PREDICTION)
        if self._last is None:
            # Before any E-step the soft labels are all there is, as for the naive method.
            log_likelihood = np.einsum("ik,iks->s", posterior, np.log(each))
        else:
            # The E-step multiplied π by the last prediction, so dividing by that gives it back.
            log_likelihood = np.log(np.einsum("ik,iks->is", posterior / self._last[self._is_learned], each)).sum(axis=0)
        log_ratio = log_likelihood - self._penalties @ draws**2 / 2 + (self._noise**2).sum(axis=0) / 2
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
    """Returns all the encoded features, words included, as one dense array with a row for each item."""
    return design.dense if design.words is None else np.hstack([design.dense, design.words.toarray()])


def _predictions_by_draw(weights: Floats, rows: Floats) -> Floats:
    """Returns p(y|x) under each draw of the weights, for these rows of encoded features, as an array of items × classes
    × draws.
    """
    return softmax(np.tensordot(rows.astype(np.float32), weights, axes=1))


def _averaged(weights: Floats, importance: Floats, design: Design) -> Floats:
    """Returns each item's p(y|x), averaged over the draws of weights by their importance."""
    blocks = np.array_split(_columns(design), 1 + len(design) * weights[0].size // _CELLS_PER_BLOCK)
    means = np.concatenate([_predictions_by_draw(weights, rows) @ importance for rows in blocks], dtype=float)
    averaged: Floats = np.maximum(means / means.sum(axis=1, keepdims=True), LEAST_PREDICTION)
    return averaged
