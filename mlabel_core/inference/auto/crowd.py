"""Confusion matrices that fall back on the votes themselves as the evidence about the assessors thins."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.blocks import blockwise
from mlabel_core.inference.em import VoteWeights
from mlabel_core.inference.votes.agreement import Crowd
from mlabel_core.inference.votes.confusion import LEAST_RATE, Cells, normalise, ruled_out
from mlabel_core.inference.votes.priors import pinned_prior
from mlabel_core.support.arrays import Floats, Ints

# The share of items whose class an assessor recognises, guessing the rest: 80% right on two even classes.
ASSUMED_COMPETENCE, LEAST_COMPETENCE = 0.6, 0.2
# Pseudo-votes behind that assumption, and behind the crowd's competence as each assessor's own.
CROWD_PSEUDO_VOTES, ASSESSOR_PSEUDO_VOTES = 50.0, 15.0
# Pseudo-votes for each real one. Free matrices, however many votes they have, find clusters instead of classes.
SHRINKAGE_PER_VOTE = 0.1
# Calibration takes a root of the posterior, and could not bring back a class that had underflowed to 0.
LEAST_PRIOR = 1e-200


class CrowdConfusions:
    """Dawid and Skene's weights, from matrices centred on the crowd's and counted without the item that they weigh.

    `weights` are the votes' exponents. `feature_votes` is how many votes an item's features are worth.
    """

    def __init__(self, data: Dataset, crowd: Crowd, *, shrinkage: float, weights: Floats, feature_votes: float) -> None:
        self.start = pinned_prior(data)
        self._cells, self._ruled_out = Cells(data), ruled_out(data, self.start)
        self._least_prior = np.where(data.pinned, 0, LEAST_PRIOR)[:, None]
        # What agreement implies counts for as many votes as it rests on.
        self._agreed = (CROWD_PSEUDO_VOTES + 2 * crowd.pairs) * crowd.confusion
        # A weak crowd's posteriors are a poor standard to judge its members by, so their priors count for more.
        self._weakness = max(ASSUMED_COMPETENCE / crowd.competence, 1)
        self._shrinkage, self._item, self._weights = max(shrinkage, LEAST_RATE), data.votes.item, weights
        self._votes = self._cells.votes if weights is data.votes.weight else self._cells.weighted(weights)
        # An item teaches about a voter by the share of its evidence that is not theirs: a lone vote, nothing.
        others = 1 - 1 / np.maximum(data.votes_per_item + feature_votes, 1)
        self._item_weights = np.where(data.pinned, 1, others)[:, None]

    def refit(self, posterior: Floats) -> VoteWeights:
        cells = self._cells
        seen, met = cells.count(counted := posterior * self._item_weights)
        crowd = cells.by_said @ seen + self._agreed
        pseudo_votes = self._weakness**2 * (self._shrinkage + SHRINKAGE_PER_VOTE * met)
        typical = self._weakness * ASSESSOR_PSEUDO_VOTES * crowd / crowd.sum()
        pseudo_seen = pseudo_votes * cells.one_coin_rates(seen, typical)

        def rates_without(own: Floats | float) -> Floats:
            times: Floats = np.maximum(seen - own, 0) + pseudo_seen + LEAST_RATE
            times /= np.maximum(met - own, 0) + pseudo_votes
            return times

        # Taking an item's own count out of a cell lowers its log rate. The line through the exact values for none and
        # for one whole vote, or all that the cell holds, does that for every item in one product.
        rates, own = rates_without(0), seen.clip(1e-12, 1)
        log_rates = np.log(cells.of_answer @ rates)
        slopes = cells.of_single_answer @ (np.log(rates / rates_without(own)) / own)

        prior = self._votes.times(log_rates)
        _subtract_product(prior, counted, self._votes.times(slopes))
        log_total = sum(normalise(prior, self._ruled_out))
        np.maximum(prior, self._least_prior, out=prior)
        return VoteWeights(prior, log_total, _LeftOut(self, log_rates, slopes, posterior))


@dataclass(frozen=True, eq=False)
class _LeftOut:
    """Some votes' own terms of one M-step's log weights."""

    model: CrowdConfusions
    log_rates: Floats
    slopes: Floats
    posterior: Floats

    def __call__(self, votes: Ints) -> Floats:
        model = self.model
        answers, items = model._cells.answer_of_vote[votes], model._item[votes]
        own = self.posterior[items] * model._item_weights[items]
        return (self.log_rates[answers] - own * self.slopes[answers]) * model._weights[votes, None]


@blockwise
def _subtract_product(total: Floats, first: Floats, second: Floats) -> None:
    total -= first * second
