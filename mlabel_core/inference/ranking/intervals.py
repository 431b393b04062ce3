"""How sure the scores are: 95% intervals, clustered by prompt or screen, and the ranks that they allow.

A covariance is held as a root R, with a row an option and covariance R Rᵀ, so that many options need no square matrix.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri, stdtrit

from mlabel_core.inference.classifiers.features import Encoder
from mlabel_core.inference.ranking.bradley_terry import MOST_DENSE, BradleyTerry, contrasts, solve
from mlabel_core.support.arrays import Bools, Floats, Ints

NORMAL_QUANTILE = float(ndtri(0.975))
# A root with more numbers than this is projected on random directions, of which there are never fewer than these.
MOST_CELLS, LEAST_DIRECTIONS = 2_000_000, 300


def centred(values: Floats, group: Ints) -> Floats:
    """Returns `values`, with a row an option, less the mean of each option's group."""
    means: Floats = pd.DataFrame(values).groupby(group).transform("mean").to_numpy()
    return values - means.reshape(values.shape)


def model_root(model: BradleyTerry, group: Ints) -> Floats:
    """Returns the root of the centred scores' covariance for independent votes: the inverse of the information."""
    information = model.information
    if information.shape[0] <= MOST_DENSE:
        return centred(np.linalg.inv(np.linalg.cholesky(information.toarray())).T[:-2], group)
    # The scores' information is a sum over pairs of w (e_i − e_j)(e_i − e_j)ᵀ, and the prior's diagonal.
    scores = information[:-2, :-2]
    pairs = sparse.triu(-scores, k=1, format="coo")
    edges = contrasts(pairs.row, pairs.col, len(group)).T @ sparse.diags_array(np.sqrt(pairs.data))
    prior = sparse.diags_array(np.sqrt(scores.sum(axis=1)))
    return centred(solve(scores, _projected(sparse.hstack([edges, prior], format="csr"))), group)


def half_widths(model: BradleyTerry, root: Floats, group: Ints, cluster: Ints | None) -> Floats:
    """Returns half of each score's 95% interval: the cluster-robust one, or the model's own where that is wider.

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
    error = np.linalg.norm(centred(solve(model.information, padded)[:-2], group), axis=1)
    # An option's evidence may rest on few clusters, or on uneven ones. Kish's effective number sets the t quantile.
    shares = abs(model.contrasts).T @ by_cluster(1)
    effective = np.maximum(shares.sum(axis=1) ** 2 / (shares.power(2).sum(axis=1) + 1e-300), 2)
    clustered = stdtrit(effective - 1, 0.975) * error * np.sqrt(effective / (effective - 1))
    return np.where(np.diff(shares.tocsr().indptr) > 1, np.maximum(independent, clustered), independent)


def ranks(scores: Floats, half_width: Floats, root: Floats) -> tuple[Ints, Ints, Ints]:
    """Returns each option's rank, then its best and worst plausible rank, from the options surely above and below."""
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
    """Returns a dense root of about the same covariance. Too many columns are added up with random signs."""
    n_rows, n_columns = root.shape
    width = min(n_columns, max(MOST_CELLS // n_rows, LEAST_DIRECTIONS))
    random = np.random.default_rng(0)
    entries = random.choice([-1.0, 1.0], n_columns), random.permutation(n_columns) % width, np.arange(n_columns + 1)
    dense: Floats = (root @ sparse.csr_array(entries)).toarray()
    return dense


def predicted_scores(features: pd.DataFrame, scores: Floats, half_width: Floats, known: Bools) -> tuple[Floats, Floats]:
    """Returns every option's score and half interval as predicted from its features, by ridge regression on `known`.

    The interval holds the errors with which each known score is predicted from the other known scores.
    """
    from sklearn.linear_model import RidgeCV

    rows = Encoder(features).take_design().rows()
    if not rows.shape[1]:  # No two options share a category or a word.
        return np.full_like(scores, np.nan), half_width
    ridge = RidgeCV(np.logspace(-2, 4, 13)).fit(rows[known], scores[known])
    # An option that lies further out than any known one is predicted that much less surely.
    distance = (rows**2).sum(axis=1)
    error = np.sqrt(-ridge.best_score_ * np.maximum(distance / (distance[known].max() + 1e-9), 1))
    return ridge.predict(rows), np.hypot(stdtrit(known.sum() - 2, 0.975) * error, np.median(half_width[known]))
