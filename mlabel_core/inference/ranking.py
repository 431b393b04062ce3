"""Bradley and Terry's model (1952) with Davidson's ties (1970), for assessors who differ.

An assessor either attends to the options or answers regardless of them. That is the hidden class of the EM loop, whose
rows are here the assessors. For an attentive assessor k, with the scores s:

    η = slope_k (s_first − s_second) + lean_k side
    logit p(first | no tie) = η                 logit p(tie) = tie_k − κ log cosh(η / 2)

κ = 1 is Davidson's model, and κ = 0 has ties fall at random. It stays at 1 unless the votes reject that.
Slopes, leans and ties are normal random effects, whose variances are zero unless assessors differ by more than chance.
An inattentive assessor draws left, right and tie with shares of their own.

The scores' covariance is held as a root R, with a row an option and covariance R Rᵀ, so that many options need no
square matrix.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import gammaln, ndtri, softmax, stdtrit

from mlabel_core.data.comparisons import FIRST, SECOND, TIE, Comparisons
from mlabel_core.data.dataset import Votes
from mlabel_core.inference.classifiers.features import encoded
from mlabel_core.inference.em import Prevalence, VoteWeights, expectation_maximisation
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.progress import Progress

# The normal prior on scores keeps an unbeaten option finite. To stay weak, its standard deviation is half as wide again
# as the scores' own, within these bounds.
PRIOR_SD = (2.0, 8.0)
# The same for the mean lean and the mean tie. Where few votes cannot tell position from merit, merit is likelier.
MEANS_PRIOR_SD = (0.5, 2.0)
# The prior on the share of inattentive assessors adds this many attentive ones for each real assessor.
ATTENTIVE_PRIOR = 0.05
MAX_ITERATIONS, TOLERANCE = 100, 1e-3
# Up to this many unknowns a dense solve is quicker than conjugate gradients.
MOST_DENSE = 1_000
NORMAL_QUANTILE = float(ndtri(0.975))
# A root with more numbers than this is projected on random directions, of which there are never fewer than these.
MOST_CELLS, LEAST_DIRECTIONS = 2_000_000, 300


@dataclass
class RandomEffect:
    """One parameter of every assessor, as a normal deviation of at least `floor` from the mean over assessors."""

    deviations: Floats
    floor: float = -np.inf
    variance: float = 0.0

    def refit(self, gradient: Floats, information: Floats, attentive: Floats) -> Floats:
        """Takes a Newton step, and returns an array of what it adds to each assessor's log marginal likelihood.

        The marginal likelihood is Laplace's approximation.
        """
        at_mean = gradient + information * self.deviations
        at_mean -= information * (attentive @ at_mean) / (attentive @ information + 1e-9)
        # E[at_mean²] = information (1 + variance information). The variance moves towards that moment estimate, less
        # two of its standard errors.
        spread = 1 + self.variance * information
        weight = attentive / spread**2
        excess = weight @ (at_mean**2 - information * spread) - np.sqrt(8 * weight**2 @ (information * spread) ** 2)
        self.variance = float(np.clip(self.variance + 0.7 * excess / (weight @ information**2 + 1e-9), 0, 4))
        target = at_mean * self.variance / (1 + self.variance * information)
        step = np.clip(np.maximum(target, self.floor) - self.deviations, -1, 1)
        updated = self.deviations + step
        self.deviations = np.maximum(updated - attentive @ updated / attentive.sum(), self.floor)
        penalty = (updated**2 / self.variance if self.variance else 0) + np.log1p(self.variance * information)
        gain: Floats = step * gradient - (step**2 * information + penalty) / 2
        return gain


class BradleyTerry:
    """The vote model. Each M-step is a Newton step on the scores and the mean lean and tie, then one on each assessor.

    Attributes:
        alike: whether all assessors are trusted alike, as in plain Bradley-Terry.
        is_settled: whether the plain model has settled, after which κ and the slopes may move.
        parameters: the options' scores, then the mean lean and the mean tie.
        information: the negative Hessian of the log posterior in `parameters`.
        answers: shape (assessors, 3), how often each chose left, right and tie.
        contrasts, pair: the matrix that gives each compared pair's difference in scores, and each vote's row in it.
        won: shape (votes,), ½ for a win of the pair's first option, −½ for its second and 0 for a tie.
        difference: shape (votes,), the first option's score less the second's.
        residual, curvature: shape (votes,), the first and negative second derivative of a vote's log likelihood in η.
        influence: shape (votes,), what a vote counts for: its weight, times its assessor's slope and attention.
        attentive: shape (assessors,), the chance that each attends. `fit` sets this and the next three.
        scores: shape (iterations, options), the scores at every iteration.
        reliabilities: shape (iterations, assessors), each assessor's slope times their chance of attending.
        lead: shape (votes,), the log odds of the first option on merit alone, as the vote's assessor sees merit.
    """

    def __init__(self, votes: Votes, comparisons: Comparisons, *, alike: bool) -> None:
        n, self.alike = len(comparisons.options), alike
        self.assessor = np.zeros(len(votes), np.intp) if votes.assessor is None else votes.assessor.astype(np.intp)
        self.side = np.zeros(len(votes)) if votes.side is None else votes.side.astype(float)
        self.weight = votes.weight if votes.screen is None else votes.weight / _design_effect(votes.screen)
        self.won = np.select([votes.choice == FIRST, votes.choice == SECOND], [0.5, -0.5])
        self._tied = (votes.choice == TIE).astype(float)
        self.pair, pairs = pd.factorize((comparisons.first.astype(np.int64) * n + comparisons.second)[votes.item])
        self.contrasts = contrasts(pairs // n, pairs % n, n)

        shown = np.where(self._tied, 2, np.where(self.side < 0, self.won > 0, self.won < 0))
        k = int(self.assessor.max()) + 1
        self.answers = np.bincount(self.assessor * 3 + shown, self.weight, 3 * k).reshape(k, 3).astype(float)
        self.start = np.tile([1.0, 0.0], (k, 1))
        left, right, ties = self.answers.sum(axis=0)
        self.parameters = self._prior_mean = np.r_[np.zeros(n + 1), np.log((ties + 1e-9) / (left + right + 1))]
        self.slopes = RandomEffect(np.zeros(k), floor=-1)
        self.leans, self.ties = RandomEffect(np.zeros(k)), RandomEffect(np.zeros(k))
        self.kappa, self.moved, self.is_settled = 1.0, np.inf, False
        self._evaluate()

    def fit(self, on_progress: Progress) -> Self:
        """Returns this model, fitted by the EM loop until neither its parameters nor any assessor's posterior move."""
        history = []
        freed = MAX_ITERATIONS
        k = len(self.start)
        share = Prevalence(np.ones(k, bool), np.array([4.5 + ATTENTIVE_PRIOR * k, 0.5]))
        # The posteriors can stand still while the scores move, so the loop's own test is not enough.
        for iteration in expectation_maximisation(self, share, max_iter=MAX_ITERATIONS, tol=-1):
            self.attentive = iteration.posterior[:, 0]
            history.append((self.parameters[:-2], self.attentive * (1 + self.slopes.deviations)))
            on_progress("Ranking", iteration.number / MAX_ITERATIONS)
            moved = max(self.moved, (iteration.change or 0) / 10)
            if moved < TOLERANCE and iteration.number > freed + 1:
                break
            # Slopes vary only once the inattentive are found. Sooner, slopes near 0 would hide them and shrink the
            # scale.
            if moved < 20 * TOLERANCE and not self.is_settled:
                self.is_settled = True
                freed = iteration.number
        self.scores, self.reliabilities = map(np.array, zip(*history, strict=True))
        self.lead = self.reliabilities[-1][self.assessor] * self.difference
        return self

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns a `VoteWeights` whose prior, assessors × 2, says how well each assessor's votes fit attending to the
        options and ignoring them, after one step of the parameters.
        """
        attentive = np.maximum(posterior[:, 0], 1e-6)
        if self.is_settled:
            self._step_kappa(self.weight * attentive[self.assessor])
        self._step_scores(attentive)
        if self.alike or len(posterior) == 1:
            return VoteWeights(self.start)
        log_weights = self._step_assessors(attentive), _dirichlet_multinomial(self.answers)
        return VoteWeights(softmax(np.column_stack(log_weights), axis=1))

    def by_assessor(self, values: Floats) -> Floats:
        """Returns an array with a number for each assessor: the weighted sum of these values over their votes."""
        return np.bincount(self.assessor, self.weight * values, len(self.answers)).astype(float)

    def by_options(self, forward: Floats, backward: Floats) -> sparse.csr_array:
        """Returns a sparse matrix of options × options, with each compared pair's `forward` value at (first, second)
        and its `backward` value at (second, first).
        """
        first, second = self.contrasts.indices.reshape(-1, 2).T
        cells = np.r_[first, second], np.r_[second, first]
        return sparse.csr_array((np.r_[forward, backward], cells), (self.contrasts.shape[1],) * 2)

    def _evaluate(self) -> None:
        """Computes each vote's probabilities and derivatives at the present parameters."""
        lean, tie = self.parameters[-2:]
        self.difference = (self.contrasts @ self.parameters[:-2])[self.pair]
        self.slope = (1 + self.slopes.deviations)[self.assessor]
        self._eta = self.slope * self.difference + (lean + self.leans.deviations)[self.assessor] * self.side
        cosh, half = np.cosh(self._eta / 2), np.tanh(self._eta / 2) / 2
        self._gap = np.log(cosh)
        self._tie_logit = (tie + self.ties.deviations)[self.assessor] - self.kappa * self._gap
        self._tying = 1 / (1 + np.exp(-self._tie_logit))
        self._tie_curvature, self._tie_slope = self._tying * (1 - self._tying), -self.kappa * half
        self.residual = self.won - (1 - self._tied) * half + self._tie_slope * (self._tied - self._tying)
        self.curvature = (1 - self._tying) * (0.25 - half**2) + self._tie_slope**2 * self._tie_curvature

    def _step_kappa(self, weight: Floats) -> None:
        """Takes a Newton step on κ that keeps the share of ties, once a score test rejects Davidson's κ = 1."""
        mean = np.average(self._gap, weights=weight * self._tie_curvature + 1e-300)
        gradient = weight @ ((mean - self._gap) * (self._tied - self._tying))
        information = weight @ ((mean - self._gap) ** 2 * self._tie_curvature) + 1
        if self.kappa != 1 or gradient**2 > 9 * information:
            step = float(np.clip(self.kappa + gradient / information, 0, 2)) - self.kappa
            self.kappa, self.parameters[-1] = self.kappa + step, self.parameters[-1] + step * mean
            self._evaluate()

    def _step_scores(self, attentive: Floats) -> None:
        """Takes a Newton step on `parameters`, and keeps its `information`."""
        weight = self.weight * attentive[self.assessor]
        self.influence = weight * self.slope

        def by_pair(values: Floats) -> Floats:
            """Returns the sum of each pair's votes' values, weighted by their influence."""
            return np.bincount(self.pair, self.influence * values, self.contrasts.shape[0]).astype(float)

        with_lean, with_tie = self.curvature * self.side, self._tie_slope * self._tie_curvature
        scores = self.contrasts.T @ sparse.diags_array(by_pair(self.slope * self.curvature)) @ self.contrasts
        border = self.contrasts.T @ np.column_stack([by_pair(with_lean), by_pair(with_tie)])
        shared = weight @ (with_tie * self.side)
        corner = [[weight @ (with_lean * self.side), shared], [shared, weight @ self._tie_curvature]]
        prior_sd = np.clip(1.5 * self.parameters[:-2].std(), *PRIOR_SD)
        precision = np.r_[np.full(len(border), prior_sd), MEANS_PRIOR_SD] ** -2
        likelihood = sparse.block_array([[scores, border], [border.T, np.array(corner)]], format="csr")
        self.information = likelihood + sparse.diags_array(precision)
        means = weight @ (self.residual * self.side), weight @ (self._tied - self._tying)
        gradient = np.r_[self.contrasts.T @ by_pair(self.residual), means]
        step = _solve(self.information, (gradient - (self.parameters - self._prior_mean) * precision)[:, None])[:, 0]
        self.moved = float(np.abs(step).max())
        self.parameters = self.parameters + step / max(self.moved / 2, 1)
        self._evaluate()

    def _step_assessors(self, attentive: Floats) -> Floats:
        """Refits the random effects, and returns an array of the log likelihood of each assessor's votes, supposing
        that they attend to the options.
        """
        decided = self.won * self._eta - self._gap - np.log(2)
        likelihood = self.by_assessor(np.where(self._tied, self._tie_logit, decided) + np.log1p(-self._tying))
        effects = [
            (self.leans, self.residual * self.side, self.curvature * self.side**2),
            (self.ties, self._tied - self._tying, self._tie_curvature),
        ]
        if self.is_settled:
            effects.append((self.slopes, self.residual * self.difference, self.curvature * self.difference**2))
        had_varied = any(effect.deviations.any() for effect, _, _ in effects)
        for effect, gradient, information in effects:
            likelihood += effect.refit(self.by_assessor(gradient), self.by_assessor(information), attentive)
        if had_varied or any(effect.variance for effect, _, _ in effects):
            self._evaluate()
        return likelihood


def contrasts(first: Ints, second: Ints, n_options: int) -> sparse.csr_array:
    """Returns a sparse matrix, pairs × options, that turns the options' scores into each pair's first score less its
    second.
    """
    entries = np.tile([1.0, -1.0], len(first)), np.column_stack([first, second]).ravel(), np.arange(len(first) + 1) * 2
    return sparse.csr_array(entries, shape=(len(first), n_options))


def _solve(matrix: sparse.csr_array, columns: Floats) -> Floats:
    """Returns the solution X of `matrix` X = `columns`, for a positive definite matrix."""
    if len(columns) <= MOST_DENSE:
        return np.linalg.solve(matrix.toarray(), columns)
    # All the columns are solved as one long vector, so that each iteration is one product.
    shape, scales = (columns.size, columns.size), sparse.diags_array(np.repeat(1 / matrix.diagonal(), columns.shape[1]))
    product = LinearOperator(shape, lambda flat: (matrix @ flat.reshape(columns.shape)).ravel())
    return cg(product, columns.ravel(), rtol=1e-4, M=scales)[0].reshape(columns.shape)


def _design_effect(screen: Ints) -> Floats:
    """Returns an array by vote of the factor by which the pairs that come from one ranking overstate their evidence: (m
    + 1) / 3 for m options ranked together.
    """
    ranked: Floats = (1 + np.sqrt(1 + 8 * np.bincount(screen)[screen])) / 2
    return (ranked + 1) / 3


def _dirichlet_multinomial(answers: Floats) -> Floats:
    """Returns the log likelihood of each row's sequence of answers, with a flat prior over the answers in use."""
    k = 3 if answers[:, 2].any() else 2
    likelihood: Floats = gammaln(answers + 1).sum(axis=1) + gammaln(k) - gammaln(answers.sum(axis=1) + k)
    return likelihood


def centred(values: Floats, group: Ints) -> Floats:
    """Returns an array like `values`, which has a row for each option, less the mean of each option's group."""
    means: Floats = pd.DataFrame(values).groupby(group).transform("mean").to_numpy()
    return values - means.reshape(values.shape)


def model_root(model: BradleyTerry, group: Ints) -> Floats:
    """Returns a matrix R with a row for each option, whose R Rᵀ is the centred scores' covariance.

    It takes the votes to be independent, so that covariance is the inverse of the model's information.
    """
    information = model.information
    if information.shape[0] <= MOST_DENSE:
        return centred(np.linalg.inv(np.linalg.cholesky(information.toarray())).T[:-2], group)
    # The scores' information is a sum over pairs of w (e_i − e_j)(e_i − e_j)ᵀ, and the prior's diagonal.
    scores = information[:-2, :-2]
    pairs = sparse.triu(-scores, k=1, format="coo")
    edges = contrasts(pairs.row, pairs.col, len(group)).T @ sparse.diags_array(np.sqrt(pairs.data))
    prior = sparse.diags_array(np.sqrt(scores.sum(axis=1)))
    return centred(_solve(scores, _projected(sparse.hstack([edges, prior], format="csr"))), group)


def half_widths(model: BradleyTerry, root: Floats, group: Ints, cluster: Ints | None) -> Floats:
    """Returns an array of half the width of each option's 95% interval for its score: the cluster-robust one, or the
    model's own where that is wider.

    `cluster` has each vote's cluster.
    """
    independent: Floats = NORMAL_QUANTILE * np.linalg.norm(root, axis=1)
    if cluster is None:
        return independent

    def by_cluster(values: Floats | int) -> sparse.csr_array:
        """Returns the votes' values, weighted by their influence and summed by pair and cluster."""
        return sparse.csr_array((model.influence * values, (model.pair, cluster)))

    gradients = (model.contrasts.T @ by_cluster(model.residual)).tocsr()
    padded = np.pad(_projected(gradients), ((0, 2), (0, 0)))
    error = np.linalg.norm(centred(_solve(model.information, padded)[:-2], group), axis=1)
    # An option's evidence may rest on few clusters, or on uneven ones. Kish's effective number sets the t quantile.
    shares = abs(model.contrasts).T @ by_cluster(1)
    effective = np.maximum(shares.sum(axis=1) ** 2 / (shares.power(2).sum(axis=1) + 1e-300), 2)
    clustered = stdtrit(effective - 1, 0.975) * error * np.sqrt(effective / (effective - 1))
    return np.where(np.diff(shares.tocsr().indptr) > 1, np.maximum(independent, clustered), independent)


def ranks(scores: Floats, half_width: Floats, root: Floats) -> tuple[Ints, Ints, Ints]:
    """Returns three arrays: each option's rank from 1, and its best and worst plausible rank, from how many options
    surely score above and below it.
    """
    scaled = (root * (half_width / (np.linalg.norm(root, axis=1) + 1e-300))[:, None]).astype(np.float32)
    above, below = np.zeros((2, len(scores)), np.int64)
    for rows in np.array_split(np.arange(len(scores)), len(scores) ** 2 // MOST_CELLS + 1):
        squared = half_width[rows, None] ** 2 + half_width**2 - 2 * scaled[rows] @ scaled.T
        gap = scores - scores[rows, None]
        is_sure = gap**2 > squared
        above[rows], below[rows] = (is_sure & (gap > 0)).sum(axis=1), (is_sure & (gap < 0)).sum(axis=1)
    order = -scores.round(6)
    return 1 + np.searchsorted(np.sort(order), order), 1 + above, len(scores) - below


def _projected(root: sparse.csr_array) -> Floats:
    """Returns a dense matrix R whose R Rᵀ is about that of `root`. Too many columns are summed with random signs."""
    n_rows, n_columns = root.shape
    width = min(n_columns, max(MOST_CELLS // n_rows, LEAST_DIRECTIONS))
    random = np.random.default_rng(0)
    entries = random.choice([-1.0, 1.0], n_columns), random.permutation(n_columns) % width, np.arange(n_columns + 1)
    dense: Floats = (root @ sparse.csr_array(entries)).toarray()
    return dense


def predicted_scores(features: pd.DataFrame, scores: Floats, half_width: Floats, known: Bools) -> tuple[Floats, Floats]:
    """Returns two arrays: each option's score and half interval, predicted from its features by ridge regression.

    The interval holds the errors with which each known score is predicted from the other known scores.
    """
    from sklearn.linear_model import RidgeCV

    rows = encoded(features)[1].rows()
    if not rows.shape[1]:  # No two options share a category or a word.
        return np.full_like(scores, np.nan), half_width
    ridge = RidgeCV(np.logspace(-2, 4, 13)).fit(rows[known], scores[known])
    # An option that lies further out than any known one is predicted that much less surely.
    distance = (rows**2).sum(axis=1)
    error = np.sqrt(-ridge.best_score_ * np.maximum(distance / (distance[known].max() + 1e-9), 1))
    return ridge.predict(rows), np.hypot(stdtrit(known.sum() - 2, 0.975) * error, np.median(half_width[known]))
