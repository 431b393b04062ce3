"""The vote models that `auto` averages. Each falls back on the whole crowd as the evidence about an assessor thins."""

from functools import partial

import numpy as np
from scipy import sparse

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.blocks import blockwise
from mlabel_core.inference.em import LEAST_PRIOR, VoteWeights
from mlabel_core.inference.votes.agreement import Crowd
from mlabel_core.inference.votes.confusion import LEAST_RATE, Cells, normalise, of_votes, ruled_out
from mlabel_core.inference.votes.priors import pinned_prior
from mlabel_core.support.arrays import Floats, Ints


class CrowdConfusions:
    """Dawid and Skene's weights, from matrices centred on the crowd's and counted without the item that they weigh.

    `weights` are the votes' exponents. `feature_votes` is how many votes an item's features are worth.
    """

    def __init__(self, data: Dataset, crowd: Crowd, *, shrinkage: float, weights: Floats, feature_votes: float) -> None:
        self.start, self.data, self.crowd, self.weights = pinned_prior(data), data, crowd, weights
        self.cells, self._ruled_out = Cells(data), ruled_out(data, self.start)
        # What agreement implies counts for as many votes as it rests on.
        self._agreed = (hyperpriors.COMPETENCE.weight + 2 * crowd.pairs) * crowd.confusion
        # A weak crowd's posteriors are a poor standard to judge its members by, so their priors count for more.
        self.weakness = max(hyperpriors.COMPETENCE.mean / crowd.competence, 1)
        self._shrinkage = max(shrinkage, LEAST_RATE)
        self._votes = self.cells.votes if weights is data.votes.weight else self.cells.weighted(weights)
        # An item teaches about a voter by the share of its evidence that is not theirs: a lone vote, nothing.
        others = 1 - 1 / np.maximum(data.votes_per_item + feature_votes, 1)
        self.item_weights = np.where(data.pinned, 1, others)[:, None]

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns the items' vote weights, from matrices estimated on the other items' soft labels."""
        cells = self.cells
        seen, met = cells.count(counted := posterior * self.item_weights)
        crowd = cells.by_said @ seen + self._agreed
        pseudo_votes = self.weakness**2 * (self._shrinkage + hyperpriors.SHRINKAGE_PER_VOTE * met)
        typical = self.weakness * hyperpriors.ASSESSOR_PSEUDO_VOTES * crowd / crowd.sum()
        pseudo_seen = pseudo_votes * cells.one_coin_rates(seen, typical) + LEAST_RATE

        # Taking an item's own count out of a cell lowers its log rate. The line through the exact values for none and
        # for one whole vote, or all that the cell holds, does that for every item in one product.
        rates, own = (seen + pseudo_seen) / (met + pseudo_votes), seen.clip(1e-12, 1)
        without = (np.maximum(seen - own, 0) + pseudo_seen) / (np.maximum(met - own, 0) + pseudo_votes)
        log_rates, slopes = np.log(cells.of_answer @ rates), cells.of_single_answer @ (np.log(rates / without) / own)

        prior = self._votes.times(log_rates)
        _subtract_product(prior, counted, self._votes.times(slopes))
        return VoteWeights(prior, self.normalise(prior), partial(self._of_votes, log_rates, slopes, posterior))

    def normalise(self, log_weights: Floats) -> float:
        """Turns log w into a prior that rules out no class of an unpinned item, and returns Σ log Σ_y w(i,y)."""
        log_total = sum(normalise(log_weights, self._ruled_out))
        np.maximum(log_weights, np.where(self.data.pinned, 0, LEAST_PRIOR)[:, None], out=log_weights)
        return log_total

    def _of_votes(self, log_rates: Floats, slopes: Floats, posterior: Floats, votes: Ints) -> Floats:
        """Returns these votes' log weights for each class, each counted without its own item."""
        answers, items = self.cells.answer_of_vote[votes], self.data.votes.item[votes]
        own = posterior[items] * self.item_weights[items]
        return (log_rates[answers] - own * slopes[answers]) * self.weights[votes, None]


class OneCoin:
    """Each assessor recognises the class with a competence κ of their own, and otherwise guesses by the shares g.

    So a vote for v multiplies the weight of v by 1 + κ / ((1 − κ)·g_v). The votes are those that `matrices` weighs.
    """

    def __init__(self, matrices: CrowdConfusions, guesses: Floats) -> None:
        self.start, self._matrices = matrices.start, matrices
        votes, cells, membership = matrices.data.votes, matrices.cells, matrices.data.membership
        self._chance, self._named = (membership @ guesses)[cells.answer_choice], membership[cells.answer_choice]
        named = membership[votes.choice].tocoo()
        item, answer = votes.item[named.row], cells.answer_of_vote[named.row]
        where, shape = (
            (named.col.astype(np.int64) * len(self.start) + item, answer),
            (self.start.size, len(self._chance)),
        )
        teaching = votes.weight * matrices.item_weights[votes.item, 0]
        self._weighing = sparse.coo_array((matrices.weights[named.row], where), shape)
        self._teaching = sparse.coo_array((teaching[named.row], where), shape).T
        self._times_said = np.bincount(cells.answer_of_vote, teaching)
        chance, pseudo_votes = matrices.crowd.shares @ guesses, matrices.weakness * hyperpriors.ASSESSOR_PSEUDO_VOTES
        self._pseudo_gain, self._pseudo_room = pseudo_votes * (np.array([matrices.crowd.accuracy, 1]) - chance)

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns the items' vote weights, from each assessor's competence on these soft labels."""
        # κ is how far an assessor is right beyond chance, as a share of how far they could be.
        cells, right = self._matrices.cells, self._teaching @ posterior.ravel(order="F")
        gain = np.bincount(cells.answer_assessor, right - self._times_said * self._chance) + self._pseudo_gain
        room = np.bincount(cells.answer_assessor, self._times_said * (1 - self._chance)) + self._pseudo_room
        competence = (gain / room).clip(0.01, 0.99)[cells.answer_assessor]
        log_odds = np.log1p(competence / (1 - competence) / self._chance)
        prior = (self._weighing @ log_odds).reshape(posterior.shape, order="F")
        log_rates = sparse.csr_array(self._named * log_odds[:, None])
        own = partial(of_votes, log_rates, cells.answer_of_vote, self._matrices.weights)
        return VoteWeights(prior, self._matrices.normalise(prior), own)


@blockwise
def _subtract_product(total: Floats, first: Floats, second: Floats) -> None:
    """Subtracts `first * second` from `total`, in place."""
    total -= first * second
