"""The vote models that learn how each assessor errs: Dawid and Skene's (1979), and those that `auto` averages."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.blocks import BlockedMatrix, blockwise, softmax_in_place
from mlabel_core.inference.em import LEAST_PRIOR, VoteWeights
from mlabel_core.inference.votes.agreement import Crowd
from mlabel_core.inference.votes.priors import pinned_prior
from mlabel_core.support.arrays import Bools, Floats, Ints

LEAST_RATE = 1e-30
# An assessor's accuracy and guesses are themselves pulled towards the crowd's by this many votes.
CROWD_PSEUDO_VOTES = 5.0


class Cells:
    """The cells (assessor, class said) of the confusion matrices, and the sparse matrices that lead to them.

    Only those that somebody used are stored, so that many assessors with many classes cost no more than their votes.
    An answer is an assessor with a choice, which may be a set of classes. Votes with no assessor share one matrix.
    """

    def __init__(self, data: Dataset) -> None:
        votes, n_classes, n_choices = data.votes, len(data.classes), data.membership.shape[0]
        assessor = np.zeros(len(votes), np.int64) if votes.assessor is None else votes.assessor.astype(np.int64)
        self.answer_of_vote, answers = pd.factorize(assessor * n_choices + votes.choice, size_hint=1024)
        self.answer_assessor, self.answer_choice = np.divmod(answers, n_choices)

        members = data.membership[self.answer_choice].tocoo()
        cell_of_member, cells = pd.factorize(self.answer_assessor[members.row] * n_classes + members.col)
        self.assessor, self.said = np.divmod(cells, n_classes)
        self.of_answer = sparse.csr_array((members.data, (members.row, cell_of_member)))
        self.of_single_answer = sparse.csr_array(self.of_answer * (self.answer_choice < n_classes)[:, None])
        self.by_assessor = _summing(self.assessor, int(self.assessor.max()) + 1)
        self.by_said = _summing(self.said, n_classes)
        self._item, self._n_items = votes.item.astype(np.int32), len(data.items)
        self.votes = self.weighted(votes.weight)

    def weighted(self, weights: Floats) -> BlockedMatrix:
        """Returns the votes as a matrix of items × answers."""
        positions = self._item, self.answer_of_vote.astype(np.int32)
        matrix = sparse.coo_array((weights, positions), (self._n_items, self.of_answer.shape[0]))
        matrix.has_canonical_format = True  # Products need the entries neither sorted nor merged.
        return BlockedMatrix(matrix.tocsr(), self.by_said.shape[0])

    def count(self, posterior: Floats) -> tuple[Floats, Floats]:
        """Returns how often each cell was said of each true class, and how many such items its assessor voted on."""
        seen = self.of_single_answer.T @ self.votes.sums(posterior)
        return seen, (self.by_assessor @ seen)[self.assessor]

    def one_coin_rates(self, seen: Floats, crowd: Floats) -> Floats:
        """Returns P(said | true) for assessors who are as accurate as these, and either know the class or guess.

        `crowd` holds the pseudo-votes with which everyone starts: a row a class said, and a column a true class.
        """
        own, met = self.assessor, self.by_assessor @ seen
        is_right = self.said[:, None] == np.arange(len(crowd))
        volume = met.sum(axis=1) + crowd.sum()
        accuracy = (self.by_assessor @ (seen * is_right).sum(axis=1) + np.trace(crowd)) / volume
        times_said, crowd_said = seen.sum(axis=1), crowd.sum(axis=1)
        guesses = (times_said + crowd_said[self.said]) / volume[own]
        prevalence = (met + crowd.sum(axis=0)) / volume[:, None]
        chance = (self.by_assessor @ (times_said * prevalence[own, self.said]) + prevalence @ crowd_said) / volume
        competence = np.clip((accuracy - chance) / np.maximum(1 - chance, 1e-12), 0, 1)[own, None]
        rates: Floats = competence * is_right + (1 - competence) * guesses[:, None]
        return rates


class Confusions:
    """w(i,y) is the product, over the item's votes, of P(the assessor says that | the class is y)."""

    def __init__(self, data: Dataset, shrinkage: float) -> None:
        self.start = pinned_prior(data)
        self._cells, self._weights, self._ruled_out = Cells(data), data.votes.weight, ruled_out(data, self.start)
        # Unshrunk, a row with no votes behind it is still needed for the assessor's votes on sets.
        self._shrinkage = max(shrinkage, LEAST_RATE)

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns the items' vote weights, from confusion matrices estimated on these soft labels."""
        cells, n_classes = self._cells, posterior.shape[1]
        seen, met = cells.count(posterior)
        crowd = cells.by_said @ seen + np.eye(n_classes) + 1 / n_classes
        centre = cells.one_coin_rates(seen, CROWD_PSEUDO_VOTES * crowd / crowd.sum())
        rates = (seen + self._shrinkage * centre) / (met + self._shrinkage)
        log_rates = np.log(np.maximum(cells.of_answer @ rates, LEAST_RATE))
        prior = cells.votes.times(log_rates)
        log_total = sum(normalise(prior, self._ruled_out))
        return VoteWeights(prior, log_total, partial(of_votes, log_rates, cells.answer_of_vote, self._weights))


def ruled_out(data: Dataset, start: Floats) -> Bools:
    """Returns a mask of each item's classes that a trusted answer or a file of candidates excludes."""
    is_closed = data.pinned | data.is_candidates
    return (start == 0) & is_closed[:, None] if is_closed.any() else np.broadcast_to(False, start.shape)


@blockwise
def normalise(log_weights: Floats, excluded: Bools) -> float:
    """Turns log w into the prior, in place, and returns Σ log Σ_y w(i,y)."""
    if excluded.any():
        log_weights[excluded] = -np.inf
    return float(softmax_in_place(log_weights).sum())


def _summing(group: Ints, n_groups: int) -> sparse.csr_array:
    """Returns the matrix that adds up rows by their group."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape=(n_groups, len(group)))


def of_votes(log_rates: Floats | sparse.csr_array, answer_of_vote: Ints, weights: Floats, votes: Ints) -> Floats:
    """Returns the log weights of these votes, given a row of log rates for each answer."""
    rows = log_rates[answer_of_vote[votes]]
    return (rows if isinstance(rows, np.ndarray) else rows.toarray()) * weights[votes, None]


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
