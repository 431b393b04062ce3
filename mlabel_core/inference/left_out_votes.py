"""Two questions that votes settle without gold, when each is predicted from the other votes on its item.

How far should the confusion matrices be shrunk, and how far do the votes on one item overstate their evidence?
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlabel_core.arrays import Floats, Ints
from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.calibration import temperature
from mlabel_core.inference.classifiers import Prevalence
from mlabel_core.inference.confusion import LEAST_RATE, Confusions, Evidence, Tallies
from mlabel_core.inference.loop import expectation_maximisation
from mlabel_core.progress import Progress

PILOT_ITERATIONS = 8
# Multiples of the setting.
SHRINKAGES = (1, 3)
# The correlation that shows between votes. Mistakes that everybody shares leave no trace there, and against gold the
# correlation is about the square root of the one that shows.
VISIBLE_CORRELATIONS = (0.0, 0.05, 0.1, 0.2, 0.3)
# With fewer votes on an item, the confusion matrices absorb the correlation and hide it.
LEAST_VOTES = 5
MOST_CELLS = 400_000


@dataclass(frozen=True)
class Crowd:
    shrinkage: float
    correlation: float | None


def study_crowd(tallies: Tallies, say: Floats | None, order: Ints, shrinkage: float, report: Progress) -> Crowd:
    """Runs a short Dawid-Skene, then leaves out each vote on the first items in `order`."""
    data = tallies.data
    pilot = expectation_maximisation(
        Confusions(tallies, shrinkage=shrinkage, say=say),
        Prevalence(data.votes_per_item > 0),
        max_iter=PILOT_ITERATIONS,
        tol=1e-3,
    )
    for iteration in pilot:
        report("Studying the assessors", iteration.number / PILOT_ITERATIONS)
    posterior, prevalence = iteration.posterior, iteration.prediction[0]

    sampled = np.zeros(len(data.items), bool)
    order = order[data.votes_per_item[order] >= LEAST_VOTES]
    cost = np.cumsum(np.bincount(data.votes.item, minlength=len(sampled))[order]) * len(data.classes)
    sampled[order[: np.searchsorted(cost, MOST_CELLS) + 1]] = True
    votes = np.flatnonzero(sampled[data.votes.item] & (data.votes.choice < len(data.classes)))
    if not len(votes):
        return Crowd(shrinkage, None)
    _, item = np.unique(data.votes.item[votes], return_inverse=True)
    weight = data.votes.weight[votes]
    counted = weight if say is None else say[votes]
    by_item = sparse.csr_array((counted, (item, np.arange(len(votes)))))
    voices = np.bincount(item, counted)[item].astype(float)

    known, cells = tallies.evidence(posterior.T), tallies.cells_of_answer[tallies.answer_of_vote[votes]].indices
    own = posterior[data.votes.item[votes]]
    if tallies.credit is not None:
        own = own * tallies.credit[data.votes.item[votes], None]
    others = Evidence((known.seen[cells] - own).clip(0), (known.chances[cells] - own).clip(0), known.usual[cells])

    def log_likelihoods(pull: float) -> list[float]:
        rates = np.maximum(others.rates(pull), LEAST_RATE)
        log_rates = np.log(rates)
        rest = (by_item @ log_rates)[item] - log_rates * (counted / weight)[:, None] + np.log(prevalence)
        rest, totals = np.ascontiguousarray(rest.T), []
        for correlation in VISIBLE_CORRELATIONS:
            belief = rest / temperature(voices, correlation)
            softmax_in_place(belief)
            totals.append(float(weight @ np.log(np.einsum("kv,vk->v", belief, rates))))
        return totals

    # Each pair of votes is met from both sides, hence the half. Averaging keeps thin evidence from deciding alone.
    pulls = shrinkage * np.array(SHRINKAGES)
    support = np.array([log_likelihoods(pull) for pull in pulls]) / 2
    support = np.exp(support - support.max())
    support /= support.sum()
    return Crowd(float(pulls @ support.sum(axis=1)), float(support.sum(axis=0) @ np.sqrt(VISIBLE_CORRELATIONS)))
