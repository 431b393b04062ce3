"""How far the votes on one item overstate their evidence, by predicting each from the others."""

import numpy as np
from scipy import sparse

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.auto.calibration import design_effect
from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.em import Iteration
from mlabel_core.inference.order import shuffled
from mlabel_core.support.arrays import Floats

# All are as likely beforehand, so votes that show nothing give their mean, which is about what real crowds have.
CORRELATIONS = np.linspace(0, 0.7, 8)
# So many votes on an item go into the confusion matrices, which absorb their correlation.
ABSORBED_VOTES = 4
MOST_CELLS = 400_000


def vote_correlation(data: Dataset, last: Iteration, weights: Floats) -> tuple[float, bool]:
    """The posterior mean, and whether the votes, more than the prior, decided it."""
    telling = np.maximum(1 - ABSORBED_VOTES / np.maximum(data.votes_per_item, 1), 0)
    if last._of_votes is None or not telling.any():
        return float(CORRELATIONS.mean()), False
    cost = np.bincount(data.votes.item, minlength=len(telling)) * len(data.classes)
    if cost[telling > 0].sum() > MOST_CELLS:
        order = (order := shuffled(data))[telling[order] > 0]
        telling[order[np.searchsorted(np.cumsum(cost[order]), MOST_CELLS) + 1 :]] = 0
    votes = np.flatnonzero(telling[data.votes.item])
    item, number = data.votes.item[votes], data.votes.weight[votes]

    log_weights = last._of_votes(votes)
    rates = np.asfortranarray(np.exp(log_weights / weights[votes, None]))
    _, row = np.unique(item, return_inverse=True)
    by_item = sparse.csr_array((np.ones(len(votes)), (row, np.arange(len(votes)))))
    rest = (by_item @ log_weights)[row] - log_weights / number[:, None]
    log_prediction = np.log(last.prediction[item])
    voices = (by_item @ weights[votes])[row]

    def log_likelihood(correlation: float) -> float:
        # Mistakes that everybody shares leave no trace between votes: about the square of the correlation shows.
        belief = np.divide(rest, design_effect(voices, correlation**2)[:, None], order="F")
        belief += log_prediction
        softmax_in_place(belief)
        return float((number * telling[item]) @ np.log((belief * rates).sum(axis=1)))

    support = np.array([[log_likelihood(correlation) for correlation in CORRELATIONS]])
    softmax_in_place(support)
    return float(support[0] @ CORRELATIONS), bool(support.max() > 2 / len(CORRELATIONS))
